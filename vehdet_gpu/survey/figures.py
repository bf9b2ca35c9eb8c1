"""A study's counts and statistics, for the tables and the report alike."""

import math
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vehdet_gpu.survey.crossings import DIRECTIONS, Crossing
from vehdet_gpu.survey.study import Study
from vehdet_gpu.tracking.records import KMH

MIN_BREAK_S = 2.0  # no headway is taken across a longer stretch without usable video


class Interval(NamedTuple):
    start_s: float  # from the first frame; the first may begin before it, on the clock
    end_s: float


class Spread(NamedTuple):
    n: int
    mean: float | None = None
    median: float | None = None
    p85: float | None = None


def spread(values: list[float] | np.ndarray) -> Spread:
    if not len(values):
        return Spread(0)
    return Spread(len(values), float(np.mean(values)), *np.percentile(values, [50, 85]).tolist())


class Figures:
    """Intervals begin at round times of the clock if `start` is known, and otherwise with the recording."""

    def __init__(self, study: Study, interval_s: float, start: datetime | None) -> None:
        self.study, self.interval_s, self.start = study, interval_s, start
        midnight = start and start.replace(hour=0, minute=0, second=0, microsecond=0)
        self._lead_s = (start - midnight).total_seconds() % interval_s if start and midnight else 0
        self.gates = [gate.name for gate in study.gates]
        self.ways = [(gate, direction) for gate in self.gates for direction in DIRECTIONS]
        self.crossings = sorted(study.crossings)
        self.passing: dict[tuple[str, str], list[Crossing]] = defaultdict(list)
        for crossing in self.crossings:
            self.passing[crossing.gate, crossing.direction].append(crossing)
        self.counts = Counter((self._interval(c.time_s), c.gate, c.direction, c.kind) for c in self.crossings)
        self.matrix = Counter((v.origin, v.destination) for v in study.vehicles)
        self.movements = Counter(
            (self._interval(v.gate_s), v.origin, v.destination, v.kind) for v in study.vehicles if v.gate_s is not None
        )

    @cached_property
    def intervals(self) -> list[Interval]:
        count = max(math.ceil((self.study.end_s + self._lead_s) / self.interval_s - 1e-6), 1)
        edges = np.arange(count + 1) * self.interval_s - self._lead_s
        return list(map(Interval, edges[:-1].tolist(), edges[1:].tolist()))

    def observed_s(self, gate: str | None = None) -> list[float]:
        """How much of each interval has usable video, with this gate in view."""
        edges = np.append(self.intervals[0].start_s, [interval.end_s for interval in self.intervals])
        observed = np.diff(edges.clip(0, self.study.end_s))
        for stretch in self.study.lost(gate):
            observed -= np.diff(edges.clip(stretch.start_s, stretch.end_s))
        return observed.clip(0).round(1).tolist()

    def unseen_s(self) -> dict[str, float]:
        """How long each gate was out of view, of those that ever were."""
        return {gate: sum(s.end_s - s.start_s for s in lost) for gate, lost in self.study.unseen.items() if lost}

    def speeds_kmh(self, way: tuple[str, str]) -> list[float]:
        return [crossing.speed_mps * KMH for crossing in self.passing[way]]

    def headways_s(self, way: tuple[str, str]) -> np.ndarray:
        """Between one vehicle and the next in the same direction, in whatever lane."""
        times = np.array([crossing.time_s for crossing in self.passing[way]])
        breaks = [each.start_s for each in self.study.lost(way[0]) if each.end_s - each.start_s > MIN_BREAK_S]
        return np.diff(times)[np.diff(np.searchsorted(breaks, times)) == 0]

    def clock(self, time_s: float) -> str | None:
        """Such as 2024-05-01 07:30:00."""
        return f"{self.start + timedelta(seconds=time_s + 1e-3):%Y-%m-%d %H:%M:%S}" if self.start else None

    def when(self, time_s: float) -> str:
        """The time of day, or else the time since the first frame."""
        return clock[11:] if (clock := self.clock(time_s)) else duration(time_s)

    def _interval(self, time_s: float) -> int:
        return min(int((time_s + self._lead_s) // self.interval_s), len(self.intervals) - 1)


def duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
