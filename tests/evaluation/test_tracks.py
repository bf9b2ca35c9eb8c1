from dataclasses import replace

import numpy as np
import pytest

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.results import Results
from vehdet_gpu.evaluation.tracks import score_tracks
from vehdet_gpu.evaluation.truth import Clip, Truth

STATES = np.array(["still"] * 2 + ["moving"] * 4 + ["still"] * 4)
TRUTH = Truth(np.arange(10), np.tile([0, 0, 40, 20], (10, 1)), STATES, Clip(), np.ones(10), np.full(10, 10))


def results(frames, ids):
    ones = np.ones(len(frames))
    return Results(np.array(frames), ones * np.nan, np.outer(ones, [20, 10, 40, 20, 0]), ones, np.array(ids), 11 * ones)


def test_a_vehicle_is_owed_from_its_first_move_and_a_change_of_id_costs():
    figures = score_tracks(results([1, 2, 3, 4, 5, 6, 7], [1, 1, 1, 1, 1, 2, 2]), TRUTH)
    expected = {"tp": 6, "fp": 0, "fn": 2, "idf1": 0.5714, "stopped_recall": 0.5, "id_switches": 1, "speed_error": 0.1}
    assert {name: figures[name] for name in expected} == expected


def test_no_tracks_score_nothing_and_truth_without_ids_is_refused():
    assert score_tracks(results([], []), TRUTH)["idf1"] == 0
    with pytest.raises(VehdetError, match="--no-tracks"):
        score_tracks(results([2], [1]), replace(TRUTH, id=None))
