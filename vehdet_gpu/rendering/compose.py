"""Puts one picture together: ground, shadows, traffic, and what hangs above it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vehdet_gpu.rendering.bodies import Body
from vehdet_gpu.rendering.canvas import Canvas, Colour, Sprite
from vehdet_gpu.rendering.pose import Pose

_BOX_SAMPLES = np.add.outer(np.linspace(-0.45, 0.45, 10), 1j * np.linspace(-0.375, 0.375, 4)).ravel()


class Sun(NamedTuple):
    shadow: complex  # where the shadow of a point one metre up falls
    depth: Colour  # the share of the light that a shadow takes away
    softness_m: float


class Actor(NamedTuple):
    body: Body
    pose: Pose
    gain: float = 1


class Prop(NamedTuple):
    sprite: Sprite
    pose: Pose
    gain: float = 1


class Stage(NamedTuple):
    """All that stays the same from one picture to the next."""

    ground: Canvas
    sunlight: Canvas  # 255 in the open, 0 in the shadows of things that stand still
    sun: Sun


def photograph(
    stage: Stage, actors: Sequence[Actor], props: Sequence[Prop], view: Pose, size: tuple[int, int]
) -> np.ndarray:
    """The picture in which `view` maps metres to pixels."""
    picture, sunlight, sun = stage.ground.seen(view, size), stage.sunlight.seen(view, size).pixels, stage.sun
    shadows = picture.layer()
    for body, pose, _ in actors:
        shadows.fill_hull(pose(body.outline) + sun.shadow * body.heights, 255)
    shadows.blur(max(sun.softness_m, picture.gsd / 2))
    picture.darken(sun.depth, cv2.multiply(shadows.pixels, sunlight, scale=1 / 255))  # no shadow within a shadow
    for body, pose, gain in actors:
        picture.stamp(body.sprite, pose, gain)
    picture.darken(sun.depth, 255 - sunlight)
    for prop in props:
        picture.stamp(*prop)
    return picture.pixels


def open_sky(props: Sequence[Prop], view: Pose, size: tuple[int, int]) -> Canvas:
    """How much of the ground each pixel sees past these grey props, from 0 to 255."""
    sky = Canvas(np.full(size[::-1], 255, np.uint8), view)
    for sprite, pose, _ in props:
        sky.stamp(sprite, pose, gain=0)
    return sky


def box_samples(boxes: np.ndarray) -> np.ndarray:
    """[N, 5] boxes to [N, K] points spread evenly over each."""
    x, y, length, width, heading = boxes.T[..., None]
    return x + 1j * y + np.exp(1j * np.radians(heading)) * (_BOX_SAMPLES.real * length + 1j * _BOX_SAMPLES.imag * width)


def share_seen(boxes: np.ndarray, mask: Canvas) -> np.ndarray:
    """[N] the mean of a mask over each box in metres, from 0 to 1, counting what lies off the mask as 0."""
    return mask.sample(box_samples(boxes)).mean(axis=1) / 255
