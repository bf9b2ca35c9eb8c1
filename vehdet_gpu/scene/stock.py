"""The vehicles, trees and roofs of the town. Each is drawn once, in colour and in grey, and used many times."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from vehdet_gpu.rendering import props
from vehdet_gpu.rendering.bodies import Body
from vehdet_gpu.rendering.canvas import Sprite
from vehdet_gpu.rendering.compose import Sun
from vehdet_gpu.rendering.vehicles import draw_vehicle

SUN = Sun(0.42 - 0.5j, (0.56, 0.52, 0.42), 0.07)
MODELS = {
    "car": ["car"] * 128,
    "van": ["van", "van", "van", "pickup"] * 8,
    "lorry": ["box lorry", "box lorry", "tipper", "box lorry", "mixer", "tipper"] * 3,
    "bus": ["bus"] * 20,
}
LEAVES = [(74, 108, 52), (88, 118, 54), (58, 94, 54), (104, 124, 56), (68, 102, 46), (80, 112, 66)]
TILES = [(168, 96, 72), (104, 104, 112), (150, 84, 66), (132, 108, 92), (182, 116, 84), (88, 90, 98)]
FELTS = [(168, 168, 164), (128, 132, 136), (190, 184, 172), (146, 150, 146)]


class Vehicle(NamedTuple):
    grey: Body
    colour: Body


class Cutout(NamedTuple):
    grey: Sprite
    colour: Sprite


def any_vehicle(rng: np.random.Generator, kind: str) -> Vehicle:
    return _vehicle(kind, int(rng.integers(len(MODELS[kind]))))


@cache
def _vehicle(kind: str, variant: int) -> Vehicle:
    body = draw_vehicle(np.random.default_rng([list(MODELS).index(kind), variant]), MODELS[kind][variant])
    return Vehicle(replace(body, sprite=body.sprite.grey()), body)


def _cutout(sprite: Sprite) -> Cutout:
    return Cutout(sprite.grey(), sprite)


@cache
def tree(variant: int) -> Cutout:
    sunward = -SUN.shadow / abs(SUN.shadow)
    return _cutout(props.draw_tree(np.random.default_rng(variant), np.array(LEAVES[variant]), sunward))


@cache
def pitched_roof(variant: int, length: float, width: float, ridge: complex) -> Cutout:
    rng = np.random.default_rng(variant)
    return _cutout(props.draw_pitched_roof(rng, length, width, np.array(TILES[variant]), SUN.shadow / ridge))


@cache
def flat_roof(variant: int, length: float, width: float) -> Cutout:
    rng = np.random.default_rng([variant, int(length)])
    return _cutout(props.draw_flat_roof(rng, length, width, np.array(FELTS[variant]), SUN.shadow))


@cache
def lamp() -> Cutout:
    return _cutout(props.draw_lamp(215))
