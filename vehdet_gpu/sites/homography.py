"""Plane-to-plane maps: applying them, and telling whether one could be a view of the ground from above."""

import numpy as np
from numpy.typing import ArrayLike

MAX_STRETCH = 1.5  # of one direction against another, at any point
MAX_ZOOM_SPREAD = 2.0  # between the scales of two parts of one picture


def project(homography: np.ndarray, points: ArrayLike) -> np.ndarray:
    """[..., 2] points through a [3, 3] homography."""
    mapped = np.asarray(points, float) @ homography[:, :2].T + homography[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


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


def resizing(shape: tuple[int, ...], new_shape: tuple[int, ...]) -> np.ndarray:
    """[3, 3] from the pixels of a picture to those of the same picture at another size."""
    x, y = new_shape[1] / shape[1], new_shape[0] / shape[0]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
