"""Georeferenced and very large TIFF files, which are never held whole."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from pyproj import Geod, Transformer
from pyproj.exceptions import ProjError
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import project
from vehdet_gpu.io.pictures.arrays import to_grey
from vehdet_gpu.io.pictures.files import Levels, levels_of, stretched
from vehdet_gpu.io.pictures.rasters import Tile, fitted

CACHE_BYTES = 256 << 20  # GDAL would take a twentieth of the machine's memory
LARGE_PIXELS = 100e6
LEVELS_SIDE = 2048  # of the sample from which a deep picture's range is taken
RGB = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]


class Tiff:
    """A `Raster`."""

    def __init__(self, path: Path, file: Any) -> None:
        self._path, self._file, self.size = path, file, (file.width, file.height)
        self.gsd: float | None = None
        self.aspect = 1.0
        self.to_wgs84: Callable[[np.ndarray], np.ndarray] | None = None
        kinds = list(file.colorinterp)
        plain = [1, 2, 3] if file.count >= 3 else [1]
        self._bands = [kinds.index(colour) + 1 for colour in RGB] if set(RGB) <= set(kinds) else plain
        if file.crs and not file.transform.is_identity:
            self._locate()

    def grey(self, tile: Tile, size: tuple[int, int]) -> np.ndarray:
        return to_grey(self._shown(Window(tile.x.start, tile.y.start, *tile.size), size))

    def overview(self, max_side: int) -> np.ndarray:
        pixels = self._shown(None, fitted(self.size, max_side))
        return np.ascontiguousarray(np.broadcast_to(pixels, (*pixels.shape[:2], 3)))

    def _locate(self) -> None:
        """A pixel is measured on the ellipsoid, since a map's units may be feet, degrees or Mercator's false metres."""
        try:
            transformer = Transformer.from_crs(self._file.crs.to_wkt(), "EPSG:4326", always_xy=True)
        except ProjError:  # a local grid, which has a scale but no place on the Earth
            wide, tall = np.multiply(self._file.res, self._file.crs.units_factor[1])
        else:
            self.to_wgs84 = partial(self._mapped, transformer)
            centre, *beside = self.to_wgs84(np.divide(self.size, 2) + np.array([(0, 0), (1, 0), (0, 1)]))
            wide, tall = (Geod(ellps="WGS84").inv(*centre, *point)[2] for point in beside)
        if not (0 < wide < np.inf and 0 < tall < np.inf):
            raise VehdetError(f"{self._path} has a georeference that lies off the Earth")
        self.gsd, self.aspect = float(wide), float(tall / wide)

    def _mapped(self, transformer: Transformer, points: np.ndarray) -> np.ndarray:
        x, y = np.moveaxis(project(np.reshape(self._file.transform, (3, 3)), points + 0.5), -1, 0)
        return np.stack(transformer.transform(x, y), axis=-1)

    def _shown(self, window: Window | None, size: tuple[int, int]) -> np.ndarray:
        """[H, W, 1 or 3] uint8."""
        indexed = self._file.colorinterp[0] == ColorInterp.palette
        pixels = self._read(window, size, Resampling.nearest if indexed else Resampling.average)
        if indexed:
            return np.array(list(self._file.colormap(1).values()), np.uint8)[pixels[..., 0], :3]
        return pixels if pixels.dtype == np.uint8 else stretched(np.nan_to_num(pixels), self._levels)

    @cached_property
    def _levels(self) -> Levels:
        """One range for all tiles, so that none has its bare ground stretched into noise."""
        sample = self._read(None, fitted(self.size, LEVELS_SIDE), Resampling.nearest, masked=True)
        values = np.ma.masked_invalid(sample).compressed()
        return levels_of(values) if values.size else (0, 1)

    def _read(self, window: Window | None, size: tuple[int, int], resampling: Resampling, masked: bool = False) -> Any:
        with _reading(self._path):
            shape = len(self._bands), *size[::-1]
            planes = self._file.read(self._bands, window=window, out_shape=shape, resampling=resampling, masked=masked)
        return planes.transpose(1, 2, 0)


def open_tiff(path: Path) -> Tiff | None:
    """None for an ordinary picture, whose rotation tag GDAL would ignore."""
    if not path.is_file():
        return None
    with _reading(path):
        tiff = Tiff(path, rasterio.open(path.resolve(), driver="GTiff"))
    return tiff if tiff.gsd or tiff.size[0] * tiff.size[1] > LARGE_PIXELS else None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            yield
    except RasterioError as error:
        raise VehdetError(f"{path} is damaged or is not a TIFF file") from error
