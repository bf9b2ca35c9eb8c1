"""Drivers who follow each other, obey the lights and give way, simulated once for the whole clip."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from vehdet_gpu.rendering.pose import Pose
from vehdet_gpu.scene import stock
from vehdet_gpu.scene.junction import ARMS, GATE_M, LEFT, MOUTH_M, STOP_LINE_M, WAYS, Route, clearance

STEP_S = 0.2
MIX = {"car": 0.76, "van": 0.12, "lorry": 0.07, "bus": 0.05}
CRUISING_MPS = (9.5, 13.5)
ACCELERATION_MPS2 = {"car": 2.4, "van": 2.0, "lorry": 1.4, "bus": 1.4}
BRAKING_MPS2, CORNERING_MPS2, REACTION_S = 2.8, 3.0, 0.8
STANDING_GAP_M = (1.2, 2.6)
WAITING_PLACE_M = MOUTH_M - STOP_LINE_M - 0.7
MAX_FORESIGHT_S, SPEEDING_UP_MPS = 1.5, 4  # in judging whether a gap will have opened
AMBER_S = 3.0
FIRST_GREEN_S = -1.5  # for east and west, so that even a short clip shows one road stop and the other start
SETTLING_S = 40


@dataclass
class Trip:
    """One vehicle's way through the junction."""

    id: int
    kind: str  # one of `MIX`
    look: stock.Vehicle = field(repr=False)
    route: Route
    start_s: float
    fronts: list[float] = field(repr=False)  # how far along the route it is at each step
    speeds: list[float] = field(repr=False)

    @property
    def origin(self) -> str:
        return self.route.origin

    @property
    def destination(self) -> str:
        return self.route.destination

    @property
    def end_s(self) -> float:
        return self.start_s + (len(self.fronts) - 1) * STEP_S

    @property
    def gate_times_s(self) -> tuple[float, float]:
        """When its centre passes the gate in and the gate out: negative before the clip, and inf if it never does."""
        gates = np.array([MOUTH_M - GATE_M, self.route.span + GATE_M - MOUTH_M]) + self.look.colour.length / 2
        steps = np.interp(gates, self.fronts, np.arange(len(self.fronts)), right=np.inf)
        return tuple((self.start_s + steps * STEP_S).tolist())

    def at(self, time_s: float) -> tuple[Pose, float]:
        """Its pose and speed, from `start_s` to `end_s`."""
        step = min(int((time_s - self.start_s) / STEP_S), len(self.fronts) - 2)
        since_s, (before, after) = time_s - self.start_s - step * STEP_S, self.speeds[step : step + 2]
        speed = max(before + (after - before) * since_s / STEP_S, 0)
        return self.route.pose(self.fronts[step] + since_s * (before + speed) / 2, self.look.colour.length), speed


class _Driver:
    def __init__(self, rng: np.random.Generator, trip: Trip, ahead: "_Driver | None") -> None:
        self.trip, self.route, self.length = trip, trip.route, trip.look.colour.length
        self.cruising, self.gap = rng.uniform(*CRUISING_MPS), rng.uniform(*STANDING_GAP_M)
        self.acceleration = ACCELERATION_MPS2[trip.kind] * rng.uniform(0.85, 1.15)
        self.ahead_in = ahead
        self.ahead_out: _Driver | None = None
        self.admitted = False  # to the junction; from then on it ignores the lights
        self.front = trip.fronts[0]
        self.speed: float = min([self.cruising, *self.limits()])
        trip.speeds.append(self.speed)

    @property
    def tail(self) -> float:
        return self.front - self.length

    def at_the_line(self) -> bool:
        """First in its lane, and about to have to brake."""
        stopping_m = self.speed * (REACTION_S + 2 * STEP_S) + self.speed**2 / (2 * BRAKING_MPS2)
        return WAITING_PLACE_M - self.front < stopping_m + 1 and (not self.ahead_in or self.ahead_in.admitted)

    def blocks(self, other: "_Driver") -> bool:
        """Whether it may still be in the way when the other reaches the junction."""
        later = self.tail + self.speed * min(-other.front / (other.speed + SPEEDING_UP_MPS), MAX_FORESIGHT_S)
        return self.route.origin != other.route.origin and later < clearance(self.route, other.route)

    def limits(self) -> Iterator[float]:
        """The speeds that the bend, the stop line and the vehicles ahead allow."""
        route = self.route
        if route.turn and self.tail < route.span - 4:
            yield math.sqrt(CORNERING_MPS2 * route.radius + BRAKING_MPS2 * max(-self.front, 0))
        if not self.admitted:
            yield _safe_speed(WAITING_PLACE_M - self.front, 0)
        if (ahead := self.ahead_in) and (ahead.tail < 0 or ahead.tail < clearance(ahead.route, route)):
            yield _safe_speed(ahead.tail - self.front - self.gap, ahead.speed)
        if ahead := self.ahead_out:
            yield _safe_speed(ahead.tail - ahead.route.span + route.span - self.front - self.gap, ahead.speed)

    def advance(self) -> None:
        free = self.speed + STEP_S * self.acceleration * (1 - (self.speed / self.cruising) ** 4)
        speed = min([free, *self.limits()])
        self.front, self.speed = self.front + STEP_S * (self.speed + speed) / 2, speed
        self.trip.fronts.append(self.front)
        self.trip.speeds.append(speed)


def _safe_speed(gap_m: float, speed_ahead: float) -> float:
    """The fastest from which a driver can still stop if the one ahead brakes (Krauss's model)."""
    lag = BRAKING_MPS2 * REACTION_S
    speed = math.sqrt(lag**2 + max(speed_ahead**2 + 2 * BRAKING_MPS2 * gap_m, 0)) - lag
    return speed if speed > 0.1 else 0


class _Junction:
    """The traffic as it stands at one moment."""

    def __init__(self, rng: np.random.Generator, flow_per_h: float, red_s: float, arm_m: float) -> None:
        self._rng, self._red_s, self._arm_m = rng, red_s, arm_m
        self._routes = [Route(arm, *way) for arm in ARMS for way in WAYS]
        self._arrivals = np.tile(list(WAYS.values()), len(ARMS)) * flow_per_h * STEP_S / 3600
        self._outside: dict[tuple[str, float], deque[Route]] = {(r.origin, r.lane): deque() for r in self._routes}
        self._last_in: dict[tuple[str, float], _Driver] = {}
        self._last_out: dict[tuple[str, float], _Driver] = {}
        self._drivers: list[_Driver] = []
        self._crossing: list[_Driver] = []
        self.trips: list[Trip] = []

    def step(self, time_s: float) -> None:
        for index in np.flatnonzero(self._rng.random(len(self._routes)) < self._arrivals):
            route = self._routes[index]
            self._outside[route.origin, route.lane].append(route)
        for lane, waiting in self._outside.items():
            if waiting and (lane not in self._last_in or self._last_in[lane].tail > 8 - self._arm_m):
                self._enter(waiting.popleft(), time_s)
        self._crossing = [driver for driver in self._crossing if driver.tail < driver.route.span + 1]
        for driver in self._drivers:
            if not driver.admitted and driver.at_the_line() and self._may_cross(driver, time_s):
                self._admit(driver)
            driver.advance()
            if driver.front > driver.route.span + self._arm_m:
                driver.front = math.inf  # out of the way of whoever follows
        self._drivers = [driver for driver in self._drivers if driver.front < math.inf]

    def _enter(self, route: Route, time_s: float) -> None:
        rng, lane = self._rng, (route.origin, route.lane)
        kind = str(rng.choice(list(MIX), p=list(MIX.values())))
        trip = Trip(len(self.trips), kind, stock.any_vehicle(rng, kind), route, time_s, [-self._arm_m], [])
        self._last_in[lane] = _Driver(rng, trip, self._last_in.get(lane))
        self._drivers.append(self._last_in[lane])
        self.trips.append(trip)

    def _may_cross(self, driver: _Driver, time_s: float) -> bool:
        """On amber, only those who have been waiting to turn across the oncoming traffic still go."""
        phase, since_s = divmod(time_s - FIRST_GREEN_S, self._red_s)
        its_turn = phase % 2 == list(ARMS).index(driver.route.origin) % 2
        in_time = since_s < self._red_s - AMBER_S or (driver.route.turn == LEFT and driver.speed == 0)
        return its_turn and in_time and not any(other.blocks(driver) for other in self._crossing)

    def _admit(self, driver: _Driver) -> None:
        lane = driver.route.destination, driver.route.lane
        driver.admitted, driver.ahead_out = True, self._last_out.get(lane)
        self._last_out[lane] = driver
        self._crossing.append(driver)


def simulate(rng: np.random.Generator, seconds: float, flow_per_h: float, red_s: float, arm_m: float) -> list[Trip]:
    """The trips that are on the road at some time from 0 to `seconds`. Each starts and ends `arm_m` from the mouth."""
    junction = _Junction(rng, flow_per_h, red_s, arm_m)
    warm_up_s = SETTLING_S + red_s + 2 * arm_m / CRUISING_MPS[0]
    for step in range(-math.ceil(warm_up_s / STEP_S), math.ceil(seconds / STEP_S) + 1):
        junction.step(step * STEP_S)
    return [trip for trip in junction.trips if trip.end_s > 0]
