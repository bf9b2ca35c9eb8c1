"""Pyramids, and the 8x8 blocks that motion is measured on."""

from typing import Any

import numpy as np

from cpu_reference.layout import BLOCK, LEVELS
from vehdet_gpu.backends.loops.compiling import inner, stage
from vehdet_gpu.backends.loops.simd import greater, load, load_rows, widen


@inner
def size(vector: Any) -> Any:
    return greater(vector, 0 - vector)


@stage
def _block_at_edge(image: np.ndarray, x: int, y: int, out: np.ndarray) -> None:
    height, width = image.shape
    for row in range(BLOCK):
        for column in range(BLOCK):
            out[row * BLOCK + column] = image[min(max(y + row, 0), height - 1), min(max(x + column, 0), width - 1)]


@inner
def block(image: np.ndarray, x: int, y: int, spare: np.ndarray) -> Any:
    """The bytes of the block whose first pixel is (x, y). `spare` is 64 bytes to work in."""
    height, width = image.shape
    if 0 <= x <= width - BLOCK and 0 <= y <= height - BLOCK:
        return load_rows(image, y * width + x, width)
    _block_at_edge(image, x, y, spare)
    return load(spare, 0, 64)


@inner
def gradients(image: np.ndarray, x: int, y: int, spare: np.ndarray) -> tuple[Any, Any]:
    return (
        widen(block(image, x + 1, y, spare), 32) - widen(block(image, x - 1, y, spare), 32),
        widen(block(image, x, y + 1, spare), 32) - widen(block(image, x, y - 1, spare), 32),
    )


@inner
def shifted_block(image: np.ndarray, x: int, y: int, dx: int, dy: int, spare: np.ndarray) -> Any:
    """A block read at a shift in 1/16 pixel, in 1/16 grey levels."""
    x, y, fx, fy = x + (dx >> 4), y + (dy >> 4), dx & 15, dy & 15
    top = widen(block(image, x, y, spare), 16) * (16 - fx) + widen(block(image, x + 1, y, spare), 16) * fx
    low = widen(block(image, x, y + 1, spare), 16) * (16 - fx) + widen(block(image, x + 1, y + 1, spare), 16) * fx
    return widen((top * (16 - fy) + low * fy) >> 4 & 0xFFF, 32)


@stage
def _reduce(image: np.ndarray, factor: int) -> np.ndarray:
    height, width = image.shape[0] // factor, image.shape[1] // factor
    out = np.empty((height, width), np.uint8)
    sums = np.empty(width * factor, np.uint16)
    area = factor * factor
    inverse = (1 << 40) // area + 1  # multiplying by this divides exactly, and far faster
    for y in range(height):
        sums[:] = 0
        for row in range(y * factor, (y + 1) * factor):
            line = image[row]
            for x in range(len(sums)):
                sums[x] += line[x]
        for x in range(width):
            value = area // 2
            for column in range(factor):
                value += sums[np.uint64(x * factor + column)]
            out[y, x] = value * inverse >> 40
    return out


@stage
def _halve(image: np.ndarray) -> np.ndarray:
    out = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.uint8)
    for y in range(out.shape[0]):
        top, low, line = image[2 * y], image[2 * y + 1], out[y]
        for x in range(len(line)):
            line[x] = (np.uint16(top[2 * x]) + top[2 * x + 1] + low[2 * x] + low[2 * x + 1] + 2) >> 2
    return out


def pyramid(frame: np.ndarray, factor: int) -> tuple[np.ndarray, ...]:
    levels = [frame.copy() if factor == 1 else _halve(frame) if factor == 2 else _reduce(frame, factor)]
    while len(levels) < LEVELS:
        levels.append(_halve(levels[-1]))
    return tuple(levels)
