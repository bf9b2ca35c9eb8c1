"""Stand-ins for CuPy's device arrays and pinned host arrays."""

from __future__ import annotations

import math
import operator
import weakref
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from .devices import Device
from .errors import KernelFault, OutOfMemoryError
from .gpu import gpu
from .streams import get_current_stream

POISON = 0xCD  # as in runtime.h
ALIGNMENT = 512  # of CuPy's memory pool
GAP = 1 << 16  # around an allocation, so that an overrun does not land in another array
DLPACK_CUDA = 2

_pinned: weakref.WeakValueDictionary[int, np.ndarray] = weakref.WeakValueDictionary()


class Allocation:
    """A block of device memory. It counts as freed once no `ndarray` refers to it."""

    def __init__(self, nbytes: int):
        self.nbytes = -(-nbytes // ALIGNMENT) * ALIGNMENT
        if gpu().bytes_in_use + self.nbytes > gpu().memory_bytes:
            raise OutOfMemoryError(self.nbytes, gpu().bytes_in_use)
        padded = np.empty(nbytes + 2 * GAP, np.uint8)
        start = GAP - padded.ctypes.data % ALIGNMENT
        self.bytes = padded[start : start + nbytes]
        self.bytes.fill(POISON)
        self.device = Device()
        self.address_taken = False  # if so, kernels may reach it through a table of pointers
        gpu().allocations.add(self)
        gpu().counters.allocations += 1


@dataclass
class MemoryPointer:
    _array: ndarray

    @property
    def ptr(self):
        self._array._allocation.address_taken = True
        return self._array._values.ctypes.data

    def memset_async(self, value, size, stream=None):
        allocation = self._array._allocation
        start = self._array._values.ctypes.data - allocation.bytes.ctypes.data
        target = allocation.bytes[start : start + size]
        if target.size < size:
            raise KernelFault("memset past the end of an allocation")
        (stream or get_current_stream())._launch(lambda: target.fill(value & 255), [allocation])


class ndarray:
    """Device memory with a shape. Its values reach the host only through `get`."""

    def __init__(self, shape, dtype=float):
        hash(dtype)  # CuPy takes a structured type as a numpy.dtype, but not as a list of fields
        dtype = np.dtype(dtype)
        if dtype.kind not in "biufcV" or dtype.hasobject or not dtype.isnative:
            raise ValueError(f"Unsupported dtype {dtype}")
        shape = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
        if any(size < 0 for size in shape):
            raise ValueError("Negative dimensions are not allowed")
        self._allocation = Allocation(math.prod(shape) * dtype.itemsize)
        self._values = np.ndarray(shape, dtype, self._allocation.bytes)

    shape = property(lambda self: self._values.shape)
    strides = property(lambda self: self._values.strides)
    dtype = property(lambda self: self._values.dtype)
    ndim = property(lambda self: self._values.ndim)
    size = property(lambda self: self._values.size)
    itemsize = property(lambda self: self._values.itemsize)
    nbytes = property(lambda self: self._values.nbytes)
    flags = property(lambda self: self._values.flags)
    device = property(lambda self: self._allocation.device)
    data = property(MemoryPointer)

    def __len__(self):
        return len(self._values)

    def __getitem__(self, key):
        if not isinstance(key, str):
            key = key if isinstance(key, tuple) else (key,)
            key = key if any(part is ... for part in key) else (*key, ...)  # a view even of one element
        return self._share(self._values[key])

    def __setitem__(self, key, source):
        if not isinstance(source, ndarray):
            return self[key].fill(source)
        target, values = self[key]._values, source._values
        values = np.broadcast_to(values, target.shape)
        allocations = [self._allocation, source._allocation]
        get_current_stream()._launch(lambda: np.copyto(target, values, casting="unsafe"), allocations)

    def view(self, dtype=None):
        return self._share(self._values.view(self.dtype if dtype is None else dtype))

    def reshape(self, *shape):
        return self._share(self._values.reshape(*shape))

    def fill(self, value):
        if np.ndim(value):
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        target = self._values
        get_current_stream()._launch(lambda: target.fill(value), [self._allocation])

    def set(self, arr, stream=None):
        target = self._matching(arr)
        source = arr if _is_pinned(arr) else arr.copy()  # the driver stages pageable memory before it returns
        (stream or get_current_stream())._transfer(lambda: np.copyto(target, source), "H2D")
        gpu().counters.uploads += 1

    def get(self, stream=None, order="C", out=None, blocking=True):
        stream = stream or get_current_stream()
        if out is None:
            source, out = self._values, np.empty(self.shape, self.dtype, order)
        else:
            source = self._matching(out)
            if not out.flags.c_contiguous:
                raise RuntimeError("`out` cannot be specified when copying to non-contiguous ndarray")
        stream._transfer(lambda: np.copyto(out, source), "D2H")
        gpu().counters.downloads += 1
        if blocking:
            stream.synchronize()
        elif not _is_pinned(out):
            gpu().counters.host_waits += 1  # a copy to pageable memory may stall the host, but promises nothing
        return out

    def __dlpack_device__(self):
        return DLPACK_CUDA, self.device.id

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if self.dtype.kind == "V":
            raise BufferError("DLPack has no structured types")
        return _Capsule(self, get_current_stream().record())

    def __array__(self, *args, **kwargs):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`.")

    def _refuse(self, *args):
        raise TypeError("the values of a device array are not on the host: use `.get()`")

    __bool__ = __int__ = __float__ = __index__ = __eq__ = item = tolist = _refuse

    def _share(self, values: np.ndarray) -> ndarray:
        if values.size and not np.may_share_memory(values, self._values):
            raise NotImplementedError("the stand-in makes views only, and this would be a copy")
        view = object.__new__(ndarray)
        view._allocation, view._values = self._allocation, values
        return view

    def _matching(self, host: object) -> np.ndarray:
        """The values, once it is clear that they can be copied to or from a host array."""
        if not isinstance(host, np.ndarray):
            raise TypeError("Only numpy.ndarray can be copied to or from cupy.ndarray")
        if host.dtype != self.dtype:
            raise TypeError(f"{host.dtype} array cannot be copied to or from {self.dtype} array")
        if host.shape != self.shape:
            raise ValueError(f"Shape mismatch. Device shape: {self.shape}, host shape: {host.shape}")
        if not self.flags.c_contiguous:
            raise RuntimeError("Cannot copy to or from non-contiguous array")
        return self._values


@dataclass
class _Capsule:
    array: ndarray
    ready: object  # the event that the importer's stream must wait for


def empty(shape, dtype=float):
    return ndarray(shape, dtype)


def zeros(shape, dtype=float):
    array = ndarray(shape, dtype)
    array.data.memset_async(0, array.nbytes)
    return array


def asarray(a, dtype=None, *, blocking=False):
    if isinstance(a, ndarray):
        return a if dtype is None or a.dtype == dtype else _copy(a, dtype)
    host = np.asarray(a, dtype)
    array = ndarray(host.shape, host.dtype)
    array.set(host)
    if blocking:
        get_current_stream().synchronize()
    return array


def ascontiguousarray(a, dtype=None):
    if not isinstance(a, ndarray):
        raise TypeError(f"expected a cupy.ndarray, got {type(a)}")
    return asarray(a, dtype) if a.flags.c_contiguous else _copy(a, dtype or a.dtype)


def from_dlpack(array):
    if not hasattr(array, "__dlpack_device__"):
        raise ValueError(f"object was not a DLPack capsule. Got: {array!r}")
    if array.__dlpack_device__()[0] != DLPACK_CUDA:
        raise TypeError("CPU arrays cannot be directly imported to CuPy.")
    stream = get_current_stream()
    capsule = array.__dlpack__(stream=stream.ptr or 1)
    stream.wait_event(capsule.ready)
    return capsule.array.view()


def get_default_memory_pool():
    """The stand-in frees memory at once, so its pool is always empty."""
    return SimpleNamespace(free_all_blocks=lambda: None)


def empty_pinned(shape, dtype=float):
    shape = (shape,) if isinstance(shape, int) else tuple(shape)
    memory = np.full(math.prod(shape) * np.dtype(dtype).itemsize, POISON, np.uint8)
    _pinned[id(memory)] = memory
    gpu().counters.allocations += 1
    return np.ndarray(shape, dtype, memory)


def _is_pinned(host: np.ndarray) -> bool:
    """CuPy copies a strided array to pageable memory first, so that does not count."""
    return host.flags.c_contiguous and any(np.may_share_memory(host, memory) for memory in _pinned.values())


def _copy(source: ndarray, dtype: object) -> ndarray:
    copy = ndarray(source.shape, dtype)
    copy[...] = source
    return copy
