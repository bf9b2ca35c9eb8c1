import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.counting import CountSettings
from vehdet_gpu.counting.calibration import Evidence, calibrate

PLACE_M2 = 13
SCORES = st.lists(st.floats(-3, 10), max_size=40)


def calibrated(empty, full, vacant=100, taken=None, **settings):
    taken = len(full) if taken is None else taken
    patches = Evidence(np.array(empty), vacant * PLACE_M2 + 0.1), Evidence(np.array(full), taken * PLACE_M2 + 0.1)
    return calibrate(*patches, CountSettings(**settings), usual=0, floor=-3)


def test_clear_patches_keep_the_fixed_threshold():
    result = calibrated([-2], [6, 7, 8, 7])
    assert (result.threshold, result.calibrated, result.caveat) == (0, True, None)


def test_faint_vehicles_lower_it_and_false_alarms_raise_it():
    assert -2.8 < calibrated([-2.8], [-2, -1, -1.5, 0]).threshold <= -2
    assert 2 < calibrated([1, 1.5, 2], [6, 7, 8, 7]).threshold <= 6


def test_the_bound_outweighs_a_gain_in_detections():
    empty, full = [2, 2.1, 2.2, 2.3, 2.4], [1, 5, 6, 7]
    assert calibrated(empty, full, false_alarms=0.045).threshold > 2
    assert calibrated(empty, full, false_alarms=0.06).threshold <= 1


def test_the_slope_condition_refuses_a_poor_trade():
    """The last vehicle of 20 costs 4 false alarms in 100 places, which is a slope of 1.25."""
    empty, full = [2, 2.1, 2.2, 2.3], [1, *[6] * 19]
    assert calibrated(empty, full, slope=1.2).threshold <= 1
    assert calibrated(empty, full, slope=1.3).threshold > 2.3


def test_too_few_patches_are_told():
    assert calibrated([], [5, 6, 7], vacant=59).caveat is None
    assert "room for 58 vehicles, too few" in calibrated([], [5, 6, 7], vacant=58).caveat
    assert not calibrated([], [-2, -2, -2], vacant=1).calibrated


def test_one_stray_car_in_a_small_patch_does_not_hide_the_rest():
    assert calibrated([9], [3, 4, 5, 6, 7], vacant=8).threshold <= 3


def test_without_full_patches_it_only_rises():
    assert calibrated([-1], []).threshold == 0
    assert 3 < calibrated([3] * 6, []).threshold < 3.01


def test_swapped_patches_are_noticed():
    result = calibrated([8] * 30, [-2], taken=10)
    assert not result.calibrated and "no fuller" in result.caveat


@given(SCORES, SCORES, st.integers(59, 500))
def test_enough_patches_always_meet_the_bound(empty, full, vacant):
    result = calibrated(empty, full, vacant)
    assert not result.calibrated or (np.array(empty) >= result.threshold).sum() / vacant <= 0.05
