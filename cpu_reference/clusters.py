"""Groups of motion vectors that lie together and move alike."""

from typing import Any

import numpy as np

from .formulas import in_lane
from .layout import CLUSTER, COVER_ACROSS, COVER_ALONG, ONE

MOTION = ["x", "y", "vx", "vy"]


def local_means(vectors: np.ndarray, limits: Any) -> np.ndarray:
    """For each VECTOR, the weighted mean of those round it. Its weight is their sum, or 0 if they are too few."""
    means = np.empty_like(vectors)
    for mean, vector in zip(means, vectors, strict=True):
        group = vectors[in_lane(vector, vectors, limits["along"], limits["across"], limits)[0]]
        weights = group["weight"].astype(np.int64)
        for name in MOTION:
            mean[name] = weights @ group[name] // weights.sum()
        enough = len(group) >= limits["min_cluster"] and weights.sum() >= limits["min_weight"]
        mean["weight"] = weights.sum() if enough and (mean["vx"] or mean["vy"]) else 0
    return means


def cluster(vectors: np.ndarray, limits: Any) -> np.ndarray:
    """A CLUSTER for each local mean that no heavier cluster covers, with the span of like motion in its lane."""
    means = local_means(vectors, limits)
    cover = limits["along"] * COVER_ALONG, limits["across"] * COVER_ACROSS
    covered, leads = means["weight"] == 0, np.zeros(len(means), bool)
    for k in np.argsort(-means["weight"], kind="stable"):
        if not covered[k]:
            leads[k] = True
            covered |= in_lane(means[k], means, *cover, limits)[0]

    out = np.empty(leads.sum(), CLUSTER)
    out[MOTION] = means[leads][MOTION]
    for found in out:
        near, along = in_lane(found, vectors, limits["lane"], limits["across"], limits)
        found["span"] = np.rint((along[near].max(initial=0) - along[near].min(initial=0)) * ONE)
    return out
