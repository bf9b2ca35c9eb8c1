"""A detector's results on labelled data, and what they cost at any threshold."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from vehdet_gpu.formations.fitting import Costs
from vehdet_gpu.tuned.parameters import Values

HELD_OUT = 1 / 3  # of the pictures or frames: they take no part in the choice, and check it

Picture = tuple[np.ndarray, np.ndarray, np.ndarray, float]  # [N, 5] boxes, [N] scores, [M, 2] labelled centres, GSD


class Tally(NamedTuple):
    hits: np.ndarray  # the scores of the detections that are labelled vehicles
    false: np.ndarray  # and of those that are not
    vehicles: int

    def counts(self, thresholds: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Hits and false alarms at each threshold."""
        hits, false = (len(s) - np.searchsorted(np.sort(s), thresholds) for s in (self.hits, self.false))
        return hits, false

    def risk(self, thresholds: np.ndarray | float, costs: Costs) -> np.ndarray:
        """The expected cost for each labelled vehicle. It is the paper's risk with the data's own priors, rescaled."""
        hits, false = self.counts(thresholds)
        return (costs.false_alarm * false + costs.miss * (self.vehicles - hits)) / max(self.vehicles, 1)


@dataclass(frozen=True)
class Outcome:
    tuning: Tally
    held_out: Tally
    pictures: list[Picture]  # some of them, for the formations


class Trial(Protocol):
    """A detector and labelled data. This is all that stills and video do not share."""

    detector: str  # a key of TRIED
    model: str | None  # its fingerprint
    defaults: Values  # the threshold among them
    floor: float  # the lowest threshold there is
    extent: str  # what was read, in words

    def run(self, values: Values) -> Outcome:
        """With the threshold at `floor`. `length_m` and `width_m` are always understood."""
