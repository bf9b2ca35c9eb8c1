"""Weighted samples."""

import numpy as np


def chances(weights: np.ndarray, count: int) -> np.ndarray:
    """The chance of each item to be in a sample of about `count`: in proportion to its weight, but at most 1."""
    gain = count / weights.sum()
    for _ in range(5):  # an item can be taken only once, so the others must make up for the heavy ones
        gain *= count / np.minimum(weights * gain, 1).sum()
    return np.minimum(weights * gain, 1)
