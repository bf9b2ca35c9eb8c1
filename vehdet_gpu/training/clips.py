"""Short rendered clips with known truth, from which the classifier learns what a moving vehicle looks like."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vehdet_gpu.geometry.points import middle
from vehdet_gpu.io.pictures.labels import Still
from vehdet_gpu.rendering.camera import film
from vehdet_gpu.rendering.compose import Stage, open_sky, photograph, share_seen
from vehdet_gpu.rendering.pose import Pose, any_direction, direction
from vehdet_gpu.training.staging.ground import lay_ground
from vehdet_gpu.training.staging.scenery import Scenery, any_sun
from vehdet_gpu.training.staging.stock import Album
from vehdet_gpu.training.staging.traffic import Space, plan_traffic

SIDE_PX = 320
MARGIN_PX = 28  # of ground beyond the last frame; earlier frames that reach further see its mirror image
GSD_RANGE = (0.14, 0.55)
FINEST_DRAWN_GSD = 0.11
OVERSAMPLING = (1.25, 2)
USUAL_STEP_S, ANY_STEP_S, USUAL_STEP_SHARE = (0.155, 0.2), (0.07, 0.33), 0.85
UNEVEN_SHARE, MAX_UNEVENNESS = 0.3, 0.2
HOVERING_SHARE = 0.4
MAX_FLIGHT_PX, MAX_TURN_DEG, MAX_CLIMB, MAX_SHAKE_PX = 10, 3, 0.004, 0.7  # in one step
PARALLAX_PX = (0.3, 4)  # of the tallest things, in one step
VEHICLE_PARALLAX = 0.06  # as a share of that


@dataclass(frozen=True)
class Clip:
    """Three frames, and the truth in the last of them."""

    frames: list[np.ndarray]  # [H, W] uint8 each, oldest first
    step_s: float
    gsd: float
    boxes: np.ndarray  # [N, 5] x, y, length, width, heading_deg, in pixels
    speed_mps: np.ndarray  # [N] 0 for standing vehicles
    visible: np.ndarray  # [N] the share that is in the picture and not hidden
    to_last: np.ndarray  # [3, 2, 3] the affine map of the ground from each frame to the last


class ClipMaker:
    """Renders traffic over pieces of labelled stills. A clip depends only on the stills and its seed."""

    def __init__(self, stills: Sequence[Still]) -> None:
        self._album = Album(stills)

    def render(self, seed: int) -> Clip:
        rng = np.random.default_rng(seed)
        gsd = rng.uniform(*GSD_RANGE)
        step_s = rng.uniform(*(USUAL_STEP_S if rng.random() < USUAL_STEP_SHARE else ANY_STEP_S))
        steps = np.array([-2, -1, 0.0])
        steps[1] += rng.uniform(-1, 1) * MAX_UNEVENNESS * (rng.random() < UNEVEN_SHARE)
        views = _fly(rng, gsd, steps)
        parallax_mps = any_direction(rng) * _log_uniform(rng, *PARALLAX_PX) * gsd / step_s

        drawn_px = round(SIDE_PX * np.clip(gsd / FINEST_DRAWN_GSD, *OVERSAMPLING))
        enlarge = Pose((drawn_px / SIDE_PX - 1) * (0.5 + 0.5j), drawn_px / SIDE_PX)
        extent, start_s, sun = SIDE_PX * gsd, -2 * step_s, any_sun(rng)
        ground = lay_ground(rng, self._album.photo(rng), extent, MARGIN_PX * gsd, extent / drawn_px)
        space = Space(ground.standing)
        scenery = Scenery(rng, ground, sun, extent, parallax_mps)
        scenery.build(space)
        drift_mps = parallax_mps * VEHICLE_PARALLAX * rng.random()
        vehicles = plan_traffic(rng, self._album, ground, space, extent, start_s)
        movers = [mover._replace(drift_mps=drift_mps) for mover in vehicles + scenery.people(space, start_s)]

        stage, pictures = Stage(ground.canvas, scenery.sunlight, sun), []
        for time_s, view in zip((steps * step_s).tolist(), views, strict=True):
            actors, props = [mover.at(time_s) for mover in movers], [thing.at(time_s) for thing in scenery.overhead]
            pictures.append(photograph(stage, actors, props, enlarge @ view, (drawn_px, drawn_px)))

        size, last = (SIDE_PX, SIDE_PX), views[-1]
        boxes = np.vstack([*(pose.box(body.length, body.width) for (body, pose, _), *_ in vehicles), ground.standing])
        speeds = np.append([mover.speed_mps for mover in vehicles], np.zeros(len(ground.standing)))
        visible = share_seen(boxes, open_sky(props, last, size)) * np.append(np.ones(len(vehicles)), ground.uncovered)
        boxes[:, :4] = boxes[:, :4] / gsd + (last.at.real, last.at.imag, 0, 0)
        to_last = np.array([(last @ view.inverse()).matrix for view in views])
        seen = visible > 0
        return Clip(film(rng, pictures, size), step_s, gsd, boxes[seen], speeds[seen], visible[seen], to_last)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _fly(rng: np.random.Generator, gsd: float, steps: np.ndarray) -> list[Pose]:
    """The map from metres to pixels at each step. At step 0 it is upright and has exactly this scale."""
    vigour = 0.02 if rng.random() < HOVERING_SHARE else 1
    flight_px = any_direction(rng) * MAX_FLIGHT_PX * rng.random() * vigour
    turn_deg, climb = MAX_TURN_DEG * rng.uniform(-1, 1) ** 3 * vigour, MAX_CLIMB * rng.uniform(-1, 1) * vigour
    shake_px = MAX_SHAKE_PX * rng.random()
    return [
        Pose(
            middle((SIDE_PX, SIDE_PX)) + flight_px * step + any_direction(rng) * shake_px * rng.random(),
            direction(turn_deg * step) * (1 + climb * step) / gsd,
        )
        for step in steps.tolist()
    ]
