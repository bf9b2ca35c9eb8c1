"""A survey's CSV files."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from vehdet_gpu.io.tables.spreadsheet import write_csv
from vehdet_gpu.survey.figures import Figures, spread
from vehdet_gpu.tracking.records import CLASSES, KMH

Rows = Iterator[Sequence[object]]  # the header first
INTERVAL = ("start_s", "end_s", "start_clock", "observed_s")
UNSEEN_IN, UNSEEN_OUT = "(not seen to enter)", "(not seen to leave)"


def crossings(figures: Figures) -> Rows:
    yield "time_s", "clock", "gate", "direction", "id", "class", "speed_kmh", "along_gate_m"
    for c in figures.crossings:
        yield c.time_s, figures.clock(c.time_s), c.gate, c.direction, c.id, c.kind, c.speed_mps * KMH, c.along_m


def counts(figures: Figures) -> Rows:
    yield *INTERVAL, "gate", "direction", *CLASSES, "total"
    observed = {gate: figures.observed_s(gate) for gate in figures.gates}
    for index in range(len(figures.intervals)):
        for way in figures.ways:
            numbers = [figures.counts[index, *way, kind] for kind in CLASSES]
            yield *_interval(figures, index), observed[way[0]][index], *way, *numbers, sum(numbers)


def movements(figures: Figures) -> Rows:
    yield *INTERVAL, "origin", "destination", *CLASSES, "total"
    observed = {gate: figures.observed_s(gate) for gate in figures.gates}
    made = [(a, b) for a in figures.gates for b in figures.gates if figures.matrix[a, b]]
    for index in range(len(figures.intervals)):
        for movement in made:
            numbers = [figures.movements[index, *movement, kind] for kind in CLASSES]
            observed_s = min(observed[gate][index] for gate in movement)
            yield *_interval(figures, index), observed_s, *movement, *numbers, sum(numbers)


def matrix(figures: Figures) -> Rows:
    yield "origin", *figures.gates, UNSEEN_OUT
    for origin in figures.gates:
        yield origin, *(figures.matrix[origin, to] for to in [*figures.gates, None])
    yield UNSEEN_IN, *(figures.matrix[None, to] for to in [*figures.gates, None])


def speeds(figures: Figures) -> Rows:
    statistics = ("mean", "median", "p85")
    yield "gate", "direction", "vehicles", *(f"{s}_kmh" for s in statistics), *(f"{s}_headway_s" for s in statistics)
    for way in figures.ways:
        yield *way, *spread(figures.speeds_kmh(way)), *spread(figures.headways_s(way))[1:]


def zones(figures: Figures) -> Rows:
    yield "zone", "vehicles", "mean_time_s", "mean_kmh"
    for zone in figures.study.site.zones if figures.study.site else ():
        visits = figures.study.visits[zone.name]
        seconds, metres = (sum(visit[k] for visit in visits) for k in range(2))
        yield zone.name, len(visits), *((seconds / len(visits), KMH * metres / seconds) if seconds else (None, None))


def vehicles(figures: Figures) -> Rows:
    measures = "length_m", "first_s", "last_s", "distance_m"
    yield "id", "class", *measures, "running_kmh", "stopped_s", "origin", "destination"
    for v in sorted(figures.study.vehicles, key=lambda vehicle: vehicle.id):
        yield *v[:6], v.running_mps * KMH, v.stopped_s, v.origin, v.destination


def unusable(figures: Figures) -> Rows:
    yield "start_s", "end_s", "start_clock", "reason", "gate"
    for stretch in chain(figures.study.stretches, *figures.study.unseen.values()):
        yield stretch.start_s, stretch.end_s, figures.clock(stretch.start_s), stretch.reason, stretch.gate


TABLES = {
    "counts.csv": counts,
    "movements.csv": movements,
    "od_matrix.csv": matrix,
    "speeds.csv": speeds,
    "crossings.csv": crossings,
    "zones.csv": zones,
    "vehicles.csv": vehicles,
    "unusable.csv": unusable,
}


def write_tables(figures: Figures, folder: Path) -> None:
    for name, table in TABLES.items():
        rows = ([round(cell, 2) + 0 if isinstance(cell, float) else cell for cell in row] for row in table(figures))
        write_csv(folder / name, [str(cell) for cell in next(rows)], rows)


def _interval(figures: Figures, index: int) -> tuple[object, ...]:
    start_s, end_s = figures.intervals[index]
    return start_s, end_s, figures.clock(start_s)
