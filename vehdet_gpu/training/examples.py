"""Patches to learn from, with what each of their windows should say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from cpu_reference.blocks import each
from cpu_reference.camera import at_rest
from cpu_reference.formulas import offsets
from cpu_reference.layout import (
    CLUSTER,
    COLUMNS,
    FILL,
    FILL_ACROSS,
    MIN_SIDE,
    ONE,
    ROWS,
    STEP_X,
    STEP_Y,
    TURN_UNIT,
    WINDOW_H,
    WINDOW_W,
)
from cpu_reference.windows import window_cells
from vehdet_gpu.backends import loops, select
from vehdet_gpu.chain import find_motion
from vehdet_gpu.io.pictures.labels import Still
from vehdet_gpu.schedule import Scheduler, Shot
from vehdet_gpu.settings import PRESETS, Window, limits_for
from vehdet_gpu.training.clips import Clip

VEHICLE, UNSURE, BACKGROUND = 1, 0, -1
NOTHING, UNCLEAR = -1, -2
REACH = (13, 7.5)  # along and across, in pixels of a patch: how far the refiner may move a box, as from a shadow
MIN_VISIBLE = 0.65
MIN_SPEED_MPS = 1.0
STILL_GSDS = (0.13, 0.45)
RANDOM_PATCHES = 40  # in each still


@dataclass(frozen=True)
class Example:
    """One picture's P patches. Cells take far more room than pictures, so they are computed when asked for."""

    pictures: tuple
    camera_before: Any
    patches: np.ndarray  # [P] PATCH
    labels: np.ndarray  # [P, ROWS, COLUMNS] VEHICLE, UNSURE or BACKGROUND
    vehicle: np.ndarray  # [P, ROWS, COLUMNS] the vehicle that the window is nearest to, NOTHING or UNCLEAR
    fixes: np.ndarray  # [P, ROWS, COLUMNS, 5] what the refiner should say there

    def cells(self, channels: int, which: Any = slice(None)) -> np.ndarray:
        return loops.channels(*self.pictures, self.camera_before, self.patches[which], channels)

    def windows(self, channels: int, chosen: np.ndarray) -> np.ndarray:
        """[N, channels, 16, 8] the cells of the windows in a [P, ROWS, COLUMNS] mask."""
        used = chosen.any((1, 2))
        return window_cells(self.cells(channels, used), *np.nonzero(chosen[used]))


def from_clip(clip: Clip, window: Window) -> Example:
    """The patches that the detector itself would search in a clip's last frame."""
    scheduler = Scheduler(replace(PRESETS["default"], lag_s=clip.step_s / 2), window)
    steps = [scheduler.step(Shot(k, frame, k * clip.step_s, clip.gsd), 1) for k, frame in enumerate(clip.frames)]
    *_, (step, (pictures, cameras, _, patches)) = select("cpu", threads=1).stream(find_motion, steps)
    shown = clip.speed_mps > 0
    clear = (clip.visible >= MIN_VISIBLE) & (clip.speed_mps >= MIN_SPEED_MPS)
    shifts = clip.speed_mps * clip.step_s / clip.gsd
    labels = label_windows(patches, step.limits, clip.boxes[shown], clear[shown], shifts[shown])
    return Example(tuple(levels[:1] for levels in pictures), cameras[1], patches, *labels)


def from_still(still: Still, window: Window, seed: Sequence[int]) -> Iterator[Example]:
    """A still at a random scale, tone and sharpness, with patches on its vehicles, across them and anywhere."""
    rng = np.random.default_rng(seed)
    gsd = max(float(np.exp(rng.uniform(*np.log(STILL_GSDS)))), still.gsd)
    grey, zoom = still.grey(), still.gsd / gsd
    if min(grey.shape) * zoom < MIN_SIDE:
        return
    picture: np.ndarray = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA).astype(np.float32)
    picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.1, 0.7))
    picture = (picture - picture.mean()) * rng.uniform(0.7, 1.8) + 120 + rng.normal(0, rng.uniform(0, 2), picture.shape)
    picture = picture.clip(0, 255).astype(np.uint8)
    zoomed = np.column_stack([(still.boxes[:, :2] + 0.5) * zoom - 0.5, still.boxes[:, 2:4] * zoom, still.boxes[:, 4]])
    if rng.random() < 0.5:
        picture = picture[:, ::-1].copy()
        zoomed = zoomed * (-1, 1, 1, 1, -1) + (picture.shape[1] - 1, 0, 0, 0, 0)
    limits = limits_for(PRESETS["paper"], window, picture.shape, gsd, 0.0)
    yield scattered_patches(picture, gsd, zoomed, still.usable, limits, rng)


def scattered_patches(
    picture: np.ndarray, gsd: float, boxes: np.ndarray, clear: np.ndarray, limits: Any, rng: np.random.Generator
) -> Example:
    n = len(boxes)
    anywhere = rng.uniform(0, picture.shape[::-1], (RANDOM_PATCHES, 2))
    places = np.vstack([boxes[:, :2] + rng.normal(0, 0.7 / gsd, (n, 2)), anywhere])
    turns = rng.normal(0, 4, n) + rng.choice([0, 180, 90], n, p=[0.45, 0.45, 0.1])
    angles = np.radians(np.append(boxes[:, 4] + turns, rng.uniform(0, 360, RANDOM_PATCHES)))
    clusters = np.zeros(len(places), CLUSTER)
    clusters["x"], clusters["y"] = places.T * ONE
    clusters["vx"], clusters["vy"] = np.cos(angles) * ONE, np.sin(angles) * ONE

    camera = at_rest()
    patches = loops.place_patches(clusters, camera, camera, limits)
    return Example(((picture,),) * 3, camera, patches, *label_windows(patches, limits, boxes, clear))


def label_windows(
    patches: np.ndarray, limits: Any, boxes: np.ndarray, clear: np.ndarray, shifts: np.ndarray | None = None
) -> tuple[np.ndarray, ...]:
    """A window is a vehicle if it fits a clear one closely, and background unless it fits some vehicle loosely.

    So windows beside a vehicle, half on it, across it or of the wrong length are background. With `shifts`, the
    true shift of each vehicle in pixels, so is one that has it going backwards.
    """
    shape = (len(patches), ROWS, COLUMNS)
    labels, vehicle = np.full(shape, BACKGROUND, np.int8), np.full(shape, NOTHING, np.int16)
    fixes, nearest = np.zeros((*shape, 5), np.float16), np.ones(shape)

    p = patches[:, None]  # against every box, in pixels of the patch
    step_along, step_across = limits["step_along"][p["scale"]], limits["step_across"]
    along, across = offsets(boxes[:, 0] - p["x"], boxes[:, 1] - p["y"], p["ux"], p["uy"])
    along, across, length = along / step_along, across / step_across, boxes[:, 2] / step_along
    ahead, aside = offsets(np.cos(np.radians(boxes[:, 4])), np.sin(np.radians(boxes[:, 4])), p["ux"], p["uy"])
    ratio = length / (WINDOW_H * FILL)
    ratio = np.where(p["scale"] == 0, np.maximum(ratio, 0.8), ratio)  # no scale is left for the very short
    ratio = np.where(p["scale"] == len(limits["step_along"]) - 1, np.minimum(ratio, 1.3), ratio)
    facing = np.abs(ahead) if shifts is None else ahead
    loose = (facing > np.cos(np.radians(32))) & (ratio > 0.62) & (ratio < 1.55) & (abs(along) < 24) & (abs(across) < 16)
    close = clear & (facing > np.cos(np.radians(18))) & (ratio > 0.74) & (ratio < 1.35)
    if shifts is not None:
        close &= abs(np.hypot(p["vx"], p["vy"]) / ONE - shifts) < 0.5 * shifts + 0.3

    rows, columns = (np.arange(ROWS)[:, None] - ROWS // 2) * STEP_Y, (np.arange(COLUMNS) - COLUMNS // 2) * STEP_X
    pairs = np.nonzero(loose)
    ranks = np.arange(len(pairs[0])) - np.searchsorted(pairs[0], pairs[0])
    for rank in range(ranks.max(initial=-1) + 1):  # every patch's first vehicle at once, then its second, and so on
        k, v = (side[ranks == rank] for side in pairs)
        dy, dx = np.broadcast_arrays(each(along[k, v]) - rows, each(across[k, v]) - columns)
        fitting = np.where(each(close[k, v]) & (abs(dy) <= 2.5) & (abs(dx) <= 1.4), VEHICLE, UNSURE)
        labels[k] = np.maximum(labels[k], np.where((abs(dy) < 5.5) & (abs(dx) < 3.5), fitting, BACKGROUND))
        distance = np.hypot(dy / REACH[0], dx / REACH[1])
        pair, row, column = near = np.nonzero(distance < nearest[k])
        k, v = k[pair], v[pair]
        nearest[k, row, column], vehicle[k, row, column] = distance[near], np.where(clear[v], v, UNCLEAR)
        wanted = (
            dx[near] / STEP_X,
            dy[near] / STEP_X,
            (length[k, v] - WINDOW_H * FILL) / STEP_Y,
            (boxes[v, 3] / step_across - WINDOW_W * FILL_ACROSS) / STEP_X,
            aside[k, v] / ahead[k, v] / TURN_UNIT,
        )
        fixes[k[clear[v]], row[clear[v]], column[clear[v]]] = np.column_stack(wanted)[clear[v]]
    return labels, vehicle, fixes
