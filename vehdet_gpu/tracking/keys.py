"""Key pictures: glimpses that are kept with their place on the ground, for later ones to be laid onto."""

from typing import Any

import cv2
import numpy as np

from vehdet_gpu.geometry.homography import carry
from vehdet_gpu.geometry.points import inset
from vehdet_gpu.tracking.glimpses import Glimpse

CELLS = 14  # along each side; each gives its best corner
WINDOW, LEVELS = 15, 2
MIN_INLIERS, MIN_INLIER_SHARE = 20, 0.3
INLIER_PX = 1.0


class Key:
    def __init__(self, glimpse: Glimpse, to_ground: np.ndarray, ground: int) -> None:
        self.glimpse, self.ground = glimpse, ground
        self.to_ground = to_ground @ glimpse.to_frame
        self._detail, self._corners = _detail(glimpse.pixels), _corners(glimpse.pixels)

    @property
    def textured(self) -> bool:
        return len(self._corners) >= 2 * MIN_INLIERS

    def overlap(self, glimpse: Glimpse, to_ground: np.ndarray) -> float:
        """The share of a glimpse's ground that this one shows too."""
        steps = np.linspace(0.05, 0.95, 10)
        height, width = glimpse.pixels.shape
        there = carry(self._from(glimpse, to_ground), np.add.outer(width * steps, 1j * height * steps))
        return float(np.mean(inset(there, self._detail.shape[::-1]) > 0))

    def locate(self, glimpse: Glimpse, guess: np.ndarray) -> tuple[np.ndarray, float] | None:
        """A better map from the glimpse's frame to the ground, and the share of the corners that bear it out."""
        warp = self._from(glimpse, guess)
        shown = inset(carry(np.linalg.inv(warp), self._corners @ (1, 1j)), glimpse.pixels.shape[::-1]) > WINDOW / 2
        corners = self._corners[shown]
        if len(corners) < MIN_INLIERS:
            return None
        laid = cv2.warpPerspective(glimpse.pixels, warp, self._detail.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03
        start: Any = None
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            self._detail, _detail(laid), corners, start, winSize=(WINDOW, WINDOW), maxLevel=LEVELS, criteria=stop
        )
        ok = np.flatnonzero(status)
        if len(ok) < MIN_INLIERS:
            return None
        fix, inliers = cv2.findHomography(found[ok], corners[ok], cv2.RANSAC, INLIER_PX, maxIters=500)
        if fix is None or inliers.sum() < max(MIN_INLIERS, MIN_INLIER_SHARE * len(corners)):
            return None
        return self.to_ground @ fix @ warp @ np.linalg.inv(glimpse.to_frame), inliers.sum() / len(corners)

    def _from(self, glimpse: Glimpse, to_ground: np.ndarray) -> np.ndarray:
        return np.linalg.inv(self.to_ground) @ to_ground @ glimpse.to_frame


def _detail(pixels: np.ndarray) -> np.ndarray:
    """Without its local mean, which clouds and the exposure change."""
    return cv2.addWeighted(pixels, 1, cv2.blur(pixels, (25, 25)), -1, 128)


def _corners(pixels: np.ndarray) -> np.ndarray:
    """[N, 2] spread evenly, so that a queue of vehicles cannot outvote the ground."""
    half = cv2.pyrDown(pixels)
    strength = cv2.cornerMinEigenVal(half, 5)[4:-4, 4:-4]
    tall, wide = (side // CELLS for side in strength.shape)
    if not (tall and wide):
        return np.empty((0, 2), np.float32)
    grid = strength[: CELLS * tall, : CELLS * wide].reshape(CELLS, tall, CELLS, wide).swapaxes(1, 2)
    cells = grid.reshape(CELLS**2, -1)
    (row, column), (y, x) = np.divmod(np.arange(CELLS**2), CELLS), np.divmod(cells.argmax(axis=1), wide)
    corners = 2 * np.column_stack([column * wide + x + 4, row * tall + y + 4])
    return corners[cells.max(axis=1) > 5e-5].astype(np.float32)
