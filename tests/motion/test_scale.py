from functools import cache

import numpy as np
import pytest

from vehdet_gpu import Detector, VehdetError
from vehdet_gpu.backends.selfcheck import sample_frames
from vehdet_gpu.evaluation.detections import evaluate
from vehdet_gpu.motion import scale
from vehdet_gpu.scene import Scene

FPS = 10


@cache
def rendered(gsd, climb=1.0, seed=1):
    scene = Scene(seed, (512, 384), gsd, FPS, seconds=5, flow_per_h=1100, climb=climb)
    return scene, [frame.pixels for frame in scene.frames()]


def run(frames, telemetry=None, **options):
    return list(Detector(backend="cpu", **options).run(frames, FPS, telemetry))


def errors(scene, results):
    return np.array([abs(d.gsd / scene.gsd_at(k) - 1) for k, d in enumerate(results)])


@pytest.mark.parametrize("gsd", [0.13, 0.36])
def test_the_scale_comes_from_the_cars(gsd):
    scene, frames = rendered(gsd)
    results = run(frames)
    assert errors(scene, results).max() < 0.12
    assert {d.gsd_source for d in results} == {"vehicles"}
    assert evaluate(results, scene.truth()).f > 0.9


def test_the_papers_preset_gets_the_same_scale_though_its_boxes_have_fixed_sizes():
    _, frames = rendered(0.36)
    assert [d.gsd for d in run(frames, preset="paper")] == [d.gsd for d in run(frames)]


def test_it_follows_a_climb_through_a_change_of_reduction_without_a_gap():
    scene, frames = rendered(0.11, climb=1.35)
    results = run(frames)
    assert results[0].camera is None
    assert results[1].camera.factor != results[-1].camera.factor
    assert errors(scene, results).max() < 0.12
    assert [d.frame for d in results if d.status == "ok"] == list(range(1, len(frames)))


def test_a_stream_that_is_read_once_and_any_batch_size_give_the_same():
    _, frames = rendered(0.11, climb=1.35)
    buffer = np.empty_like(frames[0])
    once = run((np.copyto(buffer, frame) or buffer for frame in frames), batch_size=1)
    assert [(d.gsd, d.boxes.tolist()) for d in once] == [(d.gsd, d.boxes.tolist()) for d in run(frames)]


def test_a_progress_bar_round_a_stream_loses_no_frames():
    _, frames = rendered(0.13)

    class Bar:
        stream = iter(frames)

        def __len__(self):
            return len(frames)

        def __iter__(self):
            return self.stream

    assert len(run(Bar())) == len(frames)


def test_the_scale_is_found_again_after_a_cut():
    (first, before), (second, after) = rendered(0.13), rendered(0.36)
    results = run(before[:25] + after)
    assert errors(first, results[:25]).max() < 0.12
    assert abs(results[-1].gsd / second.gsd - 1) < 0.12


def test_telemetry_is_used_if_the_cars_bear_it_out_and_overruled_if_not():
    scene, frames = rendered(0.13)
    assert {(d.gsd, d.gsd_source) for d in run(frames, lambda _: 0.135)} == {(0.135, "telemetry")}
    overruled = run(frames, lambda _: 0.4)  # a take-off far below the road
    assert {d.gsd_source for d in overruled} == {"vehicles"}
    assert errors(scene, overruled).max() < 0.12


def test_with_no_cars_it_takes_telemetry_or_asks():
    empty = sample_frames(20, (120, 160), cars=0)
    assert {(d.gsd, d.gsd_source) for d in run(empty, lambda _: 0.2)} == {(0.2, "telemetry")}
    with pytest.raises(VehdetError, match="give --gsd"):
        run(empty)
    assert run([]) == []


def test_it_holds_only_so_much_of_a_stream(monkeypatch):
    monkeypatch.setattr(scale, "MAX_HELD_MB", 0.1)
    frames = iter(sample_frames(20, (120, 160), cars=0))
    with pytest.raises(VehdetError, match="give --gsd"):
        run(frames)
    assert len(list(frames)) > 10
