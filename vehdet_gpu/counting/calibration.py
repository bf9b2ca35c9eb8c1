"""A threshold for one picture, from places that are known to be empty or full, by the Neyman-Pearson rule."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vehdet_gpu.counting.settings import CountSettings

CONFIDENCE = 0.95
ELBOW_ROOM_M = 0.7  # that a parked vehicle adds to its length and its width
SPREADS = 3  # standard deviations below the mean score of the full patches
MIN_PLACES = 3  # of a kind, for it to be used at all


class Evidence(NamedTuple):
    """The control patches of one kind, as one picture shows them."""

    scores: np.ndarray  # [N] of the candidates in them
    area_m2: float


@dataclass(frozen=True)
class Calibration:
    threshold: float
    calibrated: bool = False
    caveat: str | None = None  # why the false-alarm bound is not assured


def calibrate(empty: Evidence, full: Evidence, settings: CountSettings, usual: float, floor: float) -> Calibration:
    """Most detections, with false alarms below their bound and the ROC curve still steeper than `settings.slope`.

    Each vehicle-sized place in a patch is one trial. `usual` is the fixed threshold, and `floor` the lowest score.
    """
    place_m2 = (settings.length_m + ELBOW_ROOM_M) * (settings.width_m + ELBOW_ROOM_M)
    vacant, taken = empty.area_m2 / place_m2, full.area_m2 / place_m2
    needed = math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - settings.false_alarms))
    caveat = None
    if vacant < needed:
        caveat = (
            f"the empty control patches have room for {int(vacant)} vehicles, too few to support a false-alarm bound "
            f"of {settings.false_alarms:.3g}, which takes {needed} ({needed * place_m2:.0f} square metres)"
        )
    if vacant < MIN_PLACES:
        return Calibration(usual, False, f"{caveat}; the fixed threshold was used")

    # An empirical curve has one point for each gap between scores. They run from the strictest threshold down.
    scores = np.unique(np.concatenate([empty.scores, full.scores]))[::-1]
    upper, lower = np.append(np.inf, scores), np.append(np.nextafter(scores, np.inf), floor)
    false, found = (len(side.scores) - np.searchsorted(np.sort(side.scores), upper) for side in (empty, full))
    # In a patch too small for the bound, one stray car would break it, and take the threshold above every vehicle.
    allowed = false / max(vacant, needed) < settings.false_alarms
    if taken < MIN_PLACES or not len(full.scores):
        lack = "no full control patch shows a vehicle, so the threshold can only be raised"
        return Calibration(max(usual, float(lower[allowed][-1])), True, f"{caveat}; {lack}" if caveat else lack)

    # Where the slope of the curve's convex hull falls to a value is where this difference is greatest.
    gain = found / max(taken, len(full.scores)) - settings.slope * false / vacant
    best = int(np.argmax(np.where(allowed, gain, -np.inf)))
    if best == 0:
        doubt = "the full control patches look no fuller than the empty ones, so the fixed threshold was used"
        return Calibration(usual, False, doubt)
    # The whole gap gives that point. A few vehicles seldom include the faintest, so their spread is allowed for.
    wanted = min(usual, full.scores.mean() - SPREADS * full.scores.std(), upper[best])
    return Calibration(float(max(wanted, lower[best])), True, caveat)
