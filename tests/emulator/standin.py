"""Puts the stand-ins together as the modules `cupy` and `cupyx`, and installs them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType

import numpy as np

from . import arrays, devices, errors, kernel, streams
from .errors import KernelFault
from .gpu import ORDERS, Gpu

CONTENTS = {
    "cupy": [
        *(kernel.RawModule, arrays.ndarray, arrays.empty, arrays.zeros),
        *(arrays.asarray, arrays.ascontiguousarray, arrays.from_dlpack, arrays.get_default_memory_pool),
    ],
    "cupy.cuda": [
        *(devices.Device, streams.Stream, streams.Event, streams.Graph),
        *(streams.get_current_stream, streams.get_elapsed_time),
    ],
    "cupy.cuda.compiler": [errors.CompileException],
    "cupy.cuda.driver": [errors.CUDADriverError],
    "cupy.cuda.memory": [errors.OutOfMemoryError],
    "cupy.cuda.runtime": [
        *(devices.getDevice, devices.getDeviceCount, devices.getDeviceProperties),
        errors.CUDARuntimeError,
    ],
    "cupyx": [arrays.empty_pinned],
}


def _build_modules() -> dict[str, ModuleType]:
    modules = {}
    for name, members in CONTENTS.items():
        module = modules[name] = module_from_spec(ModuleSpec(name, None, is_package=True))
        vars(module).update({member.__name__: member for member in members})
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(modules[parent], child, module)
    modules["cupy"].__version__ = "14.0.0+emulated"
    return modules


MODULES = _build_modules()


@contextmanager
def emulated_cupy(**settings) -> Iterator[Gpu]:
    """Make `import cupy` give the stand-in, on a fresh `Gpu(**settings)`.

    Work that is still queued at the end is run then, so that no fault goes unseen.
    """
    machine, outer = Gpu(**settings), Gpu.installed
    hidden = {name: sys.modules[name] for name in MODULES if name in sys.modules}
    sys.modules.update(MODULES)
    Gpu.installed = machine
    try:
        yield machine
        machine.finish()
    finally:
        machine.discard_queue()
        Gpu.installed = outer
        for name in MODULES:
            del sys.modules[name]
        sys.modules.update(hidden)


def in_every_order(run: Callable[[], object], **settings) -> object:
    """Call `run` under the emulator in each order and return its result, which must be the same bits every time.

    The result is a host array or a number, or a list or tuple of such results.
    """
    results = []
    for order in ORDERS:
        with emulated_cupy(order=order, **settings):
            results.append(run())
        if not _same(results[0], results[-1]):
            raise KernelFault(f"race: the results in {ORDERS[0]} and {order} order differ")
    return results[0]


def _same(first: object, second: object) -> bool:
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    first, second = np.asarray(first), np.asarray(second)
    if first.dtype.hasobject:
        raise TypeError("in_every_order compares arrays and numbers, and lists or tuples of them")
    if first.dtype.names:  # field by field, as padding holds no value
        return all(_same(first[name], second[name]) for name in first.dtype.names)
    return first.shape == second.shape and first.tobytes() == second.tobytes()
