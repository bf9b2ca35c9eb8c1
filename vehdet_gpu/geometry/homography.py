"""Plane-to-plane maps as [3, 3] matrices: making them, applying them, and what they do near a point."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vehdet_gpu.geometry.points import as_xy

MAX_STRETCH = 1.5  # of one direction against another, at any point
MAX_ZOOM_SPREAD = 2.0  # between the scales of two parts of one picture


def similarity(turn: complex, shift: complex) -> np.ndarray:
    """The map z -> turn * z + shift."""
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]], float)


def resizing(shape: tuple[int, ...], new_shape: tuple[int, ...]) -> np.ndarray:
    """From the pixels of a picture to those of the same picture at another size."""
    x, y = new_shape[1] / shape[1], new_shape[0] / shape[0]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def enlargement(factor: int) -> np.ndarray:
    """From the pixels of a picture that was reduced by this factor to those of the original."""
    return resizing((1, 1), (factor, factor))


def carry(homography: np.ndarray, points: Any) -> Any:
    """Complex points through one map, or through [3, 3, N] maps, one for each."""
    x, y = np.real(points), np.imag(points)
    across, depth = homography[0] + 1j * homography[1], homography[2]
    return (across[0] * x + across[1] * y + across[2]) / (depth[0] * x + depth[1] * y + depth[2])


def project(homography: np.ndarray, points: ArrayLike) -> np.ndarray:
    """`carry` for [..., 2] points."""
    return as_xy(carry(homography, np.asarray(points, float) @ (1, 1j)))


def turn_at(homography: np.ndarray, point: complex) -> complex:
    """The rotation and scale that the map comes nearest to at a point."""
    here, right, below = carry(homography, point + np.array([0, 1, 1j]))
    return complex(right - here - 1j * (below - here)) / 2


def jacobians(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[N, 2, 2] how the map turns and stretches the neighbourhood of each of [N, 2] points."""
    depth = points @ homography[2, :2] + homography[2, 2]
    return (homography[:2, :2] - project(homography, points)[:, :, None] * homography[2, :2]) / depth[:, None, None]


def zoom(homography: np.ndarray, point: ArrayLike) -> float:
    """What a short length at this point is multiplied by."""
    return float(np.sqrt(abs(np.linalg.det(jacobians(homography, np.array([point], float))[0]))))


def distortion(homography: np.ndarray, points: np.ndarray) -> str | None:
    """What is wrong with the map at these points, in words, or None."""
    with np.errstate(all="ignore"):
        local = jacobians(homography, points)
    if not np.isfinite(local).all() or (np.linalg.det(local) <= 0).any():
        return "folds or mirrors the picture"
    most, least = np.linalg.svd(local, compute_uv=False).T
    if (most > MAX_STRETCH * least).any() or most.max() > MAX_ZOOM_SPREAD * most.min():
        return "squeezes the picture more than a view from above can"
    return None


def frame_corners(shape: tuple[int, ...]) -> np.ndarray:
    """[4, 2] round a picture of this shape."""
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (shape[1], shape[0]) - 0.5
