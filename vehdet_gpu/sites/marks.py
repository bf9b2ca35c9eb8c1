"""What can be drawn on a site's reference picture. Points are its pixels: origin top left, y down."""

import math
from typing import Annotated, Literal, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, field_validator, model_validator

from vehdet_gpu.io.documents import Part

MAX_CORNERS = 500

Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
Point = tuple[Coordinate, Coordinate]
Name = Annotated[str, Field(min_length=1, max_length=100, coerce_numbers_to_str=True, pattern=r"^\P{Cc}*$")]


class Line(Part):
    start: Point
    end: Point

    @property
    def length(self) -> float:
        return math.dist(self.start, self.end)

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.length < 1:
            raise ValueError("start and end are the same point")
        return self


class Gate(Line):
    """With `start` on your left and `end` on your right, you face forward."""

    name: Name

    @property
    def forward(self) -> np.ndarray:
        """[2] the unit vector along which a forward crossing goes."""
        return np.array([self.end[1] - self.start[1], self.start[0] - self.end[0]]) / self.length


class Distance(Line):
    metres: float = Field(gt=0)


class Area(Part):
    name: Name
    points: tuple[Point, ...] = Field(min_length=3, max_length=MAX_CORNERS)

    @property
    def polygon(self) -> np.ndarray:
        """[N, 2]"""
        return np.array(self.points)

    def contains(self, points: ArrayLike) -> np.ndarray:
        """[N] which of [N, 2] points are inside. One on an edge that two areas share is in only one of them."""
        x, y = np.asarray(points, float).reshape(-1, 2).T
        inside = np.zeros(len(x), bool)
        for edge in zip(self.points, self.points[1:] + self.points[:1], strict=True):
            (x0, y0), (x1, y1) = sorted(edge, key=lambda point: point[1])
            inside ^= (y0 <= y) & (y < y1) & ((x - x0) * (y1 - y0) < (y - y0) * (x1 - x0))
        return inside

    @field_validator("points")
    @classmethod
    def _is_an_outline(cls, points: tuple[Point, ...]) -> tuple[Point, ...]:
        start = np.array(points) @ (1, 1j)
        edge = np.roll(start, -1) - start
        side = np.sign((edge.conj()[:, None] * (start - start[:, None])).imag)
        straddles = side * np.roll(side, -1, axis=1) < 0
        if (straddles & straddles.T).any():
            raise ValueError("the outline crosses itself: give the corners in order round it")
        if cv2.contourArea(np.array(points, np.float32)) < 1:
            raise ValueError("the outline encloses nothing")
        return points


class Zone(Area):
    """A zone, a car park or a road."""

    capacity: int | None = Field(None, ge=1)  # vehicles, when it is full


class Patch(Area):
    """A control patch: the same in every picture, so that a threshold can be set by it."""

    state: Literal["empty", "full"]


class ControlPoint(Part):
    pixel: Point
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
