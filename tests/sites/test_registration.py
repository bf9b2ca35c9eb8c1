import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import distortion, frame_corners, project, zoom
from vehdet_gpu.io.pictures.files import read_picture
from vehdet_gpu.sites.registration import register


@settings(max_examples=6)
@given(st.floats(0, 360), st.floats(0.7, 1.6), st.floats(0.15, 1))
def test_a_turned_zoomed_and_dimmed_view_is_found(ground, angle, scale, light):
    view = np.vstack([cv2.getRotationMatrix2D((260, 170), angle, scale), (1e-4, -5e-5, 1)])
    picture = (cv2.warpPerspective(ground(1), view, (480, 360)) * light + 20 * (1 - light)).astype(np.uint8)
    points = np.array([(150, 100), (330, 110), (250, 260)])
    assert np.allclose(project(register(picture, ground(1)), project(view, points)), points, atol=0.5)


def test_large_pictures_come_back_in_their_own_pixels(ground):
    large = cv2.resize(ground(1), None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC)
    assert np.allclose(project(register(large, ground(1)), (401.5, 801.5)), (100, 200), atol=0.3)


def test_other_places_are_refused(ground):
    watermarked, doubled = ground(2), np.hstack([ground(1)[:, 240:], ground(1)[:, :240]])
    watermarked[300:, :140] = ground(1)[300:, :140]
    for picture in (ground(2), np.zeros((360, 480), np.uint8), ground(1)[:3, :2], ground(1)[:, ::-1], watermarked):
        with pytest.raises(VehdetError, match="does not register"):
            register(picture, ground(1))
    with pytest.raises(VehdetError, match="two different places"):
        register(doubled, ground(1))


@pytest.mark.parametrize(
    "rows", [[(0, 0, 5), (0, 0, 5), (0, 0, 1)], np.diag([1, 0.3, 1]), [(1, 0, 0), (0, 1, 0), (-0.004, 0, 1)]]
)
def test_collapsed_fits_are_no_views(rows):
    assert distortion(np.array(rows, float), frame_corners((360, 480)))


def test_real_pairs(shared):
    def picture(name):
        return read_picture(shared / "data/stills/train/minsk/images" / f"{name}.jpg")

    reference = picture("DJI_0005-0099")
    # The second is the same junction in sun and in another season, for which plain RANSAC gives a collapsed fit.
    for name in ("DJI_0013-0023", "DJI-00760-00003"):
        fit = register(picture(name), reference)
        assert np.degrees(np.arctan2(fit[1, 0], fit[0, 0])) == pytest.approx(-86, abs=2)
        assert zoom(fit, (500, 290)) == pytest.approx(1, abs=0.05)
    with pytest.raises(VehdetError):
        register(picture("DJI_0762-00001"), reference)
