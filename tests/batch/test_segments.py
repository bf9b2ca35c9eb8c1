import pickle
from dataclasses import asdict

import cv2
import numpy as np
import pytest

from tests.footage import FPS, GSD, interlaced, save, traffic
from vehdet_gpu.batch import segments
from vehdet_gpu.detecting.run import Options, Run
from vehdet_gpu.errors import VehdetError

LONG = {"seconds": 24, "climb": 1.1}


def split(source, options, segment_s):
    with Run(source, options) as run:
        plan = segments.plan(run, segment_s)
        return plan, [list(segments.search(run, plan, number, False)) for number in range(plan.segments)]


def uneven(folder):
    steps = np.random.default_rng(0).choice([1, 1, 1, 2, 5, 6], 80)
    steps[40] = 70
    ticks = np.cumsum(steps)
    return save(folder / "a.mkv", traffic(**LONG)[np.minimum(ticks, 239)], ticks=ticks.tolist()), {"gsd": GSD}


def finer(folder):
    """Its GSD passes 0.125, below which frames are halved."""
    frames = [cv2.resize(frame, None, fx=2, fy=2) for frame in traffic(**LONG)[:160]]
    return save(folder / "a.mp4", frames), {}


def barred(folder):
    return save(folder / "a.mp4", np.pad(traffic(**LONG)[:160], ((0, 0), (20, 20), (0, 0)))), {"gsd": GSD}


def woven(folder):
    return interlaced(folder / "a.mp4", traffic(**LONG)[:160], traffic(**LONG)[1:161]), {"gsd": GSD}


def pictures(folder):
    for number, frame in enumerate(traffic(**LONG)[:160]):
        cv2.imwrite(folder / f"{number}.bmp", frame)
    return folder, {"gsd": GSD, "fps": FPS}


@pytest.mark.parametrize("make", [uneven, finer, barred, woven, pictures])
def test_segments_give_exactly_the_detections_of_a_straight_run(tmp_path, make):
    source, options = make(tmp_path)
    options = Options(backend="cpu", **options)
    with Run(source, options) as run:
        straight = [detections for _, detections in run]
    plan, parts = split(source, options, 4)
    assert plan.segments >= 4 and sum(map(len, straight)) > 100
    assert options.gsd or {detections.camera.factor for detections in straight if detections.camera} == {1, 2}
    np.testing.assert_equal([asdict(each) for each, _ in segments.joined(parts)], list(map(asdict, straight)))


def test_segments_that_saw_different_frames_are_not_joined(tmp_path):
    frames, options = traffic(**LONG)[:40].copy(), Options(GSD, backend="cpu")
    _, (first, _) = split(save(tmp_path / "a.mp4", frames), options, 2)
    frames[19, 0, 0] ^= 0x40
    _, (_, second) = split(save(tmp_path / "a.mp4", frames), options, 2)
    with pytest.raises(VehdetError, match="differently"):
        list(segments.joined([first, second]))


def test_a_stored_segment_can_hold_only_our_own_records(tmp_path):
    (tmp_path / "segment").write_bytes(pickle.dumps(print))
    with pytest.raises(VehdetError, match="damaged"):
        list(segments.load(tmp_path / "segment"))
