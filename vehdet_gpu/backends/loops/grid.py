"""Twin of `cpu_reference.grid`."""

from typing import Any

import numpy as np

from cpu_reference.camera import at_rest
from cpu_reference.formulas import grid_place, grid_reach
from cpu_reference.layout import CLUSTER, ONE, VECTOR
from vehdet_gpu.backends.loops.compiling import stage


def lay_grid(headings: np.ndarray, limits: Any) -> tuple[np.ndarray, Any, np.ndarray]:
    return _clusters(headings, limits), at_rest(), np.empty(0, VECTOR)


@stage
def _clusters(headings: np.ndarray, limits: Any) -> np.ndarray:
    rows, columns = grid_reach(limits)
    out, n = np.empty(len(headings) * (2 * rows + 1) * (2 * columns + 1), CLUSTER), 0
    for vx, vy in headings:
        for row in range(-rows, rows + 1):
            for column in range(-columns, columns + 1):
                cluster = out[n]
                cluster["x"], cluster["y"], seen = grid_place(vx, vy, row, column, limits)
                cluster["vx"], cluster["vy"], cluster["span"] = vx, vy, (row & 1) * ONE
                n += seen
    return out[:n]
