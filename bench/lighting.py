"""Calibration from control patches against the fixed threshold, on labelled car parks in poor light."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from vehdet_gpu.counting import Counter, CountSettings, Vehicles
from vehdet_gpu.counting.calibration import Evidence, calibrate
from vehdet_gpu.io.pictures.labels import Still

from .stalls import read_stalls

FULL_STALLS, EMPTY_STALLS = 10, 20  # a picture's control patches, if it has twice as many


class Spoil(NamedTuple):
    light: float = 1  # the share of the contrast that is left
    haze: float = 0  # grey levels added
    blur_m: float = 0  # the Gaussian's sigma

    def __call__(self, grey: np.ndarray, gsd: float) -> np.ndarray:
        return cv2.GaussianBlur(grey, (0, 0), max(self.blur_m / gsd, 0.1)) * self.light + self.haze


CONDITIONS = {
    "as they are": Spoil(),
    "mild": Spoil(0.4, 40, 0.2),
    "poor": Spoil(0.2, 50, 0.35),
    "very poor": Spoil(0.1, 60, 0.45),
}


class Lot(NamedTuple):
    """A picture's labelled stalls, split into control patches and the rest, in which the count is judged."""

    empty: np.ndarray  # [N, 4, 2]
    full: np.ndarray
    judged: np.ndarray


def lot_of(still: Still) -> Lot | None:
    """The first stalls of each kind in the label file, which mostly lie side by side. None if there are too few."""
    stalls = read_stalls(still)
    held = _holding(stalls, still.boxes[:, :2])
    certain = ~held[:, ~still.usable].any(1)
    stalls, taken = stalls[certain], held[certain].any(1)
    empty = np.flatnonzero(~taken)[: min(EMPTY_STALLS, (~taken).sum() // 2)]
    full = np.flatnonzero(taken)[: min(FULL_STALLS, taken.sum() // 2)]
    if min(len(empty), len(full)) < 4:
        return None
    return Lot(stalls[empty], stalls[full], np.delete(stalls, np.append(empty, full), axis=0))


def candidates(stills: Iterable[Still], counter: Counter, spoil: Spoil) -> list[Vehicles]:
    rng = np.random.default_rng(0)

    def spoilt(still: Still) -> np.ndarray:
        grey = spoil(still.grey().astype(np.float32), still.gsd)
        return np.rint(grey + rng.standard_normal(grey.shape, np.float32)).clip(0, 255).astype(np.uint8)

    results = counter.search((None, spoilt(still), still.gsd) for still in stills)
    return [found for _, found in results if isinstance(found, Vehicles)]


def count_errors(stills: Sequence[Still], method: str, spoil: Spoil) -> tuple[float, float]:
    """The mean over sites of the relative error of the count in the judged stalls: fixed, then calibrated."""
    counter, sites = Counter(CountSettings(method)), defaultdict[str, np.ndarray](lambda: np.zeros(3))
    lots = [(still, lot) for still in stills if (lot := lot_of(still))]
    for (still, lot), found in zip(lots, candidates((still for still, _ in lots), counter, spoil), strict=True):
        empty, full = (
            Evidence(found.score[_holding(part, found.centres).any(0)], sum(map(cv2.contourArea, part)) * still.gsd**2)
            for part in (lot.empty, lot.full)
        )
        calibrated = calibrate(empty, full, counter.settings, counter.threshold, counter.floor).threshold
        places = still.boxes[:, :2], found.above(counter.threshold).centres, found.above(calibrated).centres
        sites[still.group] += [_holding(lot.judged, points).any(0).sum() for points in places]
    true, *counted = np.array(list(sites.values())).T
    fixed_error, calibrated_error = (abs(counted - true) / true).mean(1)
    return fixed_error, calibrated_error


def _holding(stalls: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[stalls, points] whether each convex outline holds each point."""
    corners = (stalls @ (1, 1j))[..., None]
    sides = ((np.roll(corners, -1, axis=1) - corners).conj() * (points @ (1, 1j) - corners)).imag
    return (sides > 0).all(1) | (sides < 0).all(1)
