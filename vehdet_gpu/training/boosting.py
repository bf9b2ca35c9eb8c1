"""Fitting trees with scikit-learn, and turning them into an integer soft cascade."""

from typing import NamedTuple

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

from cpu_reference.layout import REJECTED, SCORE_ONE, Cascade

from .features import feature_values

NEVER = REJECTED // 2  # a rejection threshold that drops nothing


class Tree(NamedTuple):
    """A fitted tree's nodes. At a leaf, `left` is not positive."""

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray


def adaboost(values: np.ndarray, is_vehicle: np.ndarray, trees: int, depth: int, seed: int) -> list[Tree]:
    """Discrete AdaBoost, as in the paper: each tree votes with plus or minus its weight."""
    learner = DecisionTreeClassifier(max_depth=depth, max_features=1 / 32)
    fitted = AdaBoostClassifier(learner, n_estimators=trees, random_state=seed)
    fitted.fit(np.asfortranarray(values, np.float32), is_vehicle)
    return [
        Tree(t.children_left, t.children_right, t.feature, t.threshold, (t.value[:, 0].argmax(1) - 0.5) * weight)
        for t, weight in zip((e.tree_ for e in fitted.estimators_), fitted.estimator_weights_, strict=False)
    ]


def gradient_boost(values: np.ndarray, is_vehicle: np.ndarray, trees: int, depth: int, seed: int) -> list[Tree]:
    """Boosting with real-valued leaves, whose sum is the log of the odds of a vehicle."""
    fitted = HistGradientBoostingClassifier(
        learning_rate=min(0.5, 3 / trees**0.5),
        max_iter=trees,
        max_depth=depth,
        max_leaf_nodes=None,
        min_samples_leaf=40,
        l2_regularization=5.0,
        max_features=0.3,
        max_bins=63,
        class_weight="balanced",  # so the sum starts from 0
        early_stopping=False,
        random_state=seed,
    ).fit(values, is_vehicle)
    return [
        Tree(n["left"], n["right"], n["feature_idx"], n["num_threshold"], n["value"])
        for n in (predictor.nodes for (predictor,) in fitted._predictors)
    ]


def to_cascade(trees: list[Tree], pool: np.ndarray, depth: int) -> Cascade:
    """Complete each tree to the full depth, by repeating the leaves that come early."""
    inner = 2**depth - 1
    features, thresholds, leaves = [], [], []
    for tree in trees:
        nodes = [0]
        for node in (nodes[k] for k in range(inner)):
            nodes += [tree.left[node], tree.right[node]] if tree.left[node] > 0 else [node, node]
        features.append(pool[np.maximum(tree.feature[nodes[:inner]], 0)])
        thresholds.append(np.floor(tree.threshold[nodes[:inner]]))
        leaves.append(np.rint(tree.value[nodes[inner:]] * SCORE_ONE))
    return Cascade(*(np.array(array, np.int32) for array in (features, thresholds, leaves, [NEVER] * len(trees))))


def partial_sums(cascade: Cascade, windows: np.ndarray) -> np.ndarray:
    """[N, T] the score of each window after each tree."""
    trees, nodes = cascade.thresholds.shape
    values = feature_values(windows, cascade.features.reshape(-1, 5)).reshape(-1, trees, nodes)
    right = values > cascade.thresholds
    at = np.zeros((len(windows), trees, 1), int)
    for _ in range(nodes.bit_length()):
        at = 2 * at + 1 + np.take_along_axis(right, at, 2)
    return cascade.leaves[np.arange(trees), at[..., 0] - nodes].cumsum(1)


def prune(cascade: Cascade, vehicles: np.ndarray, selection: float) -> Cascade:
    """Direct backward pruning: reject as early as loses none of these vehicles that would score above `selection`."""
    sums = partial_sums(cascade, vehicles)
    kept = sums[sums[:, -1] > selection * SCORE_ONE]
    return cascade._replace(rejections=kept.min(0).astype(np.int32)) if len(kept) else cascade
