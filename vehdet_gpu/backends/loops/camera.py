"""Twin of `cpu_reference.camera`."""

from typing import Any

import numpy as np

from cpu_reference import camera as reference
from cpu_reference.formulas import adjugate, basis, compose, draw
from cpu_reference.layout import DRAWS, MIN_INLIERS, REFITS
from vehdet_gpu.backends.loops.compiling import inner, stage

closeness, equations = inner(reference.closeness), inner(reference.equations)
solve, believable = inner(reference.solve), inner(reference.believable)


@inner
def _four(values: np.ndarray, k: int) -> tuple:
    n = len(values)
    return values[draw(4 * k, n)], values[draw(4 * k + 1, n)], values[draw(4 * k + 2, n)], values[draw(4 * k + 3, n)]


@stage
def _fit(x: np.ndarray, y: np.ndarray, u: np.ndarray, v: np.ndarray, anchors: int, limits: Any, camera: Any) -> None:
    h, best = np.empty(9), -1
    for k in range(DRAWS):
        tried = compose(basis(_four(u, k), _four(v, k)), adjugate(basis(_four(x, k), _four(y, k))))
        support = 0
        for i in range(len(x)):
            support += closeness(tried, x[i], y[i], u[i], v[i])
        if support > best:
            best = support
            for j in range(9):
                h[j] = tried[j]
    for _ in range(REFITS):
        system = np.zeros((8, 9))
        for i in range(len(x)):
            weight = closeness(h, x[i], y[i], u[i], v[i])
            a, b = equations(x[i], y[i], u[i], v[i])
            for row in range(8):
                for column in range(9):
                    system[row, column] += (a[row] * a[column] + b[row] * b[column]) * weight
        solve(system, h)
    for i in range(len(x)):
        camera["inliers"] += closeness(h, x[i], y[i], u[i], v[i]) > 0
    if believable(h, camera["inliers"], anchors, limits):
        camera["ok"] = 1
        for j in range(9):
            camera["h"][j] = h[j]


def fit_camera(matches: np.ndarray, limits: Any) -> Any:
    camera = reference.at_rest(limits["seconds"])
    x, y, u, v = reference.point_pairs(matches)
    if len(x) >= MIN_INLIERS and limits["seconds"] > 0:
        _fit(x, y, u, v, len(matches), limits, camera)
    return camera
