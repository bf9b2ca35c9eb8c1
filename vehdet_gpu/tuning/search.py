"""Ranking the parameters by their effect on the risk, and choosing their values."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.formations.fitting import Costs, fit_boundary
from vehdet_gpu.formations.samples import Samples, gather
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.settings import USUAL_LENGTH_M, USUAL_WIDTH_M
from vehdet_gpu.tuned.boundary import Boundary
from vehdet_gpu.tuned.parameters import THRESHOLD, TRIED, Values
from vehdet_gpu.tuning.risk import Outcome, Trial

MIN_VEHICLES = 20  # labelled, to tune on
MIN_GAIN = 0.02  # share of the risk that a change must save; less is noise
SENSITIVE = 0.25  # share of the largest effect
THRESHOLD_STEPS = 30  # between the floor and the default; there are three times as many above it
MIN_LINES = 30  # with a formation and without, for a boundary of one's own
SIZES = np.array([0.6, 0.8, 1, 1.25, 1.6])  # wrong lengths and widths, over the usual ones


@dataclass(frozen=True)
class Sweep:
    """One parameter, the others at their defaults. Each value has its best threshold, as calibration would give it."""

    name: str
    values: np.ndarray
    risks: np.ndarray

    @property
    def effect(self) -> float:
        return float(np.ptp(self.risks))


@dataclass(frozen=True)
class Tuning:
    sweeps: list[Sweep]  # largest effect first
    defaults: Values
    chosen: Values
    risks: dict[str, tuple[float, float]]  # with the defaults and with the best values found, on each part of the data
    confirmed: bool  # if not, the held-out part did worse, and `chosen` is the defaults
    lines: Samples
    boundary: Boundary | None
    sizes_m: tuple[np.ndarray, np.ndarray]  # [L] lengths and [W] widths
    size_effect: np.ndarray  # [L, W, 2] share of the vehicles found, and of the detections that are false

    def sensitive(self, sweep: Sweep) -> bool:
        return sweep.effect > SENSITIVE * self.sweeps[0].effect


class _Runs:
    """Runs each set of values once."""

    def __init__(self, trial: Trial, costs: Costs, progress: Progress) -> None:
        self._trial, self._costs, self._progress = trial, costs, progress
        self._done: dict[frozenset, Outcome] = {}
        self._expected = sum(map(len, TRIED[trial.detector].values())) + len(SIZES) ** 2
        step = (trial.defaults[THRESHOLD] - trial.floor) / THRESHOLD_STEPS
        self.thresholds = (trial.floor + step * np.arange(4 * THRESHOLD_STEPS + 1)).round(3)

    def outcome(self, values: Values) -> Outcome:
        values = {name: value for name, value in values.items() if name != THRESHOLD}
        if (key := frozenset(values.items())) not in self._done:
            self._progress(len(self._done), self._expected)
            self._done[key] = self._trial.run(values)
        return self._done[key]

    def risks(self, values: Values) -> np.ndarray:
        return self.outcome(values).tuning.risk(self.thresholds, self._costs)


def tune(trial: Trial, costs: Costs, progress: Progress = no_progress) -> Tuning:
    runs, defaults = _Runs(trial, costs, progress), trial.defaults
    start = runs.outcome(defaults)
    if start.tuning.vehicles < MIN_VEHICLES:
        raise VehdetError(f"only {start.tuning.vehicles} labelled vehicles can be tuned on; {MIN_VEHICLES} are needed")
    if not len(start.tuning.hits):
        raise VehdetError("no labelled vehicle is found at any threshold: check the GSD, and that the labels fit")

    sweeps = []
    for name, tried in TRIED[trial.detector].items():
        values = sorted({*tried, defaults[name]})
        sweeps.append(Sweep(name, np.array(values), np.array([runs.risks(defaults | {name: v}).min() for v in values])))
    sweeps.sort(key=lambda sweep: -sweep.effect)

    # Two changes that each help may not help together, so each is tried again on top of those before it.
    best = dict(defaults)
    for sweep in sweeps:
        changed = best | {sweep.name: sweep.values[sweep.risks.argmin()].item()}
        if sweep.risks.min() < runs.risks(defaults).min() and _gains(runs.risks(changed).min(), runs.risks(best).min()):
            best = changed
    curve, found = runs.risks(best), runs.outcome(best)
    if _gains(curve.min(), float(found.tuning.risk(defaults[THRESHOLD], costs))):
        best[THRESHOLD] = float(np.quantile(runs.thresholds[curve == curve.min()], 0.5, method="nearest"))
    # A threshold that loses over half of the vehicles is outside the working range.
    working = runs.thresholds <= max(np.median(found.tuning.hits), best[THRESHOLD], defaults[THRESHOLD])
    sweeps.append(Sweep(THRESHOLD, runs.thresholds[working], curve[working]))

    parts = {"tuned on": (start.tuning, found.tuning), "held out": (start.held_out, found.held_out)}
    risks = {
        name: (float(before.risk(defaults[THRESHOLD], costs)), float(after.risk(best[THRESHOLD], costs)))
        for name, (before, after) in parts.items()
        if before.vehicles
    }
    confirmed = all(after <= before for before, after in risks.values())
    chosen = best if confirmed else defaults

    pictures = runs.outcome(chosen).pictures
    lines = gather((boxes[score >= chosen[THRESHOLD]], labels, gsd) for boxes, score, labels, gsd in pictures)
    enough = trial.detector != "video" and min(lines.present.sum(), (~lines.present).sum()) >= MIN_LINES
    sizes = (SIZES * USUAL_LENGTH_M).round(2), (SIZES * USUAL_WIDTH_M).round(2)
    return Tuning(
        sweeps=sorted(sweeps, key=lambda sweep: -sweep.effect),
        defaults=defaults,
        chosen=chosen,
        risks=risks,
        confirmed=confirmed,
        lines=lines,
        boundary=fit_boundary(*lines, costs) if enough else None,
        sizes_m=sizes,
        size_effect=_size_effect(runs, chosen, *sizes),
    )


def _gains(risk: float, before: float) -> bool:
    return risk < (1 - MIN_GAIN) * before


def _size_effect(runs: _Runs, values: Values, lengths: np.ndarray, widths: np.ndarray) -> np.ndarray:
    shares = []
    for length, width in product(lengths.tolist(), widths.tolist()):
        tally = runs.outcome(values | {"length_m": length, "width_m": width}).tuning
        hits, false = tally.counts(values[THRESHOLD])
        shares.append((hits / tally.vehicles, false / max(int(hits + false), 1)))
    return np.reshape(shares, (len(lengths), len(widths), 2))
