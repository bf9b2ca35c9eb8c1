"""The vehicle detector of Parameswaran, Burlina and Chellappa: Canny edges, a Hough vote, and the overlap test."""

import cv2
import numpy as np

from vehdet_gpu.counting.settings import CountSettings
from vehdet_gpu.counting.vehicles import Vehicles

GSD = 0.15  # at which it works
THRESHOLD, CANDIDATE = 0.85, 0.5  # overlaps: the least of a vehicle, and the least that calibration may choose
MIN_VOTE = 0.2  # for a centre to be tested, as a share of the outline's points
FACING = np.cos(np.radians(22.5))  # how far an edge may turn from the side that it lies on
CORNER_M = 0.3  # at each end of a side is left out, since vehicles are rounded there
MASK_GAINS = {3: 1 / 12, 5: 1, 7: 40 / 3}  # what Sobel's mask makes of a step, beside a mask of 5


def find_outlines(picture: np.ndarray, settings: CountSettings) -> Vehicles:
    """The candidates in a grey picture at GSD. Each one's score is its overlap."""
    length, width, slack = settings.length_m / GSD, settings.width_m / GSD, round(settings.tolerance_m / GSD)
    border = int(np.hypot(length, width)) + 2  # so that no vote and no outline leaves the picture
    x, y, gradient = _edges(picture, settings)
    shape = picture.shape[0] + 2 * border, picture.shape[1] + 2 * border
    places = (y + border) * shape[1] + x + border

    best, turn = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for heading in np.arange(settings.orientations) * 180 / settings.orientations:
        ahead = np.exp(1j * np.radians(heading))
        # The outline's R-table: for the edges that face like each pair of sides, the steps from them to the centre.
        table = [
            (places[abs((gradient / normal).real) > FACING], _steps(side, normal * apart, shape))
            for side, normal, apart in ((length, ahead * 1j, width), (width, ahead, length))
        ]
        centres = _centres(table, shape, border)
        overlap = _overlap(table, centres, shape, slack)
        better = overlap > best.flat[centres]
        best.flat[centres[better]], turn.flat[centres[better]] = overlap[better], heading

    rows, columns = np.nonzero((best >= CANDIDATE) & _summits(best))
    boxes = np.broadcast_arrays(columns - border, rows - border, length, width, turn[rows, columns])
    return Vehicles(np.column_stack(boxes), best[rows, columns].astype(float)).distinct(settings.duplicate)


def _edges(picture: np.ndarray, settings: CountSettings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """x, y, and the direction of the gradient as a complex number of size one."""
    mask = settings.canny_mask
    gx, gy = (cv2.Sobel(picture, cv2.CV_16S, k, 1 - k, ksize=mask, scale=1 / MASK_GAINS[mask]) for k in (1, 0))
    y, x = np.nonzero(cv2.Canny(gx, gy, settings.canny_low, settings.canny_high, L2gradient=True))
    gradient = gx[y, x] + 1j * gy[y, x]
    return x, y, gradient / abs(gradient)


def _steps(side: float, apart: complex, shape: tuple[int, int]) -> np.ndarray:
    """The points of two opposite sides, as steps in the flattened picture: from the centre, and so also to it."""
    straight = max(side - 2 * CORNER_M / GSD, side / 3)
    along = np.linspace(-straight / 2, straight / 2, max(round(straight), 2)) * 1j * apart / abs(apart)
    points = np.concatenate([along + apart / 2, -along - apart / 2])
    return np.rint(points.imag).astype(int) * shape[1] + np.rint(points.real).astype(int)


def _centres(table: list, shape: tuple[int, int], border: int) -> np.ndarray:
    """The peaks of the vote that lie in the picture."""
    ballots = np.concatenate([np.add.outer(edges, steps).ravel() for edges, steps in table])
    counts = np.bincount(ballots, minlength=shape[0] * shape[1]).reshape(shape)
    votes = cv2.GaussianBlur(counts.astype(np.float32), (3, 3), 0)
    peaks = np.zeros(shape, bool)
    enough = votes >= MIN_VOTE * sum(len(steps) for _, steps in table)
    peaks[border:-border, border:-border] = (enough & _summits(votes))[border:-border, border:-border]
    return np.flatnonzero(peaks)


def _overlap(table: list, centres: np.ndarray, shape: tuple[int, int], slack: int) -> np.ndarray:
    """The share of each centre's outline that has an edge of its own direction on it, or within `slack` pixels."""
    hits = []
    for edges, steps in table:
        marked = np.zeros(shape, np.uint8)
        marked.flat[edges] = 1
        near = cv2.dilate(marked, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * slack + 1, 2 * slack + 1)))
        hits.append(near.ravel()[np.add.outer(centres, steps)])
    return np.hstack(hits).mean(1)


def _summits(values: np.ndarray) -> np.ndarray:
    return values == cv2.dilate(values, np.ones((5, 5), np.uint8))
