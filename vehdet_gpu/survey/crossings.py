"""Where a vehicle's path crosses the gates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vehdet_gpu.sites.marks import Gate
from vehdet_gpu.tracking.records import places

DIRECTIONS = ("forward", "backward")
CLEAR_M = 1.0  # a vehicle must get this far from a gate's line before it can cross back


class Crossing(NamedTuple):
    time_s: float
    gate: str
    direction: str  # one of DIRECTIONS
    id: int
    kind: str
    speed_mps: float
    along_m: float  # from the gate's start


def find_crossings(path: np.ndarray, gates: Sequence[Gate], gsd: float) -> list[Crossing]:
    """In order of time. `path` is one vehicle's ROWs, and `gsd` turns the gates' pixels into metres."""
    return sorted(crossing for gate in gates for crossing in _crossings(path, gate, gsd))


def _crossings(path: np.ndarray, gate: Gate, gsd: float) -> Iterator[Crossing]:
    offset = places(path) - np.multiply(gate.start, gsd)
    beyond, along = offset @ gate.forward, offset @ np.subtract(gate.end, gate.start) / gate.length
    clear = abs(beyond) >= CLEAR_M
    if not clear.any():
        return
    clear[[0, -1]] = True
    side, marks = beyond >= 0, np.flatnonzero(clear)
    steps = np.flatnonzero(np.diff(side))
    for end in marks[1:][np.diff(side[marks])]:
        k = steps[steps < end][-1]  # of several wobbles over the line, the one that stood
        share = beyond[k] / (beyond[k] - beyond[k + 1])
        time_s, speed, where = (
            float(v[k] + share * (v[k + 1] - v[k])) for v in (path["time_s"], path["speed_mps"], along)
        )
        if 0 <= where <= gate.length * gsd:
            direction = DIRECTIONS[0 if side[end] else 1]
            yield Crossing(time_s, gate.name, direction, int(path["id"][0]), str(path["class"][-1]), speed, where)


def inward(gates: Sequence[Gate]) -> dict[str, str]:
    """For each gate, the direction that leads in among the others."""
    middles = np.array([np.add(gate.start, gate.end) / 2 for gate in gates]).reshape(-1, 2)
    centre = middles.sum(axis=0) / max(len(gates), 1)
    return {g.name: DIRECTIONS[int(g.forward @ (centre - m) < 0)] for g, m in zip(gates, middles, strict=True)}
