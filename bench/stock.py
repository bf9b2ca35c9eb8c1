"""The stock baseline: the motion stage alone, as one would write it with OpenCV."""

import time
from itertools import pairwise

import cv2
import numpy as np


def stock_ms(frames: np.ndarray) -> float:
    """Milliseconds a frame for dense Harris corners, pyramid Lucas-Kanade and a RANSAC homography."""
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
    start = time.perf_counter()
    for before, now in pairwise(frames):
        corners = cv2.goodFeaturesToTrack(before, 22000, 1e-6, 2, useHarrisDetector=True)
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            before, now, corners, corners.copy(), winSize=(9, 9), maxLevel=2, criteria=stop
        )
        good = found.ravel() == 1
        cv2.findHomography(corners[good], moved[good], cv2.RANSAC, 1.0)
    return (time.perf_counter() - start) * 1000 / (len(frames) - 1)
