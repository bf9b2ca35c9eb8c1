"""Twins of `cpu_reference.features`."""

from typing import Any

import numpy as np

from cpu_reference.formulas import compose, ground_shift
from cpu_reference.layout import BLOCK, CORNER, CORNER_CELL, MIN_CHANGED, ONE
from vehdet_gpu.backends.loops.blocks import block, gradients, shifted_block, size
from vehdet_gpu.backends.loops.compiling import inner, stage
from vehdet_gpu.backends.loops.simd import greater, lesser, ramp, store, total, widen


@inner
def _harris(image: np.ndarray, x: int, y: int, spare: np.ndarray) -> Any:
    xx = xy = yy = ramp(64) * 0
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            gx, gy = gradients(image, column, row, spare)
            xx, xy, yy = xx + gx * gx, xy + gx * gy, yy + gy * gy
    a, b, c = widen(xx, 64), widen(xy, 64), widen(yy, 64)
    return widen(greater(a * c - b * b - ((a + c) * (a + c) * 3 >> 6), 0) >> 10, 32)


@inner
def _add_peak(response: np.ndarray, left: int, top: int, side: int, x: int, y: int, floor: int, out: Any) -> int:
    """Write the strongest corner of a square of the block at (x, y), and return 1, if it has one."""
    best, at = floor - 1, -1
    for row in range(top, top + side):
        for k in range(row * BLOCK + left, row * BLOCK + left + side):
            if response[k] > best:
                best, at = response[k], k
    if at < 0:
        return 0
    weight = sum_x = sum_y = np.int64(0)
    for row in range(max(at // BLOCK - 1, 0), min(at // BLOCK + 2, BLOCK)):
        for column in range(max(at % BLOCK - 1, 0), min(at % BLOCK + 2, BLOCK)):
            value = np.int64(response[row * BLOCK + column])
            weight, sum_x, sum_y = weight + value, sum_x + value * column, sum_y + value * row
    out["x"], out["y"] = x * ONE + sum_x * ONE // weight, y * ONE + sum_y * ONE // weight
    return 1


@stage
def anchors(now: tuple, limits: Any) -> np.ndarray:
    image, step = now[0], limits["anchor_step"]
    rows, columns = image.shape[0] // BLOCK, image.shape[1] // BLOCK
    out, n = np.empty((rows // step + 1) * (columns // step + 1), CORNER), 0
    spare, response = np.empty(64, np.uint8), np.empty(64, np.int32)
    for y in range(step // 2 * BLOCK, rows * BLOCK, step * BLOCK):
        for x in range(step // 2 * BLOCK, columns * BLOCK, step * BLOCK):
            store(response, 0, _harris(image, x, y, spare))
            n += _add_peak(response, 0, 0, BLOCK, x, y, limits["corner_floor"], out[n])
    return out[:n]


@inner
def _difference(pixels: Any, image: np.ndarray, h: Any, x: int, y: int, spare: np.ndarray) -> tuple[bool, Any]:
    """Whether the picture shows the middle of a block's ground, and how the block differs from it."""
    dx, dy = ground_shift(h, x + 3.5, y + 3.5)
    seen = 0 <= x + 4 + (dx >> 8) < image.shape[1] and 0 <= y + 4 + (dy >> 8) < image.shape[0]
    return seen, size(shifted_block(image, x, y, dx + 8 >> 4, dy + 8 >> 4, spare) - pixels) >> 4


@stage
def corners(now: tuple, earlier: tuple, earliest: tuple, camera: Any, camera_before: Any, limits: Any) -> np.ndarray:
    image, before, long_before = now[0], earlier[0], earliest[0]
    rows, columns = image.shape[0] // BLOCK * camera["ok"], image.shape[1] // BLOCK
    out, n = np.empty(rows * columns * 4, CORNER), 0
    spare, response = np.empty(64, np.uint8), np.empty(64, np.int32)
    h, far, floor = camera["h"], compose(camera_before["h"], camera["h"]), limits["change_floor"]
    for y in range(0, rows * BLOCK, BLOCK):
        for x in range(0, columns * BLOCK, BLOCK):
            pixels = widen(block(image, x, y, spare), 32) * 16
            seen, change = _difference(pixels, before, h, x, y, spare)
            if not seen or -total(change > floor) < MIN_CHANGED:
                continue
            if camera_before["ok"]:
                seen, far_change = _difference(pixels, long_before, far, x, y, spare)
                if seen:
                    change = lesser(change, far_change)
            gx, gy = gradients(image, x, y, spare)
            changed = change - (size(gx) + size(gy) >> 3) > floor
            if -total(changed) < MIN_CHANGED:
                continue
            store(response, 0, _harris(image, x, y, spare) & changed)
            for top in range(0, BLOCK, CORNER_CELL):
                for left in range(0, BLOCK, CORNER_CELL):
                    n += _add_peak(response, left, top, CORNER_CELL, x, y, limits["corner_floor"], out[n])
    return out[:n].copy()
