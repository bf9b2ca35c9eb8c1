"""The detector's settings, in metres and seconds, and what they come to in pixels for one frame."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from cpu_reference.layout import (
    BLOCK,
    COLUMNS,
    FILL,
    HOPS,
    LEVELS,
    LIMITS,
    MAX_RADIUS,
    ONE,
    ROWS,
    SCORE_ONE,
    STEP_X,
    STEP_Y,
    WINDOW_H,
)
from vehdet_gpu.errors import VehdetError

MIN_GSD, MAX_GSD = 0.005, 1.0
MAX_CONFLICT = 1.4  # the ratio of two GSDs for one picture
MAX_GAP_S = 0.6  # frames further apart than this are not compared
MIN_FPS, MAX_FPS = 2, 1000
USUAL_LENGTH_M, USUAL_WIDTH_M = 4.5, 1.8  # of the car that windows are trained round
ANCHORS = 300  # about this many points register a pair of frames
SEARCH_GSD = 0.3  # vehicles are matched on the first pyramid level coarser than this, where a block spans most of a car


@dataclass(frozen=True)
class Window:
    """What the classifier's window covers on the ground. A model is trained for one of these."""

    pixel_m: float = 0.27  # across
    lengths_m: tuple[float, float, float] = (5.2, 8.8, 14.5)
    candidate: float = -3.0  # lowest score of a box
    threshold: float = 0.3  # lowest score of a detection

    def for_cars(self, length_m: float, width_m: float) -> "Window":
        """Stretched for a place where the usual car has another size."""
        short, middle, long = (length * length_m / USUAL_LENGTH_M for length in self.lengths_m)
        return replace(self, lengths_m=(short, middle, long), pixel_m=self.pixel_m * width_m / USUAL_WIDTH_M)


@dataclass(frozen=True)
class Settings:
    coarsest_gsd: float = 0.25  # finer footage is reduced by the largest whole factor that stays within this
    lag_s: float = 0.155  # a frame is compared with the latest one that is at least this much older
    # Corners
    dense: bool = False  # seek them everywhere, not only where the registered frames differ
    change: int = 10  # grey levels
    corner: int = 8  # least Harris response
    search: bool = True  # start Lucas-Kanade from a block search, not from the top of a pyramid
    # Motion vectors
    min_speed_mps: float = 0.8
    min_shift_px: float = 0.4
    max_speed_mps: float = 45.0
    parallax: float = 0.06  # share of the camera's own speed that standing things may seem to have
    explained: float = 0.8  # most of a block's difference that may be left after following its motion
    steady: float = 0.45  # how far the motion one comparison earlier may veer, as a tangent; 0 does not look
    # Clusters
    same_speed_mps: float = 0.6
    cluster_m: tuple[float, float] = (3.2, 1.9)  # reach along and across the direction of travel
    min_cluster: int = 1  # vectors
    min_weight: int = 10  # of them all; a vector weighs more the better its motion explains its block
    lane_m: float = 12.0  # how far ahead and behind like motion is sought
    min_span_m: tuple[float, float, float] = (0.0, 5.0, 8.5)  # of that motion, for each length scale to be tried
    # Boxes
    min_inside: int = 1  # vectors, or the vehicle is static
    overlap: float = 0.1  # that makes two boxes of one cluster the same vehicle
    duplicate: float = 0.15  # the same, for two clusters
    berth_m: float = 0.9  # least gap between vehicles that move as one
    headway_s: float = 0.25  # what their speed adds to it, nose to tail
    hops: int = HOPS  # earlier comparisons that vote on a box
    gate_m: float = 1.0  # how far to the side of its foreseen place the box may have been in them
    sure: float = 2.7  # only a score this far above the threshold is evidence of the scale

    def factor(self, gsd: float) -> int:
        return max(1, int(self.coarsest_gsd / gsd))


PRESETS = {
    "default": Settings(),
    "paper": Settings(
        lag_s=0.075,
        dense=True,
        search=False,
        steady=0,
        cluster_m=(3.0, 1.6),
        min_cluster=3,
        min_weight=0,
        min_span_m=(0, 0, 0),
        min_inside=3,
        duplicate=0.25,
        berth_m=0,
        headway_s=0,
        hops=0,
    ),
}


def check_gsd(gsd: float) -> float:
    if not MIN_GSD <= gsd <= MAX_GSD:
        raise VehdetError(f"a GSD of {gsd:g} cannot be used: give metres per pixel, from {MIN_GSD:g} to {MAX_GSD:g}")
    return float(gsd)


def scale_conflict(gsd: float, source: str, other_gsd: float, other_source: str) -> str | None:
    """What to say if two GSDs of one picture cannot both be true."""
    if max(gsd / other_gsd, other_gsd / gsd) <= MAX_CONFLICT:
        return None
    return f"a pixel is {gsd:.3g} m by {source}, but {other_gsd:.3g} m by {other_source}: one of them is wrong"


def check_fps(fps: float | None) -> None:
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise VehdetError(f"a rate of {fps:g} frames a second cannot be used: it must be from {MIN_FPS} to {MAX_FPS}")


@lru_cache(maxsize=256)
def limits_for(settings: Settings, window: Window, shape: tuple[int, int], gsd: float, seconds: float) -> Any:
    """The LIMITS record for a reduced picture of this shape and GSD, `seconds` after the one it is compared with."""
    height, width = shape
    per_mps = seconds / gsd
    level = min(max(math.ceil(math.log2(SEARCH_GSD / gsd)), 0), LEVELS - 1) if settings.search else 2
    radius = min(math.ceil(settings.max_speed_mps * per_mps / 2**level), MAX_RADIUS) if settings.search else 0
    values = {
        "seconds": seconds,
        "centre_x": width / 2,
        "centre_y": height / 2,
        "min_shift": max(settings.min_speed_mps * per_mps, settings.min_shift_px),
        "max_shift": settings.max_speed_mps * per_mps,
        "parallax": settings.parallax,
        "steady": settings.steady,
        "same_shift": max(settings.same_speed_mps * per_mps, settings.min_shift_px),
        "along": settings.cluster_m[0] / gsd,
        "across": settings.cluster_m[1] / gsd,
        "lane": settings.lane_m / gsd,
        "min_span": [span and span / gsd + BLOCK / 2 for span in settings.min_span_m],
        "step_along": np.divide(window.lengths_m, WINDOW_H * FILL * gsd),
        "step_across": window.pixel_m / gsd,
        "overlap": settings.overlap,
        "hops": settings.hops,
        "gate": settings.gate_m / gsd,
        "duplicate": settings.duplicate,
        "headway": seconds and settings.headway_s / seconds,
        "berth": settings.berth_m / gsd,
        "anchor_step": max(1, round(math.sqrt(height * width / ANCHORS) / BLOCK)),
        "anchor_level": min(max((min(shape) // (3 * BLOCK)).bit_length() - 1, 0), LEVELS - 1),
        "corner_floor": settings.corner,
        "change_floor": -256 if settings.dense else settings.change,
        "level": level,
        "radius": radius,
        "explained": round(settings.explained * ONE),
        "min_cluster": settings.min_cluster,
        "min_weight": settings.min_weight,
        "min_inside": settings.min_inside,
        "candidate": round(window.candidate * SCORE_ONE),
        "threshold": round(window.threshold * SCORE_ONE),
    }
    return np.array([tuple(values[name] for name in LIMITS.names or ())], LIMITS)[0]


@lru_cache(maxsize=256)
def grid_limits(window: Window, shape: tuple[int, int], gsd: float, duplicate: float = 1.0) -> Any:
    """LIMITS under which the windows of the shortest scale just tile a reduced picture, and no motion is asked for."""
    limits = limits_for(PRESETS["default"], window, shape, gsd, 0.0).copy()
    limits["along"] = ROWS * STEP_Y * limits["step_along"][0]
    limits["across"] = COLUMNS * STEP_X * limits["step_across"]
    limits["min_span"] = 0, 0, 1
    limits["overlap"] = limits["duplicate"] = duplicate
    limits["min_inside"] = limits["berth"] = 0
    return limits
