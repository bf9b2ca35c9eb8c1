"""Points held as complex numbers x + iy, with y down, so that turning is multiplying."""

from typing import Any

import numpy as np


def as_xy(points: Any) -> np.ndarray:
    """[...] complex to [..., 2] real."""
    return np.asarray(points, complex, order="C")[..., None].view(float)


def middle(size: tuple[int, int]) -> complex:
    """The centre of a picture of this width and height."""
    return complex(size[0] - 1, size[1] - 1) / 2


def inset(points: np.ndarray, size: Any) -> np.ndarray:
    """How far inside a picture each point lies; negative outside it."""
    x, y = points.real, points.imag
    return np.minimum(np.minimum(x, size[0] - 1 - x), np.minimum(y, size[1] - 1 - y))
