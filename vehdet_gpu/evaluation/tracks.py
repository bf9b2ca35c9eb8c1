"""How well tracks agree with the truth.

Boxes are paired as for detections, but a vehicle must be reported from the moment it first moves, stopped or not,
and may be before.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.detections import MIN_IOU, evaluate, judged_frames
from vehdet_gpu.evaluation.results import Results
from vehdet_gpu.evaluation.truth import Truth


def as_tracked(results: Results, truth: Truth) -> Truth:
    """The truth with `moving` for each row that a tracker must report, and `slow` for each that it may."""
    if truth.id is None:
        raise VehdetError("the truth has no ids, so tracks cannot be scored against it: add --no-tracks")
    vehicles, vehicle = np.unique(truth.id, return_inverse=True)
    moves = (truth.state == "moving") & np.isin(truth.frame, judged_frames(results, truth))
    first_move = np.full(len(vehicles), np.inf)
    np.minimum.at(first_move, vehicle[moves], truth.frame[moves])
    rules = [np.isin(truth.state, ("cut", "ignore")), truth.frame >= first_move[vehicle]]
    return replace(truth, state=np.select(rules, [truth.state, np.array("moving")], "slow"))


def score_tracks(results: Results, truth: Truth, min_iou: float = MIN_IOU) -> dict[str, float]:
    """The figures of `Evaluation`, then IDF1, switches of id, the recall of stopped vehicles, and the speed error."""
    verdict = evaluate(results, as_tracked(results, truth), min_iou)
    assert results.id is not None and truth.id is not None
    rows, labels = verdict.hits.T
    ours, theirs = (np.unique(ids, return_inverse=True)[1] for ids in (results.id[rows], truth.id[labels]))
    shared = np.zeros((ours.max(initial=0) + 1, theirs.max(initial=0) + 1), np.int32)
    np.add.at(shared, (ours, theirs), 1)
    agreed = int(shared[linear_sum_assignment(shared, maximize=True)].sum())
    order = np.argsort(theirs, kind="stable")
    stopped = np.isin(truth.state, ("slow", "still"))
    found, missed = int(stopped[labels].sum()), int(stopped[verdict.missed_rows].sum())
    figures = verdict.figures() | {
        "idf1": round(verdict.f * agreed / max(len(rows), 1), 4),
        "stopped_recall": round(found / (found + missed), 4) if found + missed else 1.0,
        "id_switches": int(((np.diff(theirs[order]) == 0) & (np.diff(ours[order]) != 0)).sum()),
    }
    if results.speed_mps is not None and truth.speed_mps is not None:
        timed = (truth.state[labels] == "moving") & (truth.speed_mps[labels] > 0)
        if timed.any():
            ratio = results.speed_mps[rows[timed]] / truth.speed_mps[labels[timed]]
            figures["speed_error"] = round(float(np.median(abs(ratio - 1))), 4)
    return figures
