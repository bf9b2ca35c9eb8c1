"""The asphalt of the two main roads, and the paint on it."""

import numpy as np

from vehdet_gpu.rendering import paint
from vehdet_gpu.rendering.canvas import Canvas
from vehdet_gpu.rendering.pose import Pose
from vehdet_gpu.scene.junction import ARMS, INNER, KERB_M, LANE_M, MOUTH_M, OUTER, STOP_LINE_M, ZEBRA_M

ASPHALT = np.array([103, 104, 107])
SOLID_LINE_M = 14
METRES_PER_REPAIR = 22


def draw_roads(seed: int, ground: Canvas, marks: Canvas, arm_m: float) -> None:
    """Covers the whole ground in asphalt, of which the blocks leave the streets showing."""
    ground.pixels[:] = ASPHALT
    for number, outward in enumerate(ARMS.values()):
        _wear(np.random.default_rng([seed, number]), ground.local(Pose(0, outward)), arm_m)
        _mark(marks.local(Pose(0, outward)), arm_m)


def _wear(rng: np.random.Generator, arm: Canvas, arm_m: float) -> None:
    """Tyre tracks, drips where traffic waits, repairs and drain covers."""
    lanes = 1j * np.array([-OUTER, -INNER, INNER, OUTER])
    tracks = np.concatenate([lanes - 0.8j, lanes + 0.8j])
    arm.strokes(tracks, tracks + arm_m, 0.9, ASPHALT * 0.98)
    arm.strokes(tracks + MOUTH_M, tracks + arm_m, 0.45, ASPHALT * 0.955)
    for lane in lanes[:2]:
        for x in STOP_LINE_M + 2 + rng.exponential(6, 5):
            arm.rect(x + lane + rng.normal(0, 0.15) * 1j, rng.uniform(0.5, 1.6), 0.4, ASPHALT * 0.91, 0.3)
    for x in np.arange(5, arm_m, METRES_PER_REPAIR):
        at = x + rng.uniform(0, METRES_PER_REPAIR) + rng.choice(lanes)
        arm.rect(at, rng.uniform(2, 9), rng.uniform(0.7, 2.4), ASPHALT * rng.uniform(0.86, 1.07))
        cover = x + rng.uniform(0, 10) + rng.choice(lanes)
        arm.disc(cover, 0.42, ASPHALT * 1.15)
        arm.disc(cover, 0.3, ASPHALT * 0.68)


def _mark(arm: Canvas, arm_m: float) -> None:
    """Traffic arrives on the side of negative y."""
    paint.zebra(arm, ZEBRA_M, KERB_M, 3.2)
    paint.line(arm, STOP_LINE_M, STOP_LINE_M - 2j * LANE_M, 0.45)
    for y in (-2j * LANE_M, -0.16j, 0.16j, 2j * LANE_M):
        paint.line(arm, STOP_LINE_M + y, arm_m + y, 0.12)
    solid_end = STOP_LINE_M + SOLID_LINE_M
    paint.line(arm, STOP_LINE_M - 1j * LANE_M, solid_end - 1j * LANE_M)
    paint.dashes(arm, solid_end + 3 - 1j * LANE_M, arm_m - 1j * LANE_M, 3, 7)
    paint.dashes(arm, STOP_LINE_M + 1j * LANE_M, arm_m + 1j * LANE_M, 3, 7)
    for x in (STOP_LINE_M + 5, STOP_LINE_M + 25):
        paint.arrow(arm, x - 1j * INNER, -1)
        paint.arrow(arm, x - 1j * OUTER, -1)
        paint.arrow(arm, x + 1.1 - 1j * (OUTER + 0.18), -0.8, turning=True)
