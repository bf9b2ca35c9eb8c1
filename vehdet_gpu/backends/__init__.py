"""Choosing a backend."""

import logging
from functools import cache
from importlib.util import find_spec

from vehdet_gpu.backends.base import Backend
from vehdet_gpu.backends.host import HostBackend
from vehdet_gpu.errors import VehdetError

NAMES = ("cuda", "cpu", "reference")
NO_CUPY = "CuPy is not installed: pip install 'vehdet-gpu[cuda13]', or [cuda12] for a CUDA 12 driver"

_warn_once = cache(logging.getLogger("vehdet_gpu").warning)


def select(
    name: str, batch_size: int | None = None, threads: int | None = None, device: int = 0, stills: bool = False
) -> Backend:
    """The name "auto" means `cuda` if that works here, for video or for `stills`, and otherwise `cpu`."""
    if name not in ("auto", *NAMES):
        raise VehdetError(f"there is no backend {name!r}: choose auto, {', '.join(NAMES)}")
    if name in ("auto", "cuda"):
        problem = probe("cuda", device, stills)
        if problem and name == "cuda":
            raise VehdetError(f"the cuda backend cannot be used: {problem}")
        if problem and problem != NO_CUPY:
            _warn_once(f"Using the cpu backend: {problem}")
        name = "cpu" if problem else "cuda"
    return _make(name, batch_size, threads, device)


@cache
def probe(name: str, device: int = 0, stills: bool = False) -> str | None:
    """None if the backend works here and agrees with the reference on a small input; else why not, and what to do."""
    if name == "cuda" and not find_spec("cupy"):
        return NO_CUPY
    from vehdet_gpu.backends.selfcheck import check

    try:
        if name == "cuda" and (problem := missing_card(device)):
            return problem
        return check(_make(name, 2, None, device), stills)
    except Exception as error:  # whatever a driver or a compiler throws, the answer is that it does not work
        return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"


def missing_card(device: int) -> str | None:
    import cupy

    try:
        count = cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        return f"no NVIDIA GPU was found ({error}): install or update its driver"
    return None if 0 <= device < count else f"there is no GPU {device}: they are numbered 0 to {count - 1}"


def _make(name: str, batch_size: int | None, threads: int | None, device: int) -> Backend:
    if name == "cuda":
        from vehdet_gpu.backends.cuda import CudaBackend

        return CudaBackend(batch_size, device)
    if name == "cpu":
        from vehdet_gpu.backends import loops

        return HostBackend(name, loops, batch_size, threads)
    import cpu_reference

    return HostBackend(name, cpu_reference, batch_size, threads)
