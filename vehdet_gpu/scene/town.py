"""All that stands still. A seed gives the same streets and buildings whatever part of them is drawn."""

import itertools
import math

import cv2
import numpy as np

from vehdet_gpu.rendering.canvas import Canvas, mottle, shrink
from vehdet_gpu.rendering.compose import Stage
from vehdet_gpu.scene import blocks
from vehdet_gpu.scene.junction import KERB_M
from vehdet_gpu.scene.roads import draw_roads
from vehdet_gpu.scene.stock import SUN

STREET_M = 8
QUARTERS = (1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j)
USES = {blocks.houses: 0.68, blocks.shops: 0.18, blocks.car_park: 0.08, blocks.green: 0.06}
ROAD_PAINT = (238, 238, 232)
OVERSAMPLING = 1.2
MAX_PIXELS = 30e6
MARGIN_M = 6
MIN_ARM_M = 60


class Town:
    """The ground within `reach` of the junction in x and y, drawn finely enough for pictures at `gsd`."""

    def __init__(self, seed: int, reach: complex, gsd: float) -> None:
        length, width = 2 * (reach.real + MARGIN_M), 2 * (reach.imag + MARGIN_M)
        ground = Canvas.blank(length, width, max(gsd / OVERSAMPLING, math.sqrt(length * width / MAX_PIXELS)), (3,))
        plot = blocks.Plot(ground, ground.layer(), ground.layer(255))
        draw_roads(seed, ground, plot.marks, max(length / 2, width / 2, MIN_ARM_M))
        _build_blocks(seed, plot, length / 2, width / 2)
        _weather(np.random.default_rng(seed), ground, plot.marks)
        plot.sunlight.blur(max(1.5 * SUN.softness_m, 0.6 * ground.gsd))
        self.raised, self.parked = sorted(plot.raised, key=lambda thing: thing.height_m), plot.parked
        self._ground, self._sunlight = ground, plot.sunlight
        self._stages: dict[tuple[int, bool], Stage] = {}

    def stage(self, gsd: float, colour: bool) -> Stage:
        """Averaged down if the camera has climbed, since thin lines would shimmer."""
        level = max(int(2 * math.log2(gsd / self._ground.gsd)), 0)
        if (level, colour) not in self._stages:
            pixels, sun = self._ground.pixels, SUN
            if not colour:
                pixels, sun = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), SUN._replace(depth=np.asarray(SUN.depth)[1])
            (ground, pose), (sunlight, _) = (shrink(p, 2 ** (-level / 2)) for p in (pixels, self._sunlight.pixels))
            pose @= self._ground.pose
            self._stages[level, colour] = Stage(Canvas(ground, pose), Canvas(sunlight, pose), sun)
        return self._stages[level, colour]


def _build_blocks(seed: int, plot: blocks.Plot, reach_x: float, reach_y: float) -> None:
    """The four at the junction have one use each."""
    xs, ys = (
        np.arange(KERB_M, reach, size + STREET_M).tolist()
        for reach, size in ((reach_x, blocks.LENGTH_M), (reach_y, blocks.DEPTH_M))
    )
    for (quarter, away), (column, x), (row, y) in itertools.product(*map(enumerate, (QUARTERS, xs, ys))):
        rng = np.random.default_rng([seed, quarter, column, row, 1])
        use = rng.choice(len(USES), p=list(USES.values())) if column or row else (quarter + seed) % len(USES)
        blocks.Block(rng, plot, complex(x * away.real, y * away.imag), away).build(list(USES)[use])


def _weather(rng: np.random.Generator, ground: Canvas, marks: Canvas) -> None:
    """Wears the paint, stains the hard surfaces, and makes whatever is green rough and dry in places."""
    planted = cv2.compare(cv2.subtract(ground.pixels[..., 1], ground.pixels[..., 0]), np.array([12.0]), cv2.CMP_GT)
    hard = mottle(rng, ground, {16: 0.035, 3: 0.018, 0.6: 0.012, 0.12: 0.025})
    rough = mottle(rng, ground, {7: 0.06, 1.6: 0.045, 0.4: 0.05, 0.15: 0.07})
    dry = cv2.addWeighted(mottle(rng, ground, {11: 0.2, 2.5: 0.12}), 1.6, planted, 1, -430)
    ground.blend((150, 144, 92), dry)
    wear = cv2.addWeighted(rough, 2, rough, 0, -40)
    ground.blend(ROAD_PAINT, cv2.multiply(marks.pixels, wear, scale=1 / 255))
    ground.modulate(cv2.copyTo(rough, planted, hard))
