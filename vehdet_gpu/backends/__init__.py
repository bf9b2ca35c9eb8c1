"""Choosing a backend."""

import logging
from functools import cache

from ..errors import VehdetError
from .base import Backend
from .host import HostBackend

NAMES = ("cuda", "cpu", "reference")
log = logging.getLogger("vehdet_gpu")


@cache
def probe(name: str, device: int = 0) -> str | None:
    """None if the backend works here, else why not and what to install."""
    return "not built yet" if name == "cuda" else None


def select(name: str, batch_size: int | None = None, threads: int | None = None, device: int = 0) -> Backend:
    if name == "reference":
        import cpu_reference

        return HostBackend(name, cpu_reference, batch_size, threads)
    from . import loops

    return HostBackend("cpu", loops, batch_size, threads)
