"""The grey pictures that clips are assembled from, each made when first needed and then kept."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from vehdet_gpu.io.pictures.labels import Still
from vehdet_gpu.rendering import bodies, props
from vehdet_gpu.rendering.bodies import Body
from vehdet_gpu.rendering.canvas import Canvas, Sprite, shrink
from vehdet_gpu.rendering.compose import box_samples
from vehdet_gpu.rendering.pose import Pose, any_direction, direction
from vehdet_gpu.rendering.vehicles import any_paint, draw_person, draw_vehicle

STILLS_PER_GROUP = 8  # more frames of one sequence cost memory and add few new vehicles
LONG_M = 7.0
SHORT_KINDS = ["car"] * 12 + ["van"] * 4 + ["box lorry"] * 2 + ["pickup", "tipper"]
LONG_KINDS = ["bus", "box lorry", "tipper", "articulated lorry"] * 3 + [
    "tanker", "mixer", "mixer", "articulated bus", "articulated tipper",
]  # fmt: skip
SHORT_VARIANTS, LONG_VARIANTS, PROP_VARIANTS = 800, 400, 48
WHITE_TRADE_SHARE = 0.4  # of vans and lorries, besides those that are white by chance
CUT_LENGTH_M, CUT_WIDTH_M = (3.2, 20), (1.4, 3.2)  # labels outside these are too loose to cut along
CUT_TRIM_M = 0.1  # taken off a label's length and width, to leave the old road behind
CUT_GSD = 0.07
ROAD_RING_M = 1.6


@dataclass(frozen=True)
class Look:
    """A grey vehicle and the tone to compare with the road when choosing its brightness."""

    body: Body
    tone: float  # a drawn vehicle's own; for a real one, that of the road it was cut from
    real: bool


class Photo:
    """A still with its haze taken out, and its labels in metres from its top left pixel."""

    def __init__(self, still: Still) -> None:
        grey = still.grey()
        black = float(np.percentile(grey[::4, ::4][grey[::4, ::4] > 0], 0.3)) * 0.8
        clear = cv2.addWeighted(grey, 255 / (255 - black), grey, 0, -black * 255 / (255 - black))
        self.canvas = Canvas(clear, Pose(0, 1 / still.gsd))
        self.boxes = still.boxes * np.array([still.gsd] * 4 + [1])
        self.usable = still.usable
        length, width = self.boxes[:, 2], self.boxes[:, 3]
        fit = still.usable & (length == length.clip(*CUT_LENGTH_M)) & (width == width.clip(*CUT_WIDTH_M))
        self.cuttable = {long: np.flatnonzero(fit & ((length > LONG_M) == long)) for long in (False, True)}
        self._levels: dict[int, Canvas] = {}
        self._looks: dict[tuple[int, bool], Look] = {}

    def reduced(self, gsd: float) -> Canvas:
        """A copy that is fine enough for this scale, and no more than twice as fine."""
        level = max(int(np.log2(gsd / self.canvas.gsd)), 0)
        if level not in self._levels:
            pixels, pose = shrink(self.canvas.pixels, 0.5**level)
            self._levels[level] = Canvas(pixels, pose @ self.canvas.pose)
        return self._levels[level]

    def cut(self, index: int, mirrored: bool) -> Look:
        if (index, mirrored) not in self._looks:
            self._looks[index, mirrored] = self._cut(index, mirrored)
        return self._looks[index, mirrored]

    def _cut(self, index: int, mirrored: bool) -> Look:
        x, y, length, width, heading = self.boxes[index]
        ring = self.boxes[[index]] + (0, 0, ROAD_RING_M, 2 * ROAD_RING_M, 0)
        around = self.canvas.sample(box_samples(ring).reshape(-1, 4)[:, [0, -1]], outside=128)
        length, width = length - CUT_TRIM_M, width - CUT_TRIM_M
        mask = Canvas.blank(length + 2 * bodies.MARGIN_M, width + 2 * bodies.MARGIN_M, CUT_GSD)
        mask.rect(0, length - CUT_GSD, width - CUT_GSD, 255, radius=0.25 if length > LONG_M else 0.55)
        mask.blur(CUT_GSD)
        upright = self.canvas.local(Pose(complex(x, y), direction(heading))).seen(mask.pose, mask.pixels.shape[::-1])
        sprite = Sprite.masked(cv2.flip(upright.pixels, 0) if mirrored else upright.pixels, mask.pixels, mask.pose)
        sprite = bodies.grounded(np.random.default_rng(index), sprite)
        body = bodies.vehicle(sprite, length + CUT_TRIM_M, width + CUT_TRIM_M)
        return Look(body, max(float(np.median(around)), 1), real=True)


class Album:
    """The stills, drawn from evenly by group, since the frames of a sequence repeat the same vehicles."""

    def __init__(self, stills: Sequence[Still]) -> None:
        groups = defaultdict(list)
        for still in stills:
            groups[still.group].append(still)
        self._groups = [group[:: -(-len(group) // STILLS_PER_GROUP)] for group in groups.values()]
        self._photos: dict[tuple[int, int], Photo] = {}

    def photo(self, rng: np.random.Generator) -> Photo:
        group = int(rng.integers(len(self._groups)))
        index = int(rng.integers(len(self._groups[group])))
        if (group, index) not in self._photos:
            self._photos[group, index] = Photo(self._groups[group][index])
        return self._photos[group, index]

    def vehicle(self, rng: np.random.Generator, long: bool, real: bool) -> Look:
        """A vehicle cut from a still, if one is wanted and that still has one; otherwise a drawn one."""
        if real and len(choices := (photo := self.photo(rng)).cuttable[long]):
            return photo.cut(int(choices[rng.integers(len(choices))]), rng.random() < 0.5)
        return _drawn(long, int(rng.integers(LONG_VARIANTS if long else SHORT_VARIANTS)))


def _in_grey(body: Body) -> Body:
    return replace(body, sprite=body.sprite.grey())


@cache
def _drawn(long: bool, variant: int) -> Look:
    rng = np.random.default_rng([long, variant])
    kinds = LONG_KINDS if long else SHORT_KINDS
    paint, lean = any_paint(rng), any_direction(rng) * 0.35 * rng.random() ** 1.5
    kind = kinds[variant % len(kinds)]
    if kind != "car" and rng.random() < WHITE_TRADE_SHARE:
        paint = np.full(3, rng.uniform(220, 255))
    body = _in_grey(draw_vehicle(rng, kind, lean, paint))
    body = replace(body, heights=body.heights * rng.uniform(0.85, 1.25))
    return Look(body, float(paint @ (0.3, 0.59, 0.11)), real=False)


@cache
def person(variant: int) -> Body:
    """Odd variants ride and even ones walk."""
    return _in_grey(draw_person(np.random.default_rng(variant), riding=variant % 2 == 1))


@cache
def tree(variant: int) -> Sprite:
    rng = np.random.default_rng(variant)
    if variant % 5 == 0:
        return props.draw_bare_tree(rng, rng.uniform(40, 150)).grey()
    return props.draw_tree(rng, np.full(3, rng.uniform(50, 130)), any_direction(rng)).grey()


@cache
def roof(variant: int) -> tuple[Sprite, float, float]:
    """A roof, a shed or a canopy, with its length and width."""
    rng = np.random.default_rng(variant)
    length = rng.uniform(8, 28)
    width = rng.uniform(5, min(length, 15))
    draw = props.draw_flat_roof if variant % 4 else props.draw_pitched_roof
    return draw(rng, length, width, np.full(3, rng.uniform(60, 210)), any_direction(rng)).grey(), length, width


@cache
def lamp() -> Sprite:
    return props.draw_lamp(200).grey()


@cache
def wires(variant: int) -> Sprite:
    rng = np.random.default_rng(variant)
    return props.draw_wires(rng, 50, rng.uniform(30, 220)).grey()
