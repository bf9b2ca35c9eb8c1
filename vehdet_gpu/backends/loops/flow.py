"""Twins of `cpu_reference.flow`."""

from typing import Any

import numpy as np

from cpu_reference.formulas import (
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
from cpu_reference.layout import (
    ANCHOR_RADIUS,
    BLOCK,
    IDENTITY,
    LK_ITERATIONS,
    LK_MAX_STEP,
    LK_SETTLED,
    MATCH,
    MAX_RADIUS,
    ONE,
    VECTOR,
)
from vehdet_gpu.backends.loops.blocks import block, gradients, shifted_block, size
from vehdet_gpu.backends.loops.compiling import inner, stage
from vehdet_gpu.backends.loops.simd import greater, lesser, load, store, total, widen


@inner
def _error(difference: Any) -> int:
    return total(size(difference - (total(difference) >> 6))) >> 4


@stage
def _lucas_kanade(now: np.ndarray, earlier: np.ndarray, x: int, y: int, dx: int, dy: int, spare: np.ndarray) -> tuple:
    pixels = widen(block(now, x, y, spare), 32) * 16
    gx, gy = gradients(now, x, y, spare)
    sx, sy = total(gx), total(gy)
    xx, xy, yy = total(gx * gx) * 64 - sx * sx, total(gx * gy) * 64 - sx * sy, total(gy * gy) * 64 - sy * sy
    difference = pixels
    for _ in range(LK_ITERATIONS):
        dx, dy = dx + 8 >> 4, dy + 8 >> 4
        difference = shifted_block(earlier, x, y, dx, dy, spare) - pixels
        offset = total(difference)
        bx, by = total(difference * gx) * 64 - offset * sx, total(difference * gy) * 64 - offset * sy
        mx, my = lucas_kanade_step(xx, xy, yy, bx, by)
        dx, dy = dx * 16 + min(max(mx, -LK_MAX_STEP), LK_MAX_STEP), dy * 16 + min(max(my, -LK_MAX_STEP), LK_MAX_STEP)
        if max(abs(mx), abs(my)) <= LK_SETTLED:
            break
    return dx, dy, _error(difference), total(size(gx) + size(gy))


@inner
def _search(pixels: Any, earlier: np.ndarray, x: int, y: int, radius: int, strip: np.ndarray) -> tuple[int, int]:
    """Each column of candidates is first copied to a strip eight bytes wide, where a block is one load."""
    best, side = 1 << 40, 2 * radius + 1
    for column in range(side):
        for top in range(0, side + BLOCK - 1, BLOCK):
            store(strip, 64 + top * BLOCK, block(earlier, x - radius + column, y - radius + top, strip))
        for row in range(side):
            other = load(strip, 64 + row * BLOCK, 64)
            distance = abs(row - radius) + abs(column - radius)
            cost = total(greater(pixels, other) - lesser(pixels, other)) + 2 * distance
            best = min(best, cost << 12 | row << 6 | column)
    return (best & 63) - radius, (best >> 6 & 63) - radius


@stage
def _track(now: tuple, earlier: tuple, points: np.ndarray, h: np.ndarray, top: int, radius: int) -> np.ndarray:
    out = np.empty(len(points), MATCH)
    spare = np.empty(64 + (2 * MAX_RADIUS + 2 * BLOCK) * BLOCK, np.uint8)
    coarse_now, coarse_earlier, fine_now, fine_earlier = now[top], earlier[top], now[0], earlier[0]
    for k, point in enumerate(points):
        px, py = nearest(point["x"]), nearest(point["y"])
        ground_x, ground_y = ground_shift(h, point["x"] / ONE, point["y"] / ONE)
        x, y = (px >> top) - 4, (py >> top) - 4
        dx, dy, error, texture = _lucas_kanade(
            coarse_now, coarse_earlier, x, y, ground_x >> top, ground_y >> top, spare
        )
        if radius and error * 8 > texture:
            cx, cy = nearest(ground_x >> top), nearest(ground_y >> top)
            sx, sy = _search(block(coarse_now, x, y, spare), coarse_earlier, x + cx, y + cy, radius, spare)
            far = _lucas_kanade(coarse_now, coarse_earlier, x, y, (cx + sx) * ONE, (cy + sy) * ONE, spare)
            if far[2] * 4 < error * 3:
                dx, dy, error, texture = far
        for level in range(top - 1, -1, -1):
            x, y = (px >> level) - 4, (py >> level) - 4
            dx, dy, error, texture = _lucas_kanade(now[level], earlier[level], x, y, dx * 2, dy * 2, spare)
        still = shifted_block(fine_earlier, x, y, ground_x + 8 >> 4, ground_y + 8 >> 4, spare)
        match = out[k]
        match["x"], match["y"], match["dx"], match["dy"] = point["x"], point["y"], dx, dy
        match["error"], match["texture"] = error, texture
        match["still_error"] = _error(still - widen(block(fine_now, x, y, spare), 32) * 16)
    return out


_IDENTITY = np.array(IDENTITY)


def track_anchors(now: tuple, earlier: tuple, anchors: np.ndarray, limits: Any) -> np.ndarray:
    return _track(now, earlier, anchors, _IDENTITY, int(limits["anchor_level"]), ANCHOR_RADIUS)


def track_corners(now: tuple, earlier: tuple, corners: np.ndarray, camera: Any, limits: Any) -> np.ndarray:
    return _track(now, earlier, corners, camera["h"], int(limits["level"]), int(limits["radius"]))


@stage
def motion_vectors(
    now: tuple, earliest: tuple, matches: np.ndarray, camera: Any, camera_before: Any, limits: Any
) -> Any:
    out, n, spare = np.empty(len(matches), VECTOR), 0, np.empty(64, np.uint8)
    image, long_before = now[0], earliest[0]
    back, far = adjugate(camera["h"]), compose(camera_before["h"], camera["h"])
    far_back = adjugate(far)
    least = least_shift(camera["h"], limits)
    for match in matches:
        x, y = match["x"], match["y"]
        vx, vy = over_ground(back, x, y, match["dx"], match["dy"])
        explained = match["error"] * ONE < match["still_error"] * limits["explained"]
        if not explained or not least <= norm(vx, vy) <= limits["max_shift"] * ONE:
            continue
        if camera_before["ok"] and limits["steady"]:
            ratio = 1.0 + camera_before["seconds"] / camera["seconds"]
            ex, ey = np.int64(np.rint(vx * ratio)), np.int64(np.rint(vy * ratio))
            dx, dy = ground_shift(far, (x - ex) / ONE, (y - ey) / ONE)
            left, top = nearest(x) - 4, nearest(y) - 4
            dx, dy, error, _ = _lucas_kanade(image, long_before, left, top, dx - ex, dy - ey, spare)
            wx, wy = over_ground(far_back, x, y, dx, dy)
            if not steady(vx, vy, wx, wy, ratio, limits["steady"]) or error > match["still_error"]:
                continue
        vector = out[n]
        vector["x"], vector["y"], vector["vx"], vector["vy"] = x, y, vx, vy
        vector["weight"] = (match["still_error"] - match["error"]) * 16 // (match["error"] + 64) + 1
        n += 1
    return out[:n]
