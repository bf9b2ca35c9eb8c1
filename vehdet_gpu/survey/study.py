"""What a survey keeps of the tracks as they pass: a few numbers a vehicle."""

import random
from collections import defaultdict
from itertools import compress
from typing import NamedTuple

import numpy as np

from vehdet_gpu.geometry.homography import carry
from vehdet_gpu.geometry.points import inset
from vehdet_gpu.settings import MAX_GAP_S
from vehdet_gpu.sites.site import Site
from vehdet_gpu.survey.crossings import Crossing, find_crossings, inward
from vehdet_gpu.tracking.paths import Paths
from vehdet_gpu.tracking.records import Tracks, places

MAX_DRAWN, MAX_POINTS = 1500, 300  # paths, drawn by lot, and the points of each
STANDING_MPS = 0.5
BLIND = "The camera's motion was lost: a cut, blur or bare ground"
ELSEWHERE = "The view could not be matched to the reference picture"
NO_VIDEO = "No video"
OUT_OF_VIEW = "The gate was out of view"


class Vehicle(NamedTuple):
    id: int
    kind: str
    length_m: float
    first_s: float
    last_s: float
    distance_m: float
    running_mps: float  # its mean speed while it moved
    stopped_s: float
    origin: str | None  # the first gate and the last. Of a single crossing, whichever its direction makes it
    destination: str | None
    gate_s: float | None  # when it crossed its first gate


class Stretch(NamedTuple):
    """Time in which no vehicle could be counted."""

    start_s: float
    end_s: float
    reason: str
    gate: str | None = None  # if it concerns only one


class Study:
    def __init__(self, site: Site | None) -> None:
        self.site, self.gates = site, site.gates if site else ()
        self.inward = inward(self.gates)
        self.vehicles: list[Vehicle] = []
        self.crossings: list[Crossing] = []
        self.visits: dict[str, list[tuple[float, float]]] = defaultdict(list)  # seconds and metres, by zone
        self.stretches: list[Stretch] = []
        self.unseen: dict[str, list[Stretch]] = {gate.name: [] for gate in self.gates}
        self.drawn: list[np.ndarray] = []  # [N, 3] reference pixels and speed
        self.end_s = 0.0
        self._paths, self._lot, self._placed = Paths(), random.Random(0), 0
        self._middles = np.array([(complex(*gate.start) + complex(*gate.end)) / 2 for gate in self.gates], complex)
        self._last_s = self._step_s = 0.0

    def add(self, tracks: Tracks, reference_gsd: float) -> None:
        """Take the next frame. `reference_gsd` is the tracker's."""
        time_s = tracks.time_s
        if time_s - self._last_s > MAX_GAP_S:
            _extend(self.stretches, Stretch(self.end_s, time_s, NO_VIDEO))
        else:
            self._step_s = time_s - self._last_s
        self._last_s, self.end_s = time_s, time_s + self._step_s
        if self.site and tracks.ground:
            _extend(self.stretches, Stretch(time_s, self.end_s, ELSEWHERE))
        elif not tracks.usable:
            _extend(self.stretches, Stretch(time_s, self.end_s, BLIND))
        elif self.gates:
            middles = carry(np.linalg.inv(tracks.to_ground), self._middles * reference_gsd)
            for gate in compress(self.unseen, inset(middles, tracks.size) < 0):
                _extend(self.unseen[gate], Stretch(time_s, self.end_s, OUT_OF_VIEW, gate))
        for path in self._paths.add(tracks):
            if not (self.site and path["ground"][0]):
                self._record(path, reference_gsd)

    def lost(self, gate: str | None = None) -> list[Stretch]:
        """When nothing could be counted, anywhere or at this gate, in order."""
        return sorted(self.stretches + (self.unseen[gate] if gate else []), key=lambda stretch: stretch.start_s)

    def _record(self, path: np.ndarray, gsd: float) -> None:
        crossings = find_crossings(path, self.gates, gsd)
        self.crossings += crossings
        seconds, speed = np.diff(path["time_s"]), (path["speed_mps"][1:] + path["speed_mps"][:-1]) / 2
        moving, last = speed > STANDING_MPS, path[-1]
        distance_m, moving_s = float(seconds @ (speed * moving)), float(seconds @ moving)
        self.vehicles.append(
            Vehicle(
                int(last["id"]),
                str(last["class"]),
                float(last["length_m"]),
                float(path["time_s"][0]),
                float(last["time_s"]),
                distance_m,
                distance_m / moving_s if moving_s else 0.0,
                float(seconds @ ~moving),
                *self._movement(crossings),
                crossings[0].time_s if crossings else None,
            )
        )
        if path["ground"][0]:
            return
        pixels = places(path) / gsd
        for zone in self.site.zones if self.site else ():
            if (inside := zone.contains((pixels[1:] + pixels[:-1]) / 2)).any():
                self.visits[zone.name].append((float(seconds @ inside), float(seconds @ (speed * moving * inside))))
        self._keep_for_drawing(np.column_stack([pixels, path["speed_mps"]]))

    def _movement(self, crossings: list[Crossing]) -> tuple[str | None, str | None]:
        if len(crossings) != 1:
            return (crossings[0].gate, crossings[-1].gate) if crossings else (None, None)
        gate = crossings[0].gate
        return (gate, None) if crossings[0].direction == self.inward[gate] else (None, gate)

    def _keep_for_drawing(self, points: np.ndarray) -> None:
        """A fair sample of all the paths so far, each without the points at which it stood."""
        going = points[:, 2] > STANDING_MPS
        points = points[going | np.roll(going, 1) | np.roll(going, -1)]
        points = points[:: len(points) // MAX_POINTS + 1].astype(np.float32)
        self._placed += 1
        if len(self.drawn) < MAX_DRAWN:
            self.drawn.append(points)
        elif (place := self._lot.randrange(self._placed)) < MAX_DRAWN:
            self.drawn[place] = points


def _extend(stretches: list[Stretch], new: Stretch) -> None:
    """Stretches with one reason are joined if too little lies between them to detect in."""
    if stretches and new.start_s <= (last := stretches[-1]).end_s + MAX_GAP_S:
        start_s = stretches.pop().start_s if last.reason == new.reason else max(new.start_s, last.end_s)
        new = new._replace(start_s=start_s, end_s=max(start_s, new.end_s))
    stretches.append(new)
