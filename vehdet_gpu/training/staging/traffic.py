"""Where the vehicles of a training clip are, and how they move."""

import cmath
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vehdet_gpu.rendering.bodies import Body
from vehdet_gpu.rendering.canvas import Canvas
from vehdet_gpu.rendering.compose import Actor
from vehdet_gpu.rendering.pose import Pose, any_direction, direction
from vehdet_gpu.training.staging.ground import LANE_M, Ground, Road, anywhere
from vehdet_gpu.training.staging.stock import Album, Look

MOVERS = (30, 60)
MAX_ATTEMPTS = 200
LONG_SHARE = 0.22  # of those tried; fewer find room
REAL_SHARE = {False: 0.45, True: 0.3}  # for short and long vehicles; the stills hold few long ones
ROAD_GREY_SHARE, GLARING_SHARE = 0.3, 0.3
SPEED_BANDS_MPS = {(1, 4): 0.36, (4, 16): 0.42, (16, 40): 0.22}
STANDING_LANE_SHARE = 0.16
TURNING_SHARE = 0.15
MIN_GAP_M, MIN_SIDE_GAP_M, MIN_HEADWAY_S = 0.8, 0.5, 0.25
ELBOW_ROOM_M = (0, 0, 3, 7, 7)  # kept free round a vehicle: traffic is dense in some clips and light in others
MIN_TURN_RADIUS_M, MAX_CORNERING_MPS2 = 6.0, 5.0
SIZE_SPREAD = 0.17  # vehicles differ, and a GSD is seldom known exactly


class Mover(NamedTuple):
    """An actor as it is in the last frame, at time 0, and its motion."""

    actor: Actor
    speed_mps: float
    curvature: float = 0  # radians per metre
    drift_mps: complex = 0  # the parallax of its height

    def at(self, time_s: float) -> Actor:
        distance = self.speed_mps * time_s
        half_turn = cmath.rect(1, self.curvature * distance / 2)
        body, pose, gain = self.actor
        travel = Pose(distance * half_turn / abs(pose.turn), half_turn**2)
        return Actor(body, (pose @ travel).shifted(self.drift_mps * time_s), gain)


class Space:
    """The rectangles of ground that are taken, at the start of a clip and at its end."""

    def __init__(self, boxes: np.ndarray) -> None:
        self._taken = [
            (complex(x, y), complex(x, y), direction(heading), length / 2, width / 2)
            for x, y, length, width, heading in boxes.tolist()
        ]

    def take(self, pose: Pose, length: float, width: float) -> None:
        """Take a rectangle whether or not it is free."""
        self._taken.append((pose.at, pose.at, pose.turn, length / 2, width / 2))

    def release(self) -> None:
        """Give back the rectangle that was taken last."""
        self._taken.pop()

    def claim(self, pose: Pose, length: float, width: float, earlier: complex | None = None) -> bool:
        """Take a rectangle, if it is free. `earlier` is where its centre was at the start."""
        scale = abs(pose.turn)
        ahead, along, across = pose.turn / scale, (length * scale + MIN_GAP_M) / 2, (width * scale + MIN_SIDE_GAP_M) / 2
        now, earlier = pose.at, pose.at if earlier is None else earlier
        reach = along + across + abs(now - earlier)
        for its_now, its_earlier, its_ahead, its_along, its_across in self._taken:
            if abs(its_now - now) > reach + its_along + its_across + abs(its_now - its_earlier):
                continue
            relative = its_ahead / ahead
            cos, sin = abs(relative.real), abs(relative.imag)
            for apart in (its_now - now, its_earlier - earlier):
                mine, its = apart / ahead, apart / its_ahead
                if (
                    abs(mine.real) < along + its_along * cos + its_across * sin
                    and abs(mine.imag) < across + its_along * sin + its_across * cos
                    and abs(its.real) < its_along + along * cos + across * sin
                    and abs(its.imag) < its_across + along * sin + across * cos
                ):
                    return False
        self._taken.append((now, earlier, ahead, length * scale / 2, width * scale / 2))
        return True


def plan_traffic(
    rng: np.random.Generator, album: Album, ground: Ground, space: Space, extent: float, start_s: float
) -> list[Mover]:
    """Moving and standing vehicles that do not collide between `start_s`, which is negative, and time 0."""
    wanted, movers = rng.integers(*MOVERS), []
    candidates, elbow_m = _candidates(rng, album, ground, extent), rng.choice(ELBOW_ROOM_M)
    for _ in range(MAX_ATTEMPTS):
        look, pose, speed = next(candidates)
        mover = Mover(Actor(look.body, pose), speed, _curvature(rng, look.body, speed))
        spare = elbow_m * rng.random()
        if space.claim(pose, look.body.length + 2 * spare, look.body.width + spare, mover.at(start_s).pose.at):
            movers.append(mover._replace(actor=Actor(look.body, pose, gain_on(rng, look, ground.canvas, pose))))
            wanted -= speed > 0
            if not wanted:
                break
    return movers


def _candidates(
    rng: np.random.Generator, album: Album, ground: Ground, extent: float
) -> Iterator[tuple[Look, Pose, float]]:
    """Vehicles with their poses and speeds, lane by lane along one stretch of road after another."""
    while True:
        road = _stretch(rng, ground, extent)
        shared_speed, opposed = _speed(rng), rng.integers(-1, road.lanes + 1)
        for lane in range(road.lanes):
            speed = shared_speed if rng.random() < 0.5 else _speed(rng)
            speed *= rng.random() > STANDING_LANE_SHARE
            frame = road.pose @ Pose(road.lane_centre(lane), -1 if lane < opposed else 1)
            for look, pose in _queue(rng, album, road.length, speed):
                at = frame(pose.at)
                if max(abs(at.real), abs(at.imag)) < extent / 2 + 1:
                    yield look, frame @ pose, speed and float(min(max(speed * rng.uniform(0.93, 1.07), 1), 40))


def _stretch(rng: np.random.Generator, ground: Ground, extent: float) -> Road:
    """Mostly a part of a drawn road, or of a real one where a labelled vehicle shows that there is one."""
    length, lanes, choice = rng.uniform(3, max(35, extent / 2)), int(rng.integers(1, 4)), rng.random()
    if ground.roads and choice < 0.8:
        road = ground.roads[rng.integers(len(ground.roads))]
        lanes = min(lanes + int(rng.integers(2)), road.lanes)
        centre = rng.uniform(-0.6, 0.6) * extent + road.lane_centre(
            rng.integers(road.lanes - lanes + 1) + (lanes - 1) / 2
        )
        slant = direction(rng.uniform(0, 360) if rng.random() < 0.12 else 0)
        return Road(road.pose @ Pose(centre, slant), lanes, road.lane_m, length)
    poses = [Pose(anywhere(rng, extent), any_direction(rng)) for _ in range(1 if choice > 0.92 else 3)]
    if len(ground.standing) and len(poses) > 1:
        for x, y, _, _, heading in ground.standing[rng.integers(len(ground.standing), size=3)].tolist():
            poses.append(Pose(complex(x, y), direction(heading)) @ Pose(complex(rng.normal(0, 10), rng.normal(0, 4))))
    probe = np.add.outer(np.linspace(-length / 2, length / 2, 12), [-1j * lanes, 0, 1j * lanes]).ravel()
    tones = ground.canvas.sample(np.array([pose(probe) for pose in poses])) + 1.0
    return Road(poses[np.argmin(tones.std(axis=1) / tones.mean(axis=1) ** 1.5)], lanes, rng.uniform(*LANE_M), length)


def _queue(rng: np.random.Generator, album: Album, length: float, speed: float) -> Iterator[tuple[Look, Pose]]:
    """Vehicles one behind another along x, closer together the slower they go."""
    usual_gap = rng.choice([0.6, 2.5, 8, 16]) * (1 + speed / 8)
    x = -length / 2 + rng.uniform(-3, 3)
    while x < length / 2:
        long = rng.random() < LONG_SHARE
        look = album.vehicle(rng, long, real=rng.random() < REAL_SHARE[long])
        scale = 1 + rng.uniform(-1, 1) * SIZE_SPREAD
        half = look.body.length * scale / 2
        yield look, Pose(complex(x + half, rng.normal(0, 0.2)), scale * direction(rng.normal(0, 1.5)))
        x += 2 * half + MIN_GAP_M + MIN_HEADWAY_S * speed + rng.exponential(usual_gap)


def _speed(rng: np.random.Generator) -> float:
    return rng.uniform(*rng.choice(list(SPEED_BANDS_MPS), p=list(SPEED_BANDS_MPS.values())))


def _curvature(rng: np.random.Generator, body: Body, speed: float) -> float:
    if not speed or rng.random() > TURNING_SHARE:
        return 0
    return rng.uniform(-1, 1) / max(MIN_TURN_RADIUS_M, body.length, speed**2 / MAX_CORNERING_MPS2)


def gain_on(rng: np.random.Generator, look: Look, ground: Canvas, pose: Pose) -> float:
    """Real vehicles keep their contrast with the road; many drawn ones are brought to the road's own grey."""
    road = float(ground.sample(pose(np.array([-1.5, -0.5j, 0.5j, 1.5])), outside=128).mean())
    match = road / look.tone
    if look.real:
        return min(max(match * rng.uniform(0.85, 1.15), 0.55), 1.7)
    if 0.3 < match < 1.8 and rng.random() < ROAD_GREY_SHARE:
        return match * rng.uniform(0.85, 1.15)
    return rng.uniform(1.2, 1.7) if rng.random() < GLARING_SHARE else rng.uniform(0.85, 1.2)
