"""The junction's measurements and the ways through it. Its centre is the origin, and traffic keeps right."""

import cmath
import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from vehdet_gpu.rendering.pose import Pose

ARMS = {"east": 1, "south": 1j, "west": -1, "north": -1j}  # the way each leads out
LANE_M = 3.4
KERB_M = 2 * LANE_M + 0.5  # from the middle of the road
MOUTH_M, ZEBRA_M, STOP_LINE_M, GATE_M = 13.5, 16.8, 19.8, 25.0  # from the centre, along an arm
GATES = {arm: (out * complex(GATE_M, -KERB_M), out * complex(GATE_M, KERB_M)) for arm, out in ARMS.items()}
INNER, OUTER = 0.5 * LANE_M, 1.5 * LANE_M
LEFT, STRAIGHT, RIGHT = -1, 0, 1
AXLE_SHARE = 0.85  # of a vehicle's length, between the two points that stay on its route
PASSING_M = LANE_M - 0.1  # routes that come closer than this cannot be used at once


@dataclass(frozen=True)
class Route:
    """One lane in, across and out. Distances along it count from the junction's mouth, and are negative before it."""

    origin: str
    lane: float  # INNER or OUTER, both coming and going
    turn: int

    @property
    def destination(self) -> str:
        arms = list(ARMS)
        return arms[(arms.index(self.origin) + 2 + self.turn) % 4]

    @property
    def radius(self) -> float:
        return MOUTH_M - self.turn * self.lane if self.turn else math.inf

    @property
    def span(self) -> float:
        """Its length from mouth to mouth."""
        return self.radius * math.pi / 2 if self.turn else 2 * MOUTH_M

    def point(self, distance: float) -> complex:
        entry = Pose(0, -ARMS[self.origin]) @ Pose(complex(-MOUTH_M, self.lane))
        if not self.turn:
            return entry(distance)
        on_arc = min(max(distance, 0), self.span)
        ahead = cmath.rect(1, self.turn * on_arc / self.radius)
        return entry(1j * self.turn * self.radius * (1 - ahead) + ahead * (distance - on_arc))

    def pose(self, front: float, length: float) -> Pose:
        """Where a vehicle is when its front has come this far. A long one cuts the corner."""
        fore, aft = (self.point(front - length * (1 + side * AXLE_SHARE) / 2) for side in (-1, 1))
        return Pose((fore + aft) / 2, (fore - aft) / abs(fore - aft))


WAYS = {(INNER, LEFT): 0.14, (INNER, STRAIGHT): 0.3, (OUTER, STRAIGHT): 0.34, (OUTER, RIGHT): 0.22}  # share of trips


@cache
def clearance(route: Route, other: Route) -> float:
    """How far along `route` a vehicle's tail must be to have left the way of `other`; -inf if they never meet."""
    distances = np.linspace(0, route.span, 40)
    mine, its = (np.array([way.point(s) for s in np.linspace(0, way.span, 40).tolist()]) for way in (route, other))
    close = distances[abs(mine[:, None] - its).min(axis=1) < PASSING_M]
    return float(close[-1]) + 1 if len(close) else -math.inf
