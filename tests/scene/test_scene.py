import json

import cv2
import numpy as np
import pytest

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.detections import evaluate
from vehdet_gpu.evaluation.truth import read_truth
from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.io.footage import open_footage
from vehdet_gpu.records import Detections
from vehdet_gpu.scene import Scene

SMALL = {"size": (320, 240), "gsd": 0.25, "fps": 10, "seconds": 4}


@pytest.fixture(scope="module")
def scene():
    return Scene(**SMALL)


def difference(a, b):
    return abs(a.astype(float) - b)


def test_a_frame_depends_only_on_the_arguments(scene):
    frames = list(scene.frames(colour=True))
    assert (len(frames), frames[7].time_s, frames[7].pixels.shape) == (40, 0.7, (240, 320, 3))
    assert np.array_equal(Scene(**SMALL).frame(7), frames[7].pixels)
    assert difference(Scene(1, **SMALL).frame(7), frames[7].pixels).mean() > 10


def test_grey_frames_show_what_colour_ones_do(scene):
    grey = next(scene.frames()).pixels
    assert (grey.shape, grey.dtype) == ((240, 320), np.uint8)
    assert difference(grey, cv2.cvtColor(scene.frame(0), cv2.COLOR_RGB2GRAY)).mean() < 2.5


def test_the_view_registers_the_ground(scene):
    first, later = (scene.frame(index, colour=False) for index in (0, 20))
    moved = cv2.warpAffine(first, (scene.view(20) @ scene.view(0).inverse()).matrix, scene.size)
    inner = np.s_[40:-40, 40:-40]
    assert np.median(difference(moved, later)[inner]) <= 3 < np.median(difference(first, later)[inner])


def test_the_picture_differs_from_an_empty_road_only_at_the_boxes(scene):
    empty = Scene(**SMALL, flow_per_h=0)
    assert empty.trips == []
    assert set(empty.truth().state) == {"still"}
    changed, vehicles = difference(scene.frame(30), empty.frame(30)).max(axis=2) > 12, scene.vehicles(30)
    driven = np.isin(vehicles.id, [trip.id for trip in scene.trips])
    assert driven.sum() >= 5
    for box in vehicles.boxes[driven & (vehicles.visible > 0.9)]:
        assert changed[inside(box[None], scene.size)].mean() > 0.5
    with_shadows = vehicles.boxes[driven] + (0, 0, 22, 22, 0)
    assert not (changed & ~inside(with_shadows, scene.size))[12:-12, 12:-12].any()


def inside(boxes, size):
    mask = np.zeros(size[::-1], np.uint8)
    for corners in box_corners(boxes).round().astype(np.int32):
        cv2.fillConvexPoly(mask, corners, 1)
    return mask > 0


def test_the_moving_vehicles_score_perfectly_against_the_truth(scene):
    def moving(index):
        _, boxes, speed, _ = scene.vehicles(index)
        return Detections(index, index / scene.fps, *boxes[speed > 1].T, speed[speed > 1], scene.gsd)

    score = evaluate(map(moving, range(scene.frame_count)), scene.truth())
    assert len(score.hits) > 50
    assert (score.f, score.n_modp) == pytest.approx((1, 1))


def test_saved_files_read_back(scene, tmp_path):
    scene.save(tmp_path / "clip")
    saved, truth = read_truth(tmp_path / "clip"), scene.truth()
    assert (saved.clip, saved.frame.tolist(), list(saved.state)) == (
        truth.clip,
        truth.frame.tolist(),
        list(truth.state),
    )
    assert saved.bounds == pytest.approx(truth.bounds, abs=0.011)
    assert json.loads((tmp_path / "clip/clip.json").read_text())["gsd"] == 0.25
    frames = list(open_footage(tmp_path / "clip/video.mp4").colour_frames())
    assert len(frames) == scene.frame_count
    assert difference(frames[9].pixels, scene.frame(9)).mean() < 6


def test_climbing_shrinks_the_vehicles():
    scene = Scene(**SMALL, climb=2, flow_per_h=0)
    assert (scene.gsd_at(0), scene.gsd_at(20)) == pytest.approx((0.25, 0.25 * 2**0.5))
    first, later = scene.vehicles(0), scene.vehicles(20)
    _, a, b = np.intersect1d(first.id, later.id, return_indices=True)
    assert len(a) > 0
    assert first.boxes[a, 2] / later.boxes[b, 2] == pytest.approx(2**0.5)


def test_a_hovering_camera_drifts_but_keeps_the_gates_in_view():
    scene = Scene(size=(480, 360), gsd=0.2, seconds=600, hovering=True, flow_per_h=0)
    ends = np.array([scene.view(index)(np.ravel(list(scene.gates.values()))) for index in range(0, 15_000, 100)])
    assert 5 < abs(ends - ends[0]).max() < 40
    assert ((ends.real > 0) & (ends.real < 480) & (ends.imag > 0) & (ends.imag < 360)).all()


@pytest.mark.parametrize(("size", "gsd"), [((160, 120), 0.05), ((161, 121), 0.45), ((1280, 200), 0.45)])
def test_the_town_and_its_traffic_fill_any_view(size, gsd):
    scene = Scene(size=size, gsd=gsd, seconds=1)
    frame, across = scene.frame(24), scene.view(24).inverse()(complex(size[0], size[1] / 2))
    assert frame.shape == (size[1], size[0], 3)
    assert frame.max(axis=2).min() > 0
    assert all(abs(trip.at(trip.start_s)[0].at) > abs(across) + 5 for trip in scene.trips)


@pytest.mark.parametrize("bad", [{"gsd": 0}, {"size": (0, 9)}, {"fps": np.nan}, {"red_s": 1}, {"flow_per_h": -1}])
def test_impossible_scenes_are_refused(bad):
    with pytest.raises(VehdetError):
        Scene(**bad)


@pytest.mark.parametrize("index", [-1, 40])
def test_there_are_no_frames_outside_the_clip(scene, index):
    with pytest.raises(IndexError):
        scene.frame(index)
