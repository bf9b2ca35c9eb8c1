import cv2
import numpy as np
import pytest

from vehdet_gpu.geometry.points import as_xy
from vehdet_gpu.io.pictures.labels import read_stills
from vehdet_gpu.rendering.compose import box_samples
from vehdet_gpu.training.clips import GSD_RANGE, SIDE_PX, ClipMaker


@pytest.fixture(scope="module")
def stills(stills_folder):
    return read_stills(stills_folder)


@pytest.fixture(scope="module")
def clips(stills):
    maker = ClipMaker(stills)
    return [maker.render(seed) for seed in range(8)]


def change(clip):
    """Between the first frame and the last, once the ground is lined up."""
    first = cv2.warpAffine(clip.frames[0], clip.to_last[0], (SIDE_PX, SIDE_PX), borderMode=cv2.BORDER_REFLECT)
    return cv2.absdiff(first, clip.frames[-1])


def test_rendered_stills_are_enough_to_train_on(stills):
    assert len({still.group for still in stills}) >= 3
    assert sum(still.usable.sum() for still in stills) >= 100


def test_a_clip_depends_only_on_the_stills_and_its_seed(stills, clips):
    again = ClipMaker(stills).render(5)
    assert np.array_equal(again.frames, clips[5].frames)
    assert np.array_equal(again.boxes, clips[5].boxes)
    assert not np.array_equal(again.frames, clips[4].frames)


def test_clips_hold_moving_and_standing_vehicles_of_real_sizes(clips):
    for clip in clips:
        assert (np.shape(clip.frames), clip.frames[0].dtype) == ((3, SIDE_PX, SIDE_PX), np.uint8)
        assert GSD_RANGE[0] <= clip.gsd <= GSD_RANGE[1]
        assert ((clip.visible > 0) & (clip.visible <= 1)).all()
        assert 3.5 < np.median(clip.boxes[:, 2]) * clip.gsd < 7
        assert (clip.speed_mps >= 1).any()
    assert any((clip.speed_mps == 0).any() for clip in clips)


def test_once_the_ground_is_lined_up_it_is_the_moving_vehicles_that_change(clips):
    ratios = []
    for clip in clips:
        changed, moving = change(clip), (clip.speed_mps > 4) & (clip.visible > 0.95)
        x, y = as_xy(box_samples(clip.boxes[moving])).round().astype(int).clip(0, SIDE_PX - 1).T
        ratios.append(changed[y, x].mean() / max(np.median(changed), 1))
    assert np.median(ratios) > 5
