"""The arrays that callers pass as frames."""

from typing import Any

import cv2
import numpy as np

from .errors import VehdetError

MAX_SIDE = 16384  # patch positions are 32-bit numbers that count 1/65536 pixel


def check_shape(shape: tuple[int, ...]) -> None:
    if not (len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4))) or 0 in shape:
        raise VehdetError(f"a frame must be [height, width] grey or [height, width, 3] RGB, not of shape {shape}")
    if max(shape) > MAX_SIDE:
        raise VehdetError(f"a frame of {shape[1]}x{shape[0]} is over the limit of {MAX_SIDE} pixels a side")


def to_grey(pixels: Any) -> np.ndarray:
    """A read-only [H, W] uint8 picture. Frames are read ahead, so one that its owner could still change is copied."""
    given = picture = np.asarray(pixels)
    check_shape(picture.shape)
    if picture.dtype == np.uint16:
        picture = (picture >> 8).astype(np.uint8)
    elif picture.dtype.kind == "f" and picture.min() >= 0 and picture.max() <= 1:
        picture = np.rint(picture * 255).astype(np.uint8)
    elif picture.dtype != np.uint8:
        raise VehdetError(f"frames must be uint8, uint16 or floats from 0 to 1; these {picture.dtype} ones are not")
    if picture.ndim == 3:
        picture = picture[..., 0] if picture.shape[2] == 1 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    shared = given.flags.writeable and np.may_share_memory(picture, given)
    picture = np.array(picture, order="C", copy=shared or None).view()
    picture.flags.writeable = False
    return picture
