import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.formations.finder import Spacing, find_formations
from vehdet_gpu.formations.fitting import Costs, fit_boundary
from vehdet_gpu.formations.samples import gather
from vehdet_gpu.formations.spectrum import strongest_peak

GSD = 0.1


def cars(at, axis_deg, turn_deg=0.0, jitter_m=0.12):
    at = np.ravel(at)
    at = (at + np.random.default_rng(0).normal(0, jitter_m, (len(at), 2)) @ (1, 1j)) * np.exp(1j * np.radians(turn_deg))
    return np.column_stack(np.broadcast_arrays(at.real / GSD, at.imag / GSD, 45, 18, (axis_deg + turn_deg) % 180))


@given(st.floats(0, 180), st.floats(2.3, 3.4), st.integers(6, 30), st.sampled_from([60, 90]))
def test_a_row_has_its_spacing_and_direction(turn, spacing, count, slant):
    (row,) = find_formations(cars(np.arange(count) * spacing, slant, turn), GSD)
    assert (row.kind, len(row.members), row.spacing_m) == ("row", count, pytest.approx(spacing, abs=0.1))
    assert abs((row.direction_deg - turn + 90) % 180 - 90) < 2


@given(st.floats(0, 180), st.floats(6, 50))
def test_two_lanes_are_two_columns(turn, spacing):
    lanes = np.add.outer([0, 3.5j + spacing / 2], np.arange(7) * spacing)
    found = find_formations(cars(lanes, 0, turn), GSD, rows=False)
    assert [(f.kind, len(f.members), f.spacing_m) for f in found] == [("column", 7, pytest.approx(spacing, 0.03))] * 2


def test_a_full_car_park_is_rows_and_no_columns():
    stalls = np.add.outer(1j * np.cumsum([5.3, 11] * 4), np.arange(12) * 2.6)
    assert [(f.kind, len(f.members)) for f in find_formations(cars(stalls, 90), GSD)] == [("row", 12)] * 8


def test_a_row_may_curve_and_have_a_gap():
    angles = np.delete(np.arange(16), 7) * 2.7 / 30
    (row,) = find_formations(cars(30 * np.exp(1j * angles), np.degrees(angles)), GSD)
    assert (len(row.members), row.spacing_m) == (15, pytest.approx(2.7, abs=0.05))


def test_only_the_expected_spacing_complies():
    convoy = cars(np.arange(8) * 20.0, 0)
    assert find_formations(convoy, GSD, Spacing(column_m=22))
    assert not find_formations(convoy, GSD, Spacing(column_m=50))


def test_free_traffic_and_few_cars_are_seldom_formations():
    roads = np.cumsum(6 + np.random.default_rng(1).exponential(14, (100, 7)), axis=1)
    assert sum(bool(find_formations(cars(road, 0), GSD)) for road in roads) <= 10
    assert not any(find_formations(cars(np.arange(count) * 2.7, 90), GSD) for count in range(4))


def test_a_perfect_row_measures_the_root_of_its_number():
    assert np.exp(strongest_peak(np.arange(9) * 2.5, 2.7).measures[0]) == pytest.approx(3, abs=0.01)


def test_the_labels_give_the_verdicts():
    row, stray = cars(np.arange(8) * 2.7, 90), cars(np.array([0, 7, 30]), 0)
    samples = gather([(row, row[:, :2], GSD), (stray, stray[:, :2], GSD), (row, np.zeros((0, 2)), GSD)])
    assert samples.present.tolist() == [True, False]


def test_the_boundary_nears_the_bayes_risk_and_heeds_the_costs():
    present = np.arange(2000) % 2 == 0
    measures = np.random.default_rng(0).normal(size=(2000, 2)) * 0.3 + present[:, None] * 0.6
    even, shy = (fit_boundary(measures, present, costs) for costs in (Costs(0.5, 0.5), Costs(0.9, 0.1)))
    assert np.mean(even.errors(measures, present)) < 0.09  # the least possible is 0.079
    false_alarms, misses = shy.errors(measures, present)
    assert false_alarms < 0.03 < 0.15 < misses
    assert even.margin(np.array([9, 9])) > 0
