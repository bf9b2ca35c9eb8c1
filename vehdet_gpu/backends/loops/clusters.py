"""Twins of `cpu_reference.clusters`."""

from typing import Any

import numpy as np

from cpu_reference.formulas import alike, norm, offsets
from cpu_reference.layout import BLOCK, CLUSTER, ONE

from .compiling import inner, stage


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


@inner
def _place(leader: Any, other: Any, reach: float, limits: Any) -> float:
    """How far ahead of the leader another vector lies, if it shares its lane and motion; else infinity."""
    dx, dy = (other["x"] - leader["x"]) / ONE, (other["y"] - leader["y"]) / ONE
    if not alike(leader, other, limits["same_shift"]):
        return np.inf
    speed = norm(leader["vx"], leader["vy"])
    along, across = offsets(dx, dy, leader["vx"] / speed, leader["vy"] / speed)
    return along if abs(across) <= reach else np.inf


@stage
def cluster(vectors: np.ndarray, limits: Any) -> np.ndarray:
    means, reach = np.zeros_like(vectors), limits["along"] + limits["across"]
    for i, vector in enumerate(vectors):
        members = weight = x = y = vx = vy = 0
        for j in range(*band(vectors, vector["y"] / ONE, reach)):
            other = vectors[j]
            if (
                abs(other["x"] - vector["x"]) <= reach * ONE
                and abs(_place(vector, other, limits["across"], limits)) <= limits["along"]
            ):
                w = np.int64(other["weight"])
                members, weight, x, y = members + 1, weight + w, x + w * other["x"], y + w * other["y"]
                vx, vy = vx + w * other["vx"], vy + w * other["vy"]
        mean = means[i]
        mean["x"], mean["y"], mean["vx"], mean["vy"] = x // weight, y // weight, vx // weight, vy // weight
        enough = members >= limits["min_cluster"] and weight >= limits["min_weight"]
        mean["weight"] = weight * (enough and (mean["vx"] != 0 or mean["vy"] != 0))
    out, n = np.empty(len(vectors), CLUSTER), 0
    taken = means["weight"] == 0
    for i in np.argsort(-means["weight"], kind="mergesort"):
        if taken[i]:
            continue
        mean, back, front = means[i], 0.0, 0.0
        for j in range(*band(vectors, mean["y"] / ONE, max(limits["lane"] + limits["across"], 2 * reach))):
            if abs(vectors[j]["x"] - mean["x"]) > max(limits["lane"] + limits["across"], 2 * reach) * ONE:
                continue
            along = _place(mean, vectors[j], limits["across"], limits)
            if abs(along) <= limits["lane"]:
                back, front = min(back, along), max(front, along)
            taken[j] |= abs(_place(mean, means[j], limits["across"] * 0.875, limits)) <= limits["along"] * 0.75
        found = out[n]
        found["x"], found["y"], found["vx"], found["vy"] = mean["x"], mean["y"], mean["vx"], mean["vy"]
        found["span"] = np.rint((front - back) * ONE)
        n += 1
    return out[:n]
