"""Sub-pixel Harris corners: anchors spread over the picture, and corners where something has changed."""

from itertools import product
from typing import Any

import numpy as np

from .blocks import Pyramid, block, each, gradients, shifted_block, total
from .formulas import compose, ground_shift
from .layout import BLOCK, CORNER, CORNER_CELL, MIN_CHANGED, ONE


def harris(image: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The response of each pixel of the blocks, over a 3x3 window and with k = 3/64."""
    gx, gy = np.stack([gradients(image, x + i, y + j) for i, j in product((-1, 0, 1), repeat=2)], 1)
    xx, xy, yy = (gx * gx).sum(0), (gx * gy).sum(0), (gy * gy).sum(0)
    return np.maximum(xx * yy - xy * xy - ((xx + yy) ** 2 * 3 >> 6), 0) >> 10


def peaks(response: np.ndarray, x: np.ndarray, y: np.ndarray, side: int, floor: int) -> np.ndarray:
    """A CORNER for the strongest pixel of each square of each block, at the centroid of its neighbours there."""
    rows, columns = np.indices((BLOCK, BLOCK))
    square = rows // side * (BLOCK // side) + columns // side
    masked = np.where(square == np.unique(square)[:, None, None], response[:, None], -1)
    masked = masked.reshape(*masked.shape[:2], BLOCK * BLOCK)
    k, which = np.nonzero(masked.max(2) >= floor)
    row, column = np.divmod(masked[k, which].argmax(1), BLOCK)
    weights = response[k] * (abs(rows - each(row)) <= 1) * (abs(columns - each(column)) <= 1)
    out = np.empty(len(k), CORNER)
    out["x"] = x[k] * ONE + total(weights * columns) * ONE // total(weights)
    out["y"] = y[k] * ONE + total(weights * rows) * ONE // total(weights)
    return out


def grid(image: np.ndarray, step: int) -> np.ndarray:
    """x and y of every `step`th whole block, row by row."""
    rows, columns = (np.arange(step // 2, size // BLOCK, step) * BLOCK for size in image.shape)
    return np.reshape(np.meshgrid(columns, rows), (2, -1))


def anchors(now: Pyramid, limits: Any) -> np.ndarray:
    x, y = grid(now[0], limits["anchor_step"])
    return peaks(harris(now[0], x, y), x, y, BLOCK, limits["corner_floor"])


def difference(now: np.ndarray, other: np.ndarray, h: Any, x: np.ndarray, y: np.ndarray) -> tuple[Any, np.ndarray]:
    """Whether the other picture shows the middle of each block's ground, and how the block differs from it."""
    dx, dy = ground_shift(h, x + 3.5, y + 3.5)
    column, row = x + 4 + dx // ONE, y + 4 + dy // ONE
    seen = (column >= 0) & (column < other.shape[1]) & (row >= 0) & (row < other.shape[0])
    return seen, abs(shifted_block(other, x, y, dx, dy) - block(now, x, y) * 16) >> 4


def corners(now: Pyramid, earlier: Pyramid, earliest: Pyramid, camera: Any, camera_before: Any, limits: Any) -> Any:
    """Corners at pixels that differ from the ground of both earlier frames, which leaves out where a vehicle was."""
    if not camera["ok"]:
        return np.empty(0, CORNER)
    x, y = grid(now[0], 1)
    seen, change = difference(now[0], earlier[0], camera["h"], x, y)
    if camera_before["ok"]:
        also_seen, far_change = difference(now[0], earliest[0], compose(camera_before["h"], camera["h"]), x, y)
        change = np.where(each(also_seen), np.minimum(change, far_change), change)
    gx, gy = gradients(now[0], x, y)
    changed = change - ((abs(gx) + abs(gy)) >> 3) > limits["change_floor"]  # a strong edge shows the least slip
    busy = seen & (total(changed) >= MIN_CHANGED)
    x, y = x[busy], y[busy]
    return peaks(harris(now[0], x, y) * changed[busy], x, y, CORNER_CELL, limits["corner_floor"])
