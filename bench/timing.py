"""Timing the detector and the command."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from vehdet_gpu import Detector

from .clips import Clip

# Run in a small process of its own, because a child starts with its parent's peak of memory.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of resident memory


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


def ms_per_frame(detector: Detector, clip: Clip, repeats: int = 3) -> float:
    """From decoded frames to detections, once warm."""
    list(detector.run(clip.frames[:8], clip.fps))
    return seconds(lambda: list(detector.run(clip.frames, clip.fps)), repeats) * 1000 / len(clip.frames)


def python(*arguments: object) -> Cost:
    """A whole process, start-up included."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *map(str, arguments)]
    elapsed, peak = map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split())
    return Cost(elapsed, peak / (2**20 if sys.platform == "darwin" else 2**10))


def vehdet(*arguments: object) -> Cost:
    return python("-m", "vehdet_gpu", *arguments)


def decode_only(video: Path, nvdec_device: int | None = None) -> tuple[int, float]:
    """How many frames a video has, and how many a second are read as grey pictures."""
    from vehdet_gpu import open_footage

    start = time.perf_counter()
    count = sum(1 for _ in open_footage(video).frames(nvdec_device))
    return count, count / (time.perf_counter() - start)
