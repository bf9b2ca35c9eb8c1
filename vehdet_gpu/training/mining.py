"""Choosing windows to learn from, out of the millions that the examples hold."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.ndimage import maximum_filter

from cpu_reference.layout import REJECTED, SCORE_ONE, Cascade
from vehdet_gpu.backends import loops
from vehdet_gpu.backends.host import usable_cores
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.training.boosting import error
from vehdet_gpu.training.examples import BACKGROUND, UNCLEAR, VEHICLE, Example


class Mine:
    """Examples, and the scores that the latest cascade gave to their windows."""

    def __init__(self, examples: list[Example], channels: int, rng: np.random.Generator) -> None:
        self.examples, self.channels, self.rng = examples, channels, rng
        self.scores = [np.zeros(example.labels.shape, np.int32) for example in examples]

    def score(self, cascade: Cascade) -> None:
        self.scores = on_all_cores(
            lambda example: loops.score_windows(example.cells(self.channels), cascade), self.examples
        )

    def draw(
        self, need: Callable[[Example, np.ndarray], np.ndarray], count: int
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """About `count` windows, in proportion to their need: a mask for each example, and what each stands for."""
        needs = on_all_cores(need, self.examples, self.scores)
        masks = [weights > 0 for weights in needs]
        flat = np.concatenate([weights[mask] for weights, mask in zip(needs, masks, strict=True)] or [[]])
        if not len(flat):
            raise VehdetError("the pictures gave no windows to learn from: check their GSD and labels")
        chance = _chances(flat, count)
        drawn = self.rng.random(len(flat), np.float32) < chance
        for mask, part in zip(masks, np.split(drawn, np.cumsum([mask.sum() for mask in masks])), strict=False):
            mask[mask] = part
        return masks, flat[drawn] / chance[drawn]

    def windows(self, masks: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(
            on_all_cores(lambda example, mask: example.windows(self.channels, mask), self.examples, masks)
        )

    def best_windows(self, cascade: Cascade) -> np.ndarray:
        """The best-scoring window of each vehicle: the one that pruning must not lose."""
        self.score(cascade)
        return self.windows(on_all_cores(_best, self.examples, self.scores))


def picked(arrays: Iterable[np.ndarray], masks: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([array[mask] for array, mask in zip(arrays, masks, strict=True)])


def vehicles(example: Example, scores: np.ndarray) -> np.ndarray:
    return _shared_out(example, example.labels == VEHICLE)


def false_alarms(example: Example, scores: np.ndarray) -> np.ndarray:
    """Background, the more of it the higher it scores."""
    return ((example.labels == BACKGROUND) * (error(scores, is_vehicle=False) + 1e-6)).astype(np.float32)


def mistakes(background: float, example: Example, scores: np.ndarray) -> np.ndarray:
    """Any window that the cascade kept, by how wrong its score is. `background` is one's worth beside a vehicle."""
    worth = vehicles(example, scores) + (example.labels == BACKGROUND) * np.float32(background)
    return (worth * (scores > REJECTED) * error(scores, example.labels == VEHICLE)).astype(np.float32)


def likely_peaks(floor: float, example: Example, scores: np.ndarray) -> np.ndarray:
    """The windows that the refiner will be given: those that score about the best of their neighbours."""
    behind = (maximum_filter(scores, (1, 3, 3)) - scores) / np.float32(SCORE_ONE)
    return np.where((example.vehicle != UNCLEAR) & (scores > floor * SCORE_ONE), np.exp(-behind), 0).astype(np.float32)


def _best(example: Example, scores: np.ndarray) -> np.ndarray:
    fitting, mask = np.flatnonzero(example.labels == VEHICLE), np.zeros(example.labels.shape, bool)
    fitting = fitting[np.argsort(-scores.flat[fitting], kind="stable")]
    mask.flat[fitting[np.unique(example.vehicle.flat[fitting], return_index=True)[1]]] = True
    return mask


def _shared_out(example: Example, mask: np.ndarray) -> np.ndarray:
    """Weights that give each vehicle the same say, in however many patches it shows."""
    _, vehicle, windows = np.unique(example.vehicle[mask], return_inverse=True, return_counts=True)
    weights = np.zeros(mask.shape, np.float32)
    weights[mask] = 1 / windows[vehicle]
    return weights


def _chances(weights: np.ndarray, count: int) -> np.ndarray:
    """The chance of each item to be in a sample of about `count`: in proportion to its weight, but at most 1."""
    gain = count / weights.sum()
    for _ in range(5):  # an item can be taken only once, so the others must make up for the heavy ones
        gain *= count / np.minimum(weights * gain, 1).sum()
    return np.minimum(weights * gain, 1)


def on_all_cores(function: Callable, *sequences: Iterable) -> list:
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(function, *sequences))
