"""The sliding window, with any classifier, set of scales and step."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from cpu_reference.layout import BOX, CELLS_H, CELLS_W, FILL, ONE, SCORE_ONE, STEP_X, STEP_Y, WINDOW_H
from vehdet_gpu.appearance.model import NO_REFINER
from vehdet_gpu.backends import loops
from vehdet_gpu.training.recipes import RECIPES

from .samples import Sample

WINDOW = RECIPES["paper"].window
_ELEVEN = np.geomspace(3.8, 15, 11)
# The vehicle's length in metres, and the width of a window's pixel.
STRATEGIES = {
    "1: eleven scales, both ways": [(length, WINDOW.pixel_m * length / WINDOW.lengths_m[0]) for length in _ELEVEN],
    "2: eleven lengths": [(length, WINDOW.pixel_m) for length in _ELEVEN],
    "3: three lengths": [(length, WINDOW.pixel_m) for length in WINDOW.lengths_m],
}
*_, THREE_LENGTHS = STRATEGIES.values()
LOWEST_SCORE = -3 * SCORE_ONE  # below any threshold worth trying

Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def changed(limits: Any, **values: Any) -> Any:
    copy = np.array([limits])
    for name, value in values.items():
        copy[name] = value
    return copy[0]


def placed(
    sample: Sample, scales: Sequence[tuple[float, float]] = THREE_LENGTHS, dense: bool = False
) -> Iterator[tuple]:
    """Patches with their limits, a scale at a time. Shifted copies fill in the places between the 2x4 steps."""
    for (length_m, pixel_m), right, down in product(
        scales, range(STEP_X if dense else 1), range(STEP_Y if dense else 1)
    ):
        along, across = length_m / (WINDOW_H * FILL * sample.gsd), pixel_m / sample.gsd
        limits = changed(
            sample.limits, step_along=along, step_across=across, min_span=(0, np.inf, np.inf), candidate=LOWEST_SCORE
        )
        clusters = sample.clusters.copy()
        ahead = clusters["vx"] + 1j * clusters["vy"]
        shift = ahead / abs(ahead) * (down * along - 1j * right * across) * ONE
        clusters["x"], clusters["y"] = clusters["x"] + shift.real, clusters["y"] + shift.imag
        yield loops.place_patches(clusters, sample.camera, sample.camera, limits), limits


def peaks(sample: Sample, score: Scorer, **how: Any) -> np.ndarray:
    """The boxes that the first suppression leaves."""
    boxes, no_cells = [np.empty(0, BOX)], np.empty((0, 1, CELLS_H, CELLS_W), np.uint8)
    for patches, limits in placed(sample, **how) if len(sample.clusters) else ():
        boxes.append(loops.peak_boxes(no_cells, score(sample.picture, patches), patches, NO_REFINER, limits))
    return np.concatenate(boxes, dtype=BOX)


def suppressed(sample: Sample, boxes: np.ndarray, overlap: float | None = None) -> np.ndarray:
    """An overlap that is given serves within and across clusters, since one of ours is about one vehicle."""
    overlaps = {} if overlap is None else {"overlap": overlap, "duplicate": overlap}
    return loops.suppress(boxes, sample.vectors, changed(sample.limits, candidate=LOWEST_SCORE, **overlaps))


def detect(sample: Sample, score: Scorer, **how: Any) -> np.ndarray:
    return suppressed(sample, peaks(sample, score, **how))
