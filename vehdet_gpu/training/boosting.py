"""Fitting trees with scikit-learn, and turning them into an integer soft cascade."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from cpu_reference.layout import REJECTED, SCORE_ONE, Cascade
from vehdet_gpu.training.features import feature_values

NEVER = REJECTED // 2  # a rejection threshold that drops nothing
STAGE_TREES, STAGE_WINDOWS, STAGE_FEATURES = 8, 30_000, 400


class Tree(NamedTuple):
    """A complete binary tree, laid out as in `Cascade`, whose features are places in the pool."""

    features: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """[pool, N] feature values to [N] votes."""
        node, window = np.zeros(values.shape[1], int), np.arange(values.shape[1])
        for _ in range(len(self.features).bit_length()):
            node = 2 * node + 1 + (values[self.features[node], window] > self.thresholds[node])
        return self.leaves[node - len(self.features)]


class Sample(NamedTuple):
    """N windows to learn from."""

    values: np.ndarray  # [pool, N]
    is_vehicle: np.ndarray  # [N]
    weights: np.ndarray  # [N] how much each stands for
    scores: np.ndarray  # [N] by the trees so far


def adaboost(
    values: np.ndarray, is_vehicle: np.ndarray, trees: int, depth: int, rng: np.random.Generator
) -> list[Tree]:
    """Discrete AdaBoost from the beginning, as in the paper: each tree votes with plus or minus its weight."""
    learner = DecisionTreeClassifier(max_depth=depth, max_features=1 / 32)
    fitted = AdaBoostClassifier(learner, n_estimators=trees, random_state=int(rng.integers(2**31)))
    fitted.fit(values.T.astype(np.float32), is_vehicle)
    return [
        _complete(t.children_left, t.children_right, t.feature, t.threshold, (t.value[:, 0].argmax(1) - 0.5) * w, depth)
        for t, w in zip((estimator.tree_ for estimator in fitted.estimators_), fitted.estimator_weights_, strict=False)
    ]


def gradient_boost(sample: Sample, trees: int, depth: int, rate: float, rng: np.random.Generator) -> list[Tree]:
    """More trees for a sum that is the log of the odds of a vehicle.

    Among windows drawn in proportion to the error of the sum so far, the log of the odds is just what that sum
    lacks. So each stage is a fresh classifier on a small sample of hard windows, and the stages add up.
    """
    scores, added = sample.scores.astype(float), []
    for _ in range(trees // STAGE_TREES):
        weights = sample.weights * error(scores, sample.is_vehicle)
        drawn = np.sort(rng.choice(len(weights), min(STAGE_WINDOWS, 2 * len(weights)), p=weights / weights.sum()))
        if sample.is_vehicle[drawn].all() or not sample.is_vehicle[drawn].any():
            break
        features = rng.permutation(len(sample.values))[:STAGE_FEATURES]
        fitted = HistGradientBoostingClassifier(
            learning_rate=rate,
            max_iter=STAGE_TREES,
            max_depth=depth,
            max_leaf_nodes=None,
            min_samples_leaf=40,
            l2_regularization=20.0,
            max_bins=63,
            early_stopping=False,
            random_state=int(rng.integers(2**31)),
        ).fit(sample.values[features][:, drawn].T, sample.is_vehicle[drawn])
        start = fitted._baseline_prediction.item() / STAGE_TREES
        for n in (predictor.nodes for (predictor,) in fitted._predictors):
            tree = _complete(
                n["left"], n["right"], features[n["feature_idx"]], n["num_threshold"], n["value"] + start, depth
            )
            scores += tree(sample.values)
            added.append(tree)
    return added


def error(scores: np.ndarray, is_vehicle: np.ndarray | bool) -> np.ndarray:
    """The chance that these scores give to the wrong answer."""
    return expit(np.where(is_vehicle, -scores, scores) / np.float32(SCORE_ONE))


def _complete(
    left: np.ndarray, right: np.ndarray, feature: np.ndarray, threshold: np.ndarray, value: np.ndarray, depth: int
) -> Tree:
    """A fitted tree, in which `left` is not positive at a leaf, filled to the full depth by repeating early leaves."""
    nodes, inner = [0], 2**depth - 1
    for node in (nodes[k] for k in range(inner)):
        nodes += [left[node], right[node]] if left[node] > 0 else [node, node]
    splits = nodes[:inner]
    return Tree(np.maximum(feature[splits], 0), np.floor(threshold[splits]), np.rint(value[nodes[inner:]] * SCORE_ONE))


def to_cascade(trees: list[Tree], pool: np.ndarray) -> Cascade:
    features, thresholds, leaves = (np.array(parts, np.int32) for parts in zip(*trees, strict=True))
    return Cascade(pool[features], thresholds, leaves, np.full(len(trees), NEVER, np.int32))


def prune(trees: list[Tree], pool: np.ndarray, vehicles: np.ndarray, selection: float, loss: float) -> Cascade:
    """Direct backward pruning: reject as early as keeps these windows, if they would score above `selection`.

    Each tree may lose the share `loss` of them, mostly the same ones, so that a few odd vehicles do not slow it down.
    """
    values, cascade = feature_values(vehicles, pool), to_cascade(trees, pool)
    sums = np.cumsum([tree(values) for tree in trees], axis=0)
    kept = sums[:, sums[-1] > selection * SCORE_ONE]
    if not kept.size:
        return cascade
    return cascade._replace(rejections=np.quantile(kept, loss, axis=1, method="lower").astype(np.int32))
