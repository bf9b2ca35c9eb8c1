"""How well detections agree with the truth.

In each frame, the axis-aligned bounds of the detections are paired one-to-one with the vehicles. A `moving` vehicle
must be found, a `slow` or `cut` one may be, and a `still` one must not be. A detection left over is false, unless it
lies well outside the picture or mostly on an `ignore` or `cut` box.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from vehdet_gpu.evaluation.results import Results
from vehdet_gpu.evaluation.truth import Truth
from vehdet_gpu.geometry.boxes import box_bounds
from vehdet_gpu.records import Detections

MIN_IOU = 0.3
WARM_UP_S = 0.33  # motion cannot be seen in the first frames, so they are not judged
MIN_SHARE_IN_PICTURE = 0.7
MAX_SHARE_IGNORED = 0.5


@dataclass(frozen=True)
class Evaluation:
    """The verdict on each row that was judged, and the figures that follow."""

    hits: np.ndarray  # [TP, 2] a row of the results, and the row of the truth that it found
    false_rows: np.ndarray  # [FP] rows of the results
    missed_rows: np.ndarray  # [FN] rows of the truth
    excused: int  # detections left over but not held against the result
    n_modp: float  # the mean IoU of the hits, averaged over the frames that have one

    @property
    def precision(self) -> float:
        return len(self.hits) / max(len(self.hits) + len(self.false_rows), 1)

    @property
    def recall(self) -> float:
        return len(self.hits) / max(len(self.hits) + len(self.missed_rows), 1)

    @property
    def f(self) -> float:
        return 2 * len(self.hits) / max(2 * len(self.hits) + len(self.false_rows) + len(self.missed_rows), 1)

    def figures(self) -> dict[str, float]:
        counts = {"tp": len(self.hits), "fp": len(self.false_rows), "fn": len(self.missed_rows)}
        shares = {name: round(getattr(self, name), 4) for name in ("precision", "recall", "f", "n_modp")}
        return {**counts, "excused": self.excused, **shares}


def evaluate(results: Results | Iterable[Detections], truth: Truth, min_iou: float = MIN_IOU) -> Evaluation:
    """Judge a clip. Rows are numbered as in `results`, or as `Results.gather` would number them."""
    return _judge(_frames(_table(results), truth, min_iou), -np.inf)


def precision_recall_curve(
    results: Results | Iterable[Detections], truth: Truth, min_iou: float = MIN_IOU, points: int = 40
) -> dict[float, Evaluation]:
    """What would follow from dropping the detections below each of a rising series of scores."""
    table = _table(results)
    if not len(table.score):
        return {}
    frames = list(_frames(table, truth, min_iou))
    shares = np.linspace(0, 1, points) ** 2  # closer together among the low scores, where the false ones are
    return {float(s): _judge(frames, s) for s in np.unique(np.quantile(table.score, shares, method="lower"))}


class _Frame(NamedTuple):
    """D detections against V vehicles: all that does not depend on the lowest score kept."""

    result_rows: np.ndarray  # [D]
    score: np.ndarray  # [D]
    excusable: np.ndarray  # [D]
    truth_rows: np.ndarray  # [V]
    moving: np.ndarray  # [V]
    iou: np.ndarray  # [D, V] zero where the two may not be paired


def _judge(frames: Iterable[_Frame], min_score: float) -> Evaluation:
    hits, false, missed, mean_ious, excused = [], [], [], [], 0
    for frame in frames:
        kept = frame.score >= min_score
        rows, iou, excusable = frame.result_rows[kept], frame.iou[kept], frame.excusable[kept]
        pairs = np.array(linear_sum_assignment(np.where(iou > 0, 1 + iou, 0), maximize=True))
        detection, vehicle = pairs[:, iou[*pairs] > 0]
        hit = frame.moving[vehicle]
        hits += np.column_stack([rows[detection[hit]], frame.truth_rows[vehicle[hit]]]).tolist()
        false += np.delete(rows, detection)[~np.delete(excusable, detection)].tolist()
        missed += np.delete(frame.truth_rows, vehicle)[np.delete(frame.moving, vehicle)].tolist()
        excused += int(np.delete(excusable, detection).sum())
        if hit.any():
            mean_ious.append(iou[detection[hit], vehicle[hit]].mean())
    n_modp = float(np.mean(mean_ious)) if mean_ious else 0.0
    return Evaluation(np.array(hits, int).reshape(-1, 2), np.array(false, int), np.array(missed, int), excused, n_modp)


def _frames(results: Results, truth: Truth, min_iou: float) -> Iterator[_Frame]:
    bounds = box_bounds(results.boxes)
    excusable = np.zeros(len(bounds), bool)
    if truth.clip.width and truth.clip.height:
        picture = np.array([[0, 0, truth.clip.width, truth.clip.height]])
        excusable = _shared_area(bounds, picture)[:, 0] < MIN_SHARE_IN_PICTURE * _area(bounds)

    numbers = judged_frames(results, truth)
    for rows, labels in zip(_rows_of(numbers, results.frame), _rows_of(numbers, truth.frame), strict=True):
        state, area = truth.state[labels], _area(bounds[rows])[:, None]
        shared = _shared_area(bounds[rows], truth.bounds[labels])
        iou = shared / (area + _area(truth.bounds[labels]) - shared + 1e-9)
        iou[(iou < min_iou) | (state == "still")] = 0
        ignored = ((shared > MAX_SHARE_IGNORED * area) & ((state == "ignore") | (state == "cut"))).any(axis=1)
        vehicle = state != "ignore"
        moving = state[vehicle] == "moving"
        yield _Frame(rows, results.score[rows], excusable[rows] | ignored, labels[vehicle], moving, iou[:, vehicle])


def judged_frames(results: Results, truth: Truth) -> np.ndarray:
    """Those with any row, after the warm-up. Where the clip's length is unknown, only the labelled stretch counts."""
    numbers = np.union1d(results.frame, truth.frame)
    if truth.clip.frames:
        numbers = numbers[numbers < truth.clip.frames]
    elif len(truth.frame):
        numbers = numbers[(numbers >= truth.frame.min()) & (numbers <= truth.frame.max())]
    timed = results.time_s > 0
    fps = truth.clip.fps or (np.median(results.frame[timed] / results.time_s[timed]) if timed.any() else 0)
    return numbers[numbers >= round(WARM_UP_S * fps)]


def _rows_of(numbers: np.ndarray, frame: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(frame, kind="stable")
    starts, ends = np.searchsorted(frame[order], [numbers, numbers + 1])
    return [order[start:end] for start, end in zip(starts, ends, strict=True)]


def _table(results: Results | Iterable[Detections]) -> Results:
    return results if isinstance(results, Results) else Results.gather(results)


def _area(bounds: np.ndarray) -> np.ndarray:
    return (bounds[:, 2] - bounds[:, 0]) * (bounds[:, 3] - bounds[:, 1])


def _shared_area(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """[A, 4] and [B, 4] bounds to the [A, B] areas of their intersections."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    return np.maximum(sides, 0).prod(axis=2)
