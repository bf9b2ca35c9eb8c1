"""Where to search a still, in which no motion points to the vehicles."""

from functools import cache
from typing import Any

import numpy as np

from .camera import at_rest
from .formulas import grid_place, grid_reach
from .layout import CLUSTER, ONE, VECTOR


@cache
def headings(orientations: int) -> np.ndarray:
    """[orientations, 2] int32 directions, spread over half a turn."""
    angles = np.arange(orientations) * np.pi / orientations
    return np.rint(np.column_stack([np.cos(angles), np.sin(angles)]) * 4 * ONE).astype(np.int32)


def lay_grid(headings: np.ndarray, limits: Any) -> tuple[np.ndarray, Any, np.ndarray]:
    """What the motion stages would give: CLUSTERs, a CAMERA at rest, and no VECTORs.

    For each of the [N, 2] int32 headings, clusters tile the picture, `along` by `across` apart. Those of every second
    row span one pixel and the others none, so that `min_span` can thin out the long scales, which reach further.
    """
    rows, columns = grid_reach(limits)
    k, row, column = np.mgrid[: len(headings), -rows : rows + 1, -columns : columns + 1].reshape(3, -1)
    clusters = np.empty(len(k), CLUSTER)
    clusters["vx"], clusters["vy"] = headings[k].T
    clusters["x"], clusters["y"], seen = grid_place(clusters["vx"], clusters["vy"], row, column, limits)
    clusters["span"] = (row & 1) * ONE
    return clusters[seen], at_rest(), np.empty(0, VECTOR)
