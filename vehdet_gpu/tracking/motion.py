"""Frame-to-frame association: a constant-velocity Kalman filter for each moving vehicle, in metres."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

PLACE_M = 0.45  # scatter of a detection's centre
ACCELERATION = 6.0  # spectral density, m²/s³
FIRST_SPEED_MPS, FIRST_SPEED_SPREAD_MPS = 6.0, 12.0  # a detection has a heading but no speed
ALONG_SHARE = 0.14  # of its length, by which a box slides along a vehicle
JITTER_S = 0.025  # by which a picture may have been taken off its timestamp
ACROSS_M, VEER = 0.45, 0.12  # scatter to the side, and what each metre unseen adds to it
TURN = 0.4  # scatter of the heading, in radians
GATE = 14.0  # squared standard deviations

MOVER = np.dtype(
    [
        *[(name, "c16") for name in ("at", "velocity", "ahead", "first_at", "last_at")],
        *[(name, "f8") for name in ("pp", "pv", "vv")],  # the covariance of place and velocity, alike in x and y
        *[(name, "f8") for name in ("first_s", "last_s", "length", "width", "weight", "evidence")],
        *[(name, "i8") for name in ("serial", "id", "hits")],  # the id is 0 until it is confirmed
    ]
)


class Boxes(NamedTuple):
    """One frame's detections on the ground."""

    at: np.ndarray  # [N] complex
    ahead: np.ndarray  # [N] complex, of unit length
    length: np.ndarray
    width: np.ndarray
    score: np.ndarray
    weight: np.ndarray  # how far its size and centre are to be believed

    def take(self, rows: np.ndarray) -> "Boxes":
        return Boxes(*(column[rows] for column in self))


def predict(movers: np.ndarray, seconds: float) -> None:
    pv, vv, noise = movers["pv"], movers["vv"], ACCELERATION * seconds
    movers["at"] += movers["velocity"] * seconds
    movers["pp"] += seconds * (2 * pv + seconds * (vv + noise / 3))
    pv += seconds * (vv + noise / 2)
    vv += noise


def match(movers: np.ndarray, boxes: Boxes, time_s: float) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the movers and of the boxes that belong together."""
    speed, ahead = abs(movers["velocity"]), movers["ahead"]
    along = movers["pp"] + PLACE_M**2 + (ALONG_SHARE * movers["length"]) ** 2 + (JITTER_S * speed) ** 2
    near = abs(boxes.at.real - movers["at"].real[:, None]) < np.sqrt(GATE * along)[:, None] + 1
    m, b = np.nonzero(near)
    offset = (boxes.at[b] - movers["at"][m]) * ahead[m].conj()
    across = ACROSS_M**2 + (0.04 * movers["length"]) ** 2 + (VEER * speed * (time_s - movers["last_s"])) ** 2
    # A box that covers only part of a long vehicle has its centre elsewhere.
    slide = np.maximum(abs(offset.real) - abs(boxes.length[b] - movers["length"][m]) / 2, 0)
    cost = slide**2 / along[m] + offset.imag**2 / across[m] + abs(boxes.ahead[b] - ahead[m]) ** 2 / TURN**2
    gain = np.zeros(near.shape)
    # The better known a track, the stronger its claim.
    gain[m, b] = np.where(cost < GATE, GATE + 8 - cost - np.log1p(movers["pp"])[m] - 3 * (movers["id"] == 0)[m], 0)
    rows, columns = linear_sum_assignment(gain, maximize=True)
    paired = gain[rows, columns] > 0
    return rows[paired], columns[paired]


def correct(movers: np.ndarray, rows: np.ndarray, boxes: Boxes, time_s: float) -> None:
    at, pp, pv = movers["at"][rows], movers["pp"][rows], movers["pv"][rows]
    surprise = boxes.at - at
    spread = pp + PLACE_M**2 + ((boxes.length - movers["length"][rows]) / 2) ** 2
    movers["at"][rows] = movers["last_at"][rows] = at + surprise * (pp / spread)
    movers["velocity"][rows] += surprise * (pv / spread)
    movers["vv"][rows] -= pv * pv / spread
    movers["pp"][rows], movers["pv"][rows] = pp * (1 - pp / spread), pv * (1 - pp / spread)

    follow = np.minimum(0.2 + 3 * (time_s - movers["last_s"][rows]), 0.8)
    ahead = (1 - follow) * movers["ahead"][rows] + follow * boxes.ahead
    movers["ahead"][rows] = ahead / abs(ahead)
    movers["weight"][rows] = weight = movers["weight"][rows] + boxes.weight
    for name, sizes in (("length", boxes.length), ("width", boxes.width)):
        movers[name][rows] += (sizes - movers[name][rows]) * (boxes.weight / weight)
    movers["evidence"][rows] += boxes.score
    movers["hits"][rows] += 1
    movers["last_s"][rows] = time_s


def begin(boxes: Boxes, first_serial: int, time_s: float) -> np.ndarray:
    movers = np.zeros(len(boxes.at), MOVER)
    movers["at"] = movers["first_at"] = movers["last_at"] = boxes.at
    movers["ahead"], movers["velocity"] = boxes.ahead, FIRST_SPEED_MPS * boxes.ahead
    movers["pp"], movers["vv"] = PLACE_M**2, FIRST_SPEED_SPREAD_MPS**2
    movers["first_s"] = movers["last_s"] = time_s
    movers["length"], movers["width"], movers["weight"] = boxes.length, boxes.width, boxes.weight
    movers["serial"], movers["hits"], movers["evidence"] = first_serial + np.arange(len(movers)), 1, boxes.score
    return movers
