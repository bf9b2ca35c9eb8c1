"""From a decoded frame to the picture that a player would show."""

import re

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from vehdet_gpu.io.pictures.arrays import check_shape, from_luma, frozen, narrow_levels
from vehdet_gpu.io.pictures.files import Levels, stretched

PLANAR_YUV = re.compile(r"yuvj?4\d\dp(\d+le)?|nv12")
DEEP_GREY = re.compile(r"gray1[2-6][lb]e")


class Display:
    """Turns and stretches frames as the `first` asks, and brings later ones to its size."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: float, width: int | None = None) -> None:
        """With `width`, pictures are also scaled to be that wide as shown."""
        self.transposed, self.flipped_axes = _orientation(first)
        size = max(round(first.width * pixel_aspect), 1), first.height
        scale = width / size[self.transposed] if width else 1
        self.stored_size = max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)  # before it is turned
        self.width, self.height = self.stored_size[::-1] if self.transposed else self.stored_size
        check_shape((self.height, self.width))
        self._levels: Levels | None = None
        if DEEP_GREY.fullmatch(first.format.name):
            self._levels = narrow_levels(_deep_grey(first, VideoReformatter()))

    def grey(self, frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
        if self._levels:
            return self._shown(stretched(_deep_grey(frame, converter), self._levels))
        return self._shown(luma_of(frame, converter))

    def colour(self, frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
        if self._levels:
            return cv2.cvtColor(self.grey(frame, converter), cv2.COLOR_GRAY2RGB)
        return self._shown(converter.reformat(frame, format="rgb24").to_ndarray())

    def _shown(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.shape[1::-1] != self.stored_size:
            shrinks = pixels.shape[0] > self.stored_size[1]
            pixels = cv2.resize(pixels, self.stored_size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        if self.transposed:
            pixels = cv2.transpose(pixels)
        for axis in self.flipped_axes:
            pixels = cv2.flip(pixels, axis)
        return frozen(np.ascontiguousarray(pixels))


def _deep_grey(frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
    return converter.reformat(frame, format="gray16le").to_ndarray()


def _orientation(frame: av.VideoFrame) -> tuple[bool, list[int]]:
    """Whether to transpose the stored picture, and which axes to flip after that."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, []
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()  # x' = a x + c y, y' = b x + d y
    transposed = abs(b) > abs(a)
    return transposed, [axis for axis, sign in enumerate((b, c) if transposed else (d, a)) if sign < 0]


def luma_of(frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
    """Full-range 8-bit grey, in one pass over the decoder's own luma plane where the format has one."""
    if not PLANAR_YUV.fullmatch(frame.format.name):
        return converter.reformat(frame, format="gray", dst_color_range=ColorRange.JPEG).to_ndarray().copy()
    plane, bits = frame.planes[0], frame.format.components[0].bits
    dtype = np.dtype(np.uint8 if bits == 8 else "<u2")
    luma = np.ndarray((frame.height, frame.width), dtype, memoryview(plane), 0, (plane.line_size, dtype.itemsize))
    full_range = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
    return from_luma(luma, bits, video_range=not full_range)
