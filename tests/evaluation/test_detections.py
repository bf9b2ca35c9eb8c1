import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.evaluation.detections import evaluate, precision_recall_curve
from vehdet_gpu.evaluation.results import read_results
from vehdet_gpu.evaluation.truth import STATES, Clip, Truth, read_truth
from vehdet_gpu.records import Detections

CLIP = Clip(width=1000, height=100, fps=25, frames=100)


def truth_of(*rows, clip=CLIP):
    """Rows of frame, x, state: vehicles 40 by 20 along one road."""
    frame, x, state = map(np.array, zip(*rows, strict=True))
    return Truth(frame, x[:, None] * (1, 0, 1, 0) + (-20, 40, 20, 60), state, clip)


def found(frame, *xs):
    """Detections along the same road, with scores that fall from 0."""
    rows = [(x, 50, 40, 20, 0, -rank) for rank, x in enumerate(xs)]
    return Detections(frame, frame / 25, *np.array(rows, float).reshape(-1, 6).T, gsd=0.1)


def test_each_state_has_its_own_rule():
    states = ["moving", "moving", "slow", "slow", "still", "cut", "ignore"]
    truth = truth_of(*[(20, 100 * (n + 1), state) for n, state in enumerate(states)])
    verdict = evaluate([found(20, 110, 115, 300, 500, 600, 700, 800, 995)], truth)
    assert verdict.hits.tolist() == [[0, 0]]
    assert verdict.false_rows.tolist() == [1, 3, 6]
    assert verdict.missed_rows.tolist() == [1]
    assert verdict.excused == 2
    assert (verdict.precision, verdict.recall, verdict.f, verdict.n_modp) == pytest.approx((1 / 4, 1 / 2, 1 / 3, 0.6))


def test_without_clip_facts_the_labelled_stretch_after_the_warm_up_is_judged():
    truth = truth_of(*[(frame, 100, "moving") for frame in range(20)], clip=Clip())
    figures = evaluate([found(frame, 100) for frame in range(5, 40)], truth).figures()
    assert (figures["tp"], figures["fp"], figures["fn"]) == (12, 0, 0)


def test_no_detections_miss_everything():
    truth = truth_of((20, 100, "moving"))
    assert evaluate([], truth).missed_rows.tolist() == [0]
    assert precision_recall_curve([], truth) == {}


def test_the_curve_matches_afresh_at_each_score():
    curve = precision_recall_curve([found(20, 110, 100)], truth_of((20, 100, "moving")))
    assert {score: (point.precision, point.recall) for score, point in curve.items()} == {-1: (0.5, 1), 0: (1, 1)}


@given(st.lists(st.tuples(st.integers(50, 200), st.sampled_from(STATES)), min_size=1), st.lists(st.integers(0, 250)))
def test_every_moving_vehicle_is_hit_or_missed_and_no_row_counts_twice(vehicles, xs):
    truth = truth_of(*[(20, x, state) for x, state in vehicles])
    verdict = evaluate([found(20, *xs)], truth)
    assert sorted([*verdict.hits[:, 1], *verdict.missed_rows]) == np.flatnonzero(truth.state == "moving").tolist()
    rows = [*verdict.hits[:, 0], *verdict.false_rows]
    assert len(rows) == len(set(rows)) <= len(xs) - verdict.excused


@pytest.mark.parametrize("clip", ["crossing", "highway", "flyover_flown"])
def test_figures_agree_with_the_independent_scorer(shared, tmp_path, clip):
    folder, rng = shared / "data/video" / clip, np.random.default_rng(0)
    truth = read_truth(folder)
    rows = rng.integers(len(truth.frame), size=len(truth.frame))
    low, high = truth.bounds[rows, :2], truth.bounds[rows, 2:]
    centre = (low + high) / 2 + rng.normal(0, 0.2, low.shape) * (high - low)
    table = np.c_[
        truth.frame[rows], centre, (high - low) * rng.uniform(0.7, 1.2, low.shape), rng.normal(0, 20, len(rows))
    ]
    np.savetxt(tmp_path / "a.csv", table, "%g", ",", header="frame,x,y,length,width,heading_deg", comments="")

    expected = runpy.run_path(str(shared / "score.py"))["score"](folder, tmp_path / "a.csv")
    assert min(expected["tp"], expected["fp"], expected["fn"]) > 100
    assert evaluate(read_results(tmp_path / "a.csv"), truth).figures() == expected
