"""The video detector's stages, run over a grid of all places and orientations in a still."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from cpu_reference.layout import COLUMNS, ONE, ROWS, STEP_X, STEP_Y
from vehdet_gpu.appearance.model import Model
from vehdet_gpu.chain import Work
from vehdet_gpu.settings import PRESETS, Window, limits_for

COARSEST_GSD = 0.22  # finer pictures are reduced by the largest whole factor that stays within this


def reduction(gsd: float) -> int:
    return max(1, int(COARSEST_GSD / gsd))


@cache
def headings(orientations: int) -> np.ndarray:
    """[orientations, 2] int32 directions, spread over half a turn."""
    angles = np.arange(orientations) * np.pi / orientations
    return np.rint(np.column_stack([np.cos(angles), np.sin(angles)]) * 4 * ONE).astype(np.int32)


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


def search_stages(stages: Any, work: Work, model: Model, orientations: int) -> dict[str, Any]:
    """What each stage makes of a still, ending in the vehicles as BOX records."""
    now, limits = stages.pyramid(work.frames, work.factor), work.limits
    clusters, camera, no_motion = stages.lay_grid(headings(orientations), limits)
    patches = stages.place_patches(clusters, camera, camera, limits)
    cells = stages.channels(now, now, now, camera, patches, model.channels)
    scores = stages.score_windows(cells, model.cascade)
    peaks = stages.peak_boxes(cells, scores, patches, model.refiner, limits)
    boxes = stages.suppress(peaks, no_motion, limits)
    return {"clusters": clusters, "patches": patches, "cells": cells, "scores": scores, "peaks": peaks, "boxes": boxes}


def find_standing(stages: Any, work: Work, model: Model, orientations: int) -> tuple[Any]:
    return (search_stages(stages, work, model, orientations)["boxes"],)
