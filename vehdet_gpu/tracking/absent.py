"""Vehicles that the detector has lost, because they are hidden or have stopped, and how they are recognised again."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from vehdet_gpu.geometry.homography import carry, similarity
from vehdet_gpu.geometry.points import inset
from vehdet_gpu.tracking.glimpses import Glimpse

MAX_BRIDGED_S, MAX_HIDDEN_S = 3.5, 8.0  # that a moving vehicle may be hidden for: to have rows, and to keep its id
MAX_WAIT_S, MAX_UNSEEN_S = 300.0, 120.0  # that one may stand: in all, and where it cannot be seen to
STOPPING_MPS = 5.0  # one that is lost below this speed may have stopped
BRAKING_MPS2, PULLING_MPS2 = 2.5, 1.0
PIXEL_M = 0.25  # of the pictures by which a standing vehicle is recognised
MAX_PORTRAIT_M = 30.0
BEHIND_M, AHEAD_M, ASIDE_M = 1.0, 3.5, 0.75  # how far from its place it is sought
LIKENESS, RENEWAL = 0.65, 0.8  # correlations: enough to be the same vehicle, and to stand for it from now on
MAX_TURN = 1.5  # between unit headings, about a right angle: beyond it, one vehicle has left and another come
GATE = 11.0


@dataclass
class Absentee:
    mover: Any  # its MOVER record as it was last detected
    at: complex  # where it stands, if it does
    look: np.ndarray | None  # its picture, facing right
    found_s: float  # when it was last detected or recognised
    may_stand: bool
    misses: int = 0  # glimpses in a row that showed its place without it

    @property
    def has_stood(self) -> bool:
        """It was recognised in its place well after it was lost, so it did not drive on unseen."""
        return self.found_s > self.mover["last_s"] + 1

    def expired(self, time_s: float) -> bool:
        if not self.may_stand:
            return time_s - self.found_s > MAX_HIDDEN_S + 1
        return time_s - self.mover["last_s"] > MAX_WAIT_S or time_s - self.found_s > MAX_UNSEEN_S

    def cost(self, new: Any) -> float:
        """How badly a young track fits as its sequel, in squared standard deviations."""
        old = self.mover
        gap_s, turn = new["first_s"] - old["last_s"], abs(new["ahead"] - old["ahead"])
        if gap_s <= 0 or turn > MAX_TURN:
            return math.inf
        lengths = old["length"], new["length"]
        slack, size = abs(lengths[0] - lengths[1]) / 2, (math.log(lengths[0] / lengths[1]) / 0.3) ** 2
        way = old["ahead"] + new["ahead"]
        way = way.conjugate() / max(abs(way), 1e-6)
        speeds, best = (abs(old["velocity"]), abs(new["velocity"])), math.inf
        if gap_s <= MAX_HIDDEN_S and not self.has_stood:
            distance, slack_s = gap_s * sum(speeds) / 2, min(gap_s, MAX_BRIDGED_S)
            miss = (new["first_at"] - old["last_at"]) * way - distance
            best = (
                (max(abs(miss.real) - slack, 0) / (1 + 0.1 * distance + 0.4 * gap_s)) ** 2
                + (miss.imag / (0.6 + 0.04 * distance)) ** 2
                + (turn / (0.25 + 0.15 * slack_s)) ** 2
                + ((speeds[0] - speeds[1]) / (2.5 + slack_s + 0.1 * speeds[0])) ** 2
                + 1.5 * max(gap_s - MAX_BRIDGED_S, 0)
            )
        if self.may_stand:
            miss = (new["first_at"] - self.at) * way
            reach = min(speeds[1] ** 2 / (2 * PULLING_MPS2), 6)
            standing = (
                (max(-miss.real - slack, 0) / 0.8) ** 2
                + (max(miss.real - slack - reach, 0) / 1.3) ** 2
                + abs(miss.real) / 2
                + (miss.imag / (0.55 + 0.06 * abs(miss.real))) ** 2
                + (turn / 0.35) ** 2
                + (max(speeds[1] - 4 - max(miss.real, 0), 0) / 1.5) ** 2
            )
            best = min(best, standing + 2 * min(self.misses, 2))
        return best + min(size, 4)

    def seek(self, glimpse: Glimpse, to_glimpse: np.ndarray, time_s: float) -> bool:
        """Whether it is still there. It is followed as it creeps, too slowly for the detector."""
        if self.look is None or inset(carry(to_glimpse, self.at), glimpse.pixels.shape[::-1]) < 0:
            return False
        ahead = self.mover["ahead"]
        behind, front, aside = (round(metres / PIXEL_M) for metres in (BEHIND_M, AHEAD_M, ASIDE_M))
        tall, wide = self.look.shape
        middle = self.at + ahead * PIXEL_M * (front - behind) / 2
        area = _cut(glimpse, to_glimpse, middle, ahead, (wide + behind + front, tall + 2 * aside))
        _, likeness, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(area, self.look, cv2.TM_CCOEFF_NORMED))
        if likeness < LIKENESS:
            self.misses += 1
            return False
        self.at += ahead * PIXEL_M * complex(x - behind, y - aside)
        self.misses, self.found_s = 0, time_s
        if likeness < RENEWAL:
            self.look = cv2.addWeighted(self.look, 0.7, area[y : y + tall, x : x + wide], 0.3, 0)
        return True


def lose(mover: Any, look: np.ndarray | None) -> Absentee:
    speed = abs(mover["velocity"])
    rest = mover["last_at"] + mover["ahead"] * min(speed**2 / (2 * BRAKING_MPS2), 1.5)
    return Absentee(mover.copy(), complex(rest), look, float(mover["last_s"]), bool(speed < STOPPING_MPS))


def portrait(glimpse: Glimpse, to_glimpse: np.ndarray, mover: Any) -> np.ndarray:
    length, width = (round(min(mover[side] + 0.5, MAX_PORTRAIT_M) / PIXEL_M) for side in ("length", "width"))
    return _cut(glimpse, to_glimpse, mover["at"], mover["ahead"], (length, width))


def _cut(glimpse: Glimpse, to_glimpse: np.ndarray, at: complex, ahead: complex, size: tuple[int, int]) -> np.ndarray:
    """Sampled twice as finely and averaged down, since the glimpse may be much finer than the cut."""
    step = ahead * PIXEL_M / 2
    warp = to_glimpse @ similarity(step, at - step * complex(size[0] - 0.5, size[1] - 0.5))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpPerspective(glimpse.pixels, warp, (2 * size[0], 2 * size[1]), None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA)
