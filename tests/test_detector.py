from functools import cache

import cv2
import numpy as np
import pytest

from vehdet_gpu import Detector, Frame, VehdetError
from vehdet_gpu.evaluation.detections import evaluate
from vehdet_gpu.scene import Scene

SCENE = Scene(1, size=(480, 320), gsd=0.22, seconds=2.4, flow_per_h=1100)


@cache
def frames():
    return [frame.pixels for frame in SCENE.frames()]


def run(pictures, fps=SCENE.fps, **options):
    return list(Detector(SCENE.gsd, **{"backend": "cpu", **options}).run(pictures, fps))


def rows(results):
    return [(d.frame, d.status, d.boxes.tolist(), d.score.tolist()) for d in results]


def test_moving_vehicles_are_found_and_face_the_way_they_go():
    results, truth = run(frames()), SCENE.truth()
    verdict = evaluate(results, truth)
    assert len(verdict.hits) > 200
    assert verdict.f > 0.95
    assert verdict.n_modp > 0.75
    found, true = verdict.hits.T
    headings = np.concatenate([SCENE.vehicles(k).boxes[:, 4] for k in range(SCENE.frame_count)])[true]
    errors = abs((np.concatenate([d.heading_deg for d in results])[found] - headings + 180) % 360 - 180)
    assert np.median(errors) < 3
    assert errors.max() < 90


def test_the_papers_preset_finds_most_of_them():
    assert evaluate(run(frames(), preset="paper"), SCENE.truth()).f > 0.6


@pytest.mark.parametrize(("batch_size", "threads"), [(1, 1), (2, 5), (40, 3)])
def test_batch_size_and_threads_change_nothing(batch_size, threads):
    assert rows(run(frames(), batch_size=batch_size, threads=threads)) == rows(run(frames()))


def test_the_reference_backend_gives_the_same_detections():
    few = frames()[:20:4]
    assert rows(run(few, 6, backend="reference")) == rows(run(few, 6))


def test_a_frame_depends_only_on_the_last_few():
    timed = [Frame(pixels, k / SCENE.fps) for k, pixels in enumerate(frames())]
    assert run(timed[25:])[-1].boxes.tolist() == run(timed)[-1].boxes.tolist() != []


def test_a_cut_is_reported_and_gives_no_detections():
    other = [frame.pixels for frame in Scene(2, size=(480, 320), gsd=0.22, seconds=0.6).frames()]
    results = run(frames()[:15] + [np.rot90(pixels, 2) for pixels in other])
    assert [d.status for d in results] == ["starting"] + ["ok"] * 14 + ["unregistered"] * 4 + ["ok"] * 11
    assert not any(len(d) for d in results[15:19])
    assert len(results[-1])


def test_repeated_and_dropped_frames_do_no_harm():
    repeated = [frames()[k - k % 2] for k in range(len(frames()))]
    assert evaluate(run(repeated), SCENE.truth()).f > 0.9
    uneven = [Frame(pixels, k / SCENE.fps) for k, pixels in enumerate(frames()) if k % 7 not in (2, 3, 5)]
    full = {d.time_s: len(d) for d in run(frames())}
    assert np.mean([abs(len(d) - full[d.time_s]) for d in run(uneven)[5:]]) < 0.5


def test_a_reused_buffer_and_colour_give_the_same_detections():
    buffer, few = np.empty_like(frames()[0]), frames()[:12]
    assert rows(run(np.copyto(buffer, pixels) or buffer for pixels in few)) == rows(run(few))
    assert rows(run(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) for pixels in few)) == rows(run(few))


def test_the_cameras_motion_is_reported():
    last = run(frames()[:10])[-1]
    point = SCENE.view(last.frame)(5 + 5j)
    moved = last.camera.to_earlier @ (point.real, point.imag, 1)
    assert abs(complex(*moved[:2] / moved[2]) - SCENE.view(last.camera.earlier_frame)(5 + 5j)) < 0.2


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"gsd": 0}, "GSD of 0"),
        ({"gsd": float("nan")}, "GSD of nan"),
        ({"gsd": 30}, "metres per pixel"),
        ({"backend": "tpu"}, "no backend 'tpu'"),
        ({"preset": "best"}, "no preset"),
        ({"batch_size": 0}, "at least 1"),
        ({"model": "missing.json"}, "cannot read the model"),
    ],
)
def test_bad_options_are_named(options, complaint):
    with pytest.raises(VehdetError, match=complaint):
        Detector(**{"backend": "cpu", **options})


@pytest.mark.parametrize(("fps", "complaint"), [(None, "carry no time"), (1, "from 2 to 1000"), (float("inf"), "rate")])
def test_a_bad_rate_is_named(fps, complaint):
    with pytest.raises(VehdetError, match=complaint):
        run(frames(), fps)
