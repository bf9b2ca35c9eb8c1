"""Upright patches round the clusters, and the channels that the classifier reads from them."""

from itertools import product
from typing import Any

import numpy as np

from .blocks import Pyramid, each
from .formulas import compose, norm, patch_map
from .layout import (
    CELL,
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
)


def place_patches(clusters: np.ndarray, camera: Any, camera_before: Any, limits: Any) -> np.ndarray:
    """A PATCH for each CLUSTER at each length scale that its span allows."""
    out, far, across = [], compose(camera_before["h"], camera["h"]), limits["step_across"]
    for (k, cluster), scale in product(enumerate(clusters), range(LENGTHS)):
        if cluster["span"] >= limits["min_span"][scale] * ONE:
            x, y, vx, vy = cluster["x"] / ONE, cluster["y"] / ONE, cluster["vx"], cluster["vy"]
            shift = norm(vx, vy)
            views = (IDENTITY, x, y), (camera["h"], x, y), (camera["h"], x - vx / ONE, y - vy / ONE), (far, x, y)
            ux, uy, along = vx / shift, vy / shift, limits["step_along"][scale]
            maps = [patch_map(h, cx, cy, ux, uy, along, across) for h, cx, cy in views]
            pace = min(np.rint(np.sqrt(shift / across * 4.0)), 255)
            out.append((x, y, ux, uy, vx, vy, scale, pace, k, maps))
    return np.array(out, PATCH)


def cut(image: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """[P, 6] affine maps to [P, PATCH_H, PATCH_W] pixels, interpolated in 1/64 pixel."""
    rows, columns = np.indices((PATCH_H, PATCH_W))
    x, y = (
        ((each(start) + each(per_column) * columns + each(per_row) * rows) >> 10).clip(0, (size - 1) * 64 - 1)
        for (start, per_column, per_row), size in zip((maps.T[:3], maps.T[3:]), image.shape[::-1], strict=True)
    )
    fx, fy, x, y = x & 63, y & 63, x >> 6, y >> 6
    top, low = (image[row, x] * (64 - fx) + image[row, x + 1] * fx for row in (y, y + 1))
    return (top * (64 - fy) + low * fy + 2048) >> 12


def pool(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), CELLS_H, CELL, CELLS_W, CELL).sum((2, 4))


def soft(values: np.ndarray) -> np.ndarray:
    """Cells under a square root, so that a faint vehicle and a glaring one differ less."""
    return np.minimum(np.sqrt(pool(values) * 64).astype(int), 255)


def channels(
    now: Pyramid, earlier: Pyramid, earliest: Pyramid, camera_before: Any, patches: np.ndarray, count: int
) -> np.ndarray:
    """[P, count, CELLS_H, CELLS_W] uint8: gradients by orientation and, if `count` allows, tone and motion."""
    maps = patches["maps"]
    pixels = cut(now[0], maps[:, 0])
    gx = np.pad(pixels[:, :, 2:] - pixels[:, :, :-2], ((0, 0), (0, 0), (1, 1)))
    gy = np.pad(pixels[:, 2:] - pixels[:, :-2], ((0, 0), (1, 1), (0, 0)))
    ax, ay = abs(gx), abs(gy)
    magnitude = np.maximum(ax, ay) + (np.minimum(ax, ay) * 3 >> 3)  # within 7% of the root of the squares
    steep = np.sum([ay * ONE > ax * tangent for tangent in (TAN_1, TAN_2, TAN_3)], 0)
    orientation = np.where((gx ^ gy) < 0, -steep % ORIENTATIONS, steep)
    oriented = [magnitude * (orientation == k) for k in range(ORIENTATIONS)]
    if count == ORIENTATIONS:
        return np.stack([np.minimum(pool(part) >> 2, 255) for part in oriented], 1).astype(np.uint8)

    looks = [*map(soft, oriented), (pool(pixels - each(pixels.sum((1, 2)) // (PATCH_W * PATCH_H))) >> 3) + 128]
    if count == STILL_CHANNELS:
        return np.stack(np.broadcast_arrays(*looks, each(patches["scale"] * 100)), 1).astype(np.uint8)

    ground, vehicle = cut(earlier[0], maps[:, 1]), cut(earlier[0], maps[:, 2])
    far = cut((earliest if camera_before["ok"] else earlier)[0], maps[:, 3])
    e0, e1 = abs(pixels - ground), abs(pixels - vehicle)  # had the pixel stood still, and had it moved with the cluster
    planes = [
        *looks,
        pool((e0 + 2) * 255 // (e0 + e1 + 4)) >> 2,
        soft(e1),
        soft(np.maximum(pixels - np.maximum(ground, far), 0)),  # brighter than the ground was at both earlier times
        soft(np.maximum(np.minimum(ground, far) - pixels, 0)),  # darker
        soft(ax * (e0 > e1)),  # edges that move along
        soft(ay * (e0 > e1)),
        each(patches["scale"] * 100),
        each(patches["pace"]),
    ]
    return np.stack(np.broadcast_arrays(*planes), 1).astype(np.uint8)
