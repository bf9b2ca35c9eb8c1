"""The ground of a training clip: a piece of a still, often with drawn roads laid over it."""

from typing import NamedTuple

import cv2
import numpy as np

from vehdet_gpu.rendering import paint
from vehdet_gpu.rendering.canvas import Canvas, mottle
from vehdet_gpu.rendering.compose import share_seen
from vehdet_gpu.rendering.pose import Pose, any_direction, direction
from vehdet_gpu.training.staging.stock import Photo

DRAWN_ROADS_SHARE = 0.8
LANE_M = (2.7, 3.7)
ASPHALT_TONES = (45, 160, 200)  # least, likeliest, greatest
METRES_PER_ROAD = 60  # wider views get more roads
METRES_PER_MARKING = 14


class Road(NamedTuple):
    pose: Pose  # x runs along its middle
    lanes: int
    lane_m: float
    length: float

    @property
    def width(self) -> float:
        return self.lanes * self.lane_m

    def lane_centre(self, lane: float) -> complex:
        return 1j * (lane - (self.lanes - 1) / 2) * self.lane_m


class Ground(NamedTuple):
    canvas: Canvas
    roads: list[Road]
    standing: np.ndarray  # [N, 5] the still's own vehicles, in metres
    uncovered: np.ndarray  # [N] the share of each that no drawn road hides


def anywhere(rng: np.random.Generator, extent: float) -> complex:
    """A point in the square of this side round the origin."""
    return complex(rng.random() - 0.5, rng.random() - 0.5) * extent


def lay_ground(rng: np.random.Generator, photo: Photo, extent: float, margin: float, gsd: float) -> Ground:
    """A square of ground round the origin, of which the camera will see `extent` metres."""
    canvas, standing = _crop(rng, photo, Canvas.blank(extent + 2 * margin, extent + 2 * margin, gsd))
    standing = standing[np.abs(standing[:, :2]).max(axis=1) < extent * 0.75]
    if rng.random() > DRAWN_ROADS_SHARE:
        return Ground(canvas, [], standing, np.ones(len(standing)))
    roads = _plan_roads(rng, extent)
    uncovered = 1 - share_seen(standing, _draw_roads(rng, canvas, roads))
    return Ground(canvas, roads, standing[uncovered > 0.1], uncovered[uncovered > 0.1])


def _crop(rng: np.random.Generator, photo: Photo, frame: Canvas) -> tuple[Canvas, np.ndarray]:
    """Part of the plane that the still and its mirror images tile, and the labelled vehicles of those tiles."""
    source = photo.reduced(frame.gsd)
    rows, columns = source.pixels.shape
    size, corner = np.array([columns, rows]) * source.gsd, source.pose.inverse()(-0.5 - 0.5j).real
    reach = int(len(frame.pixels) * frame.gsd / size.min()) + 2
    tiles = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T[:, None]
    flipped, within = tiles % 2 == 1, photo.boxes[:, :2] - corner
    xy = (corner + tiles * size + np.where(flipped, size - within, within)).reshape(-1, 2)
    headings = (np.where(flipped[..., 0] != flipped[..., 1], -1, 1) * photo.boxes[:, 4]).ravel()
    centre = size * (rng.integers(2, size=2) + rng.uniform(0.25, 0.75, 2))
    placed = Pose(complex(*centre), any_direction(rng) * rng.uniform(0.92, 1.08))
    back = placed.inverse()
    at, sizes = back(xy @ (1, 1j)), np.tile(photo.boxes[:, 2:4], (len(tiles), 1)) * abs(back.turn)
    boxes = np.column_stack([at.real, at.imag, sizes, (headings + np.angle(back.turn, deg=True)) % 360])
    return source.local(placed).seen(frame.pose, frame.pixels.shape[::-1]), boxes


def _plan_roads(rng: np.random.Generator, extent: float) -> list[Road]:
    ahead, roads = any_direction(rng), []
    for _ in range(1 + rng.poisson(extent / METRES_PER_ROAD)):
        pose = Pose(anywhere(rng, 0.7 * extent), ahead)
        roads.append(Road(pose, int(rng.integers(2, 9)), rng.uniform(*LANE_M), 2.2 * extent))
        ahead *= direction(rng.choice([90, 90, rng.uniform(25, 155)]))
    return roads


def _draw_roads(rng: np.random.Generator, canvas: Canvas, roads: list[Road]) -> Canvas:
    """Returns the mask of what the roads cover."""
    tone = rng.triangular(*ASPHALT_TONES)
    surface, marks, covered = canvas.layer(int(tone)), canvas.layer(), canvas.layer()
    for road in roads:
        shoulder = rng.uniform(0.3, 2)
        pavement = rng.uniform(0.3, 3) if rng.random() < 0.7 else 0
        whole = road.width + 2 * (shoulder + pavement)
        covered.local(road.pose).rect(0, road.length, whole, 255)
        marks.local(road.pose).rect(0, road.length, whole, 0)
        surface.local(road.pose).rect(0, road.length, whole, rng.uniform(100, 220))
    for road in roads:
        _draw_surface(rng, surface.local(road.pose), road, tone * rng.uniform(0.92, 1.08))
        _draw_markings(rng, marks.local(road.pose), road)
    roughness = rng.uniform(0.3, 1.6)
    texture = mottle(rng, surface, {14: 0.05 * roughness, 2.5: 0.02 * roughness, 3 * canvas.gsd: 0.015 * roughness})
    wear = cv2.addWeighted(cv2.flip(texture, -1), 5, texture, 0, rng.uniform(110, 280) - 5 * 128)
    surface.blend(min(tone + rng.uniform(50, 170), 255), cv2.multiply(marks.pixels, wear, scale=1 / 255))
    surface.modulate(texture)
    cv2.copyTo(surface.pixels, cv2.compare(covered.pixels, np.array([127.0]), cv2.CMP_GT), canvas.pixels)
    return covered


def _draw_surface(rng: np.random.Generator, surface: Canvas, road: Road, tone: float) -> None:
    """Asphalt with tyre tracks, repairs, stains and drain covers."""
    half = road.length / 2
    surface.rect(0, road.length, road.width + 0.6, tone)
    lanes = np.array([road.lane_centre(lane) for lane in range(road.lanes)])
    tracks = np.concatenate([lanes - 0.8j, lanes + 0.8j]) if rng.random() < 0.5 else lanes
    surface.strokes(tracks - half, tracks + half, rng.uniform(0.4, 1), tone * rng.uniform(0.9, 1.05))
    for _ in range(rng.integers(14)):
        at = complex(rng.uniform(-0.6, 0.6) * half, rng.uniform(-0.4, 0.4) * road.width)
        shade = tone * rng.uniform(0.65, 1.2)
        if rng.random() < 0.4:
            surface.rect(at, rng.uniform(1.5, 12), rng.uniform(0.2, 2.5), shade)
        else:
            blot = np.exp(2j * np.pi * np.arange(14) / 14) * rng.uniform(0.4, 1, 14)
            surface.fill(at + rng.uniform(0.3, 1.6) * (blot + blot.real * rng.uniform(0, 1.5)), shade)


def _draw_markings(rng: np.random.Generator, marks: Canvas, road: Road) -> None:
    half, width = road.length / 2, rng.uniform(0.1, 0.25)
    dash = rng.uniform(1, 6)
    period = dash * rng.uniform(1.8, 4)
    for edge in range(road.lanes + 1):
        y = road.lane_centre(edge - 0.5)
        if edge in (0, road.lanes) or rng.random() < 0.25:
            paint.line(marks, y - half, y + half, width)
        else:
            paint.dashes(marks, y - half, y + half, dash, period, width)
    for _ in range(rng.poisson(rng.choice([0.1, 0.5, 1]) * half / METRES_PER_MARKING * 1.5)):
        x, kind = rng.uniform(-0.55, 0.55) * half, rng.random()
        if kind < 0.4:
            length = rng.uniform(3, 7)
            marks.rect(x, length + 3, road.width, 0)
            paint.zebra(marks, x, road.width / 2, length, rng.uniform(0.8, 1.3))
            paint.line(marks, x + length / 2 + 1.5, x + length / 2 + 1.5 + 0.5j * road.width, 0.4)
        elif kind < 0.75:
            ahead = rng.choice([-1, 1]) * rng.uniform(0.8, 1.5)
            for lane in range(road.lanes):
                paint.arrow(marks, x + road.lane_centre(lane), ahead, turning=rng.random() < 0.3)
        else:
            at = x + road.lane_centre(int(rng.integers(road.lanes)))
            paint.hatching(marks, at, rng.uniform(8, 30), road.lane_m, rng.uniform(1, 2.2))
