"""Fitting the perceptron that corrects a window's box."""

from collections.abc import Callable

import numpy as np
from sklearn.neural_network import MLPRegressor

from cpu_reference.formulas import REFINER_ONE
from cpu_reference.layout import HIDDEN, REFINER_SHIFT, Refiner

HIDDEN_ONE = 128  # hidden units count 1/HIDDEN_ONE
RATES = (1e-3, 2e-5)  # in the first and the last epoch
CHUNK = 20_000  # windows held as floats at a time
MIN_SPREAD = 30.0  # of an input, so that a nearly constant one gets no huge weight


def fit_refiner(
    windows: np.ndarray, fixes: np.ndarray, epochs: int, seed: int, report: Callable[[float], None]
) -> Refiner:
    """[N, channels, 16, 8] cells and the [N, 5] corrections wanted for them."""
    rng = np.random.default_rng(seed)
    inputs = windows.reshape(len(windows), -1)
    sample = inputs[rng.choice(len(inputs), 5000)].astype(np.float32)
    mean, spread = sample.mean(0), 2 * np.maximum(sample.std(0), MIN_SPREAD)
    net = MLPRegressor(
        hidden_layer_sizes=(HIDDEN, HIDDEN),
        alpha=0.02,
        batch_size=min(256, len(inputs) // 2),
        shuffle=False,
        random_state=seed,
    )
    for done, rate in enumerate(np.linspace(*RATES, epochs), 1):
        for chunk in np.array_split(rng.permutation(len(inputs)), -(-len(inputs) // CHUNK)):
            net.partial_fit((inputs[chunk] - mean) / spread, fixes[chunk].astype(np.float32))
            net._optimizer.learning_rate_init = rate
        report(done / epochs)

    weights, biases = list(net.coefs_), list(net.intercepts_)
    weights[0] = weights[0] / spread[:, None]
    biases[0] = biases[0] - mean @ weights[0]
    spare = (0, HIDDEN - fixes.shape[1])
    weights[2], biases[2] = np.pad(weights[2], ((0, 0), spare)), np.pad(biases[2], spare)
    ones = np.array([1, HIDDEN_ONE, HIDDEN_ONE, REFINER_ONE])
    layers = [
        np.rint(w * 2**REFINER_SHIFT * ones[k + 1] / ones[k]).clip(-32767, 32767).astype(np.int16)
        for k, w in enumerate(weights)
    ]
    rounded = np.rint((np.array(biases) * ones[1:, None] + 0.5) * 2**REFINER_SHIFT).astype(np.int32)
    return Refiner(layers[0], layers[1], layers[2], rounded)
