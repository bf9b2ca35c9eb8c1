"""Things of about a vehicle's size that are none. In video they do not move; in a still only their looks tell."""

import string

import cv2
import numpy as np

from vehdet_gpu.rendering import paint
from vehdet_gpu.rendering.canvas import Canvas, mottle
from vehdet_gpu.rendering.compose import Sun
from vehdet_gpu.rendering.pose import Pose, any_direction, direction, rectangle
from vehdet_gpu.training.staging import stock
from vehdet_gpu.training.staging.ground import anywhere
from vehdet_gpu.training.staging.traffic import Space

ATTEMPTS = (40, 240)
ROOF_SHARE = 0.65


class Clutter:
    """Draws on the ground, in places that it claims."""

    def __init__(self, rng: np.random.Generator, canvas: Canvas, sun: Sun, extent: float) -> None:
        self._rng, self._canvas, self._sun, self._extent = rng, canvas, sun, extent
        self._grain = mottle(rng, canvas, {1.2: 0.12, 0.45: 0.2, 0.2: 0.15})

    def scatter(self, space: Space) -> None:
        rng, usual = self._rng, any_direction(self._rng)
        kinds = [self._plant, self._plant, self._bed, self._bed, self._ribs, self._painted, self._hedge, self._words]
        for _ in range(rng.integers(*ATTEMPTS)):
            pose = Pose(anywhere(rng, self._extent), usual * direction(rng.choice([0, 90, rng.uniform(0, 180)])))
            length, width = rng.uniform(2, 6) if rng.random() < 0.7 else rng.uniform(6, 16), rng.uniform(1, 3.2)
            if space.claim(pose, length, width):
                kinds[rng.integers(len(kinds))](pose, length, width)

    def roof(self, space: Space) -> bool:
        """Sometimes, a wide flat roof, which is left free for clutter to stand on. Returns whether there is one."""
        rng = self._rng
        for _ in range(4 * (rng.random() < ROOF_SHARE)):
            pose, (length, width) = Pose(anywhere(rng, self._extent), any_direction(rng)), rng.uniform(12, 40, 2)
            if space.claim(pose, length, width):
                space.release()
                self._cast(pose, length, width, rng.uniform(2, 6))
                top, tone = self._canvas.local(pose), rng.triangular(60, 240, 250)
                for inset, shade in ((0, rng.uniform(0.6, 1.1)), (0.5, rng.uniform(0.4, 1)), (rng.uniform(0.7, 2), 1)):
                    top.rect(0, length - inset, width - inset, tone * shade)
                seams = np.arange(1 - length / 2, length / 2 - 1, rng.uniform(0.8, 4))
                top.strokes(seams - 0.45j * width, seams + 0.45j * width, 0.1, tone * rng.uniform(0.75, 1))
                return True
        return False

    def _tone(self, pose: Pose) -> float:
        return float(self._canvas.sample(np.array([pose.at]), outside=128)[0])

    def _cast(self, pose: Pose, length: float, width: float, height: float) -> None:
        outline = pose(rectangle(0, length, width))
        shade = self._tone(pose) * (1 - float(np.mean(self._sun.depth)))
        self._canvas.fill_hull(np.concatenate([outline, outline + self._sun.shadow * height]), shade)

    def _plant(self, pose: Pose, length: float, width: float) -> None:
        """Machinery: a box or a few, with panels, fans and ducts."""
        rng, length = self._rng, length if length < 6 else length / 3
        tone = self._tone(pose) * rng.uniform(0.8, 1.2) if rng.random() < 0.5 else rng.uniform(60, 250)
        parts: list[tuple] = [(pose, length * rng.uniform(0.5, 1), width)]
        for _ in range(rng.integers(3)):
            parts.append((pose @ Pose(anywhere(rng, length * 0.8)), *rng.uniform(0.4, (length / 2, width))))
        for place, long, wide in parts:
            self._cast(place, long, wide, rng.uniform(0.2, 1.5))
        for place, long, wide in parts:
            top = self._canvas.local(place)
            top.rect(0, long, wide, tone * rng.uniform(0.85, 1.1))
            for _ in range(rng.integers(5)):
                at, shade = complex(*rng.uniform(-0.35, 0.35, 2) * (long, wide)), tone * rng.uniform(0.2, 1.1)
                top.rect(at, rng.uniform(0.2, 0.9), rng.uniform(0.2, 0.9), shade, rng.choice([0, 1]))
        if rng.random() < 0.5:
            start = anywhere(rng, width)
            self._canvas.local(pose).strokes(start, start + length * 1j ** rng.integers(4), 0.15, tone * 0.6)

    def _bed(self, pose: Pose, length: float, width: float) -> None:
        """Rough ground, often within a kerb and under bushes."""
        rng, top, radius = self._rng, self._canvas.local(pose), self._rng.uniform(0, 1.5)
        if rng.random() < 0.7:
            self._cast(pose, length - radius / 2, width, rng.uniform(0, 0.2))
            top.rect(0, length + 0.4, width + 0.4, self._tone(pose) * rng.uniform(0.7, 1) + rng.uniform(20, 90), radius)
        mask = self._canvas.layer()
        mask.local(pose).rect(0, length, width, 255, radius)
        roughness, tone = rng.uniform(0.1, 1.2), rng.uniform(50, 190)
        soil = cv2.convertScaleAbs(self._grain, alpha=roughness, beta=tone - 128 * roughness)
        cv2.copyTo(soil, mask.pixels >> 7, self._canvas.pixels)
        if rng.random() < 0.4:
            self._hedge(pose, length * rng.random(), width * 0.7)

    def _hedge(self, pose: Pose, length: float, width: float) -> None:
        rng = self._rng
        sprite, gain = stock.tree(int(rng.integers(stock.PROP_VARIANTS))), rng.uniform(0.6, 1.6)
        bushes = [
            pose @ Pose(x + anywhere(rng, 0.6), any_direction(rng) * width / 8 * rng.uniform(0.6, 1.2))
            for x in np.arange(-length / 2, length / 2, width * rng.uniform(0.4, 0.9))
        ]
        for bush in bushes if np.mean(self._sun.depth) > 0.5 else []:
            self._canvas.stamp(sprite, bush.shifted(self._sun.shadow * width * 0.6), 0.35)
        for bush in bushes:
            self._canvas.stamp(sprite, bush, gain)

    def _ribs(self, pose: Pose, length: float, width: float) -> None:
        """Rails, stairs, racks and solar panels."""
        rng, top, length = self._rng, self._canvas.local(pose), length * self._rng.uniform(1, 1.1)
        self._cast(pose, length, width, rng.uniform(0, 0.8))
        top.rect(0, length, width, rng.uniform(40, 220))
        x, tone = np.arange(-length / 2, length / 2, rng.uniform(0.3, 1.1)), rng.uniform(30, 250)
        top.strokes(x - 0.5j * width, x + 0.5j * width, rng.uniform(0.08, 0.25), tone)
        rails = np.linspace(-0.5j, 0.5j, rng.integers(2, 4)) * width * rng.uniform(0.6, 1)
        top.strokes(rails - length / 2, rails + length / 2, 0.12, tone)

    def _painted(self, pose: Pose, length: float, width: float) -> None:
        """A repair or a painted bay, perhaps with an outline and a sign."""
        rng, tone, marks = self._rng, self._tone(pose), self._canvas.layer()
        if rng.random() < 0.7:
            self._canvas.local(pose).rect(0, length, width, tone * rng.uniform(0.6, 1.25))
        corners, first = rectangle(0, length, width), rng.integers(4)
        paint.line(marks.local(pose), corners[first:], np.roll(corners, 1)[first:], rng.uniform(0.1, 0.4))
        if rng.random() < 0.5:
            paint.arrow(marks.local(pose), 0, min(length / 5, rng.uniform(0.4, 1.5)), turning=rng.random() < 0.4)
        self._canvas.blend(min(tone + rng.uniform(20, 120), 255), marks.pixels)

    def _words(self, pose: Pose, length: float, width: float) -> None:
        """Lettering, as on roads, roofs and maps."""
        rng, letters = self._rng, Canvas.blank(length, width, self._canvas.gsd)
        height, word = len(letters.pixels), "".join(rng.choice(list(string.ascii_letters), 16))
        font, scale = cv2.FONT_HERSHEY_SIMPLEX, height / 30 * rng.uniform(0.5, 1)
        cv2.putText(letters.pixels, word, (0, height * 3 // 4), font, scale, 255, int(rng.integers(1, 3)), cv2.LINE_AA)
        view = self._canvas.pose @ pose @ letters.pose.inverse()
        mask = cv2.warpAffine(letters.pixels, view.matrix, self._canvas.pixels.shape[::-1])
        if rng.random() < 0.5:
            self._canvas.blend(self._tone(pose) * 0.4, cv2.dilate(mask, np.ones((3, 3), np.uint8)))
        self._canvas.blend(rng.uniform(200, 255), mask)
