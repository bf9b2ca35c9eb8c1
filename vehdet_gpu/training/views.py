"""Single pictures with known truth, from which the classifier learns what a standing vehicle looks like."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vehdet_gpu.geometry.points import middle
from vehdet_gpu.io.pictures.labels import Still
from vehdet_gpu.rendering.camera import film
from vehdet_gpu.rendering.canvas import Canvas
from vehdet_gpu.rendering.compose import Stage, box_samples, open_sky, photograph, share_seen
from vehdet_gpu.rendering.pose import Pose, any_direction, direction
from vehdet_gpu.training.staging.clutter import Clutter
from vehdet_gpu.training.staging.ground import lay_ground
from vehdet_gpu.training.staging.parking import CarPark
from vehdet_gpu.training.staging.scenery import Scenery, any_sun
from vehdet_gpu.training.staging.stock import Album, Photo
from vehdet_gpu.training.staging.traffic import Space, plan_traffic

EXTENT_M = 52
USUAL_GSD, COARSE_GSD, COARSE_SHARE = (0.12, 0.22), (0.22, 0.42), 0.15
DRAWN_GSD = 0.09
REAL_SHARE, CAR_PARK_SHARE = 0.25, 0.65  # of all views, and of the rendered ones
OFF_SCALE_SHARE, OFF_SCALES = 0.4, (0.45, 0.6, 1.8, 2.4, 3.0)  # of the real ones: more real clutter, in other sizes
MIN_LENGTH_M = 2.7
FINE_SHARE = 0.6  # filmed at the drawn scale and then reduced, as most stills are, which leaves them crisp
MIN_VISIBLE = 0.5
MIN_CONTRAST = 6  # grey levels of spread within a vehicle; in a deep shadow there is nothing to learn from
SHADOW_SHARE = (0.7, 0.95)  # of their depth in video, since stills are mostly toned for the eye


class View(NamedTuple):
    picture: np.ndarray  # [H, W] uint8
    gsd: float
    boxes: np.ndarray  # [N, 5] in pixels
    clear: np.ndarray  # [N] False for a vehicle that is neither a positive nor a negative


class ViewMaker:
    """Pieces of labelled stills, as they are or under car parks and traffic. The same seed gives the same view."""

    def __init__(self, stills: Sequence[Still]) -> None:
        self._album = Album(stills)

    def render(self, seed: int) -> View:
        rng = np.random.default_rng(seed)
        side = 2 * round(EXTENT_M / rng.uniform(*(COARSE_GSD if rng.random() < COARSE_SHARE else USUAL_GSD)) / 2)
        gsd, drawn = EXTENT_M / side, round(EXTENT_M / DRAWN_GSD)
        view, photo = Pose(middle((drawn, drawn)), drawn / EXTENT_M), self._album.photo(rng)
        draw = _real if rng.random() < REAL_SHARE else self._staged
        picture, boxes, clear = draw(rng, photo, view, (drawn, drawn))
        (picture,) = film(rng, [picture], (drawn, drawn) if rng.random() < FINE_SHARE else (side, side))
        filmed = Canvas(
            cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA), Pose(middle((side, side)), 1 / gsd)
        )
        clear &= filmed.sample(box_samples(boxes)).std(axis=1) >= MIN_CONTRAST
        boxes[:, :4] = boxes[:, :4] / gsd + ((side - 1) / 2, (side - 1) / 2, 0, 0)
        near = np.abs(boxes[:, :2] - side / 2).max(1, initial=0) < side / 2 + boxes[:, 2]
        return View(filmed.pixels, gsd, boxes[near], clear[near])

    def _staged(self, rng: np.random.Generator, photo: Photo, view: Pose, size: tuple[int, int]) -> tuple:
        """The still's own vehicles are left unclear, as roads and mirroring may have cut them."""
        ground, sun = lay_ground(rng, photo, EXTENT_M, 1, 1 / abs(view.turn)), any_sun(rng)
        sun = sun._replace(depth=np.multiply(sun.depth, rng.uniform(*SHADOW_SHARE)))
        lot = CarPark(rng, EXTENT_M) if rng.random() < CAR_PARK_SHARE else None
        ground = lot.pave(ground) if lot else ground
        space, scenery = Space(ground.standing), Scenery(rng, ground, sun, EXTENT_M, 0)
        actors = lot.park(self._album, ground.canvas, space) if lot else []
        for place in lot.planted() if lot else []:
            scenery.plant(place)
        clutter = Clutter(rng, ground.canvas, sun, EXTENT_M)
        roofed = clutter.roof(space)
        scenery.build(space)
        if lot:  # its aisles have room for either
            clutter.scatter(space)
        traffic = [] if roofed else plan_traffic(rng, self._album, ground, space, EXTENT_M, 0)
        if not lot:
            clutter.scatter(space)
        actors += [mover.actor for mover in traffic[: rng.integers(8) if lot else None]]
        boxes = np.vstack([*(pose.box(body.length, body.width) for body, pose, _ in actors), ground.standing])
        props, people = [thing.prop for thing in scenery.overhead], [m.actor for m in scenery.people(space, 0)]
        picture = photograph(Stage(ground.canvas, scenery.sunlight, sun), actors + people, props, view, size)
        visible = share_seen(boxes, open_sky(props, view, size))
        clear = (visible >= MIN_VISIBLE) & (np.arange(len(boxes)) < len(actors))
        return picture, boxes[visible > 0.1], clear[visible > 0.1]


def _real(rng: np.random.Generator, photo: Photo, view: Pose, size: tuple[int, int]) -> tuple:
    """A turned piece of a still, mostly round one of its vehicles. What lies beyond the still is plain grey."""
    off_scale = rng.random() < OFF_SCALE_SHARE
    scale = rng.uniform(0.88, 1.08) * (rng.choice(OFF_SCALES) if off_scale else 1)
    canvas = photo.reduced(scale / abs(view.turn))
    sides = canvas.pixels.shape[::-1]
    centre = canvas.pose.inverse()(complex(*rng.uniform(0.2, 0.8, 2) * sides))
    if len(photo.boxes) and not off_scale and rng.random() < 0.6:
        centre = (centre + 2 * complex(*photo.boxes[rng.integers(len(photo.boxes)), :2])) / 3
    placed = Pose(centre, any_direction(rng) * scale)
    back, piece = placed.inverse(), canvas.local(placed).seen(view, size)
    shown = piece.layer()
    shown.local(back @ canvas.pose.inverse()).rect(middle(sides), sides[0], sides[1], 255)
    piece.blend(float(canvas.pixels[::8, ::8].mean()), 255 - shown.pixels)
    boxes = np.reshape([(back @ Pose(x + 1j * y, direction(turn))).box(*s) for x, y, *s, turn in photo.boxes], (-1, 5))
    clear = photo.usable & (share_seen(boxes, shown) >= MIN_VISIBLE) & (not off_scale)
    plausible = (boxes[:, 2] >= MIN_LENGTH_M) | (not off_scale)
    return piece.pixels, boxes[plausible], clear[plausible]
