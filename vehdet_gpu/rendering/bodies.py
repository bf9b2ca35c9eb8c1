"""Things that stand on the ground and cast a shadow."""

from dataclasses import dataclass

import cv2
import numpy as np

from vehdet_gpu.rendering.canvas import Canvas, Sprite
from vehdet_gpu.rendering.pose import rectangle

MARGIN_M = 0.7  # round a body's picture, for its contact shadow
CAR_MAX_LENGTH_M = 5.35
CAR_HEIGHT_M, VAN_HEIGHT_M, LORRY_HEIGHT_M = 1.5, 2.2, 3.3
VAN_MAX_LENGTH_M = 6.5


@dataclass(frozen=True)
class Body:
    """A vehicle or a person, centred on the origin and facing +x."""

    sprite: Sprite
    length: float
    width: float
    outline: np.ndarray  # [K] with `heights`, points whose hull is the solid that casts the shadow
    heights: np.ndarray  # [K]


def solid(sprite: Sprite, length: float, width: float, height: float) -> Body:
    """A body that casts the shadow of a box."""
    base = rectangle(0, length, width, width / 5)
    return Body(sprite, length, width, np.tile(base, 2), np.repeat([0, height], len(base)))


def vehicle(sprite: Sprite, length: float, width: float) -> Body:
    """A body as tall as vehicles of its length are; a car's cabin is smaller than its base."""
    if length > CAR_MAX_LENGTH_M:
        return solid(sprite, length, width, VAN_HEIGHT_M if length < VAN_MAX_LENGTH_M else LORRY_HEIGHT_M)
    base, roof = rectangle(0, length, width, width / 3), rectangle(-0.1 * length, 0.5 * length, 0.7 * width, 0.3)
    heights = np.repeat([0, 0.55 * CAR_HEIGHT_M, CAR_HEIGHT_M], len(base))
    return Body(sprite, length, width, np.concatenate([base, base, roof]), heights)


def grounded(rng: np.random.Generator, sprite: Sprite) -> Sprite:
    """With the soft dark rim that a body has under any sky, where it keeps light from the ground."""
    clear = Canvas(sprite.clear.copy(), sprite.pose)
    clear.blur(rng.uniform(0.1, 0.3))
    depth = rng.random() ** 2
    rim = cv2.convertScaleAbs(clear.pixels, alpha=depth, beta=255 * (1 - depth))
    return Sprite(sprite.light, cv2.multiply(sprite.clear, rim, scale=1 / 255), sprite.pose)
