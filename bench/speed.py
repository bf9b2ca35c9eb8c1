"""Speed on the CPU: each stage, backend and preset beside the stock baseline, and the whole command."""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import cpu_reference
from vehdet_gpu import Detector
from vehdet_gpu.backends import probe
from vehdet_gpu.backends.host import HostBackend, usable_cores

from .clips import GSD_4K, Clip, read_clip, rendered_4k
from .options import parser
from .stock import stock_ms
from .targets import Targets, row, table
from .timing import decode_only, ms_per_frame, python, vehdet

PAPER_MS = {"motion": 24.2, "windows": 11.0, "removal": 1.5}
LAST_STAGES = {"place_patches": "motion", "peak_boxes": "windows", "confirm": "removal"}
STOCK_SHARE, MAX_MB, DECODE_SHARE, FIRST_RESULT_S = 0.33, 1000, 0.7, 2.0
REFERENCE_FRAMES = 7
FIRST_RESULT = """
import sys
from vehdet_gpu import Detector, open_footage
next(filter(len, Detector(float(sys.argv[2]), "cpu").run(open_footage(sys.argv[1]).frames())))
"""


def stage_ms(clip: Clip, backend: str, preset: str) -> dict[str, float]:
    """On one thread, in the order of the chain."""
    detector, spent = Detector(clip.gsd, backend, preset, threads=1), Counter[str]()
    assert isinstance(detector.backend, HostBackend)
    list(detector.run(clip.frames[:2], clip.fps))

    def timed(name: str, stage: Callable) -> Callable:
        def run(*args: Any) -> Any:
            start = time.perf_counter_ns()
            result = stage(*args)
            spent[name] += time.perf_counter_ns() - start
            return result

        return run

    stages = detector.backend.stages
    detector.backend.stages = SimpleNamespace(**{n: timed(n, getattr(stages, n)) for n in cpu_reference.__all__})
    list(detector.run(clip.frames, clip.fps))
    return {name: ns / 1e6 / len(clip.frames) for name, ns in spent.items()}


def chain(clip: Clip, targets: Targets) -> None:
    short = clip._replace(frames=clip.frames[: 4 * REFERENCE_FRAMES : 4], fps=clip.fps / 4)
    runs = [(backend, preset) for backend in ("cpu", "reference") for preset in ("default", "paper")]
    stages = [stage_ms(clip if backend == "cpu" else short, backend, preset) for backend, preset in runs]
    table(f"ms a frame on {clip.name}, one thread", "stage", *map(", ".join, runs), "the paper")
    part = [0.0] * len(runs)
    for name in stages[0]:
        row(name, *(f"{ms[name]:.2f}" for ms in stages), "")
        part = [total + ms[name] for total, ms in zip(part, stages, strict=True)]
        if name in LAST_STAGES:
            row(f"**{LAST_STAGES[name]}**", *(f"**{ms:.1f}**" for ms in part), PAPER_MS[LAST_STAGES[name]])
            part = [0.0] * len(runs)

    table(f"The whole chain on {usable_cores()} cores", "run", "ms a frame", "share of the stock baseline")
    stock = sorted(stock_ms(clip.frames) for _ in range(3))[1]
    row("the paper, as published", f"{sum(PAPER_MS.values()):.1f}", "")
    row("stock baseline (motion only)", f"{stock:.1f}", "1")
    for backend in ("cpu",) if probe("cuda") else ("cpu", "cuda"):
        for preset in ("default", "paper"):
            ms = ms_per_frame(Detector(clip.gsd, backend, preset), clip)
            judged = (backend, preset) == ("cpu", "default")
            row(
                f"{backend}, {preset}",
                f"{ms:.2f}",
                targets.at_most(ms / stock, STOCK_SHARE, ".2f") if judged else f"{ms / stock:.2f}",
            )


def commands(clips: Path, targets: Targets) -> None:
    videos = {
        "city_1080p": (clips / "city_1080p" / "video.mp4", 0.43, 25),
        "4K, 25 Mb/s": (rendered_4k(25), GSD_4K, 30),
        "4K, 100 Mb/s": (rendered_4k(100), GSD_4K, 0),
    }
    columns = "decoding alone", "with --gsd", "without", "peak MB", "first detection, s"
    table("`vehdet detect --backend cpu`, start-up included, in frames a second", "video", *columns)
    with TemporaryDirectory() as folder:
        for name, (video, gsd, goal) in videos.items():
            count, decoding = decode_only(video)
            command = "detect", video, "-o", Path(folder) / "out.csv", "--backend", "cpu"
            given, found = vehdet(*command, "--gsd", gsd), vehdet(*command)
            row(
                name,
                f"{decoding:.0f}",
                targets.at_least(count / given.seconds, goal or DECODE_SHARE * decoding, ".0f"),
                f"{count / found.seconds:.0f}",
                targets.at_most(max(given.megabytes, found.megabytes), MAX_MB, ".0f"),
                targets.at_most(python("-c", FIRST_RESULT, video, gsd).seconds, FIRST_RESULT_S, ".1f"),
            )


def main() -> None:
    clips, targets = parser(__doc__).parse_args().data / "video", Targets()
    chain(read_clip(clips / "flyover"), targets)
    commands(clips, targets)
    targets.finish()


if __name__ == "__main__":
    main()
