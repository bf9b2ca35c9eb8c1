import cv2
import numpy as np
import pytest

from vehdet_gpu.geometry.homography import carry, similarity
from vehdet_gpu.records import CameraMotion, Detections, Frame
from vehdet_gpu.tracking.glimpses import glimpse

SIZE, GSD, MIDDLE = (320, 240), 0.25, 40 + 30j


class World:
    """Cars on textured ground, and a detector that sees only those that move. Places are metres in the first frame."""

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        noise = cv2.GaussianBlur(self.rng.normal(0, 1, (800, 800)), (0, 0), 2)
        self.ground = (128 + 250 * noise).clip(0, 255).astype(np.uint8)

    def picture(self, to_ground, places=()):
        to_pixels = np.linalg.inv(to_ground)
        picture = cv2.warpPerspective(self.ground, to_pixels @ similarity(GSD, -60 - 70j), SIZE)
        for place in places:
            for half, shift, shade in ((2.2 + 0.9j, 0, 250), (0.5 + 0.7j, 0.6, 10)):
                box = carry(to_pixels, place + shift + np.array([half, half.conjugate(), -half, -half.conjugate()]))
                points = np.round(np.c_[box.real, box.imag] * 16).astype(np.int32)
                cv2.fillConvexPoly(picture, points, shade, cv2.LINE_AA, 4)
        return picture

    def film(self, cars, seconds, fps=5, turn=lambda t: 0, hidden=lambda place: False, drift_px=0):
        """Each car is a function from seconds to its place, or None. All face east. `turn` is in radians."""

        def view(time_s):
            spin = np.exp(1j * turn(time_s))
            return similarity(GSD * spin, MIDDLE * (1 - spin))

        for frame in range(round(seconds * fps)):
            time_s, to_ground = frame / fps, view(frame / fps)
            shown = [(car(time_s), car) for car in cars if car(time_s) is not None and not hidden(car(time_s))]
            moving = [at for at, car in shown if abs((car(time_s + 0.01) or at) - at) > 0.008]
            at = carry(np.linalg.inv(to_ground), np.array(moving, complex))
            at = at[(at.real > 0) & (at.real < SIZE[0]) & (at.imag > 0) & (at.imag < SIZE[1])]
            at += self.rng.normal(0, 0.4, (len(at), 2)) @ (1, 1j)
            rest = np.outer([4.4 / GSD, 1.8 / GSD, -np.degrees(turn(time_s)) % 360, 5], np.ones(len(at)))
            step = similarity(1, drift_px) @ np.linalg.inv(view(time_s - 1 / fps)) @ to_ground
            camera = CameraMotion(frame - 1, step.ravel(), 1) if frame else None
            found = Detections(
                frame, time_s, at.real, at.imag, *rest, GSD, "given", "ok" if frame else "starting", camera
            )
            due = glimpse(Frame(np.zeros((1, 1), np.uint8), time_s), fps)
            yield found, due and glimpse(Frame(self.picture(to_ground, [at for at, _ in shown]), time_s), fps)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def other_world():
    return World(1)
