"""The results of all pictures in one file: vehicles as CSV or GeoJSON, and counts as CSV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vehdet_gpu.counting.census import Census
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.boxes import BOX_COLUMNS, box_corners
from vehdet_gpu.io.tables.geojson import feature_writer
from vehdet_gpu.io.tables.spreadsheet import csv_writer

VEHICLE_SUFFIXES = (".csv", ".geojson")
VEHICLE_COLUMNS = ("image", *BOX_COLUMNS, "score", "zone")
COUNT_COLUMNS = ("image", "zone", "vehicles", "capacity", "occupancy", "cover", "in_view", "threshold", "calibration")

Writer = Callable[[Census], object]


@contextmanager
def vehicle_table(path: Path, zoned: bool) -> Iterator[Writer]:
    """As GeoJSON it has a polygon for each vehicle, and refuses a picture that is not georeferenced."""
    if path.suffix.lower() == ".geojson":
        with feature_writer(path) as add:
            yield lambda census: [add(*polygon) for polygon in _polygons(census)]
        return
    columns = VEHICLE_COLUMNS if zoned else VEHICLE_COLUMNS[:-1]
    with csv_writer(path, columns) as write:
        yield lambda census: write(row[: len(columns)] for row in _vehicle_rows(census))


@contextmanager
def count_table(path: Path) -> Iterator[Writer]:
    with csv_writer(path, COUNT_COLUMNS) as write:
        yield lambda census: write(_count_rows(census))


def _vehicle_rows(census: Census) -> Iterator[tuple]:
    boxes = census.vehicles.boxes.round(2)
    boxes[:, 4] %= 180
    for k, (box, score) in enumerate(zip(boxes.tolist(), census.vehicles.score.round(4).tolist(), strict=True)):
        yield str(census.picture.path), *box, score, " | ".join(t.zone for t in census.zones if t.members[k])


def _count_rows(census: Census) -> Iterator[tuple]:
    """The picture's total has no zone. A zone that is out of view has no count, which is not a count of none."""
    image, calibration = str(census.picture.path), census.calibration
    kind = ("too few patches" if calibration.caveat else "patches") if calibration.calibrated else "fixed"
    setting = round(calibration.threshold, 4), kind
    yield image, None, len(census.vehicles), None, None, None, None, *setting
    for tally in census.zones:
        shares = (share and round(share, 3) for share in (tally.occupancy, tally.cover, tally.in_view))
        yield image, tally.zone, tally.vehicles if tally.in_view else None, tally.capacity, *shares, *setting


def _polygons(census: Census) -> Iterator[tuple[str, list, dict]]:
    picture = census.picture
    if not (to_wgs84 := picture.to_wgs84):
        raise VehdetError(f"{picture.path}: GeoJSON needs a GeoTIFF, or a site with control points")
    corners = to_wgs84(box_corners(census.vehicles.boxes))
    metres = census.vehicles.enlarged((picture.gsd, picture.gsd * picture.raster.aspect)).boxes[:, 2:4].round(2)
    for ring, (length, width), (image, *_, score, zone) in zip(corners, metres, _vehicle_rows(census), strict=True):
        ring = ring if np.linalg.det(ring[1:3] - ring[0]) > 0 else ring[::-1]  # anticlockwise, as the standard asks
        properties = {"image": image, "length_m": length, "width_m": width, "score": score, "zone": zone or None}
        yield "Polygon", [ring[[0, 1, 2, 3, 0]].round(8).tolist()], properties
