"""Following corners back to earlier frames, and their motion over the ground."""

from itertools import product
from typing import Any

import numpy as np

from .blocks import Pyramid, block, each, gradients, shifted_block, total
from .formulas import (
    adjugate,
    compose,
    ground_shift,
    least_shift,
    lucas_kanade_step,
    nearest,
    norm,
    over_ground,
    steady,
)
from .layout import ANCHOR_RADIUS, BLOCK, IDENTITY, LK_ITERATIONS, LK_MAX_STEP, LK_SETTLED, MATCH, ONE, VECTOR


def mismatch(difference: np.ndarray) -> np.ndarray:
    """The summed difference of each block in grey levels, apart from a change of brightness."""
    return total(abs(difference - each(total(difference) >> 6))) >> 4


def lucas_kanade(now: np.ndarray, earlier: np.ndarray, x: Any, y: Any, dx: Any, dy: Any) -> np.ndarray:
    """[4, N] dx, dy, error and texture of blocks, from a first guess of their shifts."""
    pixels, (gx, gy) = block(now, x, y) * 16, gradients(now, x, y)

    def covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return total(a * b) * 64 - total(a) * total(b)

    tensor = covariance(gx, gx), covariance(gx, gy), covariance(gy, gy)
    out, going = np.array([dx, dy, dx * 0, total(abs(gx) + abs(gy))], np.int64), np.ones(len(x), bool)
    for _ in range(LK_ITERATIONS):
        shift = (out[:2] + 8) >> 4 << 4
        difference = shifted_block(earlier, x, y, *shift) - pixels
        step = np.array(lucas_kanade_step(*tensor, covariance(difference, gx), covariance(difference, gy)))
        out[:3, going] = np.vstack([shift + step.clip(-LK_MAX_STEP, LK_MAX_STEP), mismatch(difference)])[:, going]
        going &= abs(step).max(0) > LK_SETTLED
    return out


def search(pixels: np.ndarray, earlier: np.ndarray, x: Any, y: Any, radius: int) -> np.ndarray:
    """[2, N] the whole-pixel offsets from (x, y) at which blocks differ least, with a small price on distance."""
    area = block(earlier, x - radius, y - radius, BLOCK + 2 * radius)
    places = np.array(list(product(range(2 * radius + 1), repeat=2)))
    costs = [total(abs(area[:, row : row + BLOCK, column : column + BLOCK] - pixels)) for row, column in places]
    offsets = places[:, ::-1] - radius
    return offsets[np.argmin(costs + 2 * abs(offsets).sum(1, keepdims=True), 0)].T


def track(now: Pyramid, earlier: Pyramid, points: np.ndarray, h: Any, top: int, radius: int) -> np.ndarray:
    """A MATCH for each CORNER, from level `top` down. One that does not fit near the ground's place is searched for."""
    point = np.array([points["x"], points["y"]], np.int64)
    ground = np.array(ground_shift(h, *point / ONE))
    origin = (nearest(point) >> top) - 4
    found = lucas_kanade(now[top], earlier[top], *origin, *ground >> top)
    lost = np.flatnonzero((found[2] * 8 > found[3]) & (radius > 0))
    x, y = origin[:, lost]
    start = nearest(ground[:, lost] >> top)
    start += search(block(now[top], x, y), earlier[top], x + start[0], y + start[1], radius)
    far = lucas_kanade(now[top], earlier[top], x, y, *start * ONE)
    found[:, lost] = np.where(far[2] * 4 < found[2, lost] * 3, far, found[:, lost])
    for level in reversed(range(top)):
        origin = (nearest(point) >> level) - 4
        found = lucas_kanade(now[level], earlier[level], *origin, *found[:2] * 2)

    out = np.empty(len(points), MATCH)
    out["x"], out["y"], out["dx"], out["dy"], out["error"], out["texture"] = *point, *found
    out["still_error"] = mismatch(shifted_block(earlier[0], *origin, *ground) - block(now[0], *origin) * 16)
    return out


def track_anchors(now: Pyramid, earlier: Pyramid, anchors: np.ndarray, limits: Any) -> np.ndarray:
    return track(now, earlier, anchors, IDENTITY, int(limits["anchor_level"]), ANCHOR_RADIUS)


def track_corners(now: Pyramid, earlier: Pyramid, corners: np.ndarray, camera: Any, limits: Any) -> np.ndarray:
    return track(now, earlier, corners, camera["h"], int(limits["level"]), int(limits["radius"]))


def motion_vectors(
    now: Pyramid, earliest: Pyramid, matches: np.ndarray, camera: Any, camera_before: Any, limits: Any
) -> np.ndarray:
    """A VECTOR for each MATCH that moves like a vehicle, fits better for it, and did so in the frame before too."""
    vx, vy = over_ground(adjugate(camera["h"]), matches["x"], matches["y"], matches["dx"], matches["dy"])
    moving = (norm(vx, vy) >= least_shift(camera["h"], limits)) & (norm(vx, vy) <= limits["max_shift"] * ONE)
    moving &= matches["error"] * ONE < matches["still_error"] * limits["explained"]
    matches, vx, vy = matches[moving], vx[moving], vy[moving]
    x, y, still_error = matches["x"], matches["y"], matches["still_error"]

    out = np.empty(len(matches), VECTOR)
    out["x"], out["y"], out["vx"], out["vy"] = x, y, vx, vy
    out["weight"] = (still_error - matches["error"]) * 16 // (matches["error"] + 64) + 1
    if not (len(out) and camera_before["ok"] and limits["steady"]):
        return out
    far, ratio = compose(camera_before["h"], camera["h"]), 1.0 + camera_before["seconds"] / camera["seconds"]
    ex, ey = np.rint(vx * ratio).astype(np.int64), np.rint(vy * ratio).astype(np.int64)
    dx, dy = ground_shift(far, (x - ex) / ONE, (y - ey) / ONE)
    dx, dy, error, _ = lucas_kanade(now[0], earliest[0], nearest(x) - 4, nearest(y) - 4, dx - ex, dy - ey)
    wx, wy = over_ground(adjugate(far), x, y, dx, dy)
    return out[steady(vx, vy, wx, wy, ratio, limits["steady"]) & (error <= still_error)]
