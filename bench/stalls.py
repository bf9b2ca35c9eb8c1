"""The outlines of the stalls in the labelled car parks, and the runs that they form."""

from collections.abc import Iterator
from itertools import groupby

import cv2
import numpy as np

from vehdet_gpu.io.pictures.labels import Still
from vehdet_gpu.sites.marks import Area

CAR_PARKS = "stills/car_parks"
MIN_RUN = 6
NEXT_STALL_M = (1.8, 3.9)  # between centres; the stall that faces one is over 4.5 m away


def read_stalls(still: Still) -> np.ndarray:
    """[N, 4, 2] corners."""
    lines = (still.path.parents[1] / "stalls" / f"{still.path.stem}.txt").read_text().splitlines()
    return np.array([line.split()[:8] for line in lines], np.float32).reshape(-1, 4, 2)


def stall_runs(still: Still, difficult: bool) -> Iterator[tuple[bool, Area, float]]:
    """Each longest run of adjacent stalls that are all full or all empty: which, its outline, and its spacing.

    A car that is labelled difficult fills its stall if `difficult`; otherwise it ends the run.
    """
    stalls = read_stalls(still)
    centres = stalls.mean(1) @ (1, 1j)
    # Slanted stalls were outlined with upright boxes, which overlap: a car belongs to the nearest only.
    full: list[bool | None] = [False] * len(stalls)
    for car, usable in zip(still.boxes[:, :2], still.usable, strict=True) if len(stalls) else ():
        nearest = abs(centres - car @ (1, 1j)).argmin()
        if cv2.pointPolygonTest(stalls[nearest], tuple(car), False) > 0:
            full[nearest] = True if usable or difficult else None
    for line in _stall_lines(centres * still.gsd):
        for state, group in groupby(line, full.__getitem__):
            if len(run := list(group)) >= MIN_RUN and state is not None:
                outline = Area(name="run", points=cv2.convexHull(stalls[run].reshape(-1, 2))[:, 0].tolist())
                yield state, outline, abs(centres[run[-1]] - centres[run[0]]) * still.gsd / (len(run) - 1)


def _stall_lines(centres: np.ndarray) -> Iterator[list[int]]:
    free = set(range(len(centres)))
    while free:
        free.remove(first := min(free))
        line = [first]
        for _ in range(2):
            while True:
                steps = {k: centres[k] - centres[line[-1]] for k in free}
                behind = centres[line[-1]] - centres[line[max(-3, -len(line))]]
                onward = [
                    k
                    for k, step in steps.items()
                    if NEXT_STALL_M[0] < abs(step) < NEXT_STALL_M[1]
                    and abs(np.angle(step * np.conj(behind) or 1)) < 0.6
                ]
                if not onward:
                    break
                line.append(min(onward, key=lambda k: abs(steps[k])))
                free.remove(line[-1])
            line.reverse()
        yield line
