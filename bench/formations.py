"""Formations on the runs of stalls in the real car parks.

python -m bench.formations [--method hough]    false alarms and misses, beside their targets
python -m bench.formations --fit               fit the bundled boundary again, on training stills and rendered scenes
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from bench.targets import Targets, row, table
from vehdet_gpu.counting.counter import Counter
from vehdet_gpu.counting.settings import METHODS, CountSettings
from vehdet_gpu.formations.finder import find_formations
from vehdet_gpu.formations.samples import gather
from vehdet_gpu.io.pictures.labels import Still, read_stills
from vehdet_gpu.scene import Scene
from vehdet_gpu.sites.marks import Area
from vehdet_gpu.tuned.boundary import BUNDLED, BoundaryFile, Costs, fit_boundary

STILLS = Path(__file__).parents[2] / "shared/data/stills"
MIN_RUN, MAX_ERRORS = 6, 0.05
NEXT_STALL_M = (1.8, 3.9)  # between centres; the stall that faces one is over 4.5 m away
TRAINING = {"kit_ais": 3, "minsk": 2, "songdo": 1}  # every so many pictures, since a sequence repeats itself
SCENES = 24


def stall_runs(still: Still, difficult: bool) -> Iterator[tuple[bool, Area, float]]:
    """Each longest run of adjacent stalls that are all full or all empty: which, its outline, and its spacing.

    A car that is labelled difficult fills its stall if `difficult`; otherwise it ends the run.
    """
    lines = (still.path.parents[1] / "stalls" / f"{still.path.stem}.txt").read_text().splitlines()
    stalls = np.array([line.split()[:8] for line in lines], np.float32).reshape(-1, 4, 2)
    centres = stalls.mean(1) @ (1, 1j)
    # Slanted stalls were outlined with upright boxes, which overlap: a car belongs to the nearest only.
    full: list[bool | None] = [False] * len(stalls)
    for car, usable in zip(still.boxes[:, :2], still.usable, strict=True) if len(stalls) else ():
        nearest = abs(centres - car @ (1, 1j)).argmin()
        if cv2.pointPolygonTest(stalls[nearest], tuple(car), False) > 0:
            full[nearest] = True if usable or difficult else None
    for line in _stall_lines(centres * still.gsd):
        for state, group in groupby(line, full.__getitem__):
            if len(run := list(group)) >= MIN_RUN and state is not None:
                outline = Area(name="run", points=cv2.convexHull(stalls[run].reshape(-1, 2))[:, 0].tolist())
                yield state, outline, abs(centres[run[-1]] - centres[run[0]]) * still.gsd / (len(run) - 1)


def _stall_lines(centres: np.ndarray) -> Iterator[list[int]]:
    free = set(range(len(centres)))
    while free:
        free.remove(first := min(free))
        line = [first]
        for _ in range(2):
            while True:
                steps = {k: centres[k] - centres[line[-1]] for k in free}
                behind = centres[line[-1]] - centres[line[max(-3, -len(line))]]
                onward = [
                    k
                    for k, step in steps.items()
                    if NEXT_STALL_M[0] < abs(step) < NEXT_STALL_M[1]
                    and abs(np.angle(step * np.conj(behind) or 1)) < 0.6
                ]
                if not onward:
                    break
                line.append(min(onward, key=lambda k: abs(steps[k])))
                free.remove(line[-1])
            line.reverse()
        yield line


def measure(method: str) -> None:
    counter, spacing_errors = Counter(CountSettings(method)), []
    wrong: dict[tuple[bool, bool], list[bool]] = defaultdict(list)
    for still in read_stills(STILLS / "car_parks"):
        runs = [(difficult, *run) for difficult in (False, True) for run in stall_runs(still, difficult)]
        boxes = counter.find(still.grey(), still.gsd).boxes if runs else np.zeros((0, 5))
        for difficult, full, outline, spacing_m in runs:
            found = find_formations(boxes[outline.contains(boxes[:, :2])], still.gsd)
            wrong[full, difficult].append(bool(found) != full)
            spacing_errors += [abs(found[0].spacing_m - spacing_m)] if found and full and not difficult else []
    targets = Targets()
    table(f"Runs of {MIN_RUN} or more stalls, by {method}", "runs", "number", "wrong", "share")
    for name, runs_wrong in (("empty (false alarms)", wrong[False, False]), ("full (misses)", wrong[True, False])):
        row(name, len(runs_wrong), sum(runs_wrong), targets.at_most(np.mean(runs_wrong), MAX_ERRORS))
    with_cut = wrong[True, True]
    row("full, difficult cars included", len(with_cut), sum(with_cut), f"{np.mean(with_cut):.3f}")
    if spacing_errors:
        print(f"\nMedian error of the spacing: {np.median(spacing_errors):.2f} m")
    targets.finish()


def fit() -> None:
    counter = Counter()

    def pictures() -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        for name, step in TRAINING.items():
            for still in read_stills(STILLS / "train" / name)[::step]:
                yield counter.find(still.grey(), still.gsd).boxes, still.boxes[:, :2], still.gsd
        for seed in range(SCENES):
            scene = Scene(seed, (1100, 1100), 0.18, seconds=0.1, hovering=True)
            yield counter.find(scene.frame(0, False), scene.gsd).boxes, scene.vehicles(0).boxes[:, :2], scene.gsd

    samples, costs = gather(pictures()), Costs()
    boundary = fit_boundary(*samples, costs)
    training = {
        "stills": list(TRAINING),
        "rendered_scenes": SCENES,
        "lines": len(samples.present),
        "formations": int(samples.present.sum()),
        "costs": costs._asdict(),
        "errors": dict(zip(costs._fields, np.round(boundary.errors(*samples), 4).tolist(), strict=True)),
    }
    BUNDLED.write_text(BoundaryFile(boundary=boundary, training=training).model_dump_json(indent=2) + "\n")
    print(BUNDLED.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--method", choices=METHODS, default=METHODS[0])
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    fit() if arguments.fit else measure(arguments.method)
