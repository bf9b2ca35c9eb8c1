import cv2
import numpy as np
import pytest

from vehdet_gpu.counting import Counter
from vehdet_gpu.rendering.canvas import Canvas, mottle
from vehdet_gpu.rendering.compose import Actor, Stage, Sun, photograph
from vehdet_gpu.rendering.pose import Pose, direction
from vehdet_gpu.rendering.vehicles import draw_vehicle


class Yard:
    """A rendered yard of 64 x 48 m: two rows of cars, cars at every angle, a bus, and bare ground below 36 m."""

    gsd, size = 0.1, (640, 480)

    def __init__(self):
        rng, view = np.random.default_rng(0), Pose(0, 1 / self.gsd)
        poses = [Pose(complex(5 + 2.7 * k, y), 1j) for y in (5, 16) for k in range(12)]
        poses += [Pose(complex(5 + 7 * k, 28), direction(21 * k + 8)) for k in range(8)]
        paints = [np.full(3, rng.choice([30.0, 60, 235])) for _ in poses]
        actors = [Actor(draw_vehicle(rng, "car", paint=paint), pose) for pose, paint in zip(poses, paints, strict=True)]
        actors.append(Actor(draw_vehicle(rng, "bus", paint=np.full(3, 230.0)), Pose(51 + 11j, direction(60))))
        ground = Canvas(np.full((*self.size[::-1], 3), 135, np.uint8), view)
        ground.modulate(mottle(rng, ground, {6: 0.05, 1: 0.04, 0.3: 0.04}))
        picture = photograph(Stage(ground, ground.layer(255), Sun(0.3 + 0.2j, 0.5, 0.1)), actors, [], view, self.size)
        self.rgb = cv2.GaussianBlur(picture, (0, 0), 0.6)
        self.grey = cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)
        self.boxes = np.array([(view @ pose).box(body.length, body.width) for body, pose, _ in actors])

    def matches(self, centres, truth=None, within=8):
        """Whether these are the vehicles, one for one."""
        truth = self.boxes[:, :2] if truth is None else truth
        near = np.linalg.norm(np.reshape(centres, (-1, 1, 2)) - truth, axis=2) < within
        return len(near) == len(truth) and (near.sum(0) == 1).all()


@pytest.fixture(scope="session")
def yard():
    return Yard()


@pytest.fixture(scope="session")
def counter():
    return Counter(backend="cpu")
