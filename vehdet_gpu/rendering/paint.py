"""Road markings, drawn on a grey mask in the frame of the road: x along it, y across."""

import numpy as np

from vehdet_gpu.rendering.canvas import SMOOTH_EDGE_PX, Canvas

LINE_M = 0.15
_STRAIGHT_ARROW = np.array([-2 - 0.07j, 0.6 - 0.07j, 0.6 - 0.36j, 2, 0.6 + 0.36j, 0.6 + 0.07j, -2 + 0.07j])
_TURN_ARROW = np.array([-2 - 0.3j, 0.3 - 0.3j, 1.1 + 0.3j, 1.7 + 0.3j, 1 + 0.8j, 0.3j, 0.6 + 0.3j, -0.15j, -2 - 0.15j])


def line(mask: Canvas, starts: np.ndarray | complex, ends: np.ndarray | complex, width: float = LINE_M) -> None:
    """Bars of paint. Those too thin to draw are made fainter instead."""
    mask.strokes(starts, ends, width, 255 * min(1, width / (SMOOTH_EDGE_PX * mask.gsd)))


def dashes(mask: Canvas, start: complex, end: complex, dash: float, period: float, width: float = LINE_M) -> None:
    ahead = (end - start) / abs(end - start)
    starts = start + ahead * np.arange(0, abs(end - start) - dash, period)
    line(mask, starts, starts + ahead * dash, width)


def zebra(mask: Canvas, x: float, half_width: float, length: float = 4, period: float = 1) -> None:
    count = int(2 * half_width / period)
    stripes = x + 1j * period * (np.arange(count) - (count - 1) / 2)
    line(mask, stripes - length / 2, stripes + length / 2, 0.48 * period)


def arrow(mask: Canvas, at: complex, ahead: complex, turning: bool = False) -> None:
    """`ahead` is the way it points; a magnitude of one makes it 4 m long."""
    mask.fill(at + ahead * (_TURN_ARROW if turning else _STRAIGHT_ARROW), 255 * min(1, 0.15 / mask.gsd))


def hatching(mask: Canvas, centre: complex, length: float, width: float, period: float = 1.5) -> None:
    """An outlined island of chevrons."""
    spine = centre + np.arange(-length / 2, (length - width) / 2, period)
    for side in (-0.5j * width, 0.5j * width):
        line(mask, spine, spine + width / 2 + side, 0.28 * period)
        line(mask, centre - length / 2 + side, centre + length / 2 + side)
