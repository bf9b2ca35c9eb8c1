"""Cutting a picture into overlapping tiles of one size, and putting their vehicles together."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from vehdet_gpu.counting.vehicles import Vehicles
from vehdet_gpu.io.pictures.rasters import Span, Tile

TILE_M = 112.0  # at most; each thread then needs about 70 MB
MARGIN_M = 10.0  # shared with each neighbour, so that the longest vehicle is whole in the tile that has its centre
SLACK_M = 2.0  # by which two tiles may disagree about a centre


def own(tile: Tile, found: Vehicles, zoom: np.ndarray) -> Vehicles:
    """The vehicles that a tile is to report, in the picture's pixels, of those found in a copy `zoom` times smaller."""
    placed = found.enlarged(zoom, (tile.x.start, tile.y.start))
    x, y = placed.centres.T
    return placed[(tile.x.low <= x) & (x < tile.x.high) & (tile.y.low <= y) & (y < tile.y.high)]


def plan_tiles(size: tuple[int, int], gsds: Sequence[float]) -> list[Tile]:
    """Row by row, for a picture of this width and height, whose pixels are this wide and this tall."""
    columns, rows = (_spans(side, gsd) for side, gsd in zip(size, gsds, strict=True))
    return [Tile(x, y) for y, x in product(rows, columns)]


def merged(parts: list[Vehicles], duplicate: float) -> Vehicles:
    """A vehicle on a seam is reported by both tiles, as otherwise each might leave it to the other."""
    if len(parts) == 1:
        return parts[0].ranked()
    return Vehicles.joined(parts).distinct(duplicate, np.repeat(range(len(parts)), list(map(len, parts))))


def _spans(side: int, gsd: float) -> list[Span]:
    shared, slack = 2 * MARGIN_M / gsd, SLACK_M / gsd
    count = max(1, math.ceil((side - shared) / (TILE_M / gsd - shared)))
    size = min(math.ceil((side - shared) / count + shared), side)
    starts = np.linspace(0, side - size, count).round().astype(int)
    seams = (starts[:-1] + size + starts[1:]) / 2 - 0.5
    ends = zip(starts.tolist(), [-0.5, *(seams - slack)], [*(seams + slack), side - 0.5], strict=True)
    return [Span(start, size, low, high) for start, low, high in ends]
