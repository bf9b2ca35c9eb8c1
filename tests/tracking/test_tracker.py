import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import carry, similarity
from vehdet_gpu.records import Detections
from vehdet_gpu.sites.site import Site
from vehdet_gpu.tracking.glimpses import is_due
from vehdet_gpu.tracking.records import classify, gather
from vehdet_gpu.tracking.tracker import Tracker


def cruising(speed, lane=30j, start_s=0):
    return lambda t: lane + speed * (t - start_s)


def waiting(at, stop_s, go_s):
    """Brakes to a stop, waits, and pulls away."""
    return lambda t: at - 1.2 * max(stop_s - t, 0) ** 2 + max(t - go_s, 0) ** 2


def track(frames, site=None):
    return gather(Tracker(site).run(frames))


def places(rows):
    return rows["ground_x_m"] + 1j * rows["ground_y_m"]


def test_a_queue_keeps_its_ids_through_a_long_red_while_the_camera_turns(world):
    cars = [waiting(55 - 6 * k + 30j, 5 + 1.5 * k, 100 + 1.2 * k) for k in range(4)]
    rows = track(world.film(cars, 115, turn=lambda t: np.radians(np.clip(t - 20, 0, 30) * 5)))
    assert len(set(rows["id"])) == 4
    for vehicle, car in enumerate(cars, 1):
        own = rows[rows["id"] == vehicle]
        assert abs(places(own) - [car(t) for t in own["time_s"]]).max() < 1
        standing = own[(own["time_s"] > 15) & (own["time_s"] < 95)]
        assert len(standing) == 399 and set(standing["state"]) == {"held"} and standing["speed_mps"].max() < 0.4


def test_a_vehicle_that_creeps_too_slowly_to_be_detected_is_followed(world):
    def car(t):
        return waiting(30 + 30j, 4, 40)(t) + 0.5 * np.clip(t - 8, 0, 25)

    rows = track(world.film([car], 46))
    assert set(rows["id"]) == {1} and abs(places(rows) - [car(t) for t in rows["time_s"]]).max() < 1


def test_a_short_gap_is_filled_in_and_marked(world):
    rows = track(world.film([cruising(10)], 7, hidden=lambda at: 25 < at.real < 50))
    under = rows[(rows["ground_x_m"] > 26) & (rows["ground_x_m"] < 49)]
    assert set(rows["id"]) == {1} and (np.diff(rows["frame"]) == 1).all()
    assert set(under["state"]) == {"bridged"} and under["speed_mps"] == pytest.approx(10, abs=0.4)


def test_a_longer_gap_keeps_the_id_but_has_no_rows(world):
    rows = track(world.film([cruising(6)], 13, hidden=lambda at: 20 < at.real < 52))
    assert set(rows["id"]) == {1} and np.diff(rows["time_s"]).max() > 4


def test_a_vehicle_that_crawls_out_of_view_leaves_no_ghost(world):
    rows = track(world.film([lambda t: 70 + 30j + 2 * t], 20))
    assert 4.5 < rows["time_s"].max() < 5.5


def test_a_stopped_vehicle_that_is_gone_is_not_held(world):
    car = waiting(40 + 30j, 4, 99)
    rows = track(world.film([lambda t: car(t) if t < 10 else None], 25))
    assert 8 < rows["time_s"].max() < 10.5


def test_speed_goes_by_the_timestamps(world):
    frames = [(replace(found, time_s=2 * found.time_s), seen) for found, seen in world.film([cruising(12)], 6, fps=10)]
    assert np.median(track(frames)["speed_mps"]) == pytest.approx(6, rel=0.02)


def test_a_flicker_is_not_a_vehicle(world):
    assert not len(track(world.film([lambda t: 30j + 10 * t if 2 < t < 2.5 else None], 5)))


@pytest.mark.parametrize(("glimpses", "low", "high"), [(True, 0, 0.2), (False, 3, 9)])
def test_key_pictures_stop_the_drift_of_chained_motion(world, glimpses, low, high):
    frames = ((found, seen if glimpses else None) for found, seen in world.film([], 40, drift_px=0.1))
    *_, last = Tracker().run(frames)
    assert low <= abs(carry(last.to_ground, 160 + 120j) - (40 + 30j)) < high


def cut_to(film, frames, seconds):
    for found, seen in film:
        yield (found if found.frame else replace(found, status="unregistered")).delayed(frames, seconds), seen


def test_a_cut_to_another_place_is_new_ground_and_the_way_back_is_found(world, other_world):
    frames = [
        *world.film([cruising(10)], 4),
        *cut_to(other_world.film([cruising(10, start_s=-4)], 3), 20, 4),
        *cut_to(world.film([cruising(10)], 4, turn=lambda t: 2), 35, 7),
    ]
    tracks = list(Tracker().run(frames))
    assert [each.ground for each in tracks] == [0] * 20 + [1] * 15 + [0] * 20
    last = gather(tracks[35:])
    assert set(last["id"]) == {3} and abs(places(last) - (30j + 10 * (last["time_s"] - 7))).max() < 0.5


def test_a_chain_of_views_that_runs_away_starts_new_ground(world):
    def runaway():
        for found, seen in world.film([cruising(1)], 30):
            camera = found.camera and found.camera._replace(reduced=similarity(1.1, 0).ravel())
            yield replace(found, camera=camera), seen and seen._replace(pixels=np.zeros_like(seen.pixels))

    tracks = list(Tracker().run(runaway()))
    assert tracks[-1].ground > 0
    assert max(abs(each.to_ground[0, 0]) for each in tracks) < 3


def test_a_site_gives_the_ground_its_origin_and_scale_and_leaves_areas_out(world):
    lay_by = {"name": "lay-by", "points": [(-40, 0), (320, 0), (320, 90), (-40, 90)]}
    site = Site.from_picture(world.picture(similarity(0.25, 5 + 2j)), gsd=0.275, leave_out=[lay_by])
    rows = track(world.film([cruising(10), cruising(10, lane=15j)], 6), site)
    assert len(set(rows["id"])) == 1 and np.median(rows["speed_mps"]) == pytest.approx(11, rel=0.02)
    assert abs(places(rows) - 1.1 * (10 * rows["time_s"] - 5 + 28j)).max() < 0.5


def test_footage_of_another_place_is_refused(world, other_world):
    site = Site.from_picture(other_world.picture(similarity(0.25, 0)))
    with pytest.raises(VehdetError, match="does not register"):
        track(world.film([], 2), site)


def test_what_is_kept_does_not_grow_with_the_recording(world):
    tracker, sizes = Tracker(), []
    cars = [cruising(16, start_s=2 * k) for k in range(100)]
    for found, seen in world.film(cars, 180):
        if tracker.update(found, seen):
            sizes.append(len(pickle.dumps(tracker)))
    assert max(sizes[-20:]) < 1.01 * max(sizes[:20])


@given(st.integers(0, 999), st.lists(st.sampled_from([0, 0.04, 0.2, 0.5, 9]), max_size=120))
def test_every_frame_comes_back_once_and_every_id_ends_once_after_its_last_row(seed, steps):
    rng, frames = np.random.default_rng(seed), []
    for frame, time_s in enumerate(np.cumsum(steps).tolist()):
        x = (np.arange(6) * 50 + 20 * time_s)[rng.random(6) < 0.8] % 300 + rng.normal(0, 1)
        frames.append((Detections(frame, time_s, x, *np.outer([50, 18, 7, 0, 4], np.ones(len(x))), gsd=0.25), None))
    tracks = list(Tracker().run(frames))
    rows, ends = gather(tracks), [(vehicle, each.frame) for each in tracks for vehicle in each.ended]
    assert [each.frame for each in tracks] == list(range(len(steps)))
    assert sorted(vehicle for vehicle, _ in ends) == sorted(set(rows["id"]))
    assert all(rows["frame"][rows["id"] == vehicle].max() <= frame for vehicle, frame in ends)
    assert all(len(set(each["id"])) == len(each) for each in tracks)
    assert all(np.isfinite(rows[name]).all() for name in ("x", "length", "heading_deg", "speed_mps"))


@given(st.sampled_from([2, 7.5, 12.5, 23.976, 25, 29.97, 60]))
def test_one_glimpse_is_due_each_second_and_at_the_first_frame(fps):
    due = [frame / fps for frame in range(round(60 * fps) - 1) if is_due(frame / fps, fps)]
    assert len(due) == 60 and due[0] == 0 and np.diff(due).max() <= 1.5


def test_classes_go_by_length():
    assert classify(np.array([4.4, 5.6, 8, 12, 16.5])).tolist() == ["car", "van", "lorry", "bus", "lorry"]
