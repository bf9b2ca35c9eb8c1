"""The frames that every method is judged on, with the paper preset's motion already found, and the judging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cpu_reference.layout import CLUSTER, ONE
from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.backends import select
from vehdet_gpu.backends.selfcheck import steps_for
from vehdet_gpu.chain import find_motion
from vehdet_gpu.counting import Vehicles
from vehdet_gpu.evaluation.detections import WARM_UP_S, Evaluation, evaluate
from vehdet_gpu.evaluation.results import Results
from vehdet_gpu.evaluation.truth import Truth, read_truth

from ..clips import Clip, read_clip, rows_where


@dataclass(frozen=True)
class Sample:
    """One frame, reduced."""

    frame: int
    picture: np.ndarray
    factor: int
    gsd: float
    limits: Any
    camera: Any
    earlier: "Sample | None"
    vectors: np.ndarray
    clusters: np.ndarray


class Trial(NamedTuple):
    clip: Clip
    samples: list[Sample]
    truth: Truth  # of those frames alone


Method = Callable[[Sample], np.ndarray]  # gives BOX records


class Verdict(NamedTuple):
    """At the one threshold that gives the best mean f-score over the clips."""

    by_clip: list[Evaluation]
    curve: np.ndarray  # [2, thresholds] mean recall and precision

    @property
    def f(self) -> float:
        return float(np.mean([e.f for e in self.by_clip]))

    def cells(self) -> tuple[int, int, str]:
        """False positives, false negatives and the f-score."""
        return (
            sum(len(e.false_rows) for e in self.by_clip),
            sum(len(e.missed_rows) for e in self.by_clip),
            f"{self.f:.3f}",
        )


def read_trial(folder: Path, count: int) -> Trial:
    """About `count` evenly spaced frames of a clip."""
    clip, truth = read_clip(folder), read_truth(folder)
    every: list[Sample] = []
    steps = steps_for(clip.frames, clip.gsd, 1 / clip.fps, bundled_model("paper"), "paper")
    for step, (pictures, cameras, vectors, patches) in select("cpu").stream(find_motion, steps):
        patches = patches[patches["scale"] == 0]
        clusters = np.zeros(len(patches), CLUSTER)
        clusters["x"], clusters["y"] = patches["x"] * ONE, patches["y"] * ONE
        clusters["vx"], clusters["vy"] = patches["vx"], patches["vy"]
        earlier = every[step.earlier_frame] if cameras[0]["ok"] else None
        scale = step.factor, clip.gsd * step.factor
        every.append(
            Sample(step.shot.frame, pictures[0][0], *scale, step.limits, cameras[0], earlier, vectors, clusters)
        )
    frames = np.unique(np.linspace(WARM_UP_S * clip.fps + 1, len(every) - 1, count).astype(int))
    return Trial(clip, [every[frame] for frame in frames], rows_where(truth, np.isin(truth.frame, frames)))


def as_results(trial: Trial, found: Sequence[np.ndarray]) -> Results:
    vehicles = Vehicles.from_records(np.concatenate(found)).enlarged(trial.samples[0].factor)
    frame = np.repeat([sample.frame for sample in trial.samples], [*map(len, found)])
    return Results(frame, frame / trial.clip.fps, vehicles.boxes, vehicles.score)


def judge(trials: Sequence[Trial], method: Method) -> Verdict:
    return judge_results(trials, [as_results(trial, [*map(method, trial.samples)]) for trial in trials])


def judge_results(trials: Sequence[Trial], results: Sequence[Results]) -> Verdict:
    thresholds = np.unique(np.quantile(np.concatenate([[0], *(r.score for r in results)]), np.linspace(0, 0.99, 40)))
    tried = [[_above(t, found, trial.truth) for trial, found in zip(trials, results, strict=True)] for t in thresholds]
    means = np.mean([[(e.recall, e.precision, e.f) for e in evaluations] for evaluations in tried], axis=1).T
    return Verdict(tried[means[2].argmax()], means[:2])


def _above(threshold: float, results: Results, truth: Truth) -> Evaluation:
    return evaluate(rows_where(results, results.score >= threshold), truth)
