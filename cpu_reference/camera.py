"""The camera's motion: a homography fitted to tracked anchors by RANSAC."""

from typing import Any

import numpy as np

from .formulas import adjugate, basis, compose, draw, project
from .layout import CAMERA, DRAWS, IDENTITY, INLIER_PX, MIN_INLIERS, ONE, REFITS


def point_pairs(matches: np.ndarray) -> tuple[np.ndarray, ...]:
    """x, y now and u, v earlier, of the matches that look right."""
    good = matches[matches["error"] * 2 <= matches["texture"]]
    return good["x"] / ONE, good["y"] / ONE, (good["x"] + good["dx"]) / ONE, (good["y"] + good["dy"]) / ONE


def closeness(h: Any, x: Any, y: Any, u: Any, v: Any) -> Any:
    """From 64 for a pair that the homography fits exactly, down to 0 for an outlier."""
    px, py = project(h, x, y)
    miss = ((px - u) * (px - u) + (py - v) * (py - v)) / (INLIER_PX * INLIER_PX)
    return np.int64(np.rint(64.0 - 64.0 * np.fmin(miss, 1.0)))


def equations(x: Any, y: Any, u: Any, v: Any) -> tuple[tuple, tuple]:
    """A pair's two linear equations for the first eight entries of a homography, right-hand side last."""
    zero, one = x * 0.0, x * 0.0 + 1.0
    return (x, y, one, zero, zero, zero, -(u * x), -(u * y), u), (zero, zero, zero, x, y, one, -(v * x), -(v * y), v)


def solve(system: np.ndarray, h: np.ndarray) -> None:
    """Gauss-Jordan elimination of [8, 9] normal equations, which need no pivoting, into h."""
    for pivot in range(8):
        for row in range(8):
            if row != pivot:
                ratio = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot + 1, 9):
                    system[row, column] -= ratio * system[pivot, column]
    for row in range(8):
        h[row] = system[row, 8] / system[row, row]
    h[8] = 1.0


def believable(h: Any, inliers: int, anchors: int, limits: Any) -> bool:
    """Whether enough anchors agree, on a motion that a camera can make in a fraction of a second."""
    tilt = abs(h[6]) * limits["centre_x"] + abs(h[7]) * limits["centre_y"]
    zoom = h[0] * h[4] - h[1] * h[3]
    return inliers >= MIN_INLIERS and inliers * 8 >= anchors and tilt < 0.1 and 0.6 < zoom < 1.6


def at_rest(seconds: float = 0.0) -> Any:
    """The identity as a CAMERA, not `ok`."""
    return np.array([(IDENTITY, seconds, 0, 0)], CAMERA)[0]


def fit_camera(matches: np.ndarray, limits: Any) -> Any:
    """[N] MATCH to a CAMERA, which is `at_rest` if the frames do not register."""
    camera = at_rest(limits["seconds"])
    x, y, u, v = point_pairs(matches)
    if len(x) < MIN_INLIERS or limits["seconds"] == 0:
        return camera
    with np.errstate(all="ignore"):  # a degenerate sample gives NaN, which is close to nothing
        picks = draw(np.arange(DRAWS * 4), len(x)).reshape(DRAWS, 4).T
        tried = np.array(compose(basis(u[picks], v[picks]), adjugate(basis(x[picks], y[picks]))))
        h = tried[:, closeness(tried[..., None], x, y, u, v).sum(1).argmax()].copy()
        a, b = (np.array(rows) for rows in equations(x, y, u, v))
        for _ in range(REFITS):
            terms = (a[:8, None] * a + b[:8, None] * b) * closeness(h, x, y, u, v)
            solve(terms.cumsum(-1)[..., -1], h)  # unlike sum, cumsum adds in order
        camera["inliers"] = np.count_nonzero(closeness(h, x, y, u, v))
    if believable(h, camera["inliers"], len(matches), limits):
        camera["h"], camera["ok"] = h, 1
    return camera
