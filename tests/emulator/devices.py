"""Stand-ins for `cupy.cuda.Device` and the runtime's questions about devices."""

import threading

from .errors import CUDARuntimeError
from .gpu import gpu

MAX_THREADS = 1024
MAX_SHARED_BYTES = 48 << 10
MULTIPROCESSORS = 2  # few, so that grids sized from it stay small


class _Entered(threading.local):
    def __init__(self):
        self.ids = [0]


_entered = _Entered()


class Device:
    def __init__(self, device=None):
        self.id = getDevice() if device is None else int(device)

    def __int__(self):
        return self.id

    def __eq__(self, other):
        return isinstance(other, Device) and self.id == other.id

    def __enter__(self):
        _entered.ids.append(_valid(self.id))
        return self

    def __exit__(self, *error):
        _entered.ids.pop()

    def use(self):
        _entered.ids[-1] = _valid(self.id)
        return self

    def synchronize(self):
        gpu().wait()

    @property
    def mem_info(self):
        _valid(self.id)
        return max(0, gpu().memory_bytes - gpu().bytes_in_use), gpu().memory_bytes

    @property
    def compute_capability(self):
        return "{major}{minor}".format_map(getDeviceProperties(self.id))

    @property
    def attributes(self):
        _valid(self.id)
        return {
            "ClockRate": 1_000_000,
            "MaxSharedMemoryPerBlock": MAX_SHARED_BYTES,
            "MaxThreadsPerBlock": MAX_THREADS,
            "MaxThreadsPerMultiProcessor": MAX_THREADS,
            "MultiProcessorCount": MULTIPROCESSORS,
            "WarpSize": 32,
        }


def getDevice():
    return _entered.ids[-1]


def getDeviceCount():
    if not gpu().device_count:
        raise CUDARuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
    return gpu().device_count


def getDeviceProperties(device):
    _valid(device)
    return {
        "name": b"CPU emulator (not a GPU)",
        "major": 7,
        "minor": 5,
        "totalGlobalMem": gpu().memory_bytes,
        "multiProcessorCount": MULTIPROCESSORS,
        "maxThreadsPerBlock": MAX_THREADS,
        "sharedMemPerBlock": MAX_SHARED_BYTES,
        "warpSize": 32,
    }


def _valid(device: int) -> int:
    if not 0 <= device < getDeviceCount():
        raise CUDARuntimeError("cudaErrorInvalidDevice: invalid device ordinal")
    return device
