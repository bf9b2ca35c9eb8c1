"""A folder of numbered pictures, as footage."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from statistics import median_low

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage.read_ahead import read_ahead
from vehdet_gpu.io.pictures.arrays import check_shape
from vehdet_gpu.io.pictures.files import Levels, pictures_among, read_levels, read_picture
from vehdet_gpu.records import Frame

MIN_RUN = 3  # pictures whose names differ only in their digits
LEVEL_SAMPLES = 5
WHOLE = slice(0, None)


class FrameFolder:
    """`Footage` from evenly spaced pictures in natural order."""

    seekable = True

    def __init__(self, folder: Path, fps: float | None) -> None:
        self.paths = _sequence(pictures_among(folder.iterdir()))
        if not self.paths:
            raise VehdetError(f"{folder} holds no pictures: name the video files themselves, or a folder of frames")
        if fps is None:
            raise VehdetError(f"{folder} is a folder of frames, which has no timestamps: give --fps")
        self.fps, self.frame_count = fps, len(self.paths)
        self.height, self.width = read_picture(self.paths[0]).shape
        check_shape((self.height, self.width))
        self._levels = _levels(self.paths)

    def frames(self, nvdec_device: int | None = None) -> Generator[Frame, None, None]:
        return read_ahead(self._read(colour=False))

    def colour_frames(self) -> Generator[Frame, None, None]:
        return read_ahead(self._read(colour=True))

    def frames_between(
        self, start_s: float, end_s: float, nvdec_device: int | None = None
    ) -> Generator[Frame, None, None]:
        numbers = range(len(self.paths))
        first, last = (bisect_left(numbers, time_s, key=lambda index: index / self.fps) for time_s in (start_s, end_s))
        return read_ahead(self._read(False, slice(first, last + 1)))

    def _read(self, colour: bool, part: slice = WHOLE) -> Generator[Frame, None, None]:
        for index, path in enumerate(self.paths[part], part.start):
            pixels = read_picture(path, colour, self._levels)
            height, width = pixels.shape[:2]
            if (width, height) != (self.width, self.height):
                raise VehdetError(
                    f"{path} is {width}x{height}, but the frames before it are {self.width}x{self.height}"
                )
            yield Frame(pixels, index / self.fps)


def _levels(paths: list[Path]) -> Levels:
    """One stretch for deep frames throughout, as one that flickered would look like motion.

    It comes from several frames, since a thermal camera closes its shutter now and then.
    """
    levels = [read_levels(paths[0])]
    if levels[0][1] > 255 or levels[0] == (0, 1):  # deep, or too black to tell
        for path in paths[:: math.ceil(len(paths) / LEVEL_SAMPLES)][1:]:
            with suppress(VehdetError):  # a damaged frame is reported in its turn
                levels.append(read_levels(path))
    blacks, whites = zip(*levels, strict=True)
    return median_low(blacks), max(median_low(whites), median_low(blacks) + 1)


def _sequence(pictures: list[Path]) -> list[Path]:
    """Leave out the odd picture named unlike a long run, such as `cover.jpg`. A second run is not a stray."""
    patterns = [re.sub(r"\d+", "#", picture.stem.lower()) for picture in pictures]
    counts = Counter(patterns)
    least = MIN_RUN if max(counts.values(), default=0) > len(pictures) / 2 and len(pictures) > MIN_RUN else 1
    return [picture for picture, pattern in zip(pictures, patterns, strict=True) if counts[pattern] >= least]
