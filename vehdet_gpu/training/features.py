"""First-order features: sums of one channel over a rectangle of the window."""

import numpy as np

from cpu_reference.layout import CHANNELS, CONSTANT_CHANNELS, STILL_CHANNELS, WINDOW_CELLS

CHUNK = 4096  # windows held as floats at a time


def random_pool(rng: np.random.Generator, size: int, channels: int) -> np.ndarray:
    """[size, 5] channel, left, top, right, bottom. Small rectangles are the more common, as they find the edges."""
    varying = channels - {CHANNELS: CONSTANT_CHANNELS, STILL_CHANNELS: 1}.get(channels, 0)
    tall, wide = WINDOW_CELLS
    width, height = (1 + (side * rng.random(size) ** 2).astype(int) for side in (wide, tall))
    left, top = rng.integers(wide - width + 1), rng.integers(tall - height + 1)
    pool = np.column_stack([rng.integers(varying, size=size), left, top, left + width, top + height])
    for channel in range(varying, channels):
        pool[channel] = channel, 0, 0, 1, 1
    return pool.astype(np.int32)


def feature_values(windows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """[N, channels, 16, 8] cells and [F, 5] features to [F, N] sums. A matrix product is fast, and still exact."""
    y, x = np.indices(WINDOW_CELLS).reshape(2, -1)
    channel, left, top, right, bottom = features.T[..., None]
    covered = ((left <= x) & (x < right) & (top <= y) & (y < bottom)).astype(np.float32)
    out = np.empty((len(features), len(windows)), np.uint16)
    for plane in np.unique(channel):
        which = np.flatnonzero(channel == plane)
        for start in range(0, len(windows), CHUNK):
            cells = windows[start : start + CHUNK, plane].reshape(-1, len(x)).astype(np.float32)
            out[which, start : start + CHUNK] = covered[which] @ cells.T
    return out
