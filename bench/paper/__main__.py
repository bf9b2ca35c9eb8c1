"""Rerun the experiments of Teutsch and Krüger. Tables go to standard output and plots to a folder."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from vehdet_gpu import Detector
from vehdet_gpu.evaluation.results import Results
from vehdet_gpu.io.pictures.labels import read_stills
from vehdet_gpu.training.recipes import RECIPES
from vehdet_gpu.training.train import make_examples, split

from .. import speed
from ..clips import LABELLED, rows_where
from ..options import TRAINING, parser
from ..targets import Targets, row, table
from . import classifiers, segments, windows
from .cascades import Cascades
from .samples import Trial, Verdict, as_results, judge, judge_results, read_trial

OVERLAPS = (0.1, 0.3, 0.5, 0.7)


class Effort(NamedTuple):
    frames: int  # of each clip
    stills: int  # augmented, to train on
    windows: int  # vehicles, and false alarms in each round


FULL, QUICK = Effort(16, 200, 4000), Effort(3, 30, 600)


def vehicle_models(trials: Sequence[Trial], models: Sequence[classifiers.Classifier], path: Path) -> None:
    table("Figure 6: the best f-score for each overlap threshold", "model", *map(str, OVERLAPS))
    figure = Figure((12, 3.2), layout="constrained")
    *panels, together = figure.subplots(
        1, 4, sharey=True, subplot_kw={"xlim": (0, 1), "ylim": (0, 1), "xlabel": "recall"}
    )
    for model, axes in zip(models, panels, strict=True):
        found = [[(sample, windows.peaks(sample, model.score)) for sample in trial.samples] for trial in trials]
        verdicts = []
        for overlap in OVERLAPS:
            kept = [[windows.suppressed(*frame, overlap) for frame in frames] for frames in found]
            verdicts.append(judge_results(trials, [*map(as_results, trials, kept)]))
            axes.plot(*verdicts[-1].curve, label=f"overlap {overlap}")
        row(model.name, *(f"{verdict.f:.3f}" for verdict in verdicts))
        together.plot(*max(verdicts, key=lambda verdict: verdict.f).curve, label=model.name)
        axes.set_title(model.name)
    together.set_title("each at its best")
    for axes in (panels[0], together):
        axes.legend(loc="lower left", fontsize=8)
    figure.supylabel("precision")
    figure.savefig(path, dpi=90)


def rescaling(trials: Sequence[Trial], models: Sequence[classifiers.Classifier]) -> None:
    table("Table 1: rescaling", "model", "strategy", "FP", "FN", "f")
    for model in models:
        for name, scales in windows.STRATEGIES.items():
            row(model.name, name, *judge(trials, partial(windows.detect, score=model.score, scales=scales)).cells())


def preset(trials: Sequence[Trial], name: str) -> Verdict:
    """A bundled model, with its threshold lowered so that it gets the same choice as the others."""
    results = []
    for clip, samples, _ in trials:
        model = Detector(clip.gsd, "cpu", name).model
        eager = replace(model, window=replace(model.window, threshold=model.window.candidate))
        every = Results.gather(Detector(clip.gsd, "cpu", name, eager).run(clip.frames, clip.fps))
        results.append(rows_where(every, np.isin(every.frame, [sample.frame for sample in samples])))
    return judge_results(trials, results)


def methods(trials: Sequence[Trial]) -> None:
    verdicts = {
        name: max((judge(trials, lambda sample: method(sample, value)) for value in values), key=lambda v: v.f)  # noqa: B023
        for name, (method, values) in segments.METHODS.items()
    }
    verdicts |= {"the paper's sliding window": preset(trials, "paper"), "our default": preset(trials, "default")}
    table("Figure 7: f-score and N-MODP", "method", *(trial.clip.name for trial in trials), "mean f")
    for name, verdict in verdicts.items():
        row(name, *(f"{e.f:.2f}, {e.n_modp:.2f}" for e in verdict.by_clip), f"{verdict.f:.3f}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--quick", action="store_true", help="few frames and small training sets")
    options.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "cache", help="for the plots")
    arguments = options.parse_args()
    effort = QUICK if arguments.quick else FULL
    arguments.output.mkdir(parents=True, exist_ok=True)

    trials = [read_trial(arguments.data / "video" / name, effort.frames) for name in LABELLED]
    rng = np.random.default_rng(0)
    sets = split([still for folder in TRAINING for still in read_stills(arguments.data / folder)])
    first, second = (
        make_examples(
            [stills[k] for k in rng.permutation(len(stills))], RECIPES["paper"], range(count), 0, lambda _: None
        )
        for stills, count in zip(sets, (effort.stills, effort.stills // 2), strict=True)
    )
    channels, hog, lbp = classifiers.Channels(), classifiers.Hog(), classifiers.MultiLbp()
    for model in (channels, hog, lbp):
        classifiers.train(model, first, effort.windows, 500)

    vehicle_models(trials, (channels, hog, lbp), arguments.output / "vehicle_models.png")
    rescaling(trials, (hog, channels))
    cascades = Cascades(channels, first, second, trials)
    cascades.partial_sums(arguments.output / "partial_sums.png")
    cascades.tables()
    methods(trials)
    print("\nTable 4: time")
    speed.chain(trials[2].clip, Targets())
    print(f"\nSpeed-up over the unpruned scan: {cascades.speed_up(trials[2].samples[-1]):.0f}x (the paper: 125x)")


if __name__ == "__main__":
    main()
