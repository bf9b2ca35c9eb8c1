"""Labelled pictures, as something to tune on."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from vehdet_gpu.counting.counter import Counter
from vehdet_gpu.counting.settings import CountSettings
from vehdet_gpu.counting.vehicles import Vehicles
from vehdet_gpu.detecting.run import Options
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.labels import Still, read_stills
from vehdet_gpu.tuned import fingerprint, with_values
from vehdet_gpu.tuned.parameters import THRESHOLD, TRIED, Values
from vehdet_gpu.tuning.risk import HELD_OUT, Outcome, Tally

USUAL_LIMIT = 24
HIT_M, EXCUSED_M = 1.2, 2.5  # from the centre of a labelled vehicle, and from that of a difficult one


class StillsTrial:
    def __init__(self, folder: Path, method: str, options: Options, limit: int | None) -> None:
        stills = read_stills(folder, options.gsd)
        picks = np.linspace(0, len(stills) - 1, min(limit or USUAL_LIMIT, len(stills))).round().astype(int)
        # Pictures of one sequence stay together, so the last third shows other vehicles than the rest.
        self._stills = sorted((stills[k] for k in picks), key=lambda still: still.group)
        self._settings = CountSettings(method)
        usual = Counter(self._settings, options.backend, options.model, device=options.device)
        self._counter = partial(Counter, backend=usual.backend.name, model=usual.model, device=options.device)
        self.detector, self.floor, self.extent = method, usual.floor, f"{len(picks)} of {len(stills)} pictures"
        self.model = fingerprint(usual.model) if usual.model else None
        self.defaults = {THRESHOLD: usual.threshold, **{name: getattr(self._settings, name) for name in TRIED[method]}}

    def run(self, values: Values) -> Outcome:
        counter = self._counter(with_values(self._settings, values))
        tallies, pictures = [], []
        for still, found in counter.search((still, still.grey(), still.gsd) for still in self._stills):
            if isinstance(found, VehdetError):
                raise VehdetError(f"{still.path}: {found}")
            tallies.append(_judged(found, still))
            pictures.append((found.boxes, found.score, still.boxes[:, :2], still.gsd))
        split = len(tallies) - round(HELD_OUT * len(tallies))
        return Outcome(_joined(tallies[:split]), _joined(tallies[split:]), pictures)


def _judged(found: Vehicles, still: Still) -> Tally:
    """The strongest detection near a vehicle is its hit, so the verdicts hold at every threshold."""
    found = found.ranked()
    wanted, difficult = still.boxes[still.usable, :2], still.boxes[~still.usable, :2]
    distance, nearest = KDTree(wanted).query(found.centres)
    near = np.flatnonzero(distance * still.gsd < HIT_M)
    hits = near[np.unique(nearest[near], return_index=True)[1]]
    false = KDTree(difficult).query(found.centres)[0] * still.gsd >= EXCUSED_M
    false[hits] = False
    return Tally(found.score[hits], found.score[false], len(wanted))


def _joined(tallies: list[Tally]) -> Tally:
    hits, false = (np.concatenate([[], *(tally[k] for tally in tallies)]) for k in (0, 1))
    return Tally(hits, false, sum(tally.vehicles for tally in tallies))
