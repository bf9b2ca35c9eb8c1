"""Arithmetic that reads the same for one value and for arrays, so that compiled loops can call it too."""

from typing import Any

import numpy as np

from .layout import (
    COLUMNS,
    FILL,
    FILL_ACROSS,
    FIT,
    LK_DAMPING,
    ONE,
    PATCH_H,
    PATCH_W,
    REFINER_ONE,
    ROWS,
    SCORE_ONE,
    STEP_X,
    STEP_Y,
    TURN_UNIT,
    WINDOW_H,
    WINDOW_W,
)


def project(h: Any, x: Any, y: Any) -> tuple[Any, Any]:
    w = h[6] * x + h[7] * y + h[8]
    return (h[0] * x + h[1] * y + h[2]) / w, (h[3] * x + h[4] * y + h[5]) / w


def adjugate(h: Any) -> tuple:
    """The inverse of a homography, up to its free scale."""
    return (
        h[4] * h[8] - h[5] * h[7], h[2] * h[7] - h[1] * h[8], h[1] * h[5] - h[2] * h[4],
        h[5] * h[6] - h[3] * h[8], h[0] * h[8] - h[2] * h[6], h[2] * h[3] - h[0] * h[5],
        h[3] * h[7] - h[4] * h[6], h[1] * h[6] - h[0] * h[7], h[0] * h[4] - h[1] * h[3],
    )  # fmt: skip


def compose(a: Any, b: Any) -> tuple:
    """The homography that applies b, then a."""
    return (
        a[0] * b[0] + a[1] * b[3] + a[2] * b[6],
        a[0] * b[1] + a[1] * b[4] + a[2] * b[7],
        a[0] * b[2] + a[1] * b[5] + a[2] * b[8],
        a[3] * b[0] + a[4] * b[3] + a[5] * b[6],
        a[3] * b[1] + a[4] * b[4] + a[5] * b[7],
        a[3] * b[2] + a[4] * b[5] + a[5] * b[8],
        a[6] * b[0] + a[7] * b[3] + a[8] * b[6],
        a[6] * b[1] + a[7] * b[4] + a[8] * b[7],
        a[6] * b[2] + a[7] * b[5] + a[8] * b[8],
    )


def basis(x: Any, y: Any) -> tuple:
    """The homography from the projective basis to four points."""
    m = adjugate((x[0], x[1], x[2], y[0], y[1], y[2], 1.0, 1.0, 1.0))
    a = m[0] * x[3] + m[1] * y[3] + m[2]
    b = m[3] * x[3] + m[4] * y[3] + m[5]
    c = m[6] * x[3] + m[7] * y[3] + m[8]
    return (a * x[0], b * x[1], c * x[2], a * y[0], b * y[1], c * y[2], a, b, c)


def draw(counter: Any, n: Any) -> Any:
    """A random index below n that depends on the counter alone."""
    z = (counter + 1) * 0x2545F491 & 0x7FFFFFFF
    z = (z ^ z >> 15) * 0x2C1B3C6D & 0x7FFFFFFF
    z = (z ^ z >> 13) * 0x297A2D39 & 0x7FFFFFFF
    return (z ^ z >> 16) % n


def nearest(position: Any) -> Any:
    """From 1/ONE pixel to whole pixels."""
    return (position + ONE // 2) // ONE


def ground_shift(h: Any, x: Any, y: Any) -> tuple[Any, Any]:
    """Where the camera alone takes a point, as a shift in 1/ONE pixel."""
    px, py = project(h, x, y)
    return np.int64(np.rint((px - x) * ONE)), np.int64(np.rint((py - y) * ONE))


def least_shift(h: Any, limits: Any) -> Any:
    """What counts as motion, in 1/ONE pixel. Under a flying camera, whatever is tall seems to move a little."""
    flown_x, flown_y = ground_shift(h, limits["centre_x"], limits["centre_y"])
    return max(limits["min_shift"] * ONE, limits["parallax"] * norm(flown_x, flown_y))


def over_ground(back: Any, x: Any, y: Any, dx: Any, dy: Any) -> tuple[Any, Any]:
    """How far a point has come over the ground, given its shift to another frame and the homography back from it."""
    px, py = project(back, (x + dx) / ONE, (y + dy) / ONE)
    return x - np.int64(np.rint(px * ONE)), y - np.int64(np.rint(py * ONE))


def lucas_kanade_step(xx: Any, xy: Any, yy: Any, bx: Any, by: Any) -> tuple[Any, Any]:
    """Solve the damped 2x2 system. Gradients span two pixels and differences count 1/16, hence ONE / 8."""
    a, b, c = np.float64(xx + LK_DAMPING), np.float64(xy), np.float64(yy + LK_DAMPING)
    gain = (ONE / 8) / (a * c - b * b)
    return np.int64(np.rint((b * by - c * bx) * gain)), np.int64(np.rint((b * bx - a * by) * gain))


def norm(x: Any, y: Any) -> Any:
    return np.sqrt(np.float64(x) * x + np.float64(y) * y)


def alike(a: Any, b: Any, limits: Any) -> Any:
    """Whether two shifts agree in direction and speed: within a fifth of their size, plus the noise."""
    ax, ay, bx, by = a["vx"] / ONE, a["vy"] / ONE, b["vx"] / ONE, b["vy"] / ONE
    gap = (ax - bx) * (ax - bx) + (ay - by) * (ay - by)
    return gap <= limits["same_shift"] * limits["same_shift"] + ((ax * ax + ay * ay) + (bx * bx + by * by)) * 0.02


def offsets(dx: Any, dy: Any, ux: Any, uy: Any) -> tuple[Any, Any]:
    """An offset's parts along and across a direction. Across is to the right in an upright patch."""
    return dx * ux + dy * uy, dx * uy - dy * ux


def in_lane(leader: Any, other: Any, length: Any, width: Any, limits: Any) -> tuple[Any, Any]:
    """Whether a vector moves like the leader and lies within this reach of it, and how far ahead it lies."""
    dx, dy, shift = (other["x"] - leader["x"]) / ONE, (other["y"] - leader["y"]) / ONE, norm(leader["vx"], leader["vy"])
    along, across = offsets(dx, dy, leader["vx"] / shift, leader["vy"] / shift)
    return (np.abs(along) <= length) & (np.abs(across) <= width) & alike(leader, other, limits), along


def steady(vx: Any, vy: Any, wx: Any, wy: Any, ratio: Any, slack: float) -> Any:
    """Whether a shift w, over `ratio` times as long, carries on from v. Steps of motion may be quite uneven."""
    shift = norm(vx, vy)
    along, across = offsets(wx - vx, wy - vy, vx / shift, vy / shift)
    foreseen = (ratio - 1.0) * shift
    return (along >= foreseen * 0.3) & (along <= foreseen * 2.5) & (np.abs(across) <= slack * (shift + along))


def inside(box: Any, x: Any, y: Any, ahead: Any, aside: Any) -> Any:
    """Whether a point lies in a box with these margins."""
    along, across = offsets(x - box["x"], y - box["y"], box["ux"], box["uy"])
    return (np.abs(along) <= box["length"] * 0.5 + ahead) & (np.abs(across) <= box["width"] * 0.5 + aside)


def room(a: Any, b: Any, limits: Any) -> tuple[Any, Any]:
    """The gaps that two vehicles keep if they move as one. What comes closer is a shadow, a cab or a trailer."""
    together = alike(a, b, limits)
    return together * (limits["berth"] + limits["headway"] * norm(a["vx"], a["vy"]) / ONE), together * limits["berth"]


def probe_point(box: Any, k: Any) -> tuple[Any, Any]:
    """Point k of PROBES spread evenly over a box. Counting those inside another box measures the overlap."""
    along, across = (k // 4 - 3.5) / 8 * box["length"], (k % 4 - 1.5) / 4 * box["width"]
    return box["x"] + (along * box["ux"] + across * box["uy"]), box["y"] + (along * box["uy"] - across * box["ux"])


def misplacement(box: Any, x: Any, y: Any, other: Any, limits: Any) -> Any:
    """Below 1 if an earlier box can be this one, which is foreseen to have been at (x, y). Less is better."""
    along, across = offsets(other["x"] - x, other["y"] - y, box["ux"], box["uy"])
    along, across = along / (box["length"] * 0.4), across / limits["gate"]
    return along * along + across * across + (other["ux"] * box["ux"] + other["uy"] * box["uy"] <= 0.7)


def grid_reach(limits: Any) -> tuple[Any, Any]:
    """How many rows and columns of a grid, on each side of the picture's centre, reach its corners at any heading."""
    radius = norm(limits["centre_x"], limits["centre_y"])
    return np.int64(radius / limits["along"]) + 1, np.int64(radius / limits["across"]) + 1


def grid_place(vx: Any, vy: Any, row: Any, column: Any, limits: Any) -> tuple[Any, Any, Any]:
    """A place in a grid that heads along v, in 1/ONE pixel, and whether the ground that it covers is in the picture."""
    ux, uy = vx / norm(vx, vy), vy / norm(vx, vy)
    along, across = limits["along"], limits["across"]
    x, y = row * along * ux + column * across * uy, row * along * uy - column * across * ux
    seen_x = np.abs(x) < limits["centre_x"] + (along * np.abs(ux) + across * np.abs(uy)) * 0.5
    seen_y = np.abs(y) < limits["centre_y"] + (along * np.abs(uy) + across * np.abs(ux)) * 0.5
    return np.rint((x + limits["centre_x"]) * ONE), np.rint((y + limits["centre_y"]) * ONE), seen_x & seen_y


def window_box(patch: Any, row: Any, column: Any, fix: Any, step_along: Any, step_across: Any) -> tuple:
    """x, y, ux, uy, length and width of a window's vehicle, corrected by the refiner's outputs."""
    ux, uy = patch["ux"], patch["uy"]
    across = ((column - COLUMNS // 2) * STEP_X + fix[0] / REFINER_ONE * STEP_X) * step_across
    along = ((row - ROWS // 2) * STEP_Y + fix[1] / REFINER_ONE * STEP_X) * step_along
    length = np.maximum(WINDOW_H * FILL + fix[2] / REFINER_ONE * STEP_Y, 8.0) * step_along
    width = np.maximum(WINDOW_W * FILL_ACROSS + fix[3] / REFINER_ONE * STEP_X, 4.0) * step_across
    turn = fix[4] / REFINER_ONE * TURN_UNIT
    tx, ty = ux + turn * uy, uy - turn * ux
    size = norm(tx, ty)
    x, y = patch["x"] + (along * ux + across * uy), patch["y"] + (along * uy - across * ux)
    return x, y, tx / size, ty / size, length, width


def final_score(score: Any, fix: Any) -> Any:
    """A window's score, corrected by how well the refiner's box fits."""
    return score + fix[FIT] * (SCORE_ONE // REFINER_ONE)


def patch_map(h: Any, x: Any, y: Any, ux: Any, uy: Any, along: Any, across: Any) -> tuple:
    """The affine map, in 1/65536 pixel, that reads an upright patch about (x, y) through a homography."""
    cx, cy = project(h, x, y)
    right_x, right_y = project(h, x + uy * across, y - ux * across)
    down_x, down_y = project(h, x + ux * along, y + uy * along)
    xc, xr, yc, yr = right_x - cx, down_x - cx, right_y - cy, down_y - cy
    x0 = cx - xc * ((PATCH_W - 1) / 2) - xr * ((PATCH_H - 1) / 2)
    y0 = cy - yc * ((PATCH_W - 1) / 2) - yr * ((PATCH_H - 1) / 2)
    unit = 65536.0
    return (
        np.rint(x0 * unit), np.rint(xc * unit), np.rint(xr * unit),
        np.rint(y0 * unit), np.rint(yc * unit), np.rint(yr * unit),
    )  # fmt: skip
