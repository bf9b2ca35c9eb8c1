"""Detections and tracks drawn on a frame."""

from collections import deque

import cv2
import numpy as np

from vehdet_gpu.geometry import box_corners
from vehdet_gpu.records import Detections
from vehdet_gpu.tracking.plane import carry
from vehdet_gpu.tracking.records import Tracks

OUTLINE, POINTER, SHADE = (40, 255, 170), (255, 215, 40), (10, 20, 20)
SUBPIXEL_BITS = 4  # without them, the box of a slow vehicle would advance in jerks
FILLED_IN, LETTERS = (150, 190, 255), (255, 255, 255)
TRAIL_S, TRAIL_STEP_S = 2.5, 0.1


def draw(rgb: np.ndarray, detections: Detections) -> np.ndarray:
    """A copy of an [H, W, 3] frame with a box round each vehicle and a pointer ahead of it."""
    return _boxed(rgb, detections.boxes, OUTLINE)


class TrackPainter:
    """Draws the frames of one recording, in order. Trails lie on the ground, so they stay put as the camera moves."""

    def __init__(self) -> None:
        self._past: deque[Tracks] = deque()

    def draw(self, rgb: np.ndarray, tracks: Tracks) -> np.ndarray:
        """A copy of the frame with each vehicle's box, trail, id and km/h. A box that was not detected is blue."""
        while self._past and self._past[0].time_s < tracks.time_s - TRAIL_S:
            self._past.popleft()
        if not len(tracks):
            return rgb.copy()
        boxes, seen = tracks.boxes, tracks["state"] == "seen"
        weight, canvas = _weight(rgb, boxes), rgb.copy()
        cv2.polylines(canvas, self._trails(tracks), False, POINTER, weight, cv2.LINE_AA, SUBPIXEL_BITS)
        cv2.addWeighted(canvas, 0.7, rgb, 0.3, 0, dst=canvas)
        canvas = _boxed(_boxed(canvas, boxes[seen], OUTLINE), boxes[~seen], FILLED_IN)
        _label(canvas, tracks, weight)
        if not self._past or tracks.time_s >= self._past[-1].time_s + TRAIL_STEP_S:
            self._past.append(tracks)
        return canvas

    def _trails(self, tracks: Tracks) -> list[np.ndarray]:
        rows = np.concatenate([*(past.rows for past in self._past), tracks.rows])
        pixels = carry(np.linalg.inv(tracks.to_ground), rows["ground_x_m"] + 1j * rows["ground_y_m"])
        points = np.round(np.column_stack([pixels.real, pixels.imag]) * 2**SUBPIXEL_BITS).astype(np.int32)
        return [points[rows["id"] == vehicle] for vehicle in tracks["id"]]


def _label(canvas: np.ndarray, tracks: Tracks, weight: int) -> None:
    """Small vehicles get the bare figures, or their labels would bury each other."""
    length = float(np.median(tracks["length"]))
    scale, unit = np.clip(length / 130, 0.28, 0.45 * weight), " km/h" if length > 30 else ""
    for row, top in zip(tracks.rows, box_corners(tracks.boxes)[:, :, 1].min(axis=1), strict=True):
        text = f"{row['id']}: {row['speed_mps'] * 3.6:.0f}{unit}"
        (wide, tall), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, weight)
        x, y = max(round(row["x"] - wide / 2), 1), max(round(top) - 3 * weight - 1, tall + 1)
        canvas[y - tall - 1 : y + 3, x - 1 : x + wide + 1] //= 3
        cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, LETTERS, weight, cv2.LINE_AA)


def _weight(rgb: np.ndarray, boxes: np.ndarray) -> int:
    """Lines grow with the frame, so that they survive being shown small, but never enough to bury a vehicle."""
    return max(1, round(min(max(rgb.shape) / 800, np.median(boxes[:, 3]) / 10)))


def _boxed(rgb: np.ndarray, boxes: np.ndarray, colour: tuple[int, int, int]) -> np.ndarray:
    canvas = rgb.copy()
    if not len(boxes):
        return canvas
    weight = _weight(rgb, boxes)
    boxes = boxes + np.array([0, 0, 2, 2, 0]) * weight
    corners = box_corners(boxes)
    outlines, pointers = _fixed_point(corners), _fixed_point(_pointers(corners, boxes, weight))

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


def _fixed_point(polygons: np.ndarray) -> list[np.ndarray]:
    return list(np.round(polygons * 2**SUBPIXEL_BITS).astype(np.int32))
