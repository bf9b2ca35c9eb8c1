"""Twins of `cpu_reference.clusters`."""

from typing import Any

import numpy as np

from cpu_reference.formulas import in_lane
from cpu_reference.layout import BLOCK, CLUSTER, COVER_ACROSS, COVER_ALONG, ONE
from vehdet_gpu.backends.loops.compiling import inner, stage


@inner
def band(vectors: np.ndarray, y: float, reach: float) -> tuple[int, int]:
    """A range that holds every vector within reach of a row. Vectors come in order of their rows of blocks."""
    ends = 0, 0
    for edge in (y - reach - BLOCK, y + reach + BLOCK):
        low, high = 0, len(vectors)
        while low < high:
            middle = (low + high) // 2
            if vectors[middle]["y"] < edge * ONE:
                low = middle + 1
            else:
                high = middle
        ends = ends[1], low
    return ends


@stage
def _local_means(vectors: np.ndarray, limits: Any) -> np.ndarray:
    means, reach = np.empty_like(vectors), limits["along"] + limits["across"]
    for i, vector in enumerate(vectors):
        members = weight = x = y = vx = vy = np.int64(0)
        for j in range(*band(vectors, vector["y"] / ONE, reach)):
            other = vectors[j]
            if abs(other["x"] - vector["x"]) > reach * ONE:
                continue
            if in_lane(vector, other, limits["along"], limits["across"], limits)[0]:
                w = np.int64(other["weight"])
                members, weight, x, y = members + 1, weight + w, x + w * other["x"], y + w * other["y"]
                vx, vy = vx + w * other["vx"], vy + w * other["vy"]
        mean = means[i]
        mean["x"], mean["y"], mean["vx"], mean["vy"] = x // weight, y // weight, vx // weight, vy // weight
        enough = members >= limits["min_cluster"] and weight >= limits["min_weight"]
        mean["weight"] = weight * (enough and (mean["vx"] != 0 or mean["vy"] != 0))
    return means


@stage
def cluster(vectors: np.ndarray, limits: Any) -> np.ndarray:
    means, along, across = _local_means(vectors, limits), limits["along"], limits["across"]
    out, reach = np.empty(len(vectors), CLUSTER), max(limits["lane"] + across, 2 * (along + across))
    covered, leads = means["weight"] == 0, np.zeros(len(vectors), np.bool_)
    for i in np.argsort(-means["weight"], kind="mergesort"):
        if covered[i]:
            continue
        mean, back, front = means[i], 0.0, 0.0
        for j in range(*band(vectors, mean["y"] / ONE, reach)):
            if abs(vectors[j]["x"] - mean["x"]) > reach * ONE:
                continue
            near, ahead = in_lane(mean, vectors[j], limits["lane"], across, limits)
            if near:
                back, front = min(back, ahead), max(front, ahead)
            covered[j] |= in_lane(mean, means[j], along * COVER_ALONG, across * COVER_ACROSS, limits)[0]
        found, leads[i] = out[i], True
        found["x"], found["y"], found["vx"], found["vy"] = mean["x"], mean["y"], mean["vx"], mean["vy"]
        found["span"] = np.rint((front - back) * ONE)
    return out[leads]
