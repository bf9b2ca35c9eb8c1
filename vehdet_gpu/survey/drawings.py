"""The geometry of the report's pictures. The template sets all the text, so that any script shows and none runs."""

import cmath
import math
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import cv2
import numpy as np

from vehdet_gpu.io.pictures.files import jpeg_url
from vehdet_gpu.sites.marks import Gate
from vehdet_gpu.survey.crossings import DIRECTIONS
from vehdet_gpu.survey.figures import Figures
from vehdet_gpu.tracking.records import KMH

MAP_SIDE, SUBPIXEL_BITS = 1800, 3
SPEED_COLOURS = ("#e5252a", "#ff8f1f", "#ffe14d", "#5fdc7a", "#2fc4f2", "#6f7dff")  # from standing to the top speed
ARM_COLOURS = ("#0b7a75", "#c2571a", "#3f5bb5", "#a33b7e", "#6b7f1a", "#7a5c3a")
RADIUS, SLOT, WIDEST = 190, 27, 17  # of the turning diagram


class Map(NamedTuple):
    url: str
    corner: complex  # the reference pixel at its top left
    size: complex  # in reference pixels
    top_kmh: int


def trajectory_map(reference: np.ndarray, paths: Sequence[np.ndarray]) -> Map:
    """The paths on the picture, which gets a margin if a flying camera followed them beyond it."""
    points = np.concatenate([np.zeros((1, 3)), *paths])
    extent = np.array(reference.shape[1::-1])
    low = np.minimum(points[:, :2].min(axis=0), 0).clip(-2 * extent)
    high = np.maximum(points[:, :2].max(axis=0), extent).clip(None, 3 * extent)
    low, high = np.where(low > -0.1 * extent, 0, low), np.where(high < 1.1 * extent, extent, high)
    scale = MAP_SIDE / max(high - low)
    if scale < 1:
        reference = cv2.GaussianBlur(reference, (0, 0), 0.4 / scale)
    size = np.maximum(((high - low) * scale).round().astype(int), 1).tolist()
    laid = np.column_stack([np.eye(2), 0.5 - low]) * scale
    canvas = cv2.warpAffine(reference, laid, size, flags=cv2.INTER_CUBIC, borderValue=(70, 74, 78))
    canvas = cv2.addWeighted(
        canvas, 0.45, cv2.cvtColor(cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB), 0.25, 0
    )

    top_kmh = 10 * max(math.ceil(np.percentile(points[:, 2], 99) * KMH / 10), 1)
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in SPEED_COLOURS])
    palette = np.column_stack([np.interp(np.arange(64), np.linspace(0, 63, len(stops)), c) for c in stops.T]).tolist()
    for path in paths:
        ends = ((path[:, :2] + 0.5 - low) * scale * 2**SUBPIXEL_BITS).round().astype(int).tolist()
        shades = (path[:, 2] * KMH / top_kmh * 63).clip(0, 63).astype(int).tolist()
        for start, end, shade in zip(ends, ends[1:], shades, strict=False):
            cv2.line(canvas, start, end, palette[shade], 2 if len(paths) < 200 else 1, cv2.LINE_AA, SUBPIXEL_BITS)
    url = jpeg_url(canvas, 88, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
    return Map(url, complex(*low), complex(*high - low), top_kmh)


class Arm(NamedTuple):
    name: str
    out: complex  # of unit length
    colour: str
    entering: int
    leaving: int


class Flow(NamedTuple):
    curve: tuple[complex, ...]  # a cubic Bézier
    label: complex
    vehicles: int
    width: float
    arm: int


def turning_diagram(figures: Figures) -> tuple[list[Arm], list[Flow]]:
    """Arms lie as they do in the picture. Each movement has its own slot on both, in an order that avoids tangles."""
    gates, made = figures.study.gates, {(a, b): n for (a, b), n in figures.matrix.items() if a and b}
    if not made:
        return [], []
    outs = _bearings(gates, figures.study.inward)
    hand = _driving_side(figures)
    arms = []
    for (name, out), colour in zip(outs.items(), cycle(ARM_COLOURS)):
        entering, leaving = (sum(n for movement, n in made.items() if movement[end] == name) for end in (0, 1))
        arms.append(Arm(name, out, colour, entering, leaving))

    def slot(movement: tuple[str, str], end: int) -> complex:
        out, side = outs[movement[end]], hand if end else -hand
        others = [other[1 - end] for other in made if other[end] == movement[end]]
        others.sort(key=lambda name: (-side * cmath.phase(outs[name] / out)) % math.tau)
        return out * complex(RADIUS, side * SLOT * (0.7 + others.index(movement[1 - end])))

    flows = []
    for (origin, destination), count in sorted(made.items(), key=lambda item: -item[1]):
        start, end = slot((origin, destination), 0), slot((origin, destination), 1)
        pull = max(0.42 * abs(end - start), 40)
        curve = start, start - pull * outs[origin], end - pull * outs[destination], end
        width = max(WIDEST * count / max(made.values()), 1.5)
        flows.append(Flow(curve, start + 17 * outs[origin], count, width, list(outs).index(origin)))
    return arms, flows


def _bearings(gates: Sequence[Gate], inward: dict[str, str]) -> dict[str, complex]:
    """The way out through each gate; evenly spread, in the same order, if two would lie on each other."""
    outs = {g.name: complex(*g.forward) * (-1 if inward[g.name] == DIRECTIONS[0] else 1) for g in gates}
    order = sorted(outs, key=lambda name: cmath.phase(outs[name]))
    if all(abs(outs[a] - outs[b]) > 0.9 for a, b in zip(order, order[1:] + order[:1], strict=True)):
        return outs
    return {name: outs[order[0]] * cmath.rect(1, math.tau * order.index(name) / len(order)) for name in outs}


def _driving_side(figures: Figures) -> int:
    """1 if traffic keeps right, and -1 if it keeps left. A gate's end is on the right of those going forward."""
    ways = [[[c.along_m for c in figures.passing[gate, way]] for way in DIRECTIONS] for gate in figures.gates]
    apart = sum(np.mean(forward) - np.mean(backward) for forward, backward in ways if forward and backward)
    return 1 if apart >= 0 else -1


class Bars(NamedTuple):
    heights: list[int]
    ticks: list[tuple[float, str]]  # in bars from the left edge
    top: int


def bars(heights: Sequence[int], edges: Sequence[str]) -> Bars:
    """`edges` names the boundaries, of which a few are shown."""
    step = math.ceil(len(heights) / (8 if max(map(len, edges)) < 4 else 3))
    return Bars(list(heights), [(k, edges[k]) for k in range(0, len(edges), step)], max(*heights, 1))


def speed_bars(speeds_kmh: Sequence[float], top_kmh: float) -> Bars:
    step = 5 if top_kmh <= 80 else 10 * math.ceil(top_kmh / 160)
    edges = np.arange(0, top_kmh + 2 * step, step)
    return bars(np.histogram(speeds_kmh, edges)[0].tolist(), [f"{edge:.0f}" for edge in edges])
