import numpy as np
import pytest

from vehdet_gpu.io.pictures.overlay import OUTLINE, POINTER, draw

ROAD = np.full((101, 101, 3), 90, np.uint8)


def centre_of(picture, colour):
    return np.argwhere(np.abs(picture - np.array(colour)).max(axis=2) < 50).mean(axis=0)[::-1]


@pytest.mark.parametrize("length", [10, 50])
@pytest.mark.parametrize("heading", [0, 90, 215])
def test_the_box_surrounds_the_vehicle_and_the_pointer_leads_it(detections_of, length, heading):
    picture = draw(ROAD, detections_of([50, 50, length, length / 2, heading, 1]))
    dx, dy = centre_of(picture, POINTER) - 50
    assert centre_of(picture, OUTLINE) == pytest.approx([50, 50], abs=0.15 * length)
    assert np.cos(np.arctan2(dy, dx) - np.radians(heading)) > 0.98
    assert picture[50, 50].tolist() == picture[0, 0].tolist() == [90, 90, 90]
    assert (ROAD == 90).all()


@pytest.mark.parametrize("rows", [[], [-500, 900, 40, 16, 0, 1]])
def test_nothing_in_view_leaves_the_frame_as_it_was(detections_of, rows):
    assert np.array_equal(draw(ROAD, detections_of(rows)), ROAD)
