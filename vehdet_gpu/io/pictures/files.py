"""Single picture files."""

import base64
import re
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from vehdet_gpu.errors import VehdetError

PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
JPEG_URL = "data:image/jpeg;base64,"

Levels = tuple[float, float]  # the values that become black and white


def pictures_among(paths: Iterable[Path]) -> list[Path]:
    """The picture files, in natural order: `frame2` before `Frame10`. Hidden files such as `._frame2.png` are not."""
    return sorted(
        (path for path in paths if path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")),
        key=lambda path: [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path).lower())],
    )


def read_picture(path: Path, colour: bool = False, levels: Levels | None = None) -> np.ndarray:
    """A picture as displayed, as [H, W] grey or [H, W, 3] RGB uint8.

    Deeper pictures are stretched between `levels`, by default their own: a thermal camera uses a sliver of its 16 bits.
    """
    pixels = _decode(path, colour)
    if pixels.dtype != np.uint8:
        pixels = stretched(pixels, levels or read_levels(path))
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if colour else pixels


def encoded(picture: np.ndarray, suffix: str, *options: int) -> bytes:
    """A grey or RGB picture as the bytes of a file. `options` are OpenCV's."""
    stored = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(suffix, stored, options)[1].tobytes()


def jpeg_url(picture: np.ndarray, quality: int, *options: int) -> str:
    """For a page or a file that carries its picture within it."""
    return JPEG_URL + base64.b64encode(encoded(picture, ".jpg", cv2.IMWRITE_JPEG_QUALITY, quality, *options)).decode()


def read_levels(path: Path) -> Levels:
    return levels_of(_decode(path, colour=False)[::2, ::2])


def levels_of(values: np.ndarray) -> Levels:
    """The range of values that a picture uses, leaving out a few dead or hot pixels."""
    black, white = np.percentile(values, [0.01, 99.99]).tolist()
    return black, white if white > black else black + 1


def stretched(pixels: np.ndarray, levels: Levels) -> np.ndarray:
    black, white = levels
    return ((pixels.astype(np.float32).clip(black, white) - black) * (255 / (white - black))).round().astype(np.uint8)


def _decode(path: Path, colour: bool) -> np.ndarray:
    data = np.fromfile(path, np.uint8)
    flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE)
    try:
        pixels = cv2.imdecode(data, flags) if data.size else None
    except cv2.error as error:
        raise VehdetError(f"{path} is damaged, or is over the limit of 2^30 pixels") from error
    if pixels is None:
        raise VehdetError(f"{path} is damaged or is not a picture")
    return pixels
