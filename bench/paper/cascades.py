"""Figure 4 and Tables 2 to 4: what pruning, stepping and fewer learners cost and save."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cpu_reference.layout import COLUMNS, ORIENTATIONS, REJECTED, ROWS, SCORE_ONE, Cascade
from vehdet_gpu.backends import loops
from vehdet_gpu.training import mining
from vehdet_gpu.training.boosting import prune, to_cascade
from vehdet_gpu.training.examples import Example
from vehdet_gpu.training.features import feature_values

from ..targets import row, table
from ..timing import seconds
from .classifiers import Channels
from .samples import Sample, Trial, judge
from .windows import detect, placed

TYPICAL_SUM = 100  # T(N) is given on a scale on which the median training vehicle sums to this
COUNTED_PATCHES = 12  # of each frame and scale, on which the learners evaluated are counted
PRUNINGS = [
    ("none", 0, True),
    ("first", 0, True),
    *(("second", selection, dense) for dense in (True, False) for selection in (0, 20, 50)),
]


class Cascades:
    """AdaBoost adds learners one at a time, so a shorter cascade is the start of the longest."""

    def __init__(self, model: Channels, first: list[Example], second: list[Example], trials: Sequence[Trial]) -> None:
        self.model, self.trials, rng = model, trials, np.random.default_rng(0)
        self.mines = {name: mining.Mine(e, ORIENTATIONS, rng) for name, e in (("first", first), ("second", second))}
        self.vehicles = {name: mine.best_windows(model.cascade) for name, mine in self.mines.items()}
        self.unit = np.median(self._sums(self.vehicles["first"])[-1]) / SCORE_ONE / TYPICAL_SUM
        every = np.ones((COUNTED_PATCHES, ROWS, COLUMNS), bool)
        chosen = [
            (sample.picture, rng.permutation(patches)[:COUNTED_PATCHES])
            for trial in trials
            for sample in trial.samples[:: len(trial.samples) // 4 + 1]
            for patches, _ in placed(sample)
        ]
        self.searched = np.hstack([self._partial(model.describe(p, some, every[: len(some)])) for p, some in chosen])

    def _partial(self, values: np.ndarray) -> np.ndarray:
        return np.cumsum([tree(values) for tree in self.model.trees], axis=0, dtype=np.float32)

    def _sums(self, windows: np.ndarray) -> np.ndarray:
        return self._partial(feature_values(windows, self.model.pool))

    def pruned(self, on: str, selection: float = 0, learners: int | None = None) -> Cascade:
        trees, pool = self.model.trees[:learners], self.model.pool
        return (
            to_cascade(trees, pool) if on == "none" else prune(trees, pool, self.vehicles[on], selection * self.unit, 0)
        )

    def cells(self, cascade: Cascade, dense: bool) -> tuple:
        """False positives, false negatives, f, and the mean number of learners evaluated."""
        verdict = judge(
            self.trials, lambda s: detect(s, lambda *at: loops.score_windows(Channels.cells(*at), cascade), dense=dense)
        )
        alive = np.minimum.accumulate(self.searched[: len(cascade.leaves) - 1] >= cascade.rejections[:-1, None])
        return *verdict.cells(), f"{1 + alive.sum(0).mean():.1f}"

    def partial_sums(self, path: Path) -> None:
        figure = Figure((9, 3.4), layout="constrained")
        for axes, (name, mine) in zip(figure.subplots(1, 2, sharey=True), self.mines.items(), strict=True):
            background = mine.windows(
                mine.draw(lambda e, s: (e.labels == mining.BACKGROUND) * np.float32(s > REJECTED), 150)[0]
            )
            vehicles = mine.rng.permutation(self.vehicles[name])[:150]
            for windows, colour in ((background, "tab:blue"), (vehicles, "tab:red")):
                axes.plot(self._sums(windows) / SCORE_ONE / self.unit, color=colour, alpha=0.15, linewidth=0.7)
            for on, style in (("first", "-"), ("second", "--")):
                axes.plot(
                    self.pruned(on).rejections / SCORE_ONE / self.unit, f"k{style}", label=f"T(n) from the {on} set"
                )
            axes.set(title=f"Vehicles (red) and background of the {name} set", xlabel="learners", ylim=(-250, 250))
        axes.legend(loc="lower left")
        figure.supylabel("partial sum")
        figure.savefig(path, dpi=90)

    def tables(self) -> None:
        columns = "FP", "FN", "f", "learners evaluated"
        table("Table 2: pruning and steps", "pruned on", "T(N)", "steps", *columns)
        for on, selection, dense in PRUNINGS:
            row(on, selection, "1x1" if dense else "2x4", *self.cells(self.pruned(on, selection), dense))
        table("Table 3: learners", "N", *columns)
        for learners in (500, 200, 100):
            row(learners, *self.cells(self.pruned("second", 0, learners), dense=False))

    def speed_up(self, sample: Sample) -> float:
        """Of 200 pruned learners at 2x4 steps, over all learners at every place."""

        def cost(cascade: Cascade, dense: bool) -> float:
            cells = [Channels.cells(sample.picture, patches) for patches, _ in placed(sample, dense=dense)]
            return seconds(lambda: [loops.score_windows(some, cascade) for some in cells], repeats=3)

        return cost(self.pruned("none"), True) / cost(self.pruned("second", 0, 200), False)
