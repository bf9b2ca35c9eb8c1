"""The one command for a machine with a GPU: check every kernel, time the chain, and write bench/results/gpu.json."""

import json
import subprocess
from collections.abc import Callable
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from vehdet_gpu import Detector, VehdetError, open_footage
from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.backends import probe
from vehdet_gpu.backends.cuda import CudaBackend
from vehdet_gpu.backends.selfcheck import first_difference, steps_for
from vehdet_gpu.io.pictures.arrays import frozen

from .clips import GSD_4K, Clip, read_clip, rendered_4k, repeated
from .floor import Card, work_by_stage
from .options import parser
from .stock import stock_ms
from .targets import Targets, row, table
from .timing import decode_only, ms_per_frame, seconds, vehdet

RESULTS = Path(__file__).parent / "results" / "gpu.json"
LATENCY_MS, FRAMES_PER_S, DECODE_SHARE, TILE_MS = 0.5, (10_000, 2_000, 1_500), 0.9, 2.0  # on an H100
TIMED_FRAMES = 4000


def check(clips: list[Clip]) -> None:
    """Nothing is timed before it is known to be right."""
    for clip in clips:
        for preset in ("default", "paper"):
            model = bundled_model(preset)
            steps = steps_for(clip.frames[:20:5], clip.gsd, 5 / clip.fps, model, preset)
            if problem := first_difference(CudaBackend(batch_size=3), model, steps):
                raise SystemExit(f"{clip.name}, {preset} preset: {problem}")
        on_card, on_host = (
            [d.boxes for d in Detector(clip.gsd, b).run(clip.frames, clip.fps)] for b in ("cuda", "cpu")
        )
        if not all(map(np.array_equal, on_card, on_host)):
            raise SystemExit(f"{clip.name}: the cuda and cpu backends give different detections")


def frames_per_s(clip: Clip, count: int, batch_size: int | None = None) -> float:
    """Host memory to host memory. The clip plays back and forth, so that a long run has no cuts."""
    detector, order = Detector(clip.gsd, "cuda", batch_size=batch_size), np.arange(len(clip.frames))
    frames = [clip.frames[k] for k in np.resize([*order, *order[-2:0:-1]], count)]
    list(detector.run(frames[: len(clip.frames)], clip.fps))
    return count / seconds(lambda: sum(map(len, detector.run(frames, clip.fps))), repeats=3)


def card_ms(work: Callable[[], object], stream: Any) -> float:
    import cupy

    with stream:
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        start.record()
        work()
        end.record()
    end.synchronize()
    return cupy.cuda.get_elapsed_time(start, end)


def measure_card(megabytes: int = 256) -> Card:
    import cupy
    import cupyx

    size, stream, facts = megabytes << 20, cupy.cuda.Stream(), cupy.cuda.Device().attributes
    host, source, target = cupyx.empty_pinned(size, np.uint8), cupy.empty(size, np.uint8), cupy.empty(size, np.uint8)
    upload = min(card_ms(lambda: source.set(host), stream) for _ in range(3))
    copy = min(card_ms(lambda: target.__setitem__(..., source), stream) for _ in range(3))
    return Card(2e3 * size / copy, facts["MultiProcessorCount"] * 64 * facts["ClockRate"] * 1e3, 1e3 * size / upload)


def stage_microseconds(clip: Clip, batch: int) -> dict[str, float]:
    """A frame's share of each stage, from running a whole batch's launches once more between events."""
    detector = Detector(clip.gsd, "cuda", batch_size=batch)
    list(detector.run(clip.frames[: 2 * batch], clip.fps))
    assert isinstance(detector.backend, CudaBackend)
    pipeline, times = detector.backend.spare[-1], {}
    for stage, group in groupby(pipeline.stages.plan, lambda launch: launch.stage):
        launches = list(group)
        times[stage] = card_ms(lambda: [launch() for launch in launches], pipeline.compute) * 1e3 / batch  # noqa: B023
    return times


def nvdec_problem(video: Path) -> str | None:
    """None if the card's decoder gives the same detections as the software one."""
    footage, detector = open_footage(video), Detector(GSD_4K, "cuda")
    try:
        hardware, software = ([d.boxes for d in detector.run(islice(footage.frames(n), 60))] for n in (0, None))
    except VehdetError as error:
        return str(error)
    return None if all(map(np.array_equal, hardware, software)) else "its frames differ"


def commands(video: Path, targets: Targets) -> dict[str, Any]:
    problem, figures = nvdec_problem(video), {}
    runs = {"cpu": ["--backend", "cpu"], "cuda": ["--backend", "cuda"], "cuda, NVDEC": ["--backend", "cuda", "--nvdec"]}
    table("A 4K file to CSV, start-up included, in frames a second", "backend", "decoding alone", "the command")
    with TemporaryDirectory() as folder:
        for name, options in islice(runs.items(), 2 if problem else 3):
            count, decoding = decode_only(video, 0 if "--nvdec" in options else None)
            rate = count / vehdet("detect", video, "-o", Path(folder) / "out.csv", "--gsd", GSD_4K, *options).seconds
            shown = f"{rate:.0f}" if name == "cpu" else targets.at_least(rate, DECODE_SHARE * decoding, ".0f")
            row(name, f"{decoding:.0f}", shown)
            figures[name] = {"decoding": decoding, "command": rate}
    print("\nNVDEC:", problem or "the same detections as with software decoding")
    return {**figures, "nvdec_problem": problem}


def measure(clips: list[Clip], targets: Targets, count: int = TIMED_FRAMES, batch: int = 64) -> dict[str, Any]:
    """The clips are flyover, city_1080p and a 4K one."""
    first, rates = clips[0], {}
    table("Grey frames in host memory to detections in host memory", "clip", "cuda, frames/s", "cpu, frames/s")
    for clip, goal in zip(clips, FRAMES_PER_S, strict=False):
        rates[clip.name] = {
            "cuda": frames_per_s(clip, count),
            "cpu": 1e3 / ms_per_frame(Detector(clip.gsd, "cpu"), clip),
        }
        row(clip.name, targets.at_least(rates[clip.name]["cuda"], goal, ".0f"), f"{rates[clip.name]['cpu']:.0f}")
    latency, stock = 1e3 / frames_per_s(first, count // 4, batch_size=1), stock_ms(first.frames)
    print(f"\nOne frame at a time, ms: {targets.at_most(latency, LATENCY_MS, '.2f')}; stock baseline: {stock:.1f}")

    card, work, times = measure_card(batch * 4), work_by_stage(first), stage_microseconds(first, batch)
    floors = {stage: part.microseconds(card) for stage, part in work.items()}
    table(f"µs a frame of {first.name}, batched", "stage", "measured", "floor")
    for stage, floor in floors.items():
        row(stage, f"{times[stage]:.2f}", f"{floor:.2f}")
    figures = {"latency_ms": latency, "frames_per_s": rates[first.name]["cuda"], "stock_ms": stock, "clips": rates}
    return {**figures, "card": card._asdict(), "stage_us": times, "floor_us": floors}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--commit", help="the commit being measured, if git cannot tell")
    arguments, targets = options.parse_args(), Targets()
    if problem := probe("cuda"):
        raise SystemExit(f"The cuda backend does not work here: {problem}")
    import cupy

    from .counting import tile_ms

    commit = arguments.commit or subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    short = rendered_4k(25)
    large = frozen(np.array([frame.pixels for frame in islice(open_footage(short).frames(), 60)]))
    clips = [
        read_clip(arguments.data / "video" / "flyover"),
        read_clip(arguments.data / "video" / "city_1080p"),
        Clip("4K", large, 30, GSD_4K),
    ]
    check(clips[::2])
    device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"{device}: every stage equals the reference")
    results = {"device": device, "commit": commit, **measure(clips, targets), "tile_ms": tile_ms("cuda")}
    print("\nCounting in a 640x640 tile, ms:", targets.at_most(results["tile_ms"], TILE_MS, ".2f"))
    results["command"] = commands(repeated(short, short.with_stem("4k_long"), 12), targets)
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")
    targets.finish()


if __name__ == "__main__":
    main()
