"""Twins of `cpu_reference.windows`."""

from typing import Any

import numpy as np

from cpu_reference.formulas import final_score, window_box
from cpu_reference.layout import (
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
from cpu_reference.windows import feature_corners
from vehdet_gpu.backends.loops.compiling import inner, stage
from vehdet_gpu.backends.loops.simd import greater, lesser, load, pair_products, ramp, running_sum, store, widen

PITCH = CELLS_W + 1
PLANE = PITCH * (CELLS_H + 1)
PAIRED = 2 * HIDDEN
WINDOWS = ROWS * COLUMNS
U = np.uint64  # an unsigned index spares Numba's test for a negative one


def score_windows(cells: np.ndarray, cascade: Cascade) -> np.ndarray:
    return _score(cells, cascade, feature_corners(cascade.features))


@stage
def _score(cells: np.ndarray, cascade: Cascade, offsets: np.ndarray) -> np.ndarray:
    """Trees are the outer loop and the surviving windows the inner one, so that their loads overlap."""
    count, (trees, nodes) = cells.shape[1], cascade.thresholds.shape
    thresholds, leaves = cascade.thresholds, cascade.leaves
    out = np.full((len(cells), WINDOWS), REJECTED, np.int32)
    sums = np.zeros(count * PLANE, np.int32)
    origins, scores, at = np.empty(WINDOWS, np.uint32), np.empty(WINDOWS, np.int32), np.empty(WINDOWS, np.uint32)
    for k in range(len(cells)):
        for channel in range(count):
            above = ramp(CELLS_W) * 0
            for row in range(CELLS_H):
                line = load(cells, ((k * count + channel) * CELLS_H + row) * CELLS_W, CELLS_W)
                above = above + running_sum(widen(line, 32))
                store(sums, channel * PLANE + (row + 1) * PITCH + 1, above)
        for w in range(WINDOWS):
            origins[w], scores[w] = w // COLUMNS * (STEP_Y // CELL) * PITCH + w % COLUMNS * (STEP_X // CELL), 0
        alive = WINDOWS
        for tree in range(trees):
            for w in range(alive):
                at[w] = 0
            reached = 0
            while reached < nodes:
                for w in range(alive):
                    node, o = U(at[w]), U(origins[w])
                    value = sums[o + offsets[tree, node, 3]] - sums[o + offsets[tree, node, 2]]
                    value += sums[o + offsets[tree, node, 0]] - sums[o + offsets[tree, node, 1]]
                    at[w] = 2 * at[w] + 1 + (value > thresholds[tree, node])
                reached = 2 * reached + 1
            kept, least = 0, cascade.rejections[tree]
            for w in range(alive):
                score = scores[w] + leaves[tree, U(at[w] - nodes)]
                origins[U(kept)], scores[U(kept)] = origins[w], score
                kept += score >= least
            alive = kept
            if alive == 0:
                break
        for w in range(alive):
            row, column = origins[w] // PITCH // (STEP_Y // CELL), origins[w] % PITCH // (STEP_X // CELL)
            out[k, row * COLUMNS + column] = scores[w]
    return out.reshape(len(cells), ROWS, COLUMNS)


@inner
def _is_peak(scores: np.ndarray, k: int, row: int, column: int) -> bool:
    for y in range(max(row - 1, 0), min(row + 2, ROWS)):
        for x in range(max(column - 1, 0), min(column + 2, COLUMNS)):
            if scores[k, y, x] + (y * COLUMNS + x < row * COLUMNS + column) > scores[k, row, column]:
                return False
    return True


@stage
def _peaks(scores: np.ndarray, floor: int) -> np.ndarray:
    """[N, 3] patch, row and column."""
    out, n = np.empty((len(scores) * ((ROWS + 1) // 2) * ((COLUMNS + 1) // 2), 3), np.int64), 0
    for k, row, column in np.ndindex(scores.shape):
        if scores[k, row, column] >= floor and _is_peak(scores, k, row, column):
            out[n, 0], out[n, 1], out[n, 2], n = k, row, column, n + 1
    return out[:n]


@inner
def _layer(weights: np.ndarray, biases: np.ndarray, layer: int, inputs: np.ndarray, outputs: np.ndarray) -> None:
    """For two rows of inputs at once, since reading the weights takes longer than multiplying by them."""
    first = second = load(biases, layer * HIDDEN, HIDDEN)
    for k in range(len(weights)):
        pairs = load(weights, k * PAIRED, PAIRED)
        first = first + pair_products(pairs, load(inputs, 2 * k, 2))
        second = second + pair_products(pairs, load(inputs, inputs.shape[1] + 2 * k, 2))
    for row, sums in enumerate((first >> REFINER_SHIFT, second >> REFINER_SHIFT)):
        store(outputs, row * HIDDEN, sums)
        store(inputs, row * inputs.shape[1], lesser(greater(sums, 0), REFINER_LIMIT))


@stage
def peak_boxes(cells: np.ndarray, scores: np.ndarray, patches: np.ndarray, refiner: Refiner, limits: Any) -> Any:
    peaks, count, (tall, wide) = _peaks(scores, limits["candidate"]), cells.shape[1], WINDOW_CELLS
    inputs, fixes = np.empty((2, count * tall * wide), np.int16), np.zeros((2, HIDDEN), np.int32)
    out = np.empty(len(peaks), BOX)
    for n, (k, row, column) in enumerate(peaks):
        if n % 2 == 0 and len(refiner.first):
            for slot in range(2):
                source, top, left = peaks[min(n + slot, len(peaks) - 1)]
                for line in range(count * tall):
                    y = (source * count + line // tall) * CELLS_H + top * (STEP_Y // CELL) + line % tall
                    values = load(cells, y * CELLS_W + left * (STEP_X // CELL), 8)
                    store(inputs, (slot * count * tall + line) * wide, values)
            for layer, weights in enumerate((refiner.first, refiner.second, refiner.last)):
                _layer(weights, refiner.biases, layer, inputs, fixes)
        box, patch, fix = out[n], patches[k], fixes[n % 2]
        box["x"], box["y"], box["ux"], box["uy"], box["length"], box["width"] = window_box(
            patch, row, column, fix, limits["step_along"][patch["scale"]], limits["step_across"]
        )
        box["vx"], box["vy"], box["cluster"] = patch["vx"], patch["vy"], patch["cluster"]
        box["score"] = final_score(scores[k, row, column], fix)
    return out
