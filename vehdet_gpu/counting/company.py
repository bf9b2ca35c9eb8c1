"""Vehicles stand in rows and queues, and the planters and roof fittings that look like them seldom do."""

import numpy as np
from scipy.spatial import KDTree

from vehdet_gpu.counting.vehicles import Vehicles

SURE = 2.0  # the score at which a vehicle vouches for its neighbours
REACH_M, PARALLEL_DEG = 10.0, 20.0
LONG_M = 9.0  # buses and lorries are spared, since even plain ones score low
ALONE = 2.75  # taken from the score of one that none vouches for; at the usual threshold it must then be sure itself


def in_company(found: Vehicles, gsds: tuple[float, float]) -> Vehicles:
    """Strongest first, with a lower score for each that has no sure vehicle near it and parallel to it."""
    metres = found.enlarged(gsds).boxes
    pairs = KDTree(metres[:, :2]).query_pairs(REACH_M, output_type="ndarray")
    one, other = np.vstack([pairs, pairs[:, ::-1]]).T
    turn = abs((metres[one, 4] - metres[other, 4] + 90) % 180 - 90)
    vouched = np.bincount(one[(turn < PARALLEL_DEG) & (found.score[other] >= SURE)], minlength=len(found)) > 0
    spared = vouched | (metres[:, 2] >= LONG_M)
    return Vehicles(found.boxes, found.score - ALONE * ~spared).ranked()
