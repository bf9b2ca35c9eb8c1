"""Car parks for training pictures: rows of stalls, their paint, their islands, and the cars in them."""

from collections.abc import Iterator

import cv2
import numpy as np

from vehdet_gpu.rendering import paint
from vehdet_gpu.rendering.canvas import Canvas, mottle
from vehdet_gpu.rendering.compose import Actor, share_seen
from vehdet_gpu.rendering.pose import Pose, any_direction, direction
from vehdet_gpu.training.staging.ground import ASPHALT_TONES, Ground, anywhere
from vehdet_gpu.training.staging.stock import Album
from vehdet_gpu.training.staging.traffic import Space, gain_on

STALL_M, DEPTH_M, AISLE_M = (2.25, 3.0), (4.8, 6.0), (4.5, 8.0)
SLANTS_DEG = (0, 0, 0, 0, 0, 30, -30, 45, -20)
ISLAND_SHARE, REAL_SHARE = 0.05, 0.5


class CarPark:
    """A rectangle of asphalt laid over the ground. Each of its `islands` takes the place of a stall."""

    def __init__(self, rng: np.random.Generator, extent: float) -> None:
        self._rng, self._pose = rng, Pose(anywhere(rng, 0.5 * extent), any_direction(rng))
        self._length, self._width = rng.uniform(0.6, 1.25, 2) * extent
        self._stall_m, self._depth_m = rng.uniform(*STALL_M), rng.uniform(*DEPTH_M)
        self._rows = list(self._plan_rows())
        self.islands = [row.pop(k) for row in self._rows for k in np.flatnonzero(self._chance(row))[::-1]]

    def pave(self, ground: Ground) -> Ground:
        rng, canvas = self._rng, ground.canvas
        tone = rng.triangular(*ASPHALT_TONES)
        surface, marks, covered = canvas.layer(int(tone)), canvas.layer(), canvas.layer()
        covered.local(self._pose).rect(0, self._length + 1, self._width + 1, 255)
        surface.local(self._pose).rect(0, self._length + 2, self._width + 2, rng.uniform(90, 230))
        surface.local(self._pose).rect(0, self._length, self._width, tone)
        self._mark(surface, marks, tone)
        roughness = rng.uniform(0.3, 2)
        texture = mottle(rng, surface, {14: 0.05 * roughness, 2: 0.025 * roughness, 0.3: 0.02 * roughness})
        surface.blend(min(tone + rng.uniform(20, 130), 255), marks.pixels)
        for island in self.islands:
            length, width = np.array([self._depth_m, self._stall_m]) * rng.uniform(0.7, 1)
            radius = rng.uniform(0, 1.3)
            surface.local(island).rect(0, length, width, rng.uniform(130, 240), radius)
            kerbs = rng.uniform(0.3, 0.6)
            surface.local(island).rect(0, length - kerbs, width - kerbs, rng.uniform(40, 170), radius)
        surface.modulate(texture)
        cv2.copyTo(surface.pixels, covered.pixels >> 7, canvas.pixels)
        uncovered = ground.uncovered * (1 - share_seen(ground.standing, covered))
        return Ground(canvas, ground.roads, ground.standing[uncovered > 0.1], uncovered[uncovered > 0.1])

    def park(self, album: Album, canvas: Canvas, space: Space) -> list[Actor]:
        """Some rows are full and some nearly empty. Nothing else is then put in a row."""
        rng, actors, usual_size = self._rng, [], self._rng.uniform(0.92, 1.12)
        for row in self._rows:
            taken = rng.choice([0.08, 0.3, 0.5, 0.7, 0.9, 1])
            for stall in row:
                space.take(stall, self._depth_m, self._stall_m)
                if rng.random() < taken:
                    look = album.vehicle(rng, long=False, real=rng.random() < REAL_SHARE)
                    body = look.body
                    size = min(usual_size * rng.uniform(0.94, 1.06), (self._stall_m - 0.15) / body.width)
                    if body.length * size < self._depth_m + 0.9:
                        slack = (self._stall_m - body.width * size) / 2
                        at = complex(rng.normal(0, 0.25), rng.uniform(-0.7, 0.7) * slack)
                        pose = stall @ Pose(at, size * direction(rng.normal(0, 2) + 180 * rng.integers(2)))
                        actors.append(Actor(body, pose, gain_on(rng, look, canvas, pose)))
        return actors

    def planted(self) -> list[complex]:
        """Where trees stand: on the islands, and at the heads of the stalls in some rows."""
        rng, places = self._rng, [island.at for island in self.islands]
        for row in self._rows:
            head, share = rng.choice([-0.6, 0.6]) * self._depth_m, rng.choice([0, 0, 0.1, 0.35])
            places += [stall(head) for stall in row if rng.random() < share]
        return places

    def _chance(self, row: list[Pose]) -> np.ndarray:
        return self._rng.random(len(row)) < ISLAND_SHARE

    def _plan_rows(self) -> Iterator[list[Pose]]:
        rng, x = self._rng, (self._depth_m - self._length) / 2
        slant, aisle = direction(rng.choice(SLANTS_DEG)), rng.uniform(*AISLE_M)
        pitch = self._stall_m / slant.real
        while x < (self._length - self._depth_m) / 2:
            places = np.arange(2 - self._width / 2 + rng.uniform(0, pitch), self._width / 2 - 2, pitch)
            for _ in range(rng.choice([1, 2, 2, 2])):
                if x < (self._length - self._depth_m) / 2:
                    yield [self._pose @ Pose(complex(x, y), slant) for y in places]
                x += self._depth_m / slant.real + rng.choice([0, 0, 0, 1.5])
            x += aisle

    def _mark(self, surface: Canvas, marks: Canvas, tone: float) -> None:
        """Lines, and what an empty stall shows: stains, wheel stops, signs and hatching."""
        rng, half = self._rng, self._depth_m / 2
        width, stains = rng.uniform(0.08, 0.25), rng.random()
        stops, closed = rng.random() < 0.25, rng.random() < 0.6
        apart = np.array([-0.5j, 0.5j]) * rng.choice([0, 0, 0, rng.uniform(0.3, 0.6)])  # of double lines
        for stall in (stall for row in self._rows for stall in row):
            mask, sides = marks.local(stall), np.array([-0.5j, 0.5j]) * self._stall_m - apart
            paint.line(mask, sides - half, sides + half, width)
            if closed:
                paint.line(mask, sides[0] + half, sides[1] + half, width)
            if stops:
                mask.rect(half - 0.7, 0.2, 1.7, 255)
            if rng.random() < stains:
                size, shade = rng.uniform(0.3, 1) * np.array([3, 1.3]), tone * rng.uniform(0.65, 0.95)
                surface.local(stall).rect(anywhere(rng, 1), size[0], size[1], shade, 0.6)
            if (kind := rng.random()) < 0.03:
                paint.hatching(mask, 0, self._depth_m, self._stall_m, rng.uniform(0.6, 1.2))
            elif kind < 0.1:
                size = rng.uniform(1.2, (5.5, 2.3))
                surface.local(stall).rect(0, size[0], size[1], tone * rng.uniform(0.6, 1.3))
                paint.arrow(mask, 0, any_direction(rng) * rng.uniform(0.3, 0.6), turning=True)
