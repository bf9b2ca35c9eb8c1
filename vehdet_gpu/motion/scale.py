"""Finding the GSD from the size of the cars, and checking telemetry against it.

Now and then a burst of a few frames goes through the detector. With nothing known, it is tried at a ladder of scales,
and the one that finds the most convincing vehicles wins. From there the median car fixes the scale. All of this
depends only on the frames and their times, so it comes out the same on every backend and for any batch size.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from cpu_reference.layout import MIN_SIDE, SCORE_ONE
from vehdet_gpu.backends.base import Backend, Chain
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.arrays import kept
from vehdet_gpu.motion.gauge import Gauge
from vehdet_gpu.schedule import Scheduler, Shot
from vehdet_gpu.settings import MAX_GSD, MIN_GSD, Settings, Window

CAR_M, MAX_CAR_M = 4.4, 6.0  # the median length, and the greatest that is taken for a car
LADDER = 0.6 / 1.5 ** np.arange(11)
MAX_VIEW_M = 1600  # no rung is tried at which a frame would be wider
MIN_EVIDENCE = 20.0
MIN_CARS, ENOUGH_CARS, REMEMBERED_CARS = 5, 30, 100  # sightings
BURST = 4  # frames
FIRST_INTERVAL_S, LAST_INTERVAL_S = 1.0, 10.0  # between bursts
PATIENCE_S = 10.0  # how long the first pass looks for more cars once it has some scale
AGREEMENT = 0.15  # how far apart two scales may be, as a log ratio, and still bear each other out
STEP = 0.015  # the GSD is held until it is out by this much
MAX_HELD_MB = 400  # of frames that can be read only once, while the first pass looks at them

Telemetry = Callable[[float], float | None]
Fallback = Callable[[], tuple[float, str] | None]  # the first frame's GSD and its source, asked for if nothing tells


class Burst(NamedTuple):
    shots: list[Shot]
    zoom: float


class ScaleFinder:
    """Serves one clip. A `unit` is a GSD over the gauge's zoom, so it stays the same as the camera climbs."""

    def __init__(
        self, backend: Backend, detect: Chain, settings: Settings, window: Window, telemetry: Telemetry | None
    ) -> None:
        self._backend, self._detect, self._settings, self._window = backend, detect, settings, window
        self._telemetry, self._trusted = telemetry, True
        self._unit, self._source = 0.0, "telemetry"
        self._cars: deque[float] = deque(maxlen=REMEMBERED_CARS)  # the unit that each one suggests
        self._burst: list[Shot] = []
        self._search_from(-math.inf)

    def scaled(self, read: Callable[[], Iterator[Shot]], repeatable: bool, fallback: Fallback | None) -> Iterator[Shot]:
        """The shots with their GSD. `read` is called twice if it is `repeatable`, and otherwise frames are held."""
        held: list[Shot] = []
        shots = read()
        seen = self._first_pass(shots, None if repeatable else held)
        if seen and not self._unit:
            if not (known := fallback and fallback()):
                raise VehdetError("too few moving cars were seen to tell the scale: give --gsd, in metres per pixel")
            self._unit, self._source = known
        shots = read() if repeatable else chain((held.pop(0) for _ in range(len(held))), shots)
        gauge, gsd = Gauge(self._backend, self._settings), 0.0
        for shot in shots:
            tied = gauge.follow(shot)
            if shot.frame >= seen:
                self._see(shot, gauge.zoom, tied)
            told = self._told(shot) if self._trusted else None
            wanted = min(max(told or self._unit * gauge.zoom, MIN_GSD), MAX_GSD)
            if abs(wanted - gsd) > STEP * wanted:
                gsd = float(f"{wanted:.3g}")
            yield shot._replace(pixels=kept(shot.pixels), gsd=gsd, gsd_source="telemetry" if told else self._source)

    def _first_pass(self, shots: Iterable[Shot], held: list[Shot] | None) -> int:
        """Look ahead until the scale of the first frame is known. Returns how many frames that took."""
        gauge, seen, start_s = Gauge(self._backend, self._settings), 0, 0.0
        for shot in shots:
            if held is not None:
                held.append(shot := shot._replace(pixels=kept(shot.pixels)))
            tied, start_s = gauge.follow(shot), start_s if seen else shot.time_s
            if self._cars and not tied:
                break
            self._see(shot, gauge.zoom, tied)
            seen += 1
            full = len(held or ()) * math.prod(shot.pixels.shape) > MAX_HELD_MB * 2**20
            if full or len(self._cars) >= ENOUGH_CARS or (self._unit and shot.time_s - start_s > PATIENCE_S):
                break
        return seen

    def _search_from(self, time_s: float) -> None:
        self._searching, self._next_s, self._interval_s = True, time_s, FIRST_INTERVAL_S
        self._evidence: Counter[float] = Counter()
        self._telling: deque[Burst] = deque(maxlen=4)

    def _told(self, shot: Shot) -> float | None:
        return self._telemetry(shot.time_s) if self._telemetry else None

    def _see(self, shot: Shot, zoom: float, tied: bool) -> None:
        if not tied:
            self._burst = []
            self._search_from(min(self._next_s, shot.time_s + FIRST_INTERVAL_S))
        if not self._cars and (told := self._told(shot)):
            self._unit = told / zoom
        if shot.time_s < (self._burst[-1].time_s + self._settings.lag_s if self._burst else self._next_s):
            return
        self._burst.append(shot._replace(pixels=kept(shot.pixels)))
        if len(self._burst) < BURST:
            return
        burst, self._burst = Burst(self._burst, zoom), []
        self._cars.extend(self._search(burst) if self._searching else self._measure(burst, self._unit))
        if self._cars:
            self._unit, self._source = float(np.median(self._cars)), "vehicles"
            if told := self._told(shot):
                self._trusted = abs(math.log(told / (self._unit * zoom))) < AGREEMENT
        self._next_s = burst.shots[0].time_s + self._interval_s
        enough = not self._searching and len(self._cars) >= ENOUGH_CARS
        self._interval_s = LAST_INTERVAL_S if enough else min(self._interval_s * 1.15, LAST_INTERVAL_S)

    def _search(self, burst: Burst) -> list[float]:
        """The cars seen so far, once it is clear at which scale they are cars."""
        found = Counter({unit: float(self._boxes(burst, unit)[1].sum()) for unit in LADDER.tolist()})
        self._evidence.update(found)
        if found.total():
            self._telling.append(burst)
        unit, evidence = self._evidence.most_common(1)[0]
        if not found.total() or evidence < MIN_EVIDENCE:
            return []
        for _ in range(4):  # boxes lean towards the usual size, so one correction falls short
            cars = [car for telling in self._telling for car in self._measure(telling, unit)]
            if len(cars) < MIN_CARS:
                return []
            unit = float(np.median(cars))
        if self._cars and abs(math.log(unit / self._unit)) > AGREEMENT:
            self._cars.clear()
        self._searching = False
        self._telling.clear()
        return cars

    def _measure(self, burst: Burst, unit: float) -> list[float]:
        lengths_m, _ = self._boxes(burst, unit)
        return (unit * CAR_M / lengths_m[lengths_m < MAX_CAR_M]).tolist()

    def _boxes(self, burst: Burst, unit: float) -> tuple[np.ndarray, np.ndarray]:
        """The lengths in metres of the convincing vehicles in a burst's last frame, and the evidence of each."""
        gsd, shape = unit * burst.zoom, burst.shots[0].pixels.shape
        factor = self._settings.factor(gsd)
        if not MIN_GSD <= gsd <= MAX_GSD or max(shape) * gsd > MAX_VIEW_M or min(shape) // factor < 2 * MIN_SIDE:
            return np.empty(0), np.empty(0)
        scheduler = Scheduler(self._settings, self._window)
        steps = [scheduler.step(shot._replace(gsd=gsd), factor) for shot in burst.shots]
        *_, (_, (boxes, _)) = self._backend.stream(self._detect, steps, at_once=self._backend.name == "cuda")
        evidence = boxes["score"] / SCORE_ONE - self._window.threshold - self._settings.sure
        return boxes["length"][evidence > 0] * gsd * factor, evidence[evidence > 0]
