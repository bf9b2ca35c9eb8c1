"""Where the camera is at each moment."""

import math

import numpy as np

from vehdet_gpu.geometry.points import middle
from vehdet_gpu.rendering.pose import Pose, direction

BEARING_DEG = (6, 14)  # so that the roads do not line up with the pixels
SWEEP_SHARE, SWEEP_S, SWEEP_TURN_DEG = 0.12, 26, 5  # flying to and fro, by a share of the picture's width
DRIFT_SHARE, DRIFT_S, DRIFT_TURN_DEG = 0.015, 110, 2
FLYING_SHAKE_PX, HOVERING_SHAKE_PX, SHAKE_HZ = 0.35, 0.08, (0.6, 3.5)
HEIGHT_PER_WIDTH, MIN_HEIGHT_M = 2.0, 120


class Flight:
    """A camera that looks straight down, and keeps coming back over the junction however long the clip is."""

    def __init__(
        self, rng: np.random.Generator, size: tuple[int, int], gsd: float, seconds: float, hovering: bool, climb: float
    ) -> None:
        self._size, self._gsd, self._seconds, self._climb = size, gsd, seconds, climb
        share, self._period_s, self._turn_deg = (
            (DRIFT_SHARE, DRIFT_S, DRIFT_TURN_DEG) if hovering else (SWEEP_SHARE, SWEEP_S, SWEEP_TURN_DEG)
        )
        self._reach = share * gsd * complex(*size) * rng.choice([-1, 1])
        self._bearing_deg = rng.uniform(*BEARING_DEG) * rng.choice([-1, 1])
        self._shake_hz, self._shake_phase = rng.uniform(*SHAKE_HZ, 4) * (1, -1, 1, -1), rng.random(4)
        self._shake_px = HOVERING_SHAKE_PX if hovering else FLYING_SHAKE_PX

    def gsd(self, time_s: float) -> float:
        return self._gsd * self._climb ** (time_s / self._seconds)

    def view(self, time_s: float) -> Pose:
        """From metres on the ground to pixels."""
        angle = 2 * math.pi * (time_s - min(self._seconds, SWEEP_S / 3) / 2) / self._period_s
        below = complex(self._reach.real * math.sin(angle), 0.6 * self._reach.imag * math.sin(0.7 * angle))
        turn = direction(self._bearing_deg + self._turn_deg * math.sin(0.8 * angle)) / self.gsd(time_s)
        shake = self._shake_px * complex(np.exp(2j * np.pi * (self._shake_hz * time_s + self._shake_phase)).sum())
        return Pose(middle(self._size) + shake, turn) @ Pose(-below)

    def position(self, time_s: float) -> tuple[complex, float]:
        """The point on the ground below the camera, and its height in metres."""
        first_height_m = max(HEIGHT_PER_WIDTH * max(self._size) * self._gsd, MIN_HEIGHT_M)
        return self.view(time_s).inverse()(middle(self._size)), first_height_m * self.gsd(time_s) / self._gsd

    def reach(self) -> complex:
        """How far from the junction the camera ever sees, in x and in y."""
        corners = np.array([0, self._size[0], 1j * self._size[1], complex(*self._size)])
        times_s = np.linspace(0, self._seconds, 2 + int(2 * self._seconds))
        seen = np.array([self.view(time_s).inverse()(corners) for time_s in times_s.tolist()])
        return complex(abs(seen.real).max(), abs(seen.imag).max())
