"""The files of one flight, read as one recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from vehdet_gpu.detecting.run import Options, Run, Summary
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage import open_footage
from vehdet_gpu.io.footage.telemetry import read_clock
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.records import Detections
from vehdet_gpu.sites.site import Site
from vehdet_gpu.tracking.glimpses import Sight, sights
from vehdet_gpu.tracking.job import site_scale

if TYPE_CHECKING:
    from vehdet_gpu.detector import Detector

JOIN_S = 2.5  # files closer than this follow on without a break: some drones log only whole seconds
MAX_BREAK_S = 24 * 3600


@dataclass
class Part:
    """One file."""

    path: Path
    clock: datetime | None  # of its first frame
    fps: float
    frame_count: int  # an estimate
    start_s: float = 0.0  # these three are known once it has been read
    end_s: float = 0.0
    summary: Summary | None = None


class Recording:
    """Files go in the order of their clocks if all have one, and otherwise as given."""

    def __init__(
        self, sources: Sequence[Path], options: Options, progress: Progress = no_progress, site: Site | None = None
    ) -> None:
        if not sources:
            raise VehdetError("a survey needs at least one video")
        self._options, self._progress, self._site = options, progress, site
        self._detector: Detector | None = None
        self.parts = [_part(source, options.fps) for source in sources]
        if len({part.path.resolve() for part in self.parts}) < len(sources):
            raise VehdetError("a video is named twice, so its vehicles would be counted twice")
        self._timed = all(part.clock for part in self.parts)
        if self._timed:
            self.parts.sort(key=lambda part: part.clock or datetime.min)
            for earlier, later in pairwise(self.parts):
                _check_order(earlier, later)

    def __iter__(self) -> Iterator[Sight]:
        """Frames and seconds count on from one file to the next."""
        total, done = sum(part.frame_count for part in self.parts), 0
        last: Detections | None = None
        for index, part in enumerate(self.parts):
            part.start_s = part.end_s = self._start_s(self.parts[index - 1], part) if index else 0.0
            first = done
            for found, glimpse in self._read(part, last):
                last = found.delayed(first, part.start_s)
                part.end_s, done = last.time_s + 1 / part.fps, last.frame + 1
                self._progress(done, total)
                yield last, glimpse

    def _start_s(self, before: Part, part: Part) -> float:
        by_clock = before.start_s + _between(before, part) if self._timed else 0
        return by_clock if by_clock > before.end_s + JOIN_S else before.end_s

    def _read(self, part: Part, last: Detections | None) -> Iterator[Sight]:
        """A flight's last file is often too short to tell its own scale. It then keeps that of the one before."""

        def fallback() -> tuple[float, str] | None:
            return site_scale(self._site, part.path, self._options.fps) if last is None else (last.gsd, last.gsd_source)

        with Run(part.path, self._options, detector=self._detector, fallback=fallback) as run:
            self._detector, part.summary = run.detector, run.summary
            yield from sights(run, run.footage.fps)


def _part(path: Path, fps: float | None) -> Part:
    footage = open_footage(path, fps)
    return Part(path, None if path.is_dir() else read_clock(path), footage.fps, footage.frame_count)


def _between(earlier: Part, later: Part) -> float:
    assert earlier.clock and later.clock
    return (later.clock - earlier.clock).total_seconds()


def _check_order(earlier: Part, later: Part) -> None:
    """Only a large overlap is refused, since a file's header may overstate its length."""
    both = f"by their .SRT files, {earlier.path} and {later.path}"
    if _between(earlier, later) < 0.8 * earlier.frame_count / earlier.fps - JOIN_S or earlier.clock == later.clock:
        raise VehdetError(f"{both} were filmed at the same time, so vehicles would be counted twice")
    if _between(earlier, later) > MAX_BREAK_S:
        raise VehdetError(f"{both} were filmed over a day apart: survey each day by itself")
