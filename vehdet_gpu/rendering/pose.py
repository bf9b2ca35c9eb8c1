"""Plane geometry for drawing. Points are complex numbers."""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np

from vehdet_gpu.geometry.homography import similarity

_CORNERS = np.repeat([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j], 4)
_CORNER_ARCS = np.exp(1j * np.radians(np.add.outer([0, 90, 180, 270], [0, 30, 60, 90]).ravel()))


class Pose(NamedTuple):
    """The map z -> at + turn * z: where a thing lies, which way it points and how much it is enlarged."""

    at: complex = 0
    turn: complex = 1

    def __call__(self, points: Any) -> Any:
        return self.at + self.turn * points

    def __matmul__(self, inner: "Pose") -> "Pose":
        return Pose(self.at + self.turn * inner.at, self.turn * inner.turn)

    def inverse(self) -> "Pose":
        return Pose(-self.at / self.turn, 1 / self.turn)

    def shifted(self, by: complex) -> "Pose":
        return Pose(self.at + by, self.turn)

    @property
    def matrix(self) -> np.ndarray:
        """[2, 3], as OpenCV takes it."""
        return similarity(self.turn, self.at)[:2]

    def box(self, length: float, width: float) -> tuple[float, float, float, float, float]:
        """The x, y, length, width and heading_deg of a rectangle centred on this pose."""
        scale, angle = cmath.polar(self.turn)
        return self.at.real, self.at.imag, length * scale, width * scale, math.degrees(angle) % 360


def direction(degrees: float) -> complex:
    return cmath.rect(1, math.radians(degrees))


def any_direction(rng: np.random.Generator) -> complex:
    return direction(rng.uniform(0, 360))


def rectangle(centre: complex, length: float, width: float, radius: float = 0) -> np.ndarray:
    """The outline of a rectangle with its length along x and its corners rounded."""
    radius = min(radius, length / 2, width / 2)
    corners = centre + _CORNERS.real * (length / 2 - radius) + 1j * _CORNERS.imag * (width / 2 - radius)
    return corners + radius * _CORNER_ARCS if radius > 0 else corners[::4]
