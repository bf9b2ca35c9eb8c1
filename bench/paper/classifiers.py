"""The three vehicle models, each trained on the same vehicles and on rounds of its own false alarms."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from skimage.feature import hog, local_binary_pattern
from sklearn.svm import LinearSVC

from cpu_reference.camera import at_rest
from cpu_reference.layout import (
    COLUMNS,
    ORIENTATIONS,
    PATCH_H,
    PATCH_W,
    ROWS,
    SCORE_ONE,
    STEP_X,
    STEP_Y,
    WINDOW_H,
    WINDOW_W,
)
from cpu_reference.patches import cut
from cpu_reference.windows import window_cells
from vehdet_gpu.backends import loops
from vehdet_gpu.training import mining
from vehdet_gpu.training.boosting import Tree, adaboost, to_cascade
from vehdet_gpu.training.examples import Example
from vehdet_gpu.training.features import feature_values, random_pool

DEPTH, POOL, MINING_TREES = 2, 2000, (32, 64)
LBP_STEPS = (1, 4, 8, 16)  # grey levels: the four quantisations
SVM_GAIN = 3  # brings a margin near to the log of the odds, by which false alarms are drawn


class Classifier(Protocol):
    name: str

    def describe(self, picture: np.ndarray, patches: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """[features, N] for the windows in a [P, ROWS, COLUMNS] mask."""

    def fit(self, values: np.ndarray, is_vehicle: np.ndarray, trees: int, rng: np.random.Generator) -> None: ...

    def score(self, picture: np.ndarray, patches: np.ndarray) -> np.ndarray:
        """[P, ROWS, COLUMNS] int32."""


def train(model: Classifier, examples: list[Example], windows: int, trees: int, seed: int = 0) -> None:
    mine = mining.Mine(examples, ORIENTATIONS, np.random.default_rng(seed))

    def described(masks: Sequence[np.ndarray]) -> np.ndarray:
        used = ((e, mask, mask.any((1, 2))) for e, mask in zip(examples, masks, strict=True) if mask.any())
        return np.hstack([model.describe(e.pictures[0][0], e.patches[some], mask[some]) for e, mask, some in used])

    parts = [described(mine.draw(mining.vehicles, windows)[0])]
    for count in (*MINING_TREES, trees):
        if len(parts) > 1:
            mine.scores = [model.score(example.pictures[0][0], example.patches) for example in examples]
        parts.append(described(mine.draw(mining.false_alarms, windows)[0]))
        values = np.hstack(parts)
        model.fit(values, np.arange(values.shape[1]) < parts[0].shape[1], count, mine.rng)


class Channels:
    """The product's own features and cascade."""

    name = "channel features + AdaBoost"

    def __init__(self) -> None:
        self.pool = random_pool(np.random.default_rng(0), POOL, ORIENTATIONS)

    @staticmethod
    def cells(picture: np.ndarray, patches: np.ndarray) -> np.ndarray:
        return loops.channels((picture,), (picture,), (picture,), at_rest(), patches, ORIENTATIONS)

    def describe(self, picture: np.ndarray, patches: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return feature_values(window_cells(self.cells(picture, patches), *np.nonzero(chosen)), self.pool)

    def fit(self, values: np.ndarray, is_vehicle: np.ndarray, trees: int, rng: np.random.Generator) -> None:
        self.trees = adaboost(values, is_vehicle, trees, DEPTH, rng)
        self.cascade, self.vehicles = to_cascade(self.trees, self.pool), values[:, is_vehicle]

    def score(self, picture: np.ndarray, patches: np.ndarray) -> np.ndarray:
        return loops.score_windows(self.cells(picture, patches), self.cascade)


class Hog:
    """21 blocks of 8x8 pixels, 4 apart, each with four cells of nine bins: 756 values."""

    name = "HOG + SVM"

    def _windows(self, picture: np.ndarray, patches: np.ndarray) -> np.ndarray:
        """[P, ROWS, COLUMNS, 756]. The patches are stacked, so that the library is called only twice."""
        stacked = cut(picture, patches["maps"][:, 0]).reshape(-1, PATCH_W).astype(np.float32)
        out = np.empty((len(patches), ROWS, COLUMNS, 756), np.float32)
        for offset in (0, 1):
            part = stacked[:, offset * STEP_X :]
            cells = hog(part, 9, (4, 4), (len(part) // 4, part.shape[1] // 4), "L1", feature_vector=False)
            cells = cells.reshape(len(patches), PATCH_H // 4, -1, 9) * abs(np.array(np.gradient(part))).sum()
            blocks = sliding_window_view(cells, (2, 2), axis=(1, 2))
            blocks = _unit(np.minimum(_unit(blocks.reshape(*blocks.shape[:3], 36), 16), 0.2), 0.05)
            windows = sliding_window_view(blocks, (WINDOW_H // 4 - 1, WINDOW_W // 4 - 1), axis=(1, 2))
            out[:, :, offset::2] = windows.reshape(*windows.shape[:3], 756)
        return out

    def describe(self, picture: np.ndarray, patches: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return self._windows(picture, patches)[chosen].T

    def fit(self, values: np.ndarray, is_vehicle: np.ndarray, trees: int, rng: np.random.Generator) -> None:
        self.svm = LinearSVC(C=0.1, random_state=0).fit(values.T, is_vehicle)

    def score(self, picture: np.ndarray, patches: np.ndarray) -> np.ndarray:
        margins = self._windows(picture, patches) @ self.svm.coef_[0].astype(np.float32) + self.svm.intercept_
        return (margins * SVM_GAIN * SCORE_ONE).astype(np.int32)


def _unit(blocks: np.ndarray, damping: float) -> np.ndarray:
    return blocks / (np.linalg.norm(blocks, axis=-1, keepdims=True) + damping)


class MultiLbp:
    """Histograms of 256 patterns in eight blocks of 8x8 pixels, at four quantisations: 8,192 values."""

    name = "Multi-LBP + AdaBoost"

    def describe(
        self, picture: np.ndarray, patches: np.ndarray, chosen: np.ndarray, features: np.ndarray | None = None
    ) -> np.ndarray:
        stacked = cut(picture, patches["maps"][:, 0]).reshape(-1, PATCH_W)
        codes = np.array([local_binary_pattern(stacked // step, 8, 1) for step in LBP_STEPS], np.uint8)
        k, row, column = np.nonzero(chosen)
        return _histograms(
            codes, k * PATCH_H + row * STEP_Y, column * STEP_X, np.arange(8192) if features is None else features
        ).T

    def fit(self, values: np.ndarray, is_vehicle: np.ndarray, trees: int, rng: np.random.Generator) -> None:
        fitted = adaboost(values, is_vehicle, trees, DEPTH, rng)
        self.used = np.unique([tree.features for tree in fitted])
        self.trees = [Tree(np.searchsorted(self.used, tree.features), *tree[1:]) for tree in fitted]

    def score(self, picture: np.ndarray, patches: np.ndarray) -> np.ndarray:
        every = np.ones((len(patches), ROWS, COLUMNS), bool)
        values = np.ascontiguousarray(self.describe(picture, patches, every, self.used))
        return np.sum([tree(values) for tree in self.trees], axis=0).astype(np.int32).reshape(every.shape)


@njit
def _histograms(codes: np.ndarray, tops: np.ndarray, lefts: np.ndarray, features: np.ndarray) -> np.ndarray:
    out, counts = np.empty((len(tops), len(features)), np.uint8), np.empty(8192, np.uint8)
    for n in range(len(tops)):
        counts[:] = 0
        for step, y, x in np.ndindex(len(codes), WINDOW_H, WINDOW_W):
            counts[(step * 8 + y // 8 * 2 + x // 8) * 256 + codes[step, tops[n] + y, lefts[n] + x]] += 1
        out[n] = counts[features]
    return out
