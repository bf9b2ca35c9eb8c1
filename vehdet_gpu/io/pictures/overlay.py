"""Detections drawn on a frame."""

import cv2
import numpy as np

from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.records import Detections

OUTLINE, POINTER, SHADE = (40, 255, 170), (255, 215, 40), (10, 20, 20)
FONT = cv2.FONT_HERSHEY_SIMPLEX
SUBPIXEL_BITS = 4  # without them, the box of a slow vehicle would advance in jerks


def draw(rgb: np.ndarray, detections: Detections) -> np.ndarray:
    """A copy of an [H, W, 3] frame with a box round each vehicle and a pointer ahead of it."""
    return boxed(rgb, detections.boxes, OUTLINE)


def line_weight(rgb: np.ndarray, boxes: np.ndarray) -> int:
    """Lines grow with the frame, so that they survive being shown small, but never enough to bury a vehicle."""
    return max(1, round(min(max(rgb.shape) / 800, np.median(boxes[:, 3]) / 10)))


def boxed(rgb: np.ndarray, boxes: np.ndarray, colour: tuple[int, int, int]) -> np.ndarray:
    canvas = rgb.copy()
    if not len(boxes):
        return canvas
    weight = line_weight(rgb, boxes)
    boxes = boxes + np.array([0, 0, 2, 2, 0]) * weight
    corners = box_corners(boxes)
    outlines, pointers = list(fixed_point(corners)), list(fixed_point(_pointers(corners, boxes, weight)))

    cv2.polylines(canvas, outlines + pointers, True, SHADE, weight + 1, cv2.LINE_AA, SUBPIXEL_BITS)
    cv2.addWeighted(canvas, 0.5, rgb, 0.5, 0, dst=canvas)
    cv2.polylines(canvas, outlines, True, colour, weight, cv2.LINE_AA, SUBPIXEL_BITS)
    for pointer in pointers:
        cv2.fillConvexPoly(canvas, pointer, POINTER, cv2.LINE_AA, SUBPIXEL_BITS)
    return canvas


def _pointers(corners: np.ndarray, boxes: np.ndarray, weight: int) -> np.ndarray:
    """[N, 3, 2] triangles just ahead of the front edges."""
    angle = np.radians(boxes[:, 4:])
    ahead, aside = np.hstack([np.cos(angle), np.sin(angle)]), np.hstack([-np.sin(angle), np.cos(angle)])
    size = np.maximum(0.25 * boxes[:, 3:4], 2)
    base = corners[:, :2].mean(axis=1) + ahead * (weight + 1)
    return np.stack([base - aside * size, base + ahead * size * 1.3, base + aside * size], axis=1)


def fixed_point(points: np.ndarray) -> np.ndarray:
    """As OpenCV draws them, when it is told SUBPIXEL_BITS."""
    return np.round(points * 2**SUBPIXEL_BITS).astype(np.int32)
