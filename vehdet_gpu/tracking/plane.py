"""Homographies applied to points that are held as complex numbers."""

from typing import Any

import numpy as np


def carry(h: np.ndarray, points: Any) -> Any:
    """`h` is [3, 3], or [3, 3, N] with one for each point."""
    x, y = np.real(points), np.imag(points)
    across = h[0] + 1j * h[1]
    return (across[0] * x + across[1] * y + across[2]) / (h[2, 0] * x + h[2, 1] * y + h[2, 2])


def centre(size: tuple[int, int]) -> complex:
    return complex(size[0] - 1, size[1] - 1) / 2


def turn_at(h: np.ndarray, point: complex) -> complex:
    """The rotation and scale that the map comes nearest to at a point."""
    here, right, below = carry(h, point + np.array([0, 1, 1j]))
    return complex(right - here - 1j * (below - here)) / 2


def similarity(turn: complex, shift: complex) -> np.ndarray:
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


def inset(pixels: np.ndarray, size: Any) -> np.ndarray:
    """How far inside a picture each point lies; negative outside it."""
    return np.minimum(
        np.minimum(pixels.real, size[0] - 1 - pixels.real), np.minimum(pixels.imag, size[1] - 1 - pixels.imag)
    )
