import itertools

import cv2
import numpy as np
import pytest

from vehdet_gpu.scene.junction import ARMS, GATE_M, KERB_M, MOUTH_M, STOP_LINE_M, WAYS, Route
from vehdet_gpu.scene.traffic import FIRST_GREEN_S, MIX, STEP_S, simulate

ARM_M = 150
CASES = {"short reds": (0, 180, 700, 16), "long reds": (1, 600, 500, 90), "jammed": (2, 120, 2500, 6)}


@pytest.fixture(scope="module", params=CASES)
def traffic(request):
    seed, seconds, flow_per_h, red_s = CASES[request.param]
    return simulate(np.random.default_rng(seed), seconds, flow_per_h, red_s, ARM_M), seconds, red_s


def boxes_at(trips, time_s):
    on_the_road = [trip for trip in trips if trip.start_s <= time_s < trip.end_s]
    return np.array([t.at(time_s)[0].box(t.look.colour.length, t.look.colour.width) for t in on_the_road])


def overlap(a, b):
    return cv2.rotatedRectangleIntersection(*((box[:2], box[2:4], box[4]) for box in (a.tolist(), b.tolist())))[0]


def test_vehicles_never_overlap(traffic):
    trips, seconds, _ = traffic
    for time_s in np.linspace(0, seconds, 400).tolist():
        boxes = boxes_at(trips, time_s)
        centres, lengths = boxes[:, :2] @ (1, 1j), boxes[:, 2]
        close = np.triu(abs(centres[:, None] - centres) < (lengths[:, None] + lengths) / 2 + 1, 1)
        assert not any(overlap(boxes[a], boxes[b]) for a, b in np.argwhere(close)), time_s


def test_speeds_change_gently_and_agree_with_the_distance_covered(traffic):
    for trip in traffic[0][::15]:
        times_s = np.arange(trip.start_s, trip.end_s, 0.13)
        poses, speeds = zip(*map(trip.at, times_s.tolist()), strict=True)
        at, ahead, speeds = *np.array(poses).T, np.array(speeds)
        assert abs(np.diff(at)) / 0.13 == pytest.approx((speeds[1:] + speeds[:-1]) / 2, rel=0.15, abs=0.05)
        assert abs(np.diff(speeds)).max() / 0.13 < 5
        assert abs(np.angle(ahead[1:] / ahead[:-1], deg=True)).max() < 7


def test_the_stop_line_is_crossed_only_on_green_or_just_after(traffic):
    trips, _, red_s = traffic
    line = MOUTH_M - STOP_LINE_M
    crossed = [trip for trip in trips if trip.fronts[-1] > line]
    assert len(crossed) > 20
    for trip in crossed:
        time_s = trip.start_s + STEP_S * np.searchsorted(trip.fronts, line)
        green_s = FIRST_GREEN_S + red_s * (trip.origin in ("north", "south"))
        assert (time_s - green_s) % (2 * red_s) < red_s + 2


def test_trips_pass_their_gates_when_they_say(traffic):
    trips = [trip for trip in traffic[0] if trip.gate_times_s[1] < np.inf]
    assert {trip.origin for trip in trips} == {trip.destination for trip in trips} == set(ARMS)
    for trip in trips:
        for arm, time_s in zip((trip.origin, trip.destination), trip.gate_times_s, strict=True):
            place = trip.at(time_s)[0].at / ARMS[arm]
            assert place.real == pytest.approx(GATE_M, abs=0.1)
            assert abs(place.imag) < KERB_M


def test_ten_minutes_of_long_reds_hold_every_kind_of_trip_and_long_waits():
    trips = simulate(np.random.default_rng(0), 600, 500, 90, ARM_M)
    assert {(trip.origin, trip.destination) for trip in trips} == set(itertools.permutations(ARMS, 2))
    assert {trip.kind for trip in trips} == set(MIX)
    assert 70 < max(trip.end_s - trip.start_s for trip in trips) < 330
    assert sum(0 < trip.gate_times_s[1] < 600 for trip in trips) == pytest.approx(4 * 500 / 6, rel=0.2)


@pytest.mark.parametrize(("arm", "way"), list(itertools.product(ARMS, WAYS)))
def test_routes_keep_right(arm, way):
    route = Route(arm, *way)
    assert route.point(-20) / ARMS[arm] == pytest.approx(complex(33.5, -route.lane))
    assert route.point(route.span + 20) / ARMS[route.destination] == pytest.approx(complex(33.5, route.lane))
