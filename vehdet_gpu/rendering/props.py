"""What rises above the traffic: trees, roofs, street lamps and wires."""

import numpy as np

from vehdet_gpu.rendering.canvas import Canvas, Sprite, mottle
from vehdet_gpu.rendering.pose import any_direction

TREE_RADIUS_M = 4.0
LAMP_ARM_M = 3.0
GSD = 0.08


def draw_tree(rng: np.random.Generator, leaf: np.ndarray, sunward: complex) -> Sprite:
    """A crown of `TREE_RADIUS_M`, built of clumps that are lit from one side."""
    canvas = Canvas.blank(2.3 * TREE_RADIUS_M, 2.3 * TREE_RADIUS_M, GSD, (4,))
    canvas.disc(0, 0.7 * TREE_RADIUS_M, leaf * 0.35)
    for reach in np.sqrt(np.linspace(0.72, 0, 46)):
        outward, radius = any_direction(rng) * reach, TREE_RADIUS_M * rng.uniform(0.14, 0.26)
        light = (1.05 - 0.35 * reach**2 + 0.35 * (outward / sunward).real) * rng.uniform(0.88, 1.12)
        ragged = np.exp(2j * np.pi * np.arange(18) / 18) * rng.uniform(0.7, 1.15, (3, 18))
        for outline, size, tone in zip(ragged, (1, 0.8, 0.45), (0.6, 0.95, 1.2), strict=True):
            centre = outward * TREE_RADIUS_M + sunward * radius * (1 - size) * 0.8
            canvas.fill(centre + outline * radius * size, leaf * light * tone)
    canvas.modulate(mottle(rng, canvas, {0.5: 0.1, 0.18: 0.18}))
    return canvas.sprite()


def draw_bare_tree(rng: np.random.Generator, bark: float) -> Sprite:
    canvas = Canvas.blank(2.3 * TREE_RADIUS_M, 2.3 * TREE_RADIUS_M, GSD, (4,))
    tips, ahead = np.zeros(3, complex), any_direction(rng) * np.exp(2j * np.pi * np.arange(3) / 3)
    for share, width in ((0.35, 0.22), (0.3, 0.13), (0.25, 0.08), (0.2, 0.04)):
        starts, ahead = np.repeat(tips, 2), np.repeat(ahead, 2) * np.exp(1j * rng.normal(0, 0.55, 2 * len(tips)))
        tips = starts + ahead * share * TREE_RADIUS_M * rng.uniform(0.6, 1, len(starts))
        canvas.strokes(starts, tips, width, bark)
    return canvas.sprite()


def draw_flat_roof(
    rng: np.random.Generator, length: float, width: float, colour: np.ndarray, shadow: complex
) -> Sprite:
    """A roof with a parapet, seams, and plant of which some is the size of a car."""
    canvas = Canvas.blank(length + 1, width + 1, GSD, (4,))
    canvas.rect(0, length, width, colour * 1.15 + 15)
    canvas.rect(0, length - 0.7, width - 0.7, colour * 0.6)
    canvas.rect(0.12 * shadow, length - 0.8 - 0.24 * abs(shadow.real), width - 0.8 - 0.24 * abs(shadow.imag), colour)
    seams = np.arange(2 - length / 2, length / 2 - 1, rng.uniform(1.5, 4))
    canvas.strokes(seams - 0.5j * (width - 1.2), seams + 0.5j * (width - 1.2), 0.06, colour * 0.92)
    for x in np.arange(3.5 - length / 2, length / 2 - 3, 5.5):
        for y in np.arange(2.5 - width / 2, width / 2 - 2, 4):
            if rng.random() < 0.45:
                _roof_unit(rng, canvas, complex(x, y), colour, shadow)
    canvas.modulate(mottle(rng, canvas, {5: 0.03, 1: 0.015, 0.2: 0.02}))
    return canvas.sprite()


def _roof_unit(rng: np.random.Generator, canvas: Canvas, at: complex, roof: np.ndarray, shadow: complex) -> None:
    length, width, tone = rng.uniform(1, 4.8), rng.uniform(0.9, 2.2), rng.uniform(110, 235)
    canvas.rect(at + shadow * rng.uniform(0.3, 0.7), length, width, roof * 0.5)
    if rng.random() < 0.3:
        canvas.rect(at, length, width, 215)
        canvas.rect(at, length - 0.3, width - 0.3, (52, 74, 108))
        return
    canvas.rect(at, length, width, tone)
    for x in np.arange(0.6 - length / 2, length / 2 - 0.4, 1.1):
        canvas.disc(at + x, 0.32, tone * 0.5)


def draw_pitched_roof(
    rng: np.random.Generator, length: float, width: float, tile: np.ndarray, shadow: complex
) -> Sprite:
    """A hipped roof with its ridge along x."""
    canvas = Canvas.blank(length + 1, width + 1, GSD, (4,))
    ridge, eave = max(length - width, 0) / 2, complex(length, width) / 2
    corners, ends = np.array([eave, -eave.conjugate(), -eave, eave.conjugate()]), np.array([1, -1, -1, 1]) * ridge
    for side, facing in enumerate((1j, -1, -1j, 1)):
        face = np.array([corners[side], corners[side - 3], ends[side - 3], ends[side]])
        canvas.fill(face, tile * (0.92 - 0.33 * (shadow / facing).real))
    canvas.strokes(np.append(corners, -ridge), np.append(ends, ridge), 0.16, tile * 1.15)
    chimney = complex(rng.uniform(-1, 1) * ridge, 0.15 * width)
    canvas.rect(chimney + 0.6 * shadow, 0.9, 0.7, tile * 0.45)
    canvas.rect(chimney, 0.9, 0.7, (190, 180, 168))
    canvas.rect(chimney, 0.4, 0.25, 50)
    canvas.rect(complex(-chimney.real, -0.26 * width), 0.8, 1.1, (70, 92, 120))
    canvas.modulate(mottle(rng, canvas, {3: 0.04, 0.25: 0.05}))
    return canvas.sprite()


def draw_lamp(tone: float) -> Sprite:
    """A street lamp whose mast stands at the origin and whose arm reaches towards +x."""
    canvas = Canvas.blank(2 * LAMP_ARM_M + 1.5, 1.2, GSD / 2, (4,))
    canvas.disc(0, 0.15, tone * 0.6)
    canvas.strokes(0, LAMP_ARM_M, 0.11, tone * 0.8)
    canvas.rect(LAMP_ARM_M, 0.9, 0.36, tone, 0.15)
    return canvas.sprite()


def draw_wires(rng: np.random.Generator, length: float, tone: float) -> Sprite:
    spread = rng.uniform(1, 7)
    canvas = Canvas.blank(length, spread + 1, GSD, (4,))
    offsets = 1j * rng.uniform(-spread / 2, spread / 2, rng.integers(1, 9))
    canvas.strokes(offsets - length / 2, offsets + length / 2, rng.uniform(0.05, 0.2), tone)
    return canvas.sprite()
