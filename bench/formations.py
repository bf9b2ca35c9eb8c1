"""False alarms and misses of formations, on the runs of stalls in the real car parks."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from vehdet_gpu.counting.counter import Counter
from vehdet_gpu.counting.settings import METHODS, CountSettings
from vehdet_gpu.formations.finder import find_formations
from vehdet_gpu.formations.fitting import BUNDLED_FILE, BoundaryFile, Costs, fit_boundary
from vehdet_gpu.formations.samples import gather
from vehdet_gpu.io.pictures.labels import read_stills
from vehdet_gpu.scene import Scene

from .options import TRAINING, parser
from .stalls import CAR_PARKS, MIN_RUN, stall_runs
from .targets import Targets, row, table

MAX_ERRORS = 0.05
STEPS = (3, 2, 1)  # every so many pictures of each training set, since a sequence repeats itself
SCENES = 24


def measure(data: Path, method: str) -> None:
    counter, spacing_errors = Counter(CountSettings(method)), []
    wrong: dict[tuple[bool, bool], list[bool]] = defaultdict(list)
    for still in read_stills(data / CAR_PARKS):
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


def fit(data: Path) -> None:
    counter = Counter()

    def pictures() -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        for folder, step in zip(TRAINING, STEPS, strict=True):
            for still in read_stills(data / folder)[::step]:
                yield counter.find(still.grey(), still.gsd).boxes, still.boxes[:, :2], still.gsd
        for seed in range(SCENES):
            scene = Scene(seed, (1100, 1100), 0.18, seconds=0.1, hovering=True)
            yield counter.find(scene.frame(0, False), scene.gsd).boxes, scene.vehicles(0).boxes[:, :2], scene.gsd

    samples, costs = gather(pictures()), Costs()
    boundary = fit_boundary(*samples, costs)
    training = {
        "stills": [folder.name for folder in TRAINING],
        "rendered_scenes": SCENES,
        "lines": len(samples.present),
        "formations": int(samples.present.sum()),
        "costs": costs._asdict(),
        "errors": dict(zip(costs._fields, np.round(boundary.errors(*samples), 4).tolist(), strict=True)),
    }
    BUNDLED_FILE.write_text(BoundaryFile(boundary=boundary, training=training).model_dump_json(indent=2) + "\n")
    print(BUNDLED_FILE.read_text())


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--method", choices=METHODS, default=METHODS[0])
    options.add_argument("--fit", action="store_true", help="fit the bundled boundary to the training stills again")
    given = options.parse_args()
    fit(given.data) if given.fit else measure(given.data, given.method)
