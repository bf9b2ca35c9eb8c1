"""Oriented boxes, as rows of x, y, length, width, heading_deg, and reduced pictures."""

import numpy as np


def box_corners(boxes: np.ndarray) -> np.ndarray:
    """[N, 5] boxes to [N, 4, 2] corners, in order round the box; the first two are the front."""
    angle = np.radians(boxes[:, 4])
    ahead = np.column_stack([np.cos(angle), np.sin(angle)])
    along, across = ahead * boxes[:, 2:3] / 2, ahead[:, ::-1] * (-1, 1) * boxes[:, 3:4] / 2
    return boxes[:, None, :2] + np.stack([along - across, along + across, across - along, -along - across], axis=1)


def enlargement(factor: int) -> np.ndarray:
    """[3, 3] from the pixels of a picture that was reduced by this factor to those of the original."""
    half = (factor - 1) / 2
    return np.array([[factor, 0, half], [0, factor, half], [0, 0, 1]])
