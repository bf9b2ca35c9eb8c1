"""The blocks between the streets: houses, shops, car parks and greens."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from vehdet_gpu.rendering import paint
from vehdet_gpu.rendering.canvas import Canvas, Colour
from vehdet_gpu.rendering.pose import Pose, direction, rectangle
from vehdet_gpu.rendering.props import TREE_RADIUS_M
from vehdet_gpu.scene import stock
from vehdet_gpu.scene.roads import ASPHALT

LENGTH_M, DEPTH_M, CORNER_M, PAVEMENT_M = 68, 50, 8, 3.2
KERB, PAVING, GRASS = np.array([205, 202, 194]), np.array([170, 165, 156]), np.array([104, 128, 70])
GRAVEL, WALL, HEDGE = (186, 170, 140), (214, 204, 186), (58, 84, 44)
BAY_M, LAY_BY_M = 2.6, 6.2
HOUSE_HEIGHT_M, SHOP_HEIGHT_M, LAMP_HEIGHT_M = 5.5, 7, 8


class Raised(NamedTuple):
    look: stock.Cutout
    pose: Pose
    height_m: float


class Parked(NamedTuple):
    look: stock.Vehicle
    pose: Pose


@dataclass
class Plot:
    """What the blocks are built on, and what they leave standing there."""

    ground: Canvas
    marks: Canvas  # of road paint
    sunlight: Canvas
    raised: list[Raised] = field(default_factory=list)
    parked: list[Parked] = field(default_factory=list)


class Block:
    """One block, measured from its corner nearest the junction. `away` is +-1 +-1j, and mirrors it into place."""

    def __init__(self, rng: np.random.Generator, plot: Plot, corner: complex, away: complex) -> None:
        self.rng, self._plot, self._corner, self._away = rng, plot, corner, away

    def build(self, use: Callable[["Block"], None]) -> None:
        self._island(0, KERB)
        self._island(0.3, PAVING)
        joints = np.arange(CORNER_M, LENGTH_M - CORNER_M, 1.6)
        self._plot.ground.strokes(self._at(joints + 0.4j), self._at(joints + 1j * PAVEMENT_M), 0.05, PAVING * 0.93)
        self._island(PAVEMENT_M, GRASS)
        use(self)
        self._kerbside()

    def patch(self, centre: complex, length: float, width: float, colour: Colour, radius: float = 0) -> None:
        self._plot.ground.rect(self._at(centre), length, width, colour, radius)

    def path(self, start: complex, end: complex, width: float, colour: Colour) -> None:
        self._plot.ground.strokes(self._at(start), self._at(end), width, colour)

    def bays(self, first: complex, count: int) -> None:
        """A row of parking spaces along x."""
        edges = first + BAY_M * (np.arange(count + 1) - 0.5)
        paint.line(self._plot.marks, self._at(edges - 2.4j), self._at(edges + 2.4j), 0.1)
        for bay in range(count):
            self.park(first + BAY_M * bay, self.rng.choice([1j, -1j]), 0.65)

    def park(self, at: complex, ahead: complex, chance: float) -> None:
        rng = self.rng
        if rng.random() < chance:
            pose = Pose(self._at(at + complex(*rng.normal(0, 0.08, 2))), complex(ahead) * direction(rng.normal(0, 1.2)))
            self._plot.parked.append(Parked(stock.any_vehicle(rng, "car"), pose))

    def tree(self, at: complex, radius: float) -> None:
        look, height = stock.tree(int(self.rng.integers(len(stock.LEAVES)))), 1.7 * radius
        pose = Pose(self._at(at), direction(self.rng.uniform(-35, 35)) * radius / TREE_RADIUS_M)
        self._plot.sunlight.stamp(look.grey, pose.shifted(stock.SUN.shadow * height * 0.8), gain=0)
        self._plot.raised.append(Raised(look, pose, height))

    def house(self, at: complex) -> None:
        length, width, ridge = [(12, 8.5, 1), (10.5, 8, 1), (10.5, 8, 1j)][self.rng.integers(3)]
        roof = stock.pitched_roof(int(self.rng.integers(len(stock.TILES))), length, width, ridge)
        self._building(roof, Pose(self._at(at), ridge), length, width, HOUSE_HEIGHT_M)

    def shop(self, at: complex, length: float, width: float) -> None:
        roof = stock.flat_roof(int(self.rng.integers(len(stock.FELTS))), length, width)
        self._building(roof, Pose(self._at(at)), length, width, SHOP_HEIGHT_M)

    def _at(self, point: Any) -> Any:
        return self._corner + point.real * self._away.real + 1j * point.imag * self._away.imag

    def _island(self, inset: float, colour: Colour) -> None:
        """Its corners are too wide for the few points that `rectangle` gives them."""
        centres = rectangle(complex(LENGTH_M, DEPTH_M) / 2, LENGTH_M - 2 * CORNER_M, DEPTH_M - 2 * CORNER_M)
        arcs = np.exp(0.5j * np.pi * np.add.outer(np.arange(4), np.linspace(0, 1, 14)))
        self._plot.ground.fill(self._at((centres[:, None] + (CORNER_M - inset) * arcs).ravel()), colour)

    def _building(self, roof: stock.Cutout, pose: Pose, length: float, width: float, height: float) -> None:
        walls = pose(rectangle(0, length - 0.4, width - 0.4))
        self._plot.ground.fill(walls, WALL)
        self._plot.sunlight.fill_hull(np.concatenate([walls, walls + stock.SUN.shadow * height]), 0)
        self._plot.raised.append(Raised(roof, pose, height))

    def _kerbside(self) -> None:
        """A lay-by and lamps at the front, and cars along the street behind."""
        places, with_traffic = 33 + LAY_BY_M * np.arange(4), self._away.imag
        centre, length = places.mean(), 4 * LAY_BY_M + 1
        self.patch(centre + 2.2j, length + 4, 3.8, PAVING, 1)
        self.patch(centre + 1.2j, length + 0.6, 2.4, KERB, 0.5)
        self.patch(centre + 0.9j, length, 2.4, ASPHALT, 0.4)
        for x in places:
            self.park(x + 0.95j, with_traffic, 0.7)
        for x in np.arange(12, LENGTH_M - 10, LAY_BY_M):
            self.park(complex(x, DEPTH_M + 1.2), -with_traffic, 0.35)
        self._lamp(15 + 0.8j, -1j * self._away.imag)
        self._lamp(42 + 2.8j, -1j * self._away.imag)
        self._lamp(0.8 + 19j, -self._away.real)

    def _lamp(self, at: complex, arm: complex) -> None:
        pose, top = Pose(self._at(at), arm), stock.SUN.shadow * LAMP_HEIGHT_M
        self._plot.sunlight.strokes(pose.at, pose.at + top, 0.16, 110)
        self._plot.sunlight.stamp(stock.lamp().grey, pose.shifted(top), gain=0)
        self._plot.raised.append(Raised(stock.lamp(), pose, LAMP_HEIGHT_M / 2))


def houses(block: Block) -> None:
    rng = block.rng
    block.path(4 + 25j, LENGTH_M - 4 + 25j, 1, HEDGE)
    for x in (14, 33, 52):
        for kerb, inward in ((0j, 1j), (1j * DEPTH_M, -1j)):
            front = x + kerb
            block.path(front + 8.2 + 3 * inward, front + 8.2 + 14 * inward, 3, PAVING * rng.uniform(0.8, 1.05))
            block.path(front + 3 * inward, front + 9 * inward, 1.1, PAVING)
            block.path(front + 10.6 + 4.5 * inward, front + 10.6 + 25 * inward, 0.9, HEDGE)
            block.patch(front - 1 + 17 * inward, 6, 4, GRAVEL)
            block.park(front + 8.2 + 9 * inward, inward, 0.6)
            block.house(front + rng.uniform(11, 12.5) * inward)
            block.tree(front + rng.uniform(-6, 7) + 22 * inward, rng.uniform(2, 3.8))
            block.tree(front - rng.uniform(3, 6) + 5.4 * inward, rng.uniform(0.9, 1.6))


def shops(block: Block) -> None:
    block.patch(34 + 14j, LENGTH_M - 2 * PAVEMENT_M, 22.5, PAVING * 1.04, 4)
    block.shop(20 + 15.5j, 24, 15)
    block.shop(45 + 15j, 18, 13)
    block.patch(34 + 33j, 56, 12, ASPHALT * 1.1)
    block.path(58 + 31j, LENGTH_M + 31j, 5, ASPHALT * 1.1)
    block.bays(10 + 36.2j, 16)
    for at in (20 + 3.6j, 27 + 3.6j, 3.8 + 25j, 60 + 9j, 14 + 43j, 33 + 43j, 51 + 43j):
        block.tree(at, block.rng.uniform(2, 2.9))


def car_park(block: Block) -> None:
    block.patch(34 + 18.3j, 53.6, 23.6, KERB, 1.2)
    block.patch(34 + 18.3j, 53, 23, ASPHALT * 1.12, 1)
    block.path(58 + 15j, LENGTH_M + 15j, 5.5, ASPHALT * 1.12)
    block.bays(10.5 + 9.6j, 17)
    block.bays(10.5 + 21j, 17)
    block.bays(10.5 + 26.6j, 17)
    block.shop(22 + 38.5j, 24, 15)
    block.shop(47 + 38j, 18, 13)
    for at in (5.6 + 7j, 22 + 4.9j, 5.2 + 16j, 5.2 + 27j, 62 + 6j):
        block.tree(at, block.rng.uniform(1.7, 2.4))


def green(block: Block) -> None:
    rng, centre = block.rng, 26 + 19j
    for gate in (4.4 + 4.4j, 50 + 3j, 3 + 38j, 63.6 + 45.6j):
        block.path(gate, centre, 2, GRAVEL)
    block.patch(centre, 9, 9, GRAVEL, 4.5)
    block.patch(centre, 4.4, 4.4, KERB, 2.2)
    block.patch(centre, 3.6, 3.6, (84, 124, 140), 1.8)
    for x in np.arange(8, LENGTH_M - 5, 8.6):
        for y in np.arange(7, DEPTH_M - 4, 9):
            at = complex(x, y) + complex(*rng.uniform(-2.2, 2.2, 2))
            if abs(at - centre) > 9 and rng.random() < 0.62:
                block.tree(at, rng.uniform(2.2, 4.8))
