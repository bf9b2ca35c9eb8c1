"""Find moving vehicles in drone and aircraft video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vehdet_gpu.detector import Detector
    from vehdet_gpu.errors import VehdetError
    from vehdet_gpu.io.footage import open_footage
    from vehdet_gpu.records import Detections, Frame

__all__ = ["Detections", "Detector", "Frame", "VehdetError", "open_footage"]
_HOMES = dict(zip(__all__, ("records", "detector", "records", "errors", "io.footage"), strict=True))


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `vehdet --help` answers at once."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
