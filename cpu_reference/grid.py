"""Where to search a still, in which no motion points to the vehicles."""

from typing import Any

import numpy as np

from .formulas import grid_place, grid_reach
from .layout import CAMERA, CLUSTER, IDENTITY, ONE, VECTOR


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
    return clusters[seen], np.array([(IDENTITY, 0, 0, 0)], CAMERA)[0], np.empty(0, VECTOR)
