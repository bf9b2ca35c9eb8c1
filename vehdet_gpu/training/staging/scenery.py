"""What moves in a training clip without being a vehicle, and what shades or hides the vehicles."""

from typing import NamedTuple

import numpy as np

from vehdet_gpu.rendering.canvas import Canvas, Sprite
from vehdet_gpu.rendering.compose import Actor, Prop, Sun
from vehdet_gpu.rendering.pose import Pose, any_direction, rectangle
from vehdet_gpu.training.staging import stock
from vehdet_gpu.training.staging.ground import Ground, anywhere
from vehdet_gpu.training.staging.traffic import Mover, Space

OVERCAST_SHARE, HARSH_SHARE = 0.22, 0.45  # under a harsh sun, a shadow is as dark and as large as a black car
MAX_SHADOW_PER_M = 2.4
WALKING_MPS, RIDING_MPS = (0.7, 2.2), (2.5, 14)
MAX_SWAY_MPS = 1.5
RAISED_PIECE_M = (5, 30)
BRIDGE_SHARE, WIRES_SHARE = 0.08, 0.2


class Overhead(NamedTuple):
    """A prop as it is at time 0, and how it seems to move over the ground."""

    prop: Prop
    drift_mps: complex
    twist_per_s: float = 0

    def at(self, time_s: float) -> Prop:
        twisted = self.prop.pose @ Pose(0, 1 + 1j * self.twist_per_s * time_s)
        return self.prop._replace(pose=twisted.shifted(self.drift_mps * time_s))


def any_sun(rng: np.random.Generator) -> Sun:
    weather = rng.random()
    if weather < OVERCAST_SHARE:
        return Sun(any_direction(rng) * rng.uniform(0, 0.25), rng.uniform(0.05, 0.4), rng.uniform(0.2, 0.4))
    if weather > 1 - HARSH_SHARE:
        return Sun(
            any_direction(rng) * rng.uniform(0.7, MAX_SHADOW_PER_M), rng.uniform(0.75, 0.97), rng.uniform(0.03, 0.1)
        )
    return Sun(
        any_direction(rng) * rng.uniform(0.15, MAX_SHADOW_PER_M), rng.uniform(0.35, 0.88), rng.uniform(0.03, 0.14)
    )


class Scenery:
    """Builds the props of one clip and their shadows. `parallax_mps` is the drift of its tallest things."""

    def __init__(
        self, rng: np.random.Generator, ground: Ground, sun: Sun, extent: float, parallax_mps: complex
    ) -> None:
        self._rng, self._ground, self._sun, self._extent, self._parallax = rng, ground, sun, extent, parallax_mps
        self.sunlight = ground.canvas.layer(255)
        self.overhead: list[Overhead] = []

    def build(self, space: Space) -> None:
        """Buildings and most trees claim their ground; the rest hang over the traffic."""
        rng, richness = self._rng, self._rng.uniform(0.2, 1) * (1 + self._extent / 60)
        for _ in range(rng.poisson(1.5 * richness)):
            self._raised_piece(space)
        for _ in range(rng.poisson(1.2 * richness)):
            self._building(space)
        for _ in range(rng.poisson(3 * richness)):
            self._tree(space)
        for _ in range(rng.poisson(2 * richness)):
            self._lamp()
        for _ in range(rng.poisson(0.7 * richness)):
            self._stray_shadow()
        if rng.random() < BRIDGE_SHARE:
            self._bridge()
        if rng.random() < WIRES_SHARE:
            self._raise(stock.wires(self._variant()), self._anywhere())
        self.sunlight.blur(max(1.5 * self._sun.softness_m, self.sunlight.gsd * 0.7))

    def people(self, space: Space, start_s: float) -> list[Mover]:
        """Pedestrians and riders, alone and in small groups."""
        rng, people = self._rng, []
        for _ in range(rng.integers(9)):
            riding, leader = int(rng.random() < 0.55), self._by_a_road()
            speed = rng.uniform(*(RIDING_MPS if riding else WALKING_MPS))
            for _ in range(rng.choice([1, 1, 2, 4])):
                body, pose = stock.person(self._variant() * 2 + riding), leader @ Pose(anywhere(rng, 4))
                mover = Mover(Actor(body, pose), speed * rng.uniform(0.9, 1.1))
                if space.claim(pose, body.length, body.width, mover.at(start_s).pose.at):
                    people.append(mover)
        return people

    def plant(self, at: complex) -> None:
        """A bush or a small tree, as on an island between parked cars."""
        rng, sprite, scale = self._rng, stock.tree(self._variant()), self._rng.uniform(0.15, 0.8)
        pose = Pose(at + anywhere(rng, 1.5), any_direction(rng) * scale)
        self.sunlight.stamp(sprite, pose.shifted(self._sun.shadow * 4 * scale), gain=0)
        self._raise(sprite, pose, rng.uniform(0.7, 1.4))

    def _variant(self) -> int:
        return int(self._rng.integers(stock.PROP_VARIANTS))

    def _anywhere(self) -> Pose:
        return Pose(anywhere(self._rng, self._extent), any_direction(self._rng))

    def _by_a_road(self) -> Pose:
        rng, roads = self._rng, self._ground.roads
        if not roads or rng.random() < 0.3:
            return self._anywhere()
        road = roads[rng.integers(len(roads))]
        at = complex(rng.uniform(-0.5, 0.5) * self._extent, rng.uniform(-0.6, 0.6) * road.width)
        return road.pose @ Pose(at, rng.choice([1, -1, 1, -1, 1j, -1j]))

    def _off_road(self, pose: Pose, clearance: float) -> bool:
        return all(abs(road.pose.inverse()(pose.at).imag) > road.width / 2 + clearance for road in self._ground.roads)

    def _raise(self, sprite: Sprite, pose: Pose, gain: float = 1, sway_mps: float = 0) -> None:
        rng = self._rng
        drift = self._parallax * rng.uniform(0.3, 1) + any_direction(rng) * sway_mps
        self.overhead.append(Overhead(Prop(sprite, pose, gain), drift, rng.normal(0, 0.15) * sway_mps))

    def _cast(self, outline: np.ndarray, height: float) -> None:
        self.sunlight.fill_hull(np.concatenate([outline, outline + self._sun.shadow * height]), 0)

    def _piece_of_ground(self, pose: Pose, length: float, width: float, radius: float) -> Sprite:
        mask = Canvas.blank(length + 2, width + 2, self._ground.canvas.gsd)
        mask.rect(0, length, width, 255, radius)
        piece = self._ground.canvas.local(pose).seen(mask.pose, mask.pixels.shape[::-1])
        return Sprite.masked(piece.pixels, mask.pixels, mask.pose)

    def _raised_piece(self, space: Space) -> None:
        """A region of the still that shifts as one, as its roofs and woods would."""
        pose, (length, width) = self._anywhere(), self._rng.uniform(*RAISED_PIECE_M, 2).clip(0, self._extent / 3)
        if self._off_road(pose, min(length, width) / 3) and space.claim(pose, length, width):
            self._raise(self._piece_of_ground(pose, length, width, self._rng.uniform(0, 6)), pose)

    def _building(self, space: Space) -> None:
        (sprite, length, width), pose = stock.roof(self._variant()), self._anywhere()
        if self._off_road(pose, width / 3) and space.claim(pose, length, width):
            self._cast(pose(rectangle(0, length, width)), self._rng.uniform(3, 14))
            self._raise(sprite, pose, self._rng.uniform(0.8, 1.15))

    def _tree(self, space: Space) -> None:
        rng, sprite, scale = self._rng, stock.tree(self._variant()), self._rng.uniform(0.3, 1.3)
        pose = self._anywhere() @ Pose(0, scale)
        if rng.random() < 0.15 or (self._off_road(pose, 0) and space.claim(pose, 5, 5)):
            self.sunlight.stamp(sprite, pose.shifted(self._sun.shadow * 6 * scale), gain=0)
            self._raise(sprite, pose, rng.uniform(0.7, 1.2), MAX_SWAY_MPS * rng.random() ** 2)

    def _lamp(self) -> None:
        pose = self._by_a_road() @ Pose(0, 1j * self._rng.uniform(0.8, 2))
        top = self._sun.shadow * self._rng.uniform(6, 11)
        self.sunlight.strokes(pose.at, pose.at + top, 0.2, 60)
        self.sunlight.stamp(stock.lamp(), pose.shifted(top), gain=0)
        self._raise(stock.lamp(), pose, self._rng.uniform(0.3, 1.25))

    def _stray_shadow(self) -> None:
        """The shadow of a tree or a building that itself stands elsewhere."""
        rng, pose = self._rng, self._by_a_road()
        if rng.random() < 0.6:
            self.sunlight.stamp(stock.tree(self._variant()), pose @ Pose(0, rng.uniform(0.6, 1.8)), gain=0)
        else:
            self._cast(pose(rectangle(0, rng.uniform(5, 25), rng.uniform(3, 10))), 4)

    def _bridge(self) -> None:
        pose, length, width = self._by_a_road() @ Pose(0, 1j), self._rng.uniform(25, 45), self._rng.uniform(1.5, 9)
        deck = Canvas.blank(length + 1, width + 1, self.sunlight.gsd, (4,))
        deck.rect(0, length, width, self._rng.uniform(150, 230))
        deck.rect(0, length, width - 0.8, self._rng.uniform(70, 190))
        self.sunlight.fill(pose(rectangle(0, length, width)) + self._sun.shadow * 5, 0)
        self._raise(deck.sprite().grey(), pose)
