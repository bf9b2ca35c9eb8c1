"""Examples from single views: first on their vehicles and anywhere, then wherever a full search is tempted."""

from collections.abc import Sequence

import numpy as np

from cpu_reference.grid import headings
from cpu_reference.layout import SCORE_ONE, STILL_CHANNELS, Cascade
from vehdet_gpu.backends import loops
from vehdet_gpu.settings import Window, grid_limits
from vehdet_gpu.training.examples import Example, label_windows, scattered_patches
from vehdet_gpu.training.views import View

ORIENTATIONS_SEARCHED = 12
MAX_PATCHES = 600  # of a view
LOWEST_KEPT = -3.0  # score of a patch's best window


def scattered(view: View, window: Window, seed: Sequence[int]) -> Example:
    limits = grid_limits(window, view.picture.shape, view.gsd).copy()
    limits["min_span"] = 0
    return scattered_patches(view.picture, view.gsd, view.boxes, view.clear, limits, np.random.default_rng(seed))


def searched(view: View, window: Window, cascade: Cascade, seed: Sequence[int]) -> Example:
    """The grid is turned at random, since rows of cars meet its orientations in every way."""
    rng, limits = np.random.default_rng(seed), grid_limits(window, view.picture.shape, view.gsd).copy()
    limits["min_span"] = 0, 1, 1  # more of the long scales would crowd out the cars
    turned = headings(ORIENTATIONS_SEARCHED) @ (1, 1j) * np.exp(2j * np.pi * rng.random())
    clusters, camera, _ = loops.lay_grid(turned[:, None].view(float).astype(np.int32), limits)
    pictures, patches = ((view.picture,),) * 3, loops.place_patches(clusters, camera, camera, limits)
    best = loops.score_windows(loops.channels(*pictures, camera, patches, STILL_CHANNELS), cascade).max((1, 2))
    patches = patches[np.sort(rng.permutation(np.flatnonzero(best > LOWEST_KEPT * SCORE_ONE))[:MAX_PATCHES])]
    return Example(pictures, camera, patches, *label_windows(patches, limits, view.boxes, view.clear))
