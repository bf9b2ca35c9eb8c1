"""The search, on a made-up detector whose best settings are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from vehdet_gpu.counting import CountSettings
from vehdet_gpu.formations.fitting import Costs
from vehdet_gpu.tuned.parameters import TRIED
from vehdet_gpu.tuning.risk import Outcome, Tally
from vehdet_gpu.tuning.search import tune

SCORES = norm.ppf(np.linspace(0.001, 0.999, 999))


class MadeUp:
    """Vehicles score 2 above the rest, 3 with 18 orientations, and less the more their length is mistaken."""

    detector, model, floor, extent = "boosted", None, -2.0, ""

    def __init__(self, held_out_gain=1):
        self.defaults = {"threshold": 0.0, **{name: getattr(CountSettings(), name) for name in TRIED["boosted"]}}
        self.held_out_gain = held_out_gain

    def run(self, values):
        lead, finer = 2 - abs(values["length_m"] - 4.5) / 4, values["orientations"] == 18
        return Outcome(*(Tally(SCORES + lead + finer * gain, SCORES, 999) for gain in (1, self.held_out_gain)), [])


def test_ranks_the_parameters_and_finds_the_bayes_threshold():
    tuning = tune(trial := MadeUp(), Costs(0.5, 0.5))
    assert [sweep.name for sweep in tuning.sweeps[:3]] == ["threshold", "orientations", "length_m"]
    assert not tuning.sensitive(tuning.sweeps[-1])
    assert tuning.chosen == trial.defaults | {"orientations": 18, "threshold": pytest.approx(1.5, abs=0.1)}
    assert tuning.size_effect[..., 0].argmax(0).tolist() == [2] * 5


def test_costly_misses_lower_the_threshold():
    assert tune(MadeUp(), Costs(1, 9)).chosen["threshold"] == pytest.approx(1.5 - np.log(9) / 3, abs=0.15)


def test_a_gain_that_does_not_hold_is_not_taken():
    tuning = tune(trial := MadeUp(held_out_gain=-2), Costs(0.5, 0.5))
    assert (tuning.confirmed, tuning.chosen) == (False, trial.defaults)


@given(st.lists(st.floats(-5, 5)), st.lists(st.floats(-5, 5)), st.floats(-5, 5))
def test_each_cost_goes_with_its_own_error(hits, false, threshold):
    risk = Tally(np.array(hits), np.array(false), len(hits) + 1).risk(threshold, Costs(false_alarm=2, miss=7))
    cost = 2 * sum(score >= threshold for score in false) + 7 * (1 + sum(score < threshold for score in hits))
    assert risk == pytest.approx(cost / (len(hits) + 1))
