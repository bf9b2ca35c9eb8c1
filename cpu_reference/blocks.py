"""Pyramids, and the 8x8 blocks that motion is measured on. Blocks are [N, 8, 8], and x and y their [N] first pixels."""

from typing import Any

import numpy as np

from .layout import BLOCK, LEVELS

Pyramid = tuple[np.ndarray, ...]


def reduce(image: np.ndarray, factor: int) -> np.ndarray:
    """The rounded mean of each whole square."""
    height, width = image.shape[0] // factor, image.shape[1] // factor
    squares = image[: height * factor, : width * factor].reshape(height, factor, width, factor)
    return ((squares.sum((1, 3)) + factor * factor // 2) // (factor * factor)).astype(np.uint8)


def pyramid(frame: np.ndarray, factor: int) -> Pyramid:
    levels = [reduce(frame, factor)]
    while len(levels) < LEVELS:
        levels.append(reduce(levels[-1], 2))
    return tuple(levels)


def each(values: Any) -> np.ndarray:
    """One value a block, ready to be combined with its pixels."""
    return np.asarray(values)[:, None, None]


def total(blocks: np.ndarray) -> np.ndarray:
    return blocks.sum((1, 2))


def block(image: np.ndarray, x: Any, y: Any, side: int = BLOCK) -> np.ndarray:
    rows, columns = each(y) + np.arange(side)[:, None], each(x) + np.arange(side)
    return image[rows.clip(0, image.shape[0] - 1), columns.clip(0, image.shape[1] - 1)].astype(np.int64)


def gradients(image: np.ndarray, x: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    return block(image, x + 1, y) - block(image, x - 1, y), block(image, x, y + 1) - block(image, x, y - 1)


def shifted_block(image: np.ndarray, x: Any, y: Any, dx: Any, dy: Any) -> np.ndarray:
    """Blocks read at a shift, which is rounded from 1/ONE to 1/16 pixel. Values count 1/16 grey level."""
    dx, dy = (dx + 8) >> 4, (dy + 8) >> 4
    pixels, fx, fy = block(image, x + (dx >> 4), y + (dy >> 4), BLOCK + 1), each(dx & 15), each(dy & 15)
    rows = pixels[:, :, :-1] * (16 - fx) + pixels[:, :, 1:] * fx
    return (rows[:, :-1] * (16 - fy) + rows[:, 1:] * fy) >> 4
