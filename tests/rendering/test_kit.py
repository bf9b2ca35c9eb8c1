import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.rendering import bodies
from vehdet_gpu.rendering.camera import film
from vehdet_gpu.rendering.canvas import Canvas, Sprite, shrink
from vehdet_gpu.rendering.compose import Actor, Prop, Stage, Sun, open_sky, photograph, share_seen
from vehdet_gpu.rendering.pose import Pose, direction
from vehdet_gpu.rendering.vehicles import KINDS, draw_vehicle

points = st.complex_numbers(max_magnitude=3)
turns = st.floats(0, 360).map(direction)
poses = st.builds(lambda at, turn, scale: Pose(at, turn * scale), points, turns, st.floats(0.2, 5))


def slab(length, width, level=255):
    mask = Canvas.blank(length + 1, width + 1, 0.02)
    mask.pixels[25:-25, 25:-25] = 255
    return Sprite.masked(mask.layer(level).pixels, mask.pixels, mask.pose)


def centre_and_area(canvas):
    """Of what is white, in metres."""
    rows, columns = np.indices(canvas.pixels.shape)
    centre = np.average(columns + 1j * rows, weights=canvas.pixels)
    return canvas.pose.inverse()(centre), canvas.pixels.sum() / 255 * canvas.gsd**2


@given(poses, poses, points)
def test_poses_compose_invert_and_agree_with_their_matrices(outer, inner, point):
    moved = (outer @ inner)(point)
    assert moved == pytest.approx(outer(inner(point)), abs=1e-9)
    assert outer.inverse()(moved) == pytest.approx(inner(point), abs=1e-9)
    assert (outer @ inner).matrix @ (point.real, point.imag, 1) == pytest.approx((moved.real, moved.imag), abs=1e-9)


@given(points, turns, st.floats(0.05, 0.45))
def test_a_stamp_lands_within_a_tenth_of_a_pixel_and_keeps_its_area(at, turn, gsd):
    canvas = Canvas.blank(16, 16, gsd)
    canvas.stamp(slab(4, 2), Pose(at, turn))
    centre, area = centre_and_area(canvas)
    assert abs(centre - at) < 0.1 * gsd
    assert area == pytest.approx(8, rel=0.06)


@given(points, st.floats(0.2, 0.9))
def test_shrinking_leaves_things_where_they_were(at, factor):
    canvas = Canvas.blank(12, 12, 0.05)
    canvas.disc(at, 1.5, 255)
    pixels, pose = shrink(canvas.pixels, factor)
    assert abs(centre_and_area(Canvas(pixels, pose @ canvas.pose))[0] - centre_and_area(canvas)[0]) < 0.01


@pytest.mark.parametrize("at", [50, -50, 50j, -50j])
def test_a_stamp_off_the_canvas_draws_nothing(at):
    canvas = Canvas.blank(10, 10, 0.1)
    canvas.stamp(slab(4, 2), Pose(at))
    assert not canvas.pixels.any()


@pytest.mark.parametrize("kind", KINDS)
def test_a_drawn_vehicle_fills_its_box(kind):
    body = draw_vehicle(np.random.default_rng(0), kind)
    cover = Canvas(np.where(body.sprite.clear[..., 0] < 10, 255, 0).astype(np.uint8), body.sprite.pose)
    centre, area = centre_and_area(cover)
    assert abs(centre) < 0.3
    assert area == pytest.approx(body.length * body.width, rel=0.2)


def test_shadows_fall_away_from_the_sun_and_do_not_add_up():
    frame = Canvas.blank(20, 20, 0.1)
    sunlight, body = frame.layer(255), bodies.solid(slab(4, 2, 240), 4, 2, 2)
    sunlight.rect(5j, 20, 6, 0)
    stage, actors = Stage(frame.layer(200), sunlight, Sun(1, 0.5, 0.05)), [Actor(body, Pose(y)) for y in (-5j, 5j)]
    picture = Canvas(photograph(stage, actors, [], frame.pose, (200, 200)), frame.pose)
    levels = picture.sample(np.array([[-3, 0, 3]]) + np.array([[-5j], [5j]]))
    assert levels == pytest.approx(np.array([[200, 240, 100], [100, 120, 100]]), abs=2)


def test_props_and_the_border_hide_their_share_of_a_box():
    frame = Canvas.blank(20, 20, 0.1)
    sky = open_sky([Prop(slab(4, 4), Pose())], frame.pose, (200, 200))
    boxes = np.array([(x, 0, 3, 2, 0) for x in (0, 2, 6, 10, 20)])
    assert share_seen(boxes, sky) == pytest.approx([0, 0.5, 1, 0.5, 0], abs=0.05)


@given(st.integers(0, 1000))
def test_any_camera_keeps_a_bright_thing_in_its_place(seed):
    canvas = Canvas.blank(12.8, 12.8, 0.1).layer(40)
    canvas.rect(2 - 1j, 3, 2, 220)
    (frame,) = film(np.random.default_rng(seed), [canvas.pixels], (64, 64))
    bright = np.argwhere(frame > (int(frame.max()) + int(frame.min())) / 2)
    assert bright.mean(axis=0) == pytest.approx((26.5, 41.5), abs=0.6)
