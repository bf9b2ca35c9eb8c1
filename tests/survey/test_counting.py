from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.geometry.homography import similarity
from vehdet_gpu.sites.site import Site
from vehdet_gpu.survey import tables
from vehdet_gpu.survey.crossings import find_crossings
from vehdet_gpu.survey.figures import Figures
from vehdet_gpu.survey.study import BLIND, NO_VIDEO, Study
from vehdet_gpu.tracking.records import ROW, Tracks

GATES = [{"name": "west", "start": (20, 0), "end": (20, 10)}, {"name": "east", "start": (80, 0), "end": (80, 10)}]
ZONE = {"name": "box", "points": [(40, 0), (60, 0), (60, 10), (40, 10)]}
SITE = Site.from_picture(np.zeros((20, 100), np.uint8), gates=GATES, zones=[ZONE])


def path(xs, y=5, vehicle=1, start_s=0, speed=10):
    rows = np.zeros(len(xs), ROW)
    rows["ground_x_m"], rows["ground_y_m"], rows["time_s"] = xs, y, start_s + 0.5 * np.arange(len(xs))
    rows["id"], rows["class"], rows["speed_mps"] = vehicle, "car", speed
    return rows


def study_of(paths, times, usable=lambda t: True, shift=lambda t: 0):
    study, rows = Study(SITE), np.concatenate(paths)
    for frame, t in enumerate(times):
        ended = tuple(each["id"][0] for each in paths if each["time_s"][-1] == t)
        study.add(
            Tracks(frame, t, rows[rows["time_s"] == t], similarity(1, shift(t)), (100, 20), 0, usable(t), ended), 1
        )
    return study


def directions(rows):
    return [crossing.direction for crossing in find_crossings(rows, SITE.gates[:1], 1)]


def test_a_crossing_has_a_direction_and_a_time_between_frames():
    (crossing,) = find_crossings(path([10, 18, 26]), SITE.gates, 1)
    assert (crossing.gate, crossing.direction, crossing.time_s, crossing.along_m) == ("west", "forward", 0.625, 5)
    assert directions(path([25, 15, 25])) == ["backward", "forward"]


def test_a_gate_is_finite():
    assert directions(path([10, 30], y=10.5)) == directions(path([10, 30], y=-0.5)) == []


@given(st.lists(st.floats(19.1, 20.9), min_size=1))
def test_jitter_on_a_gate_counts_once_or_not_at_all(jitter):
    assert directions(path([15, *jitter, 25])) == ["forward"]
    assert directions(path([15, *jitter, 15])) == directions(path(jitter)) == []


def test_incomplete_tracks_stand_apart_in_the_matrix():
    spans = [(2, 100, 5), (98, 0, -5), (97, 0, -5), (2, 50, 5), (52, 100, 5), (42, 60, 5)]
    study = study_of([path(np.arange(*span), vehicle=k + 1) for k, span in enumerate(spans)], np.arange(0, 12, 0.5))
    figures = Figures(study, 900, None)
    assert list(tables.matrix(figures))[1:] == [("west", 0, 1, 1), ("east", 2, 0, 0), (tables.UNSEEN_IN, 0, 1, 1)]
    assert list(tables.zones(figures))[1][:2] == ("box", 6)


def test_intervals_follow_the_clock_and_include_the_empty_ones():
    paths = [path([15, 25], vehicle=k + 1, start_s=t, speed=v) for k, (t, v) in enumerate([(5, 5), (9, 10), (140, 30)])]
    figures = Figures(study_of(paths, np.arange(0, 150, 0.5)), 60, datetime(2025, 5, 14, 23, 58, 40))
    west = [(row[2], row[3], row[-1]) for row in tables.counts(figures) if row[4:6] == ("west", "forward")]
    assert west == [
        ("2025-05-14 23:58:00", 20, 2),
        ("2025-05-14 23:59:00", 60, 0),
        ("2025-05-15 00:00:00", 60, 0),
        ("2025-05-15 00:01:00", 10, 1),
    ]
    assert list(tables.speeds(figures))[1][2:7] == pytest.approx((3, 54, 36, 86.4, 67.5))


def test_lost_time_is_told_and_no_headway_spans_it():
    paths = [path([15, 25], vehicle=k + 1, start_s=t) for k, t in enumerate([1, 4, 32])]
    times = [*np.arange(0, 10, 0.5), *np.arange(30, 60, 0.5)]
    study = study_of(paths, times, usable=lambda t: not 40 <= t < 43, shift=lambda t: -30 * (t >= 50))
    figures = Figures(study, 900, None)
    assert [each[:3] for each in study.stretches] == [(10, 30, NO_VIDEO), (40, 43, BLIND)]
    assert (figures.observed_s("west"), figures.observed_s("east"), figures.unseen_s()) == ([37], [27], {"east": 10})
    assert figures.headways_s(("west", "forward")).tolist() == [3]
