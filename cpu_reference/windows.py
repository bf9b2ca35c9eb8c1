"""The sliding window: the soft cascade's scores, their peaks, and a box for each peak."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .formulas import final_score, window_box
from .layout import (
    BOX,
    CELL,
    CELLS_H,
    CELLS_W,
    COLUMNS,
    HIDDEN,
    REFINER_LIMIT,
    REFINER_SHIFT,
    REJECTED,
    ROWS,
    STEP_X,
    STEP_Y,
    WINDOW_CELLS,
    Cascade,
    Refiner,
)


def integrals(cells: np.ndarray) -> np.ndarray:
    """[P, C, H, W] to [P, C, H + 1, W + 1] sums of everything above and to the left."""
    return np.pad(cells, ((0, 0), (0, 0), (1, 0), (1, 0))).cumsum(2, np.uint32).cumsum(3, np.uint32)


def rectangle_sums(sums: np.ndarray, patch: Any, features: np.ndarray, y: Any, x: Any) -> np.ndarray:
    """The values of [N, 5] features in windows whose first cell is (x, y)."""
    channel, left, top, right, bottom = features.T
    inner = sums[patch, channel, y + bottom, x + right] + sums[patch, channel, y + top, x + left]
    return inner - sums[patch, channel, y + top, x + right] - sums[patch, channel, y + bottom, x + left]


def feature_corners(features: np.ndarray) -> np.ndarray:
    """[..., 5] features to the [..., 4] places of their corners in a patch's flattened integrals, row by row."""
    rows = features[..., :1] * (CELLS_H + 1) + features[..., [2, 2, 4, 4]]
    return (rows * (CELLS_W + 1) + features[..., [1, 3, 1, 3]]).astype(np.uint16, order="C")


def score_windows(cells: np.ndarray, cascade: Cascade) -> np.ndarray:
    """[P, C, CELLS_H, CELLS_W] cells to [P, ROWS, COLUMNS] scores, REJECTED where the cascade gave up."""
    sums, nodes = integrals(cells), cascade.thresholds.shape[1]
    patch, row, column = np.indices((len(cells), ROWS, COLUMNS)).reshape(3, -1)
    score = np.zeros(len(patch), np.int32)
    for features, thresholds, leaves, rejection in zip(*cascade, strict=True):
        node = np.zeros(len(patch), int)
        for _ in range(nodes.bit_length()):
            value = rectangle_sums(sums, patch, features[node], row * (STEP_Y // CELL), column * (STEP_X // CELL))
            node = 2 * node + 1 + (value > thresholds[node])
        score = score + leaves[node - nodes]
        patch, row, column, score = (values[score >= rejection] for values in (patch, row, column, score))
    out = np.full((len(cells), ROWS, COLUMNS), REJECTED, np.int32)
    out[patch, row, column] = score
    return out


def window_cells(cells: np.ndarray, patch: Any, row: Any, column: Any) -> np.ndarray:
    """[N, C, *WINDOW_CELLS] what each of N windows covers."""
    every = sliding_window_view(cells, WINDOW_CELLS, (2, 3))
    return every[patch, :, row * (STEP_Y // CELL), column * (STEP_X // CELL)]


def refine(inputs: np.ndarray, refiner: Refiner) -> np.ndarray:
    """[N, inputs] cells to [N, HIDDEN] outputs, of which the first correct the box and its score."""
    if not len(refiner.first):
        return np.zeros((len(inputs), HIDDEN), np.int64)
    values = inputs.astype(float)  # exact at these sizes, and far faster to multiply than integers
    for weights, biases in zip(refiner[:3], refiner.biases, strict=True):
        sums = (values @ weights.transpose(0, 2, 1).reshape(-1, HIDDEN) + biases).astype(np.int64) >> REFINER_SHIFT
        values = sums.clip(0, REFINER_LIMIT).astype(float)
    return sums


def peak_boxes(cells: np.ndarray, scores: np.ndarray, patches: np.ndarray, refiner: Refiner, limits: Any) -> np.ndarray:
    """The first suppression: a BOX for each window that is good enough and beats its eight neighbours."""
    rank = scores * np.int64(ROWS * COLUMNS) - np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS)
    around = sliding_window_view(np.pad(rank, ((0, 0), (1, 1), (1, 1)), "edge"), (3, 3), (1, 2))
    k, row, column = np.nonzero((rank == around.max((3, 4))) & (scores >= limits["candidate"]))

    inputs = window_cells(cells, k, row, column)
    fix = refine(inputs.reshape(len(k), np.prod(inputs.shape[1:])), refiner)

    boxes, found = np.empty(len(k), BOX), patches[k]
    boxes["x"], boxes["y"], boxes["ux"], boxes["uy"], boxes["length"], boxes["width"] = window_box(
        found, row, column, fix.T, limits["step_along"][found["scale"]], limits["step_across"]
    )
    boxes["vx"], boxes["vy"], boxes["cluster"] = found["vx"], found["vy"], found["cluster"]
    boxes["score"] = final_score(scores[k, row, column], fix.T)
    return boxes
