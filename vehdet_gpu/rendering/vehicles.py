"""Drawn vehicles, seen from above with their fronts towards +x."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vehdet_gpu.rendering import bodies
from vehdet_gpu.rendering.canvas import Canvas, mottle
from vehdet_gpu.rendering.pose import Pose, any_direction, rectangle

GSD = 0.05
CHASSIS = 28
LAMP, TAIL_LAMP = (235, 235, 225), (150, 25, 25)
PAINTS = {  # RGB: share of the traffic
    (244, 244, 242): 0.28, (190, 194, 199): 0.13, (128, 132, 138): 0.12, (78, 82, 90): 0.10, (34, 36, 42): 0.13,
    (186, 38, 40): 0.07, (38, 78, 156): 0.06, (92, 160, 210): 0.03, (236, 188, 48): 0.03, (44, 110, 84): 0.02,
    (196, 180, 150): 0.03,
}  # fmt: skip


def any_paint(rng: np.random.Generator) -> np.ndarray:
    return rng.choice(list(PAINTS), p=list(PAINTS.values())) * rng.uniform(0.88, 1.05)


@dataclass(frozen=True)
class _Workshop:
    """One vehicle being drawn."""

    rng: np.random.Generator
    canvas: Canvas
    length: float
    width: float
    paint: np.ndarray
    glass: np.ndarray
    lean: complex  # how far a point appears to move for each metre of its height

    def block(self, back: float, front: float, colour: np.ndarray, inset: float = 0, radius: float = 0.12) -> Canvas:
        """A tall part, with the side that the camera sees. Returns its top, as a canvas centred on it."""
        centre, length, width = (back + front) / 2, front - back, self.width - inset
        shift = self.lean * bodies.VAN_HEIGHT_M
        self.canvas.rect(centre, length, width, colour * self.rng.uniform(0.3, 0.75), radius)
        top = self.canvas.local(Pose(centre + shift / 2))
        top.rect(0, length - abs(shift.real) - 0.08, width - abs(shift.imag) - 0.08, colour, radius)
        return top

    def cab(self) -> float:
        """A lorry's chassis and cab. Returns where the load may begin."""
        front, length = self.length / 2, self.rng.uniform(1.6, 2.3)
        self.canvas.rect(-0.2, self.length - 0.4, self.width * self.rng.uniform(0.6, 0.92), CHASSIS)
        self.mirrors(front - 0.4)
        top = self.block(front - length, front, self.paint, self.rng.uniform(0, 0.25), 0.3)
        top.rect(length / 2 - 0.3, self.rng.uniform(0.12, 0.45), self.width - 0.5, self.glass, 0.1)
        top.rect(-0.25, 0.55, 0.8, self.paint * self.rng.uniform(0.6, 1.1), 0.08)
        return front - length - self.rng.uniform(0.05, 0.7 if self.length > 12 else 0.35)

    def mirrors(self, x: float) -> None:
        self.canvas.rect(x, 0.13, self.width + 0.3, self.paint * 0.7, 0.05)

    def ribs(self, top: Canvas, length: float, colour: np.ndarray) -> None:
        x = np.arange(-length / 2 + 0.5, length / 2 - 0.3, self.rng.uniform(0.5, 2.2))
        top.strokes(x - 0.4j * self.width, x + 0.4j * self.width, 0.07, colour * self.rng.uniform(0.7, 0.97))

    def load_paint(self) -> np.ndarray:
        return self.paint if self.rng.random() < 0.35 else any_paint(self.rng)

    def tray(self, back: float, front: float, colour: np.ndarray) -> None:
        """An open load bed: empty, heaped or stacked with boxes."""
        rng, top, length = self.rng, self.block(back, front, colour), front - back
        floor = np.array([1.1, 1, 0.85]) * rng.uniform(30, 190)
        top.rect(0, length - 0.35, self.width - 0.4, floor * 0.6)
        top.rect(0.05 + 0.05j, length - 0.5, self.width - 0.55, floor)
        if rng.random() < 0.35:
            self.ribs(top, length, floor)
            return
        radius = rng.choice([0, 0.7])
        for _ in range(rng.integers(1, int(2 + 1.5 * length))):
            at = complex(rng.uniform(-1, 1) * max(length / 2 - 0.9, 0), rng.uniform(-0.15, 0.15) * self.width)
            top.rect(
                at, rng.uniform(0.5, 1.4), rng.uniform(0.25, 0.5) * self.width, floor * rng.uniform(0.6, 1.5), radius
            )

    def drum(self, back: float, front: float, radius: float) -> None:
        """A cylinder that lies along the vehicle, brightest along its crest."""
        colour = np.full(3, self.rng.uniform(130, 250))
        for share in (1, 0.85, 0.65, 0.35):
            length, width = front - back - (1 - share) * 0.6, share * (self.width - 0.1)
            self.canvas.rect((back + front) / 2, length, width, colour * (1.15 - 0.45 * share**2), radius)

    def shell(self, bonnet: float, boot: float, rear_window: float) -> tuple[Canvas, float]:
        """The body and cabin of a car. Returns the roof, as a canvas centred on it, and the roof's length."""
        rng, canvas, length, width = self.rng, self.canvas, self.length, self.width
        radius, front, back = rng.uniform(0.3, 0.7), length / 2 - bonnet, boot - length / 2
        self.mirrors(front - 0.45)
        canvas.rect(0, length, width, self.paint * rng.uniform(0.5, 0.85), radius)
        canvas.rect(self.lean * 0.4, length - 0.16, width - 0.18, self.paint, radius)
        canvas.rect(front + bonnet * 0.35, bonnet * 0.8, width * 0.55, self.paint * rng.uniform(0.92, 1.1) + 4, 0.25)
        for side in (-1j, 1j):
            canvas.rect(length / 2 - 0.27 + side * (width / 2 - 0.38), 0.16, 0.34, LAMP, 0.07)
            canvas.rect(0.14 - length / 2 + side * (width / 2 - 0.42), 0.09, 0.36, TAIL_LAMP)
        canvas.rect((front + back) / 2 + self.lean * 0.6, front - back, width - 0.3, self.glass, 0.5)
        roof_front, roof_back = front - rng.uniform(0.65, 1.05), back + rear_window
        roof = canvas.local(Pose((roof_front + roof_back) / 2 + self.lean * 1.1))
        roof_length, roof_width = roof_front - roof_back, width - rng.uniform(0.5, 0.7)
        roof_paint = self.paint * rng.uniform(0.95, 1.08) + rng.uniform(0, 14)
        feet = rectangle((front + back - roof_front - roof_back) / 2 - self.lean * 0.5, front - back - 0.5, width - 0.3)
        roof.strokes(rectangle(0, roof_length - 0.1, roof_width - 0.1), feet, 0.08, self.paint)
        roof.rect(0, roof_length, roof_width, self.glass * 1.3 if rng.random() < 0.1 else roof_paint, 0.22)
        if rng.random() < 0.3:
            size = rng.uniform(0.4, max(0.5, min(1.3, roof_length - 0.4)))
            roof.rect(roof_length / 2 - 0.25 - size / 2, size, roof_width - 0.35, self.glass, 0.08)
        return roof, roof_length


def _car(shop: _Workshop) -> None:
    rng, saloon = shop.rng, shop.rng.random() < 0.5
    boot, window = (rng.uniform(0.4, 0.7), rng.uniform(0.5, 0.8)) if saloon else (0.14, rng.uniform(0.25, 0.5))
    roof, length = shop.shell(shop.length * rng.uniform(0.19, 0.26), boot, window)
    if not saloon and rng.random() < 0.4:
        rails = np.array([-1j, 1j]) * (shop.width / 2 - 0.42)
        roof.strokes(rails - 0.4 * length, rails + 0.4 * length, 0.06, rng.uniform(30, 200))


def _van(shop: _Workshop) -> None:
    shop.shell(shop.rng.uniform(0.4, 0.95), 0.08, 0.15)
    if shop.rng.random() < 0.65:
        front = shop.length / 2 - 1.8
        shop.ribs(shop.block(-shop.length / 2, front, shop.paint, 0.1, 0.2), front + shop.length / 2, shop.paint)


def _pickup(shop: _Workshop) -> None:
    bed = shop.rng.uniform(1.4, 2.0)
    shop.shell(shop.rng.uniform(1.0, 1.3), bed, 0.2)
    shop.tray(-shop.length / 2, bed - shop.length / 2, shop.paint)


def _box_lorry(shop: _Workshop) -> None:
    back, front, colour = -shop.length / 2, shop.cab(), shop.load_paint()
    shop.ribs(shop.block(back, front, colour), front - back, colour)


def _tipper(shop: _Workshop) -> None:
    shop.tray(-shop.length / 2, shop.cab(), shop.load_paint())


def _tanker(shop: _Workshop) -> None:
    back, front = -shop.length / 2, shop.cab()
    shop.drum(back, front, 0.6)
    for x in np.arange(back + 1.2, front - 0.8, shop.rng.uniform(1.5, 3)):
        shop.canvas.disc(x, 0.28, shop.rng.uniform(60, 160))


def _mixer(shop: _Workshop) -> None:
    back, front = -shop.length / 2, shop.cab()
    shop.block(back, back + 1.8, shop.load_paint() * 0.7, shop.rng.uniform(0.1, 0.8), 0.3)
    shop.canvas.disc(back + 0.7, 0.4, shop.rng.uniform(40, 140))
    shop.canvas.rect(front - 0.35, 0.6, 1.5, any_paint(shop.rng), 0.2)
    shop.drum(back + 1.2, front - 0.7, 1.2)


def _bus(shop: _Workshop) -> None:
    rng, half = shop.rng, shop.length / 2
    roof = shop.paint if rng.random() < 0.6 else np.full(3, rng.uniform(200, 250))
    shop.mirrors(half - 0.2)
    top = shop.block(-half, half, shop.paint, radius=0.35)
    top.rect(half - 0.35, rng.uniform(0.15, 0.5), shop.width - 0.45, shop.glass, 0.15)
    top.rect(-0.2, shop.length - 1.2, shop.width - 0.65, roof, 0.2)
    for x in np.arange(1.6 - half, half - 1.8, rng.uniform(2.2, 4)):
        length, width = (0.7, 0.7) if rng.random() < 0.5 else (rng.uniform(1.4, 2.4), rng.uniform(1.3, 1.8))
        top.rect(x + 0.04 + 0.04j, length + 0.12, width + 0.12, roof * 0.55, 0.15)
        top.rect(x, length, width, rng.uniform(120, 250), 0.15)
    if shop.length > 15:
        top.rect(-1.5, 1.3, shop.width - 0.2, rng.uniform(40, 130))


class Kind(NamedTuple):
    draw: Callable[[_Workshop], None]
    length_m: tuple[float, float]
    width_m: tuple[float, float]


KINDS = {
    "car": Kind(_car, (3.1, 5.3), (1.5, 1.95)),
    "van": Kind(_van, (4.2, 6.5), (1.7, 2.1)),
    "pickup": Kind(_pickup, (4.9, 5.8), (1.75, 2.0)),
    "box lorry": Kind(_box_lorry, (5.5, 11), (2.0, 2.55)),
    "tipper": Kind(_tipper, (5.5, 10.5), (2.0, 2.55)),
    "tanker": Kind(_tanker, (7.5, 16), (2.35, 2.55)),
    "mixer": Kind(_mixer, (8, 11), (2.4, 2.55)),
    "bus": Kind(_bus, (7, 13.5), (2.25, 2.6)),
    "articulated bus": Kind(_bus, (17, 18.7), (2.5, 2.6)),
    "articulated lorry": Kind(_box_lorry, (13, 20), (2.45, 2.6)),
    "articulated tipper": Kind(_tipper, (12, 18), (2.45, 2.6)),
}


def draw_vehicle(
    rng: np.random.Generator, kind: str, lean: complex = 0, paint: np.ndarray | None = None
) -> bodies.Body:
    """A new vehicle of one of the `KINDS`, in colour."""
    draw, lengths, widths = KINDS[kind]
    size = rng.triangular(0, 0.55, 1)
    length = float(np.interp(size, (0, 1), lengths))
    width = float(np.interp(size + rng.normal(0, 0.25), (0, 1), widths))
    canvas = Canvas.blank(length + 2 * bodies.MARGIN_M, width + 2 * bodies.MARGIN_M, GSD, (4,))
    glass = np.array([0.85, 1, 1.2]) * (rng.uniform(15, 60) if rng.random() < 0.85 else rng.uniform(60, 130))
    draw(_Workshop(rng, canvas, length, width, any_paint(rng) if paint is None else paint, glass, lean))
    if rng.random() < 0.25:
        glint = any_direction(rng)
        canvas.disc(complex(glint.real * length * 0.3, glint.imag * width * 0.3), rng.uniform(0.06, 0.18), 255)
    canvas.modulate(mottle(rng, canvas, {1.5: rng.uniform(0.01, 0.07), 0.3: rng.uniform(0, 0.04)}))
    return bodies.vehicle(bodies.grounded(rng, canvas.sprite()), length, width)


def draw_person(rng: np.random.Generator, riding: bool) -> bodies.Body:
    """A pedestrian, or someone on a bicycle or motorbike."""
    length, width = (rng.uniform(1.6, 2.2), rng.uniform(0.55, 0.8)) if riding else (0.45, 0.55)
    canvas = Canvas.blank(length + bodies.MARGIN_M, width + bodies.MARGIN_M, GSD, (4,))
    if riding:
        canvas.rect(0, length, 0.12, CHASSIS)
        canvas.rect(0, length * 0.75, rng.uniform(0.1, 0.55), any_paint(rng), 0.2)
        canvas.rect(length / 4, 0.08, width, CHASSIS)
    canvas.rect(0, 0.7 if riding else 0.36, 0.55, any_paint(rng), 0.2)
    canvas.disc(0.05, 0.11, any_paint(rng) * 0.6)
    return bodies.solid(canvas.sprite(), length * 0.8, width * 0.7, 1.7)
