"""Stand-ins for `cupy.RawModule` and its kernels: checks a launch, then hands it to the runtime."""

import ctypes
import math
import operator
from ctypes import POINTER, c_char, c_int, c_long, c_size_t, c_uint, c_void_p

import numpy as np

from . import compiler
from .arrays import ndarray
from .devices import MAX_THREADS, Device
from .errors import CUDADriverError, KernelFault
from .gpu import ORDERS, gpu
from .streams import get_current_stream

MAX_GRID = (2**31 - 1, 65535, 65535)
MAX_BLOCK = (MAX_THREADS, MAX_THREADS, 64)
PATIENCE = 300_000_000  # memory accesses before a block counts as stuck: a second or so


class _Parameter(ctypes.Structure):
    _fields_ = (("pointer", c_int), ("kind", c_int), ("size", c_int))

    def __str__(self):
        kind = chr(self.kind)
        name = (
            "void" if not self.kind else f"{self.size}-byte struct" if kind == "V" else np.dtype(f"{kind}{self.size}")
        )
        return f"{name}*" if self.pointer else str(name)

    def describes(self, dtype: np.dtype) -> bool:
        return not self.kind or (dtype.kind, dtype.itemsize) == (chr(self.kind), self.size)


class _Entry(ctypes.Structure):
    _fields_ = (("call", c_void_p), ("parameters", POINTER(_Parameter)), ("count", c_int), ("max_threads", c_int))


class _Launch(ctypes.Structure):
    _fields_ = (
        *(("call", c_void_p), ("args", c_void_p), ("grid", c_uint * 3), ("block", c_uint * 3)),
        *(("order", c_int), ("seed", c_uint), ("regions", c_void_p), ("shared_count", c_int), ("region_count", c_int)),
        *(("patience", c_long), ("fault_site", c_size_t), ("fault", c_char * 512)),
    )


class RawModule:
    def __init__(self, *, code, options=()):
        if not isinstance(code, str) or not isinstance(options, tuple):
            raise TypeError("`code` must be a str and `options` a tuple")
        self.code, self.options = code, options

    def compile(self):
        compiler.load(self.code, self.options)

    def get_function(self, name):
        return Kernel(compiler.load(self.code, self.options), name)


class Kernel:
    def __init__(self, library: compiler.Library, name: str):
        if not (hasattr(library.handle, name) and hasattr(library.handle, f"emu_entry_{name}")):
            raise CUDADriverError(f'CUDA_ERROR_NOT_FOUND: there is no extern "C" kernel named {name}')
        self.name, self._library = name, library
        self._entry = _Entry.in_dll(library.handle, f"emu_entry_{name}")

    def __call__(self, grid, block, args):
        grid, block = _dimensions(grid, MAX_GRID), _dimensions(block, MAX_BLOCK)
        if math.prod(block) > self._entry.max_threads:
            raise CUDADriverError(f"CUDA_ERROR_INVALID_VALUE: {self.name} allows {self._entry.max_threads} threads")
        if len(args) != self._entry.count:
            raise TypeError(f"{self.name} takes {self._entry.count} arguments, not {len(args)}")
        packed = [self._pack(index, arg) for index, arg in enumerate(args)]
        arrays = [arg for arg in args if isinstance(arg, ndarray)]
        memory = [array._values for array in arrays]
        get_current_stream()._launch(
            lambda: self._run(grid, block, packed, memory), [array._allocation for array in arrays]
        )

    def _pack(self, index: int, arg: object) -> np.ndarray:
        """An argument's bytes, once it is known to suit its parameter. CuPy itself passes them on unchecked."""
        parameter = self._entry.parameters[index]
        complaint = f"argument {index} of {self.name} must be {parameter}, not"
        if arg is None and parameter.pointer:
            return np.zeros(1, np.uintp)
        if isinstance(arg, ndarray):
            row = np.dtype((np.void, arg.itemsize * math.prod(arg.shape[-1:])))  # (n, 4) int32 will do for int4*
            suits = parameter.describes(arg.dtype) or (arg.dtype.kind != "V" and parameter.describes(row))
            if not (parameter.pointer and suits):
                raise TypeError(f"{complaint} a device array of {arg.dtype} ({arg.itemsize} bytes an item)")
            if not arg.flags.c_contiguous:
                raise TypeError(f"{complaint} a strided view, whose strides the kernel would not see")
            if arg.device != Device():
                raise ValueError(f"argument {index} of {self.name} is on device {arg.device.id}, not the current one")
            return np.array(arg._values.ctypes.data, np.uintp)
        if not isinstance(arg, int | float | np.number | np.bool_ | np.ndarray) or np.size(arg) != 1:
            raise TypeError(f"{complaint} a host {type(arg).__name__}")
        value = np.array(arg)  # a Python int becomes int64, and a float float64, as in CuPy
        if parameter.pointer or not parameter.describes(value.dtype):
            raise TypeError(f"{complaint} {value.dtype}")
        return value

    def _run(self, grid: tuple, block: tuple, packed: list[np.ndarray], memory: list[np.ndarray]) -> None:
        library = self._library
        indirect = [
            allocation.bytes
            for allocation in gpu().allocations
            if allocation.address_taken and not any(np.may_share_memory(allocation.bytes, given) for given in memory)
        ]
        spans = [(array.ctypes.data, array.nbytes) for array in memory + indirect + packed]
        regions = np.array(library.shared + spans + library.variables, np.uintp)
        args = np.array([value.ctypes.data for value in packed], np.uintp)
        launch = _Launch(
            *(self._entry.call, args.ctypes.data, grid, block, ORDERS.index(gpu().order), gpu().seed),
            *(regions.ctypes.data, len(library.shared), len(regions), PATIENCE),
        )
        compiler.runtime().emu_run(ctypes.byref(launch))
        if launch.fault:
            place = f" at {library.source_line(launch.fault_site)}" if launch.fault_site else ""
            raise KernelFault(f"{self.name}{place}: {launch.fault.decode()}")


def _dimensions(sizes: tuple, limits: tuple) -> tuple:
    if not isinstance(sizes, tuple) or not 1 <= len(sizes) <= 3:
        raise TypeError(f"a grid or block must be a tuple of one to three sizes, not {sizes!r}")
    sizes = tuple(max(1, operator.index(size)) for size in (*sizes, 1, 1)[:3])  # CuPy turns a size of 0 into 1
    if any(map(operator.gt, sizes, limits)):
        raise CUDADriverError(f"CUDA_ERROR_INVALID_VALUE: {sizes} exceeds {limits}")
    return sizes
