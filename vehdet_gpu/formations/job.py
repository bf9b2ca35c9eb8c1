"""What `vehdet formations` does: pictures in, files out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vehdet_gpu.counting import Counter, folders
from vehdet_gpu.counting.census import WHOLE_SHARE, Census, take_census
from vehdet_gpu.counting.job import write_each
from vehdet_gpu.counting.overlay import annotated
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.formations.finder import USUAL, Formation, Spacing, find_formations
from vehdet_gpu.geometry.homography import project, resizing
from vehdet_gpu.io.output import check_distinct, check_output
from vehdet_gpu.io.pictures.files import encoded
from vehdet_gpu.io.tables.spreadsheet import csv_writer
from vehdet_gpu.sites.site import Site
from vehdet_gpu.tuned.boundary import Boundary

COLUMNS = ("image", "zone", "kind", "vehicles", "spacing_m", "direction_deg", "x1", "y1", "x2", "y2", "k_a", "k_r")
ACTIVITY_COLUMNS = ("image", "zone", "active", "formations", "vehicles", "in_view")
COLOURS = {"row": (255, 60, 200), "column": (255, 140, 0)}


class Outputs(NamedTuple):
    formations: Path
    activity: Path | None = None
    annotated: Path | None = None  # a folder

    def check(self, inputs: Sequence[Path | None]) -> None:
        for table in filter(None, self[:2]):
            check_output(table, (".csv",), inputs)
        check_distinct(*self)


class Place(NamedTuple):
    """A zone, car park or road in one picture; or, with no name, the whole picture."""

    name: str | None
    formations: list[Formation]
    vehicles: int
    in_view: float

    @property
    def active(self) -> bool | None:
        """Whether it holds a formation; None if none is seen but part of it is out of view."""
        return bool(self.formations) if self.formations or self.in_view >= WHOLE_SHARE else None


class Findings(NamedTuple):
    census: Census
    places: list[Place]


def places_of(census: Census, spacing: Spacing = USUAL, boundary: Boundary | None = None) -> list[Place]:
    picture, vehicles = census.picture, census.vehicles
    square = vehicles.enlarged((1, picture.raster.aspect)).boxes
    roads = {road.name for road in picture.placing.site.roads} if picture.placing else set()

    def place(name: str | None, members: np.ndarray, in_view: float) -> Place:
        found = find_formations(square[members], picture.gsd, spacing, boundary, rows=name not in roads)
        found = [replace(f, members=members[f.members], centres=vehicles.centres[members[f.members]]) for f in found]
        return Place(name, found, len(members), in_view)

    zones = [place(tally.zone, np.flatnonzero(tally.members), tally.in_view) for tally in census.zones]
    return zones or [place(None, np.arange(len(vehicles)), 1)]


def formation_files(
    pictures: Sequence[Path],
    outputs: Outputs,
    counter: Counter,
    gsd: float | None = None,
    site: Site | None = None,
    spacing: Spacing = USUAL,
    boundary: Boundary | None = None,
    tell: Callable[[Findings | VehdetError], object] = lambda result: None,
) -> None:
    """`tell` hears of each picture as it ends. If all fail, no file is touched."""
    outputs.check(pictures)
    folder = outputs.annotated and folders.Folder(outputs.annotated, ".jpg", pictures)
    with ExitStack() as files:
        write_formations = files.enter_context(csv_writer(outputs.formations, COLUMNS))
        write_activity = outputs.activity and files.enter_context(csv_writer(outputs.activity, ACTIVITY_COLUMNS))

        def write(census: Census) -> Findings:
            image, places = census.picture.path, places_of(census, spacing, boundary)
            write_formations((str(image), *row) for row in _rows(places))
            if write_activity:
                write_activity((str(image), *_activity(place)) for place in places)
            if folder:
                folder.write(image, encoded(_drawn(census, places), ".jpg"))
            return Findings(census, places)

        write_each(take_census(pictures, counter, gsd, site), write, tell)


def _rows(places: list[Place]) -> Iterator[tuple]:
    for place in places:
        for found in place.formations:
            direction = round(found.direction_deg, 1) % 180
            figures = np.r_[found.spacing_m, direction, found.centres[0], found.centres[-1], np.exp(found.measures)]
            yield place.name, found.kind, len(found.members), *figures.round(2).tolist()


def _activity(place: Place) -> tuple:
    active = {True: "yes", False: "no", None: None}[place.active]
    return place.name, active, len(place.formations), place.vehicles, round(place.in_view, 3)


def _drawn(census: Census, places: list[Place]) -> np.ndarray:
    """The picture that `vehdet count` draws, with a line through the vehicles of each formation."""
    canvas = annotated(census)
    reduce = resizing(census.picture.raster.size[::-1], canvas.shape)
    weight = max(1, round(0.25 / census.picture.gsd * reduce[0, 0]))
    for found in (found for place in places for found in place.formations):
        points = project(reduce, found.centres).round().astype(np.int32)
        cv2.polylines(canvas, [points], False, COLOURS[found.kind], weight, cv2.LINE_AA)
        for point in points.tolist():
            cv2.circle(canvas, point, 2 * weight, COLOURS[found.kind], cv2.FILLED, cv2.LINE_AA)
    return canvas
