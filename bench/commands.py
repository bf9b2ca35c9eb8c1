"""Every command beside its Python call, on a usual input and on one ten times larger.

Two gaps show: what a command costs beyond its call in a warm process, and time that grows faster than the input.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path

import cv2

from vehdet_gpu import backends, demo
from vehdet_gpu.batch import batch
from vehdet_gpu.counting import Counter
from vehdet_gpu.counting.census import picture_files
from vehdet_gpu.counting.job import Outputs, count_files
from vehdet_gpu.detecting.job import detect
from vehdet_gpu.evaluation.job import evaluate_files
from vehdet_gpu.formations import job as formations
from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.io.pictures.labels import dota_text, read_stills
from vehdet_gpu.scene import Scene
from vehdet_gpu.sites.drawing import start_site, write_page
from vehdet_gpu.survey.job import survey
from vehdet_gpu.tracking.job import track
from vehdet_gpu.training.recipes import RECIPES
from vehdet_gpu.training.train import split, train
from vehdet_gpu.tuning.job import tune_to_file

from .targets import Targets, row, table
from .timing import vehdet

GSD, SIZE, LARGER = 0.15, (640, 360), 10
MAX_GROWTH = 12.0
BRIEF_S = 0.5  # calls shorter than this are timed three times

Job = tuple[list[object], Callable[[], object]]  # a command's arguments, and the call that does the same


@dataclass
class Inputs:
    """Rendered when first asked for."""

    folder: Path
    size: int

    @cached_property
    def video(self) -> Path:
        Scene(0, SIZE, GSD, 25, 2 * self.size, hovering=True).save(self.folder)
        return self.folder / "video.mp4"

    @cached_property
    def stills(self) -> Path:
        """Labelled pictures of two places."""
        folder = self.folder / "stills"
        for name in ("images", "labelTxt"):
            (folder / name).mkdir(parents=True)
        for seed, place in enumerate(("market", "station")):
            scene = Scene(seed, SIZE, GSD, 1, self.size)
            for index, frame in enumerate(scene.frames()):
                labels = dota_text(box_corners(scene.vehicles(index).boxes), GSD)
                cv2.imwrite(str(folder / f"images/{place}_{index}.png"), frame.pixels)
                (folder / f"labelTxt/{place}_{index}.txt").write_text(labels)
        return folder


def _footage(function: Callable, suffix: str, many: bool, inputs: Inputs, out: Path) -> Job:
    output, source = out.with_suffix(suffix), [inputs.video] if many else inputs.video
    return [inputs.video, "-o", output, "--gsd", GSD], lambda: function(source, output, gsd=GSD)


def _batch(inputs: Inputs, out: Path) -> Job:
    clips = inputs.folder / "clips"
    if not clips.exists():
        clips.mkdir()
        Scene(0, SIZE, GSD, 25, 1).save(clips)
        for number in range(1, 2 * inputs.size):
            (clips / f"{number}.mp4").write_bytes((clips / "video.mp4").read_bytes())
    return [clips, "-o", out, "--gsd", GSD], lambda: batch([clips], out, gsd=GSD)


def _site(inputs: Inputs, out: Path) -> Job:
    def call() -> None:
        (site := start_site(inputs.video, GSD, inputs.size, None)).save(output)
        write_page(site, output)

    output = out.with_suffix(".json")
    return [inputs.video, "-o", output, "--gsd", GSD, "--at", inputs.size], call


def _stills(function: Callable, outputs: Callable, inputs: Inputs, out: Path) -> Job:
    folder, output = inputs.stills / "images", out.with_suffix(".csv")
    arguments = [folder, "-o", output, "--gsd", GSD]
    return arguments, lambda: function(picture_files([folder]), outputs(output), Counter(), GSD)


def _evaluate(inputs: Inputs, out: Path) -> Job:
    if not (found := inputs.folder / "found.csv").exists():
        detect(inputs.video, found, gsd=GSD)
    return [found, inputs.folder], lambda: evaluate_files(found, inputs.folder)


def _tune(inputs: Inputs, out: Path) -> Job:
    output, figures = out.with_suffix(".json"), out.with_suffix(".png")
    arguments = [inputs.stills, "-o", output, "--limit", 2 * inputs.size]
    return arguments, lambda: tune_to_file(inputs.stills, output, figures, limit=2 * inputs.size)


def _train(inputs: Inputs, out: Path) -> Job:
    """The fewest examples that it takes, from more pictures: a real training lasts many minutes."""
    output, recipe = out.with_suffix(".json"), replace(RECIPES["default"], examples=10)
    arguments = [inputs.stills, "-o", output, "--examples", recipe.examples]
    return arguments, lambda: train(*split(read_stills(inputs.stills)), recipe, 0, lambda *_: None).save(output)


def _doctor() -> None:
    backends.probe.cache_clear()
    for name in backends.NAMES:
        backends.probe(name)
        backends.probe(name, stills=True)


SIZED: dict[str, Callable[[Inputs, Path], Job]] = {
    "detect": partial(_footage, detect, ".csv", False),
    "track": partial(_footage, track, ".csv", False),
    "survey": partial(_footage, survey, "", True),
    "batch": _batch,
    "site": _site,
    "count": partial(_stills, count_files, Outputs),
    "formations": partial(_stills, formations.formation_files, formations.Outputs),
    "evaluate": _evaluate,
    "tune": _tune,
    "train": _train,
}
FIXED: dict[str, Callable[[Inputs, Path], Job]] = {
    "demo": lambda _, out: (["-o", out], lambda: demo.run(Scene(0, fps=demo.FPS, seconds=demo.SECONDS), out)),
    "doctor": lambda _, out: ([], _doctor),
}


def measure(name: str, sizes: list[Inputs], clock: Callable[[], float], targets: Targets) -> tuple[float, float]:
    """Print a command's row. Returns its cost beyond the call, and the call's growth."""
    outputs, cells, calls = (sizes[0].folder / f"{name}{number}" for number in count()), [], []

    def timed(work: Callable[[], object]) -> float:
        start = clock()
        work()
        return clock() - start

    make = (SIZED | FIXED)[name]
    if name not in ("demo", "train", "tune"):  # these take long enough that warming up does not show
        make(sizes[0], next(outputs))[1]()
    for inputs in sizes if name in SIZED else sizes[:1]:
        command_s = timed(partial(vehdet, name, *make(inputs, next(outputs))[0]))
        call_s = timed(make(inputs, next(outputs))[1])
        if call_s < BRIEF_S:
            call_s = min(call_s, *(timed(make(inputs, next(outputs))[1]) for _ in range(2)))
        cells += [command_s, call_s]
        calls.append(call_s)
    growth = calls[-1] / calls[0]
    shown = [f"{cell:.2f}" for cell in cells]
    row(name, *shown, *([targets.at_most(growth, MAX_GROWTH, ".1f")] if name in SIZED else [""] * 3))
    return max(command - call for command, call in zip(cells[::2], cells[1::2], strict=True)), growth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=[*SIZED, *FIXED], help="all by default")
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a machine that is not quiet")
    arguments, targets = parser.parse_args(), Targets()
    if unknown := set(arguments.commands) - {*SIZED, *FIXED}:
        parser.error(f"there is no command {unknown.pop()}")
    clock = (lambda: time.process_time() + sum(os.times()[2:4])) if arguments.cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as larger:
        sizes = [Inputs(Path(usual), 1), Inputs(Path(larger), LARGER)]
        title = "Seconds. The usual input is 2 s of 640x360 video, or two such pictures"
        table(title, "", "command", "call", "command, 10x", "call, 10x", "growth of the call")
        gaps = {name: measure(name, sizes, clock, targets) for name in arguments.commands}
    costliest, steepest = (max(gaps, key=lambda name: gaps[name][gap]) for gap in range(2))
    print(f"\nMost beyond its call: {costliest}, {gaps[costliest][0]:.2f} s")
    print(f"Steepest: {steepest}, {gaps[steepest][1]:.1f} times as long")
    targets.finish()


if __name__ == "__main__":
    main()
