"""A folder of numbered pictures, as footage."""

import re
from collections import Counter
from collections.abc import Generator
from pathlib import Path

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures import pictures_among, read_levels, read_picture
from vehdet_gpu.io.read_ahead import read_ahead
from vehdet_gpu.records import Frame

MIN_RUN = 3  # pictures whose names differ only in their digits


class FrameFolder:
    """`Footage` from evenly spaced pictures in natural order."""

    def __init__(self, folder: Path, fps: float | None) -> None:
        self.paths = _sequence(pictures_among(folder.iterdir()))
        if not self.paths:
            raise VehdetError(f"{folder} holds no pictures: give a video file or a folder of frames")
        if fps is None:
            raise VehdetError(f"{folder} is a folder of frames, which has no timestamps: give --fps")
        self.fps, self.frame_count = fps, len(self.paths)
        self.height, self.width = read_picture(self.paths[0]).shape
        self._levels = read_levels(self.paths[0])  # held throughout: a stretch that flickered would look like motion

    def frames(self, nvdec_device: int | None = None) -> Generator[Frame, None, None]:
        return read_ahead(self._read(colour=False))

    def colour_frames(self) -> Generator[Frame, None, None]:
        return read_ahead(self._read(colour=True))

    def _read(self, colour: bool) -> Generator[Frame, None, None]:
        for index, path in enumerate(self.paths):
            pixels = read_picture(path, colour, self._levels)
            height, width = pixels.shape[:2]
            if (width, height) != (self.width, self.height):
                raise VehdetError(
                    f"{path} is {width}x{height}, but the frames before it are {self.width}x{self.height}"
                )
            yield Frame(pixels, index / self.fps)


def _sequence(pictures: list[Path]) -> list[Path]:
    """Leave out the odd picture named unlike a long run, such as `cover.jpg`. A second run is not a stray."""
    patterns = [re.sub(r"\d+", "#", picture.stem.lower()) for picture in pictures]
    counts = Counter(patterns)
    least = MIN_RUN if max(counts.values(), default=0) > len(pictures) / 2 and len(pictures) > MIN_RUN else 1
    return [picture for picture, pattern in zip(pictures, patterns, strict=True) if counts[pattern] >= least]
