"""Spectral measures of the vehicles found in labelled pictures, with what the labels say of each line."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from vehdet_gpu.formations.finder import Formation, observe
from vehdet_gpu.formations.lines import places_along

MATCH_M = 1.5
EVEN = 1.35  # the widest gap of an even stretch, over its narrowest
SURELY, SURELY_NOT = 5, 3  # labelled vehicles in the longest even stretch; lines in between are left out


class Samples(NamedTuple):
    measures: np.ndarray  # [N, 2] ln K_a, ln K_r
    present: np.ndarray  # [N] whether the labels show a formation there


def gather(pictures: Iterable[tuple[np.ndarray, np.ndarray, float]]) -> Samples:
    """Each picture is [N, 5] boxes found, [M, 2] centres labelled, and its GSD."""
    rows = [
        (*line.measures, verdict)
        for boxes, labelled, gsd in pictures
        for line in observe(boxes, gsd)
        if (verdict := _verdict(line, labelled, gsd)) is not None
    ]
    table = np.reshape(rows, (-1, 3))
    return Samples(table[:, :2], table[:, 2] > 0)


def _verdict(line: Formation, labelled: np.ndarray, gsd: float) -> bool | None:
    distance, nearest = KDTree(labelled).query(line.centres)
    real = labelled[nearest[distance * gsd < MATCH_M]] @ (1, 1j)
    if len(real) < len(line.members) - 1 and len(real):  # more likely a gap in the labels than a line of mistakes
        return None
    if len(real) <= SURELY_NOT:
        return False if len(line.members) < SURELY else None
    gaps = np.diff(places_along(real))
    stretches = (gaps[first:end] for end in range(len(gaps) + 1) for first in range(end))
    longest = 1 + max(len(stretch) for stretch in stretches if stretch.max() <= EVEN * stretch.min())
    if longest >= SURELY:
        return True
    # A long row with an empty stall here and there is neither.
    return False if longest <= SURELY_NOT and line.kind == "column" else None
