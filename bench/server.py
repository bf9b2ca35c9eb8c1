"""Whether a batch pays its start-up once, and whether memory stays flat over a very long video."""

import argparse
import resource
import tempfile
from itertools import count
from pathlib import Path

import numpy as np

from vehdet_gpu.scene import Scene

from .clips import encode, repeated
from .targets import Targets, row, table
from .timing import seconds, vehdet

FPS, CLIPS = 25, 20
MIN_SHARE, MAX_GROWTH = 0.85, 1.1
MAX_BYTES = 4 << 30


def rendered(path: Path, size: tuple[int, int], gsd: float, length_s: float) -> Path:
    """There and back, so that it can be repeated without a cut."""
    frames = np.array([frame.pixels for frame in Scene(0, size, gsd, FPS, length_s / 2, hovering=True).frames()])
    return encode(path, [*frames, *frames[::-1]], FPS, preset="veryfast", bf="0")


def short_clips(folder: Path, targets: Targets) -> None:
    gsd, length_s, runs = 0.12, 4, count()
    clip = rendered(folder / "clip.mp4", (960, 540), gsd, length_s)
    long = repeated(clip, folder / "long.mp4", CLIPS)
    short = [repeated(clip, folder / f"short{number}.mp4", 1) for number in range(CLIPS)]
    vehdet("detect", clip, "-o", folder / "warm.csv", "--gsd", gsd)

    def rate(command: str, sources: list[Path], suffix: str = "") -> float:
        def run() -> None:
            vehdet(command, *sources, "-o", folder / f"out{next(runs)}{suffix}", "--gsd", gsd)

        return CLIPS * length_s * FPS / seconds(run, 3)

    many = rate("batch", short)
    title = f"A batch of {CLIPS} clips of {length_s} s at 960x540 runs at {many:.0f} frames/s, start-up included"
    table(title, "the same frames as one clip", "frames/s", "the batch's share of that")
    for name, one in (("detect", rate("detect", [long], ".csv")), ("batch", rate("batch", [long]))):
        row(f"vehdet {name}", f"{one:.0f}", targets.at_least(many / one, MIN_SHARE, ".2f"))


def flat_memory(folder: Path, targets: Targets, frames: int, commands: list[str]) -> None:
    gsd, length_s = 0.24, 8
    clip = rendered(folder / "small.mp4", (128, 96), gsd, length_s)
    turns = max(frames // (length_s * FPS), 10)
    videos = [repeated(clip, folder / f"{times}.mp4", times) for times in (turns // 10, turns)]
    columns = (f"{times * length_s * FPS:,} frames" for times in (turns // 10, turns))
    table("Peak memory in MB, at 128x96", "command", *columns, "growth")
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))  # a runaway fails, and spares the machine
    for command in commands:
        arguments = "-o", folder / "a.csv", "--gsd", gsd, "--backend", "cpu"
        tenth, whole = (vehdet(command, video, *arguments).megabytes for video in videos)
        row(f"vehdet {command}", f"{tenth:.0f}", f"{whole:.0f}", targets.at_most(whole / tenth, MAX_GROWTH, ".2f"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("clips", "memory"))
    parser.add_argument("--frames", type=int, default=100_000, help="in the long video")
    parser.add_argument("--track", action="store_true", help="also measure the memory of tracking")
    arguments, targets = parser.parse_args(), Targets()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.part == "clips":
            short_clips(Path(folder), targets)
        else:
            flat_memory(Path(folder), targets, arguments.frames, ["detect", "track"] if arguments.track else ["detect"])
    targets.finish()


if __name__ == "__main__":
    main()
