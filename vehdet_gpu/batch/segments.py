"""A long video as segments that are searched apart, and joined to give the rows of one straight run.

A frame's detections depend only on the frames shortly before it and on their scale. So each segment begins with a
run-up, whose results are dropped, and the scale comes from one pass over the whole video. Neighbours both read the
run-up between them: only if they saw the very same frames there are they joined.
"""

import math
import pickle
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cpu_reference.layout import HOPS
from vehdet_gpu.detecting.run import Run
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import whole_file
from vehdet_gpu.io.pictures.bars import Area
from vehdet_gpu.records import Frame
from vehdet_gpu.schedule import Shot
from vehdet_gpu.settings import MAX_GAP_S
from vehdet_gpu.tracking.glimpses import Sight, glimpse

MAX_SEGMENTS = 1000
RUN_UP = 2 * HOPS + 1  # comparisons: those that a frame recalls, theirs, and one for a change of reduction
STORED = {"Plan", "Area", "Detections", "CameraMotion", "Glimpse", "ndarray", "dtype"}
STORED |= {"_reconstruct", "_frombuffer", "scalar"}


class Plan(NamedTuple):
    bounds_s: list[float]  # one more than there are segments
    scales: list[tuple[float, float, str]]  # the time from which each GSD holds, the GSD, and its source
    area: Area | None

    @property
    def segments(self) -> int:
        return len(self.bounds_s) - 1


def plan(run: Run, segment_s: float) -> Plan | None:
    """None for footage that is short, or that can only be read from its beginning."""
    duration_s = run.footage.frame_count / run.footage.fps
    count = min(round(duration_s / segment_s), MAX_SEGMENTS)
    if count < 2 or not run.footage.seekable:
        return None
    shots = run.shots()
    first = next(shots)
    scales = [(-math.inf, first.gsd, first.gsd_source)]
    for shot in () if run.detector.gsd else shots:
        if scales[-1][1:] != (shot.gsd, shot.gsd_source):
            scales.append((shot.time_s, shot.gsd, shot.gsd_source))
    inner = [duration_s * number / count for number in range(1, count)]
    return Plan([-math.inf, *inner, math.inf], scales, first.area)


@dataclass
class _Seam:
    """A checksum of the run-up to a boundary and the first frame beyond it."""

    start_s: float
    end_s: float
    checksum: int = 0
    closed: bool = False

    def see(self, frame: Frame) -> None:
        if frame.time_s >= self.start_s and not self.closed and math.isfinite(self.end_s):
            self.checksum = zlib.crc32(frame.time_s.hex().encode(), self.checksum)
            if isinstance(frame.pixels, np.ndarray):
                self.checksum = zlib.crc32(frame.pixels.data, self.checksum)
            self.closed = frame.time_s >= self.end_s


def search(run: Run, plan: Plan, number: int, glimpses: bool) -> Iterator[Any]:
    """The sights of one segment, numbered from its own beginning, and last the checksums of its two seams."""
    start_s, end_s = plan.bounds_s[number : number + 2]
    run_up_s = RUN_UP * (run.detector.settings.lag_s + MAX_GAP_S)
    head, tail = _Seam(start_s - run_up_s, start_s), _Seam(end_s - run_up_s, end_s)

    def shots(frames: Iterable[Frame]) -> Iterator[Shot]:
        for index, frame in enumerate(frames, min(number, 1)):  # only the video's first frame is frame 0
            head.see(frame)
            tail.see(frame)
            if frame.time_s < end_s:
                _, gsd, source = plan.scales[bisect_right(plan.scales, frame.time_s, key=lambda scale: scale[0]) - 1]
                yield Shot(index, run.detector.backend.accept(frame.pixels), frame.time_s, gsd, source, area=plan.area)

    with closing(run.footage.frames_between(head.start_s, end_s, run.nvdec_device)) as frames:
        for shot, detections in run.detector.detect(shots(frames)):
            if shot.time_s >= start_s:
                yield detections, glimpse(shot, run.footage.fps) if glimpses else None
    yield [head.checksum, tail.checksum]


def joined(segments: Iterable[Iterable[Any]]) -> Iterator[Sight]:
    """The sights of all the segments, with the frames numbered through."""
    frame, seam = 0, 0
    for segment in segments:
        for record in segment:
            if isinstance(record, list):
                if record[0] != seam:
                    raise VehdetError("two segments read the frames between them differently")
                seam = record[1]
                continue
            detections, picture = record
            yield detections.delayed(frame - detections.frame), picture
            frame += 1


def save(path: Path, records: Iterable[Any]) -> None:
    with whole_file(path) as partial, partial.open("wb") as file:
        for record in records:
            pickle.dump(record, file, protocol=5)


def load(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while file.peek(1):
            try:
                yield _Records(file).load()
            except (pickle.UnpicklingError, EOFError) as error:
                raise VehdetError(f"{path} is damaged") from error


class _Records(pickle.Unpickler):
    """Builds our own records and nothing else, since others may be able to write to a shared folder."""

    def find_class(self, module: str, name: str) -> Any:
        if name not in STORED or module.partition(".")[0] not in ("vehdet_gpu", "numpy") or "__" in module:
            raise pickle.UnpicklingError(f"{module}.{name}")
        return super().find_class(module, name)
