"""The arrays that callers pass as frames."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.files import Levels, levels_of

MAX_SIDE = 16384  # patch positions are 32-bit numbers that count 1/65536 pixel
DLPACK_GPU = (2, 13)  # CUDA's own and its managed memory
OVERSHOOT = 0.25


class Surface(NamedTuple):
    """The luma plane of a frame that a GPU decoded and still holds, and how to show it."""

    plane: Any  # has DLPack
    video_range: bool  # black is 16 and white 235
    transposed: bool
    flips: tuple[int, ...]  # axes to reverse, once transposed

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.plane.__dlpack_device__()

    def __dlpack__(self, **ignored: Any) -> Any:
        """PyAV refuses to be told a stream. FFmpeg works on the null stream, which the backend waits for."""
        return self.plane.__dlpack__()


def on_gpu(pixels: Any) -> bool:
    return hasattr(pixels, "__dlpack_device__") and pixels.__dlpack_device__()[0] in DLPACK_GPU


def check_shape(shape: tuple[int, ...]) -> None:
    if not (len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4))) or 0 in shape:
        raise VehdetError(f"a frame must be [height, width] grey or [height, width, 3] RGB, not of shape {shape}")
    if max(shape) > MAX_SIDE:
        raise VehdetError(f"a frame of {shape[1]}x{shape[0]} is over the limit of {MAX_SIDE} pixels a side")


def to_grey(pixels: Any) -> np.ndarray:
    """A contiguous [H, W] uint8 picture on the host, which may still be the caller's own array."""
    if on_gpu(pixels):
        raise VehdetError("frames on a GPU need the cuda backend")
    picture = np.asarray(pixels)
    check_shape(picture.shape)
    if picture.dtype == np.uint16:
        picture = (picture >> 8).astype(np.uint8)
    elif picture.dtype != np.uint8:
        picture = _eight_bits(picture)
    if picture.ndim == 3:
        picture = picture[..., 0] if picture.shape[2] == 1 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return np.ascontiguousarray(picture)


def _eight_bits(picture: np.ndarray) -> np.ndarray:
    """Floats run from 0 to 1 or to 255. Resampling overshoots either by a little."""
    if picture.dtype.kind in "fiu":
        low, high = float(picture.min()), float(picture.max())
        white = 1 if picture.dtype.kind == "f" and high <= 1 + OVERSHOOT else 255
        if -OVERSHOOT * max(high, 1) <= low and high <= (1 + OVERSHOOT) * white:
            return np.rint(picture * np.float32(255 / white)).clip(0, 255).astype(np.uint8)
    raise VehdetError(
        f"frames must be uint8, uint16 or floats from 0 to 1 or to 255; these {picture.dtype} ones are not"
    )


def narrow_levels(pixels: Any) -> Levels | None:
    """The range that a 16-bit picture uses, if its upper byte alone would show little. Thermal cameras use a sliver."""
    if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint16 or pixels.ndim < 2 or not pixels.size:
        return None
    black, white = levels_of(pixels[::2, ::2])
    return (black, white) if 1 < white - black < 2**14 else None


def from_luma(luma: np.ndarray, bits: int, video_range: bool) -> np.ndarray:
    """A decoder's luma plane as full-range 8-bit grey."""
    black, white = (16 << bits - 8, 235 << bits - 8) if video_range else (0, 2**bits - 1)
    gain = 255 / (white - black)
    return cv2.addWeighted(luma, gain, luma, 0, -black * gain, dtype=cv2.CV_8U)


def kept(pixels: Any) -> Any:
    """An accepted picture that will not change when the caller fills its array with the next frame."""
    if not isinstance(pixels, np.ndarray):
        return pixels.kept()
    return frozen(pixels.copy()) if pixels.flags.writeable else pixels


def frozen(pixels: np.ndarray) -> np.ndarray:
    """Mark a picture as one that nobody will change, which spares `kept` its copy."""
    pixels.flags.writeable = False
    return pixels
