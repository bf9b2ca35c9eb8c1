"""Tracks drawn on a frame."""

from collections import deque

import cv2
import numpy as np

from vehdet_gpu.geometry.boxes import box_bounds
from vehdet_gpu.geometry.homography import project
from vehdet_gpu.io.pictures.overlay import FONT, OUTLINE, POINTER, SUBPIXEL_BITS, boxed, fixed_point, line_weight
from vehdet_gpu.tracking.records import KMH, Tracks, places

FILLED_IN, LETTERS = (150, 190, 255), (255, 255, 255)
TRAIL_S, TRAIL_STEP_S = 2.5, 0.1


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
        weight, canvas = line_weight(rgb, boxes), rgb.copy()
        cv2.polylines(canvas, self._trails(tracks), False, POINTER, weight, cv2.LINE_AA, SUBPIXEL_BITS)
        cv2.addWeighted(canvas, 0.7, rgb, 0.3, 0, dst=canvas)
        canvas = boxed(boxed(canvas, boxes[seen], OUTLINE), boxes[~seen], FILLED_IN)
        _label(canvas, tracks, weight)
        if not self._past or tracks.time_s >= self._past[-1].time_s + TRAIL_STEP_S:
            self._past.append(tracks)
        return canvas

    def _trails(self, tracks: Tracks) -> list[np.ndarray]:
        rows = np.concatenate([*(past.rows for past in self._past), tracks.rows])
        points = fixed_point(project(np.linalg.inv(tracks.to_ground), places(rows)))
        return [points[rows["id"] == vehicle] for vehicle in tracks["id"]]


def _label(canvas: np.ndarray, tracks: Tracks, weight: int) -> None:
    """Small vehicles get the bare figures, or their labels would bury each other."""
    length = float(np.median(tracks["length"]))
    scale, unit = np.clip(length / 130, 0.28, 0.45 * weight), " km/h" if length > 30 else ""
    for row, top in zip(tracks.rows, box_bounds(tracks.boxes)[:, 1], strict=True):
        text = f"{row['id']}: {row['speed_mps'] * KMH:.0f}{unit}"
        (wide, tall), _ = cv2.getTextSize(text, FONT, scale, weight)
        x, y = max(round(row["x"] - wide / 2), 1), max(round(top) - 3 * weight - 1, tall + 1)
        canvas[y - tall - 1 : y + 3, x - 1 : x + wide + 1] //= 3
        cv2.putText(canvas, text, (x, y), FONT, scale, LETTERS, weight, cv2.LINE_AA)
