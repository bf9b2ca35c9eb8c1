from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.counting import Counter, CountSettings, Vehicles, tiles
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.labels import read_stills


def test_finds_each_vehicle_with_its_size_and_axis(yard, counter):
    found = counter.find(yard.rgb, yard.gsd)
    assert yard.matches(found.centres)
    truth = yard.boxes[np.linalg.norm(found.centres[:, None] - yard.boxes[:, :2], axis=2).argmin(1)]
    assert np.allclose(found.boxes[:, 2], truth[:, 2], rtol=0.2)
    assert abs((found.boxes[:, 4] - truth[:, 4] + 90) % 180 - 90).max() < 10
    assert ((found.boxes[:, 4] >= 0) & (found.boxes[:, 4] < 180)).all()
    assert (np.diff(found.score) <= 0).all()


@pytest.mark.parametrize("zoom", [0.4, 0.75, 3])
def test_any_scale_gives_the_same_vehicles(yard, counter, zoom):
    picture = cv2.resize(yard.grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert yard.matches(counter.find(picture, yard.gsd / zoom).enlarged(1 / zoom).centres)


@pytest.mark.parametrize("haze", [2, 200])
def test_dusk_and_haze_lose_nothing(yard, counter, haze):
    assert yard.matches(counter.find((yard.grey * 0.15 + haze).astype(np.uint8), yard.gsd).centres)


@pytest.mark.parametrize("tile_m", [31, 37, 44])
def test_seams_neither_double_nor_lose_a_vehicle(yard, counter, monkeypatch, tile_m):
    monkeypatch.setattr(tiles, "TILE_M", tile_m)
    assert len(tiles.plan_tiles(yard.size, (yard.gsd, yard.gsd))) >= 4
    assert yard.matches(counter.find(yard.grey, yard.gsd).centres)


@given(st.integers(1, 50_000), st.floats(0.005, 1))
def test_tiles_are_alike_and_cover_the_picture_with_a_margin(side, gsd):
    spans = [tile.x for tile in tiles.plan_tiles((side, 1), (gsd, gsd))]
    assert {span.size for span in spans} == {spans[0].size} and spans[0].size <= tiles.TILE_M / gsd + 1
    assert (spans[0].start, spans[0].low, spans[-1].start + spans[-1].size) == (0, -0.5, side)
    for left, right in pairwise(spans):
        assert right.low < left.high
        assert right.low - right.start >= (tiles.MARGIN_M - tiles.SLACK_M) / gsd - 2


@given(st.integers(0, 1000), st.integers(0, 60))
def test_suppression_keeps_the_strongest_and_is_stable(seed, count):
    rng = np.random.default_rng(seed)
    crowd = Vehicles(rng.uniform((0, 0, 30, 15, 0), (150, 150, 60, 20, 180), (count, 5)), rng.random(count))
    kept = crowd.distinct(0.25)
    assert kept.score.max(initial=0) == crowd.score.max(initial=0)
    assert np.array_equal(Vehicles.joined([kept, kept]).distinct(0.25).boxes, kept.boxes)


@pytest.mark.parametrize("method", ["boosted", "hough"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (300, 300)])
def test_blank_and_tiny_pictures_hold_nothing(method, shape):
    assert not len(Counter(CountSettings(method), "cpu").find(np.full(shape, 90, np.uint8), 0.1))


def test_a_stream_keeps_its_order_past_a_bad_picture(yard, counter):
    pictures = [("a", yard.grey, 0.1), ("b", yard.grey, 7), ("c", yard.grey[:100], 0.1), ("d", yard.grey[0], 0.1)]
    results = dict(counter.search(pictures))
    assert list(results) == ["a", "b", "c", "d"]
    assert "GSD of 7" in str(results["b"]) and "shape" in str(results["d"])
    assert [len(results[name].above(counter.threshold)) for name in "ac"] == [len(yard.boxes), 12]


@pytest.mark.parametrize("mask", [3, 5, 7])
def test_hough_finds_outlines_of_the_given_size_only(mask):
    picture = np.full((300, 400), 100, np.uint8)
    for box in (((100, 80), (45, 18), 30), ((300, 200), (45, 18), 105), ((120, 220), (100, 40), 0)):
        cv2.fillConvexPoly(picture, cv2.boxPoints(box).round().astype(np.int32), 220, cv2.LINE_AA)
    cars = Counter(CountSettings("hough", 0.8, canny_mask=mask)).find(picture, 0.1).boxes
    assert np.allclose(cars[np.argsort(cars[:, 0])], [(100, 80, 45, 18, 30), (300, 200, 45, 18, 105)], atol=2.5)
    large = Counter(CountSettings("hough", 0.8, 10, 4, canny_mask=mask)).find(picture, 0.1).boxes
    assert len(large) == 1 and np.allclose(large, [(120, 220, 100, 40, 0)], atol=2.5)


@pytest.mark.parametrize("wrong", [{"method": "yolo"}, {"canny_mask": 4}, {"width_m": 0}, {"threshold": np.nan}])
def test_bad_settings_are_refused(wrong):
    with pytest.raises(VehdetError, match="cannot be used"):
        CountSettings(**wrong)


def test_a_video_model_is_refused():
    with pytest.raises(VehdetError, match="--stills"):
        Counter(model=bundled_model("default"))


def test_real_car_parks(shared, counter):
    found = wanted = 0
    for still in read_stills(shared / "data/stills/car_parks")[::6]:
        apart = np.linalg.norm(counter.find(still.grey(), still.gsd).centres[:, None] - still.boxes[:, :2], axis=2)
        found += ((apart.min(0, initial=99) * still.gsd < 1.2) & still.usable).sum()
        wanted += still.usable.sum()
    assert found > 0.9 * wanted > 200
