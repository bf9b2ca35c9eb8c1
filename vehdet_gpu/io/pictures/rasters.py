"""Pictures that are read a piece at a time."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.arrays import to_grey
from vehdet_gpu.io.pictures.files import read_picture

TIFF_SUFFIXES = (".tif", ".tiff")
MIN_RANGE, MAX_GAIN = 180, 5  # of grey levels


class Span(NamedTuple):
    """A tile's extent along one axis, in pixels."""

    start: int
    size: int
    low: float  # the tile answers for the centres from `low` to `high`
    high: float


class Tile(NamedTuple):
    x: Span
    y: Span

    @property
    def size(self) -> tuple[int, int]:
        return self.x.size, self.y.size


class Raster(Protocol):
    size: tuple[int, int]  # width and height
    gsd: float | None  # the width of a pixel in metres, if the file says
    aspect: float  # the height of a pixel on the ground, over its width
    to_wgs84: Callable[[np.ndarray], np.ndarray] | None  # from [..., 2] pixels to longitude and latitude

    def grey(self, tile: Tile, size: tuple[int, int]) -> np.ndarray:
        """[H, W] uint8, a tile brought to this width and height."""

    def overview(self, max_side: int) -> np.ndarray:
        """[H, W, 3] uint8 RGB, the whole of it, reduced if it is larger."""


class InMemory:
    """A grey or RGB array. With `path`, its colours are read from there when they are wanted."""

    gsd: float | None = None
    aspect = 1.0
    to_wgs84: Callable[[np.ndarray], np.ndarray] | None = None

    def __init__(self, pixels: np.ndarray, path: Path | None = None) -> None:
        self._grey, self._path = pixels if path else to_grey(pixels), path
        self.size = self._grey.shape[1], self._grey.shape[0]

    def grey(self, tile: Tile, size: tuple[int, int]) -> np.ndarray:
        x, y = tile
        return _resized(self._grey[y.start : y.start + y.size, x.start : x.start + x.size], size)

    def overview(self, max_side: int) -> np.ndarray:
        whole = read_picture(self._path, colour=True) if self._path else cv2.cvtColor(self._grey, cv2.COLOR_GRAY2RGB)
        return _resized(whole, fitted(self.size, max_side))


def open_raster(path: Path) -> Raster:
    if path.suffix.lower() in TIFF_SUFFIXES and find_spec("rasterio"):
        from vehdet_gpu.io.pictures.geotiff import open_tiff

        if tiff := open_tiff(path):
            return tiff
    try:
        return InMemory(read_picture(path), path)
    except OSError as error:
        raise VehdetError(f"{path} cannot be read: {error.strerror}") from error


def with_contrast(grey: np.ndarray) -> np.ndarray:
    """Dusk and haze leave a tile a narrow range of greys, which is widened. Black is left out, as it may be no data."""
    counts = np.bincount(grey[::8, ::8].ravel(), minlength=256)[1:].cumsum()
    black, white = np.searchsorted(counts, counts[-1] * np.array([0.002, 0.998])) + 1
    gain = min(MIN_RANGE / max(white - black, 1), MAX_GAIN)
    if gain <= 1:
        return grey
    return cv2.addWeighted(grey, gain, grey, 0, 128 - gain * (black + white) / 2)


def fitted(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    zoom = min(max_side / max(size), 1)
    return max(round(size[0] * zoom), 1), max(round(size[1] * zoom), 1)


def _resized(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if size == pixels.shape[1::-1]:
        return pixels
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if size[0] < pixels.shape[1] else cv2.INTER_CUBIC)
