"""Twins of `cpu_reference.patches`."""

from typing import Any

import numpy as np

from cpu_reference.formulas import compose, norm, patch_map
from cpu_reference.layout import (
    CELLS_H,
    CELLS_W,
    IDENTITY,
    LENGTHS,
    ONE,
    ORIENTATIONS,
    PATCH,
    PATCH_H,
    PATCH_W,
    STILL_CHANNELS,
    TAN_1,
    TAN_2,
    TAN_3,
    VIEWS,
)
from vehdet_gpu.backends.loops.blocks import size
from vehdet_gpu.backends.loops.compiling import inner, stage
from vehdet_gpu.backends.loops.simd import (
    gather,
    greater,
    lesser,
    load,
    pool,
    quotient,
    ramp,
    root,
    store,
    total,
    widen,
)

AREA = PATCH_W * PATCH_H
PLANE = CELLS_W * CELLS_H


@inner
def _set(maps: np.ndarray, view: int, values: tuple) -> None:
    for k in range(6):
        maps[view, k] = values[k]


@stage
def place_patches(clusters: np.ndarray, camera: Any, camera_before: Any, limits: Any) -> np.ndarray:
    out, n = np.zeros(len(clusters) * LENGTHS, PATCH), 0
    h, far = camera["h"], compose(camera_before["h"], camera["h"])
    for k, cluster in enumerate(clusters):
        x, y, shift = cluster["x"] / ONE, cluster["y"] / ONE, norm(cluster["vx"], cluster["vy"])
        ux, uy, across = cluster["vx"] / shift, cluster["vy"] / shift, limits["step_across"]
        for scale in range(LENGTHS):
            if cluster["span"] < limits["min_span"][scale] * ONE:
                continue
            patch, along = out[n], limits["step_along"][scale]
            patch["x"], patch["y"], patch["ux"], patch["uy"] = x, y, ux, uy
            patch["vx"], patch["vy"], patch["scale"], patch["cluster"] = cluster["vx"], cluster["vy"], scale, k
            patch["pace"] = min(np.rint(np.sqrt(shift / across * 4.0)), 255.0)
            maps = patch["maps"]
            _set(maps, 0, patch_map(IDENTITY, x, y, ux, uy, along, across))
            _set(maps, 1, patch_map(h, x, y, ux, uy, along, across))
            _set(maps, 2, patch_map(h, x - cluster["vx"] / ONE, y - cluster["vy"] / ONE, ux, uy, along, across))
            _set(maps, 3, patch_map(far, x, y, ux, uy, along, across))
            n += 1
    return out[:n]


@inner
def _cut(image: np.ndarray, maps: np.ndarray, view: int, out: np.ndarray) -> None:
    height, width = image.shape
    x, y = ramp(PATCH_W) * maps[view, 1] + maps[view, 0], ramp(PATCH_W) * maps[view, 4] + maps[view, 3]
    for row in range(PATCH_H):
        px = lesser(greater(x >> 10, 0), (width - 1) * 64 - 1)
        py = lesser(greater(y >> 10, 0), (height - 1) * 64 - 1)
        at, fx, fy = (py >> 6) * width + (px >> 6), px & 63, py & 63
        # The lower pair is read from two bytes back, so that no word reaches past the end of the picture.
        top, low = gather(image, at), gather(image, at + (width - 2)) >> 16
        top, low = (top & 255) * (64 - fx) + (top >> 8 & 255) * fx, (low & 255) * (64 - fx) + (low >> 8 & 255) * fx
        store(out, (1 + view * PATCH_H + row) * PATCH_W, top * (64 - fy) + low * fy + 2048 >> 12)
        x, y = x + maps[view, 2], y + maps[view, 5]


@inner
def _rows(views: np.ndarray, index: int) -> Any:
    return widen(load(views, PATCH_W + index, 64), 16)


@inner
def _cells(values: Any) -> Any:
    return widen(pool(values), 32)


@inner
def _soft(values: Any) -> Any:
    return lesser(root(_cells(values) * 64), 255)


@stage
def channels(now: tuple, earlier: tuple, earliest: tuple, camera_before: Any, patches: np.ndarray, count: int) -> Any:
    out = np.empty((len(patches), count, CELLS_H, CELLS_W), np.uint8)
    views = np.zeros(VIEWS * AREA + 2 * PATCH_W, np.uint8)  # with a spare row at each end
    image, before = now[0], earlier[0]
    long_before = earliest[0] if camera_before["ok"] else before
    column, second_row = widen(ramp(64) & PATCH_W - 1, 16), widen(ramp(64) >> 5, 16)
    for k, patch in enumerate(patches):
        _cut(image, patch["maps"], 0, views)
        mean = 0
        if count > STILL_CHANNELS:
            _cut(before, patch["maps"], 1, views)
            _cut(before, patch["maps"], 2, views)
            _cut(long_before, patch["maps"], 3, views)
        if count > ORIENTATIONS:
            for index in range(0, AREA, 64):
                mean += total(_rows(views, index))
            mean //= AREA
        for row in range(CELLS_H):
            index, at = row * 64, k * count * PLANE + row * CELLS_W
            y = second_row + 2 * row
            gx = _rows(views, index + 1) - _rows(views, index - 1) & (column > 0) & (column - PATCH_W + 1 >> 15)
            gy = _rows(views, index + PATCH_W) - _rows(views, index - PATCH_W) & (y > 0) & (y - PATCH_H + 1 >> 15)
            ax, ay = size(gx), size(gy)
            magnitude = greater(ax, ay) + (lesser(ax, ay) * 3 >> 3)
            run, rise = widen(ax, 32), widen(ay, 32) * ONE
            steep = widen(0 - (rise > run * TAN_1) - (rise > run * TAN_2) - (rise > run * TAN_3), 16)
            orientation = steep + (ORIENTATIONS - steep * 2 & (gx ^ gy) >> 15 & (steep > 0))
            for channel in range(ORIENTATIONS):
                part = magnitude & (orientation == channel)
                cells = _soft(part) if count > ORIENTATIONS else lesser(_cells(part) >> 2, 255)
                store(out, at + channel * PLANE, cells)
            if count == ORIENTATIONS:
                continue
            pixels, at = _rows(views, index), at + ORIENTATIONS * PLANE
            store(out, at, (_cells(pixels - mean) >> 3) + 128)
            if count == STILL_CHANNELS:
                store(out, at + PLANE, ramp(CELLS_W) * 0 + patch["scale"] * 100)
                continue
            ground, far = _rows(views, AREA + index), _rows(views, 3 * AREA + index)
            e0, e1 = size(pixels - ground), size(pixels - _rows(views, 2 * AREA + index))
            evidence = widen(quotient(widen(e0 + 2, 32) * 255, widen(e0 + e1 + 4, 32)), 16)
            store(out, at + PLANE, _cells(evidence) >> 2)
            store(out, at + 2 * PLANE, _soft(e1))
            store(out, at + 3 * PLANE, _soft(greater(pixels - greater(ground, far), 0)))
            store(out, at + 4 * PLANE, _soft(greater(lesser(ground, far) - pixels, 0)))
            store(out, at + 5 * PLANE, _soft(ax & (e0 > e1)))
            store(out, at + 6 * PLANE, _soft(ay & (e0 > e1)))
            store(out, at + 7 * PLANE, ramp(CELLS_W) * 0 + patch["scale"] * 100)
            store(out, at + 8 * PLANE, ramp(CELLS_W) * 0 + patch["pace"])
    return out
