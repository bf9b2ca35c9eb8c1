"""The reference against independent answers: OpenCV's, and plain arithmetic."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpu_reference as stages
from cpu_reference.layout import BOX, CELLS_H, CELLS_W, COLUMNS, MATCH, ONE, REJECTED, ROWS, VECTOR, Cascade
from vehdet_gpu.settings import Settings, Window, limits_for

SHAPE = (200, 260)
LIMITS = limits_for(Settings(), Window(), SHAPE, 0.25, 0.16)
seeds = st.integers(0, 2**31)


def ground(seed):
    return cv2.GaussianBlur(np.random.default_rng(seed).normal(120, 150, SHAPE), (0, 0), 2).clip(0, 255).astype("u1")


@given(seeds, st.integers(1, 6))
def test_reduction_is_area_averaging(seed, factor):
    picture = np.random.default_rng(seed).integers(256, size=(32 * factor, 48 * factor), dtype=np.uint8)
    expected = cv2.resize(picture, (48, 32), interpolation=cv2.INTER_AREA)
    assert abs(stages.pyramid(picture, factor)[0].astype(int) - expected).max() <= 1


@pytest.mark.parametrize("seed", range(3))
def test_tracking_and_the_camera_agree_with_opencv(seed):
    rng = np.random.default_rng(seed)
    true = np.vstack([cv2.getRotationMatrix2D((130, 100), rng.uniform(-2, 2), 1.01), [1e-5, -1e-5, 1]])
    true[:2, 2] += rng.uniform(-6, 6, 2)
    earlier = ground(seed)
    now = cv2.warpPerspective(earlier, true, SHAPE[::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    pyramids = stages.pyramid(now, 1), stages.pyramid(earlier, 1)
    matches = stages.track_anchors(*pyramids, stages.anchors(pyramids[0], LIMITS), LIMITS)
    points = (np.column_stack([matches["x"], matches["y"]]) / ONE).astype(np.float32)
    theirs, *_ = cv2.calcOpticalFlowPyrLK(now, earlier, points, None, winSize=(9, 9))
    ours = points + np.column_stack([matches["dx"], matches["dy"]]) / ONE
    assert np.median(np.linalg.norm(ours - theirs, axis=1)) < 0.1

    camera = stages.fit_camera(matches, LIMITS)
    ours, theirs, right = (
        cv2.perspectiveTransform(points[None], h)
        for h in (camera["h"].reshape(3, 3), cv2.findHomography(points, theirs, cv2.RANSAC, 1.0)[0], true)
    )
    assert camera["ok"]
    assert abs(ours - right).max() < 0.15
    assert abs(ours - theirs).max() < 0.3


@given(seeds)
def test_the_camera_is_found_when_most_corners_are_on_vehicles(seed):
    rng, matches = np.random.default_rng(seed), np.zeros(250, MATCH)
    matches["x"], matches["y"] = rng.uniform(0, (260, 200), (250, 2)).T * ONE
    lanes = rng.uniform(2, 9, (5, 2)) * rng.choice([-1, 1], (5, 2))
    shifts = np.vstack([np.zeros((110, 2)), lanes[rng.integers(5, size=140)]]) + np.array([1.5, -2])
    matches["dx"], matches["dy"] = (shifts + rng.normal(0, 0.05, shifts.shape)).T * ONE
    centre = stages.fit_camera(matches, LIMITS)["h"].reshape(3, 3) @ (130, 100, 1)
    assert centre[:2] / centre[2] == pytest.approx((131.5, 98), abs=0.1)


def test_vectors_cluster_by_place_direction_and_speed():
    motions = [(50, 50, 8, 0), (50, 54, -8, 0), (54, 46, 3, 0), (150, 50, 8, 0)]
    vectors = np.array(
        [((x + k) * ONE, y * ONE, vx * ONE, vy * ONE, 20) for x, y, vx, vy in motions for k in (-4, 0, 4)], VECTOR
    )
    clusters = stages.cluster(vectors, LIMITS)
    assert [tuple(value / ONE for value in cluster) for cluster in clusters.tolist()] == [(*m, 8) for m in motions]


@given(seeds)
def test_the_cascade_sums_rectangles_and_rejects_early(seed):
    cells = np.random.default_rng(seed).integers(256, size=(2, 7, CELLS_H, CELLS_W), dtype=np.uint8)
    features = np.array([[[3, 1, 2, 5, 9]], [[0, 0, 0, 1, 1]]], np.int32)
    cascade = Cascade(features, np.array([[3570], [127]]), np.array([[-5, 5], [1, 2]]), np.array([0, 0]))
    scores = stages.score_windows(cells, cascade)
    for k, row, column in np.ndindex(2, ROWS, COLUMNS):
        window = cells[k, :, 2 * row :, column:]
        passes = window[3, 2:9, 1:5].sum() > 3570
        assert scores[k, row, column] == (6 + (window[0, 0, 0] > 127) if passes else REJECTED)


def test_suppression_drops_duplicates_shadows_and_what_stands_still():
    places = {"car": (50, 50, 9), "duplicate": (53, 50, 8), "shadow": (50, 57, 7), "next lane": (50, 37, 6)}
    boxes = np.array([(x, y, 1, 0, 18, 7, ONE * 8, 0, s, s) for x, y, s in [*places.values(), (150, 50, 10)]], BOX)
    vectors = np.array([(x * ONE, y * ONE, 8 * ONE, 0, 1) for x, y, _ in places.values()], VECTOR)
    assert stages.suppress(boxes, vectors, LIMITS)["score"].tolist() == [9, 6]
