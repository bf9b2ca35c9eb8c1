"""From picture files to their vehicles and counts, whole or by a site's zones."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vehdet_gpu.counting.calibration import Calibration, calibrate
from vehdet_gpu.counting.counter import Counter
from vehdet_gpu.counting.placing import Placing
from vehdet_gpu.counting.vehicles import Vehicles
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import project
from vehdet_gpu.io.pictures.files import pictures_among
from vehdet_gpu.io.pictures.rasters import TIFF_SUFFIXES, Raster, open_raster
from vehdet_gpu.settings import MAX_GSD, MIN_GSD, check_gsd, scale_conflict
from vehdet_gpu.sites.site import Site

WHOLE_SHARE = 0.95  # of a zone that must be in view for it to have an occupancy


class Tally(NamedTuple):
    """The count of one zone in one picture."""

    zone: str
    members: np.ndarray  # [N] which of the picture's vehicles
    capacity: int | None
    in_view: float  # the share of the zone that the picture shows
    cover: float | None  # the share of that which lies under vehicles

    @property
    def vehicles(self) -> int:
        return int(self.members.sum())

    @property
    def occupancy(self) -> float | None:
        return self.vehicles / self.capacity if self.capacity and self.in_view >= WHOLE_SHARE else None


class Opened(NamedTuple):
    path: Path
    raster: Raster
    gsd: float
    placing: Placing | None

    @property
    def to_wgs84(self) -> Callable[[np.ndarray], np.ndarray] | None:
        """From [..., 2] pixels to longitude and latitude, if the picture or its site is georeferenced."""
        if not self.raster.to_wgs84 and (placing := self.placing) and placing.site.georeferenced:
            return lambda points: placing.site.to_wgs84(project(placing.to_site, points))
        return self.raster.to_wgs84


@dataclass(frozen=True)
class Census:
    """One picture's result."""

    picture: Opened
    vehicles: Vehicles
    calibration: Calibration
    zones: tuple[Tally, ...]


def picture_files(paths: Iterable[Path]) -> list[Path]:
    """The files, each once, with every folder replaced by the pictures in it."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not (within := pictures_among(path.iterdir()) if path.is_dir() else [path]):
            raise VehdetError(f"there are no pictures in {path}")
        for file in within:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def take_census(
    paths: Iterable[Path], counter: Counter, gsd: float | None = None, site: Site | None = None
) -> Iterator[Census | VehdetError]:
    """For each picture its result, or an error that names it. Errors may come ahead of their turn.

    The scale is `gsd`, or else a GeoTIFF's own, or else the site's. A threshold in the settings is what a site's
    control patches fall back on.
    """
    failures: list[VehdetError] = []
    gsd = None if gsd is None else check_gsd(gsd)

    def pictures() -> Iterator[tuple[Opened, Raster, float]]:
        for path in paths:
            try:
                picture = _open(path, gsd, site)
                yield picture, picture.raster, picture.gsd
            except VehdetError as error:
                failures.append(_naming(path, error))

    for picture, found in counter.search(pictures()):
        while failures:
            yield failures.pop(0)
        yield _naming(picture.path, found) if isinstance(found, VehdetError) else _census(picture, found, counter)
    yield from failures


def _naming(path: Path, error: VehdetError) -> VehdetError:
    return error if str(error).startswith(str(path)) else VehdetError(f"{path}: {error}")


def _open(path: Path, gsd: float | None, site: Site | None) -> Opened:
    raster = open_raster(path)
    placing = Placing(site, raster) if site else None
    stated = {"--gsd": gsd, "its georeference": raster.gsd, "the site": placing.gsd if placing else None}
    if not (scales := [(source, value) for source, value in stated.items() if value]):
        unread = path.suffix.lower() in TIFF_SUFFIXES and not find_spec("rasterio")
        cure = ", or for a GeoTIFF pip install 'vehdet-gpu[geotiff]'" if unread else ""
        raise VehdetError(f"its scale is not known: give --gsd or a site with a scale{cure}")
    gsd, source = check_gsd(scales[0][1]), scales[0][0]
    for other, value in scales:
        usable = MIN_GSD <= value <= MAX_GSD  # a georeference may be a mere placeholder
        if usable and (conflict := scale_conflict(gsd, source, value, other)):
            raise VehdetError(conflict)
    return Opened(path, raster, gsd, placing)


def _census(picture: Opened, candidates: Vehicles, counter: Counter) -> Census:
    placing, calibration = picture.placing, Calibration(counter.threshold)
    if not placing:
        return Census(picture, candidates.above(counter.threshold), calibration, ())
    site = placing.site
    candidates = candidates[~site.left_out(placing.places(candidates))]
    if site.patches:
        empty, full = (placing.evidence(state, candidates, picture.gsd) for state in ("empty", "full"))
        calibration = calibrate(empty, full, counter.settings, counter.threshold, counter.floor)
    vehicles = candidates.above(calibration.threshold)
    if not site.places:
        return Census(picture, vehicles, calibration, ())

    membership = np.array([zone.contains(placing.places(vehicles)) for zone in site.places])
    vehicles, membership = vehicles[membership.any(0)], membership[:, membership.any(0)]
    areas_m2, tallies = vehicles.boxes[:, 2:4].prod(1) * picture.gsd**2 * picture.raster.aspect, []
    for zone, members in zip(site.places, membership, strict=True):
        area_m2, share = placing.extent(zone, picture.gsd)
        cover = min(float(areas_m2[members].sum() / area_m2), 1) if area_m2 else None
        tallies.append(Tally(zone.name, members, zone.capacity, share, cover))
    return Census(picture, vehicles, calibration, tuple(tallies))
