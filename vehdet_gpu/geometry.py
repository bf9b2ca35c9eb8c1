"""Oriented boxes, as rows of x, y, length, width, heading_deg."""

import numpy as np


def box_corners(boxes: np.ndarray) -> np.ndarray:
    """[N, 5] boxes to [N, 4, 2] corners, in order round the box; the first two are the front."""
    angle = np.radians(boxes[:, 4])
    ahead = np.column_stack([np.cos(angle), np.sin(angle)])
    along, across = ahead * boxes[:, 2:3] / 2, ahead[:, ::-1] * (-1, 1) * boxes[:, 3:4] / 2
    return boxes[:, None, :2] + np.stack([along - across, along + across, across - along, -along - across], axis=1)
