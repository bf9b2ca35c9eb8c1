"""Vehicles that stand in line, evenly or not: the strips on which the spectral test is run.

Points are complex numbers of metres, and a vehicle's axis is a complex number of size one.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

MAX_TURN_DEG = 30  # between the axes of two neighbours
MIN_ASIDE_M, MAX_STAGGER_M = 1.4, 3.3  # in a row: slanted stalls are staggered, and the facing row is further off
MIN_AHEAD_M, LANE_M, LANE_SPREAD = 3.5, 1.3, 0.04  # in a column; the spread allows for error in the axis
NEIGHBOURS = 48
SMOOTHING = 3  # links either side that give a line's direction at a vehicle


def lines_among(at: np.ndarray, axis: np.ndarray, abreast: bool, reach_m: float) -> Iterator[np.ndarray]:
    """The indices, in order, of each line of vehicles that are side by side (`abreast`) or nose to tail."""
    if len(at) < 2:
        return
    points, own = np.c_[at.real, at.imag], np.arange(len(at))
    _, near = KDTree(points).query(points, min(NEIGHBOURS, len(at)))
    offset = (at[near] - at[:, None]) / axis[:, None]
    ahead, aside = abs(offset.real), abs(offset.imag)
    fits = (abs((axis[near] / axis[:, None]).real) > np.cos(np.radians(MAX_TURN_DEG))) & (abs(offset) <= reach_m)
    if abreast:
        fits &= (aside > MIN_ASIDE_M) & (ahead < np.minimum(MAX_STAGGER_M, 1.4 * aside))
    else:
        fits &= (ahead > MIN_AHEAD_M) & (aside < LANE_M + LANE_SPREAD * ahead)
    side = np.sign(offset.imag if abreast else offset.real)
    options = [fits & (side == way) for way in (-1, 1)]
    nearest = np.column_stack([np.where(option.any(1), near[own, option.argmax(1)], -1) for option in options])
    mutual = (nearest >= 0) & (nearest[nearest] == own[:, None, None]).any(2)
    yield from _paths([row[keep].tolist() for row, keep in zip(nearest, mutual, strict=True)])


def _paths(links: list[list[int]]) -> Iterator[np.ndarray]:
    """Ends come first, so that only a ring is entered in the middle."""
    seen: set[int] = set()
    for start in sorted(range(len(links)), key=lambda k: len(links[k])):
        path, onward = [], [start]
        while onward := [k for k in onward if k not in seen]:
            path.append(onward[0])
            seen.add(onward[0])
            onward = links[onward[0]]
        if len(path) > 1:
            yield np.array(path)


def places_along(at: np.ndarray) -> np.ndarray:
    """How far along its line, which may curve, each vehicle is. Standing a little to the side adds nothing."""
    links = np.diff(at)
    heading = np.convolve(links, np.ones(2 * SMOOTHING + 1))[SMOOTHING:-SMOOTHING]
    return np.r_[0, np.cumsum(abs((links * np.exp(-1j * np.angle(heading))).real))]
