"""All that tracking needs of the pictures: a small one about once a second.

A glimpse depends on its own frame alone, so stretches of a video can be worked apart and tracked afterwards.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from vehdet_gpu.geometry.homography import enlargement
from vehdet_gpu.io.pictures.arrays import from_luma, to_grey
from vehdet_gpu.records import Detections
from vehdet_gpu.schedule import Shot

PERIOD_S = 1.0
MAX_SIDE = 1280
GOLDEN = (math.sqrt(5) - 1) / 2


class Glimpse(NamedTuple):
    pixels: np.ndarray  # [h, w] uint8
    factor: int  # by which the frame was reduced
    size: tuple[int, int]  # the frame's width and height

    @property
    def to_frame(self) -> np.ndarray:
        """[3, 3] from its own pixels to the frame's."""
        return enlargement(self.factor)


Sight = tuple[Detections, Glimpse | None]  # what a tracker takes of a frame


def is_due(time_s: float, fps: float) -> bool:
    """True for the first frame and one in each second.

    Camera motion skips frames, so it forms several interleaved chains. The moment wanders, to meet each in turn.
    """
    slot = math.floor((time_s + 0.63 / fps) / PERIOD_S)
    moment_s = (slot + 0.4 * (slot * GOLDEN % 1)) * PERIOD_S
    return -0.63 <= (time_s - moment_s) * fps < 0.37


def glimpse(frame: Any, fps: float) -> Glimpse | None:
    """The glimpse of a `Frame` or a `Shot`, if one is due."""
    if not is_due(frame.time_s, fps):
        return None
    grey = to_grey(frame.pixels if isinstance(frame.pixels, np.ndarray) else _downloaded(frame.pixels))
    height, width = grey.shape
    factor = math.ceil(max(height, width) / MAX_SIDE)
    whole = grey[: height - height % factor, : width - width % factor]
    small = cv2.resize(whole, (width // factor, height // factor), interpolation=cv2.INTER_AREA)
    return Glimpse(small, factor, (width, height))


def sights(found: Iterable[tuple[Shot, Detections]], fps: float) -> Iterator[Sight]:
    """From what `Detector.detect` gives."""
    return ((detections, glimpse(shot, fps)) for shot, detections in found)


def _downloaded(frame: Any) -> np.ndarray:
    """A `DeviceFrame` as it is shown."""
    pixels = frame.array.get()
    if frame.video_range:
        pixels = from_luma(pixels, 8, video_range=True)
    return np.flip(pixels.swapaxes(0, 1) if frame.transposed else pixels, frame.flips).copy()
