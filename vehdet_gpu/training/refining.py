"""Fitting the perceptron that corrects a window's box and says how well it fits.

The boxes of false peaks must count for nothing, and scikit-learn's perceptrons cannot mask or mix their losses.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cpu_reference.layout import FIT, HIDDEN, ORIENTATIONS, REFINER_ONE, REFINER_SHIFT, SCORE_ONE, Refiner

HIDDEN_ONE = 128  # hidden units count 1/HIDDEN_ONE
BATCH = 512
RATE, DECAY = 2e-3, 0.1  # of AdamW; the rate falls to nothing by the last step
MIN_SPREAD = 30.0  # of an input, so that a nearly constant one gets no huge weight
BOX_WEIGHTS = np.array([0.6, 0.4, 0.6, 0.6, 0.3], np.float32)  # beside the loss of the score
TOLERANCES = np.array([1.7, 3.8, 2.8])  # errors across, along and in length that leave a box about half right
MIRRORED_FIX = np.array([-1, 1, 1, 1, -1], np.float32)


class Peaks(NamedTuple):
    """N windows such as the cascade passes on."""

    cells: np.ndarray  # [N, channels, 16, 8]
    scores: np.ndarray  # [N] by the cascade
    on_vehicle: np.ndarray  # [N]
    fixes: np.ndarray  # [N, 5] the corrections wanted for those that are


def fit_refiner(peaks: Peaks, epochs: int, rng: np.random.Generator, report: Callable[[float], None]) -> Refiner:
    count = len(peaks.cells)
    sample = peaks.cells[rng.choice(count, 5000)].reshape(5000, -1).astype(np.float32)
    mean, gain = sample.mean(0), 0.5 / np.maximum(sample.std(0), MIN_SPREAD)
    sizes = list(pairwise([len(mean), HIDDEN, HIDDEN, FIT + 1]))
    weights = [rng.normal(0, size[0] ** -0.5, size).astype(np.float32) for size in sizes]
    biases = [np.zeros(size[1], np.float32) for size in sizes]
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in weights + biases]

    batches = [b for _ in range(epochs) for b in np.array_split(rng.permutation(count), -(-count // BATCH))]
    for step, batch in enumerate(batches):
        cells, fixes = peaks.cells[batch], peaks.fixes[batch].astype(np.float32)
        if rng.random() < 0.5:
            cells, fixes = _mirrored(cells), fixes * MIRRORED_FIX
        inputs = cells.reshape(len(batch), -1) - mean
        inputs *= gain
        slopes = _slopes(weights, biases, inputs, fixes, peaks.scores[batch], peaks.on_vehicle[batch])
        rate = RATE * min((step + 1) / 100, 1 - step / len(batches))
        for values, slope, (first, second) in zip(weights + biases, slopes, moments, strict=True):
            first += 0.1 * (slope - first)
            second += max(0.01, 1 / (step + 1)) * (slope * slope - second)
            values -= rate * (first / (np.sqrt(second) + 1e-8) + DECAY * values)
        report((step + 1) / len(batches))

    weights[0] *= gain[:, None]
    biases[0] -= mean @ weights[0]
    return _in_integers(weights, biases)


def _mirrored(cells: np.ndarray) -> np.ndarray:
    channels = np.arange(cells.shape[1])
    channels[:ORIENTATIONS] = -channels[:ORIENTATIONS] % ORIENTATIONS
    return cells.view(np.uint64).take(channels, 1).byteswap().view(np.uint8)  # a row of a window is eight bytes


def _slopes(
    weights: list, biases: list, inputs: np.ndarray, fixes: np.ndarray, scores: np.ndarray, on_vehicle: np.ndarray
) -> list[np.ndarray]:
    """The gradient, by weights and then biases, of a Huber loss on the box and a logistic one on the final score."""
    layers = [inputs]
    for w, b in zip(weights[:2], biases, strict=False):
        layers.append(np.maximum(layers[-1] @ w + b, 0))
    out = layers[-1] @ weights[2] + biases[2]
    box = (2 * (out[:, :FIT] - fixes)).clip(-1, 1) * BOX_WEIGHTS * on_vehicle[:, None]
    fits = on_vehicle * expit((1 - np.linalg.norm((out[:, :3] - fixes[:, :3]) / TOLERANCES, axis=1)) * 8)
    errors = [np.column_stack([box, expit(out[:, FIT] + scores / SCORE_ONE) - fits]).astype(np.float32)]
    for k in (2, 1):
        errors.insert(0, errors[0] @ weights[k].T * (layers[k] > 0))
    return [layer.T @ error for layer, error in zip(layers, errors, strict=True)] + [error.sum(0) for error in errors]


def _in_integers(weights: list, biases: list) -> Refiner:
    spare = (0, HIDDEN - FIT - 1)
    weights[2], biases[2] = np.pad(weights[2], ((0, 0), spare)), np.pad(biases[2], spare)
    ones = np.array([1, HIDDEN_ONE, HIDDEN_ONE, REFINER_ONE])
    scaled = (np.rint(w * 2**REFINER_SHIFT * ones[k + 1] / ones[k]).clip(-32767, 32767) for k, w in enumerate(weights))
    first, second, last = (w.reshape(-1, 2, HIDDEN).transpose(0, 2, 1).astype(np.int16, order="C") for w in scaled)
    rounded = np.rint((np.array(biases) * ones[1:, None] + 0.5) * 2**REFINER_SHIFT).astype(np.int32)
    return Refiner(first, second, last, rounded)
