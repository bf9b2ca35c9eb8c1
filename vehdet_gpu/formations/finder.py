"""From the vehicles of a picture to their formations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.formations.fitting import bundled_boundary
from vehdet_gpu.formations.lines import lines_among, places_along
from vehdet_gpu.formations.spectrum import MAX_VEHICLES, MIN_VEHICLES, WINDOW, strongest_peak
from vehdet_gpu.tuned.boundary import Boundary

STALL_M = 2.7
MIN_ROW, MIN_COLUMN = 4, 5  # vehicles; a column needs one more for each empty place in it
MAX_COLUMN_GAP_M = 60.0  # where no spacing is given
MIN_SPACING_M, MAX_SPACING_M = 1.5, 200.0

Kind = Literal["row", "column"]


@dataclass(frozen=True)
class Spacing:
    """What is expected from centre to centre, in metres. Without `column_m`, each line's median gap is."""

    row_m: float = STALL_M
    column_m: float | None = None

    def __post_init__(self) -> None:
        for metres in (self.row_m, self.column_m):
            if metres is not None and not MIN_SPACING_M <= metres <= MAX_SPACING_M:
                raise VehdetError(f"a spacing must be from {MIN_SPACING_M:g} to {MAX_SPACING_M:g} m, not {metres:g}")


USUAL = Spacing()


@dataclass(frozen=True)
class Formation:
    kind: Kind  # a row is side by side, a column nose to tail
    members: np.ndarray  # [N] indices of its vehicles, in order
    centres: np.ndarray  # [N, 2] theirs, in pixels
    spacing_m: float
    measures: np.ndarray  # [2] ln K_a, ln K_r

    @property
    def direction_deg(self) -> float:
        """Of the line, 0 to 180, from +x towards +y."""
        points = self.centres @ (1, 1j)
        return float(np.angle(((points - points.mean()) ** 2).sum(), deg=True) / 2 % 180)


def find_formations(
    boxes: np.ndarray, gsd: float, spacing: Spacing = USUAL, boundary: Boundary | None = None, rows: bool = True
) -> list[Formation]:
    """The rows and columns among [N, 5] boxes. A vehicle is in at most one. On a road, pass `rows=False`."""
    boundary = boundary or bundled_boundary()
    found: list[Formation] = []
    # Rows come first: the cars of neighbouring rows also line up, across the aisles, at an even spacing.
    taken = np.zeros(len(boxes), bool)
    kinds: tuple[Kind, ...] = ("row", "column") if rows else ("column",)
    for kind in kinds:
        pending = [
            part[~taken[part]]
            for line in _lines(boxes, gsd, spacing, kind)
            for part in np.split(line, np.flatnonzero(taken[line]))
        ]
        while pending:
            if len(line := pending.pop()) < MIN_VEHICLES:
                continue
            best, rest = _best_stretch(boxes, gsd, spacing, kind, line)
            if _numerous(best, gsd) and boundary.margin(best.measures) >= 0:
                found.append(best)
                taken[best.members] = True
                pending += rest
    return sorted(found, key=lambda formation: -len(formation.members))


def _numerous(found: Formation, gsd: float) -> bool:
    """A column has a wide choice of spacings, so a few vehicles with gaps between them fit one by chance."""
    count = len(found.members)
    if found.kind == "row":
        return count >= MIN_ROW
    empty = round(places_along(found.centres @ (1, 1j) * gsd)[-1] / found.spacing_m) + 1 - count
    return count - empty >= MIN_COLUMN


def observe(boxes: np.ndarray, gsd: float, spacing: Spacing = USUAL) -> Iterator[Formation]:
    """The best stretch of every line, formation or not: what a boundary is fitted to."""
    for kind in ("row", "column"):
        for line in _lines(boxes, gsd, spacing, kind):
            if len(line) >= MIN_VEHICLES:
                yield _best_stretch(boxes, gsd, spacing, kind, line)[0]


def _lines(boxes: np.ndarray, gsd: float, spacing: Spacing, kind: Kind) -> Iterator[np.ndarray]:
    """A line goes on past one empty place. Long ones are cut up, which keeps the work in step with their length."""
    expected = spacing.row_m if kind == "row" else spacing.column_m
    reach_m = 2 * expected / WINDOW[0] if expected else MAX_COLUMN_GAP_M
    at, axis = boxes[:, :2] @ (1, 1j) * gsd, np.exp(1j * np.radians(boxes[:, 4]))
    for line in lines_among(at, axis, kind == "row", reach_m):
        yield from np.array_split(line, -(-len(line) // MAX_VEHICLES))


def _best_stretch(
    boxes: np.ndarray, gsd: float, spacing: Spacing, kind: Kind, line: np.ndarray
) -> tuple[Formation, list[np.ndarray]]:
    """And what is left of the line on either side of it."""
    places = places_along(boxes[line, :2] @ (1, 1j) * gsd)
    expected = spacing.row_m if kind == "row" else spacing.column_m or float(np.median(np.diff(places)))
    stretch, metres, measures = strongest_peak(places, expected)
    members = line[stretch]
    return Formation(kind, members, boxes[members, :2], metres, measures), [line[: stretch.start], line[stretch.stop :]]
