"""Oriented boxes, as rows of x, y, length, width, heading_deg."""

import numpy as np

BOX_COLUMNS = ("x", "y", "length", "width", "heading_deg")


def box_corners(boxes: np.ndarray) -> np.ndarray:
    """[N, 5] boxes to [N, 4, 2] corners, in order round the box; the first two are the front."""
    angle = np.radians(boxes[:, 4])
    ahead = np.column_stack([np.cos(angle), np.sin(angle)])
    along, across = ahead * boxes[:, 2:3] / 2, ahead[:, ::-1] * (-1, 1) * boxes[:, 3:4] / 2
    return boxes[:, None, :2] + np.stack([along - across, along + across, across - along, -along - across], axis=1)


def box_bounds(boxes: np.ndarray) -> np.ndarray:
    """[N, 5] boxes to their [N, 4] left, top, right and bottom."""
    corners = box_corners(boxes)
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])
