"""First-order features: sums of one channel over a rectangle of the window."""

import numpy as np

from cpu_reference.layout import CHANNELS, CONSTANT_CHANNELS
from cpu_reference.windows import integrals, rectangle_sums

from ..appearance.model import WINDOW_CELLS

CHUNK = 512  # windows whose integral images fit a core's cache


def random_pool(rng: np.random.Generator, size: int, channels: int) -> np.ndarray:
    """[size, 5] channel, left, top, right, bottom. Small rectangles are the more common, as they find the edges."""
    varying = channels - CONSTANT_CHANNELS * (channels == CHANNELS)
    tall, wide = WINDOW_CELLS
    width, height = (1 + (side * rng.random(size) ** 2).astype(int) for side in (wide, tall))
    left, top = rng.integers(wide - width + 1), rng.integers(tall - height + 1)
    pool = np.column_stack([rng.integers(varying, size=size), left, top, left + width, top + height])
    for channel in range(varying, channels):
        pool[channel] = channel, 0, 0, 1, 1
    return pool.astype(np.int32)


def feature_values(windows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """[N, channels, 16, 8] cells and [F, 5] features to [N, F] sums."""
    out = np.empty((len(windows), len(features)), np.uint16)
    for start in range(0, len(windows), CHUNK):
        sums = integrals(windows[start : start + CHUNK])
        out[start : start + CHUNK] = rectangle_sums(sums, slice(None), features, 0, 0)
    return out
