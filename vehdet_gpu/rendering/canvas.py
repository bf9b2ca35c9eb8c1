"""Pictures that are drawn on in metres, and the cut-out sprites that are stamped on them."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from vehdet_gpu.geometry.points import as_xy, middle
from vehdet_gpu.rendering.pose import Pose, rectangle

Colour = float | np.ndarray | tuple[float, ...]  # a grey level, or RGB
WHITE = (255, 255, 255, 255)
SUBPIXEL_BITS = 6
SMOOTH_EDGE_PX = 1.2  # OpenCV's anti-aliased shapes come out this much wider than asked
LEVELS_PER_OCTAVE = 2


@dataclass(frozen=True)
class Sprite:
    """A cut-out that turns what lies under it into `under * clear / 255 + light`."""

    light: np.ndarray  # [H, W] or [H, W, 3] uint8
    clear: np.ndarray  # the same shape
    pose: Pose  # metres to pixels
    _levels: dict[int, "Sprite"] = field(default_factory=dict, repr=False)

    @classmethod
    def masked(cls, pixels: np.ndarray, mask: np.ndarray, pose: Pose) -> "Sprite":
        return cls(cv2.multiply(pixels, mask, scale=1 / 255), 255 - mask, pose)

    def grey(self) -> "Sprite":
        light, clear = (cv2.cvtColor(plane, cv2.COLOR_RGB2GRAY) for plane in (self.light, self.clear))
        return Sprite(light, clear, self.pose)

    def reduced(self, px_per_m: float) -> "Sprite":
        """A copy averaged down to about this scale, which can then be resampled without shimmer."""
        level = round(LEVELS_PER_OCTAVE * math.log2(abs(self.pose.turn) / px_per_m))
        level = min(level, int(LEVELS_PER_OCTAVE * math.log2(min(self.light.shape[:2]))))
        if level <= 0:
            return self
        if level not in self._levels:
            factor = 2 ** (-level / LEVELS_PER_OCTAVE)
            light, pose = shrink(self.light, factor)
            self._levels[level] = Sprite(light, shrink(self.clear, factor)[0], pose @ self.pose)
        return self._levels[level]


def shrink(pixels: np.ndarray, factor: float) -> tuple[np.ndarray, Pose]:
    """The picture reduced by area averaging, and the map from its old pixels to its new ones."""
    small = cv2.resize(pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return small, Pose((factor - 1) / 2 * (1 + 1j), factor)


@dataclass(frozen=True)
class Canvas:
    """A grey, RGB or RGBA uint8 picture, and where the metres fall on it."""

    pixels: np.ndarray
    pose: Pose  # metres to pixels

    @classmethod
    def blank(cls, length: float, width: float, gsd: float, channels: tuple[int, ...] = ()) -> "Canvas":
        """A black or transparent picture centred on the origin."""
        size = math.ceil(length / gsd), math.ceil(width / gsd)
        return cls(np.zeros((size[1], size[0], *channels), np.uint8), Pose(middle(size), 1 / gsd))

    @property
    def gsd(self) -> float:
        return 1 / abs(self.pose.turn)

    def layer(self, level: int = 0) -> "Canvas":
        """A plain grey picture of the same ground."""
        return Canvas(np.full(self.pixels.shape[:2], level, np.uint8), self.pose)

    def local(self, pose: Pose) -> "Canvas":
        """The same pixels, addressed in the frame of something that lies at `pose`."""
        return Canvas(self.pixels, self.pose @ pose)

    def seen(self, view: Pose, size: tuple[int, int]) -> "Canvas":
        """Resampled to another map of metres to pixels, and mirrored beyond its edges."""
        matrix = (view @ self.pose.inverse()).matrix
        return Canvas(cv2.warpAffine(self.pixels, matrix, size, borderMode=cv2.BORDER_REFLECT), view)

    def sample(self, points: np.ndarray, outside: float = 0) -> np.ndarray:
        """The nearest pixel of a grey picture to each point."""
        x, y = np.moveaxis(np.rint(as_xy(self.pose(points))).astype(int), -1, 0)
        height, width = self.pixels.shape
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return np.where(inside, self.pixels[y * inside, x * inside], outside)

    def fill(self, outlines: np.ndarray, colour: Colour) -> None:
        """One polygon [K], or several [N, K] that do not overlap."""
        polygons = self._fixed_point(np.atleast_2d(outlines))
        cv2.fillPoly(self.pixels, list(polygons), _scalar(colour), cv2.LINE_AA, SUBPIXEL_BITS)

    def fill_hull(self, points: np.ndarray, colour: Colour) -> None:
        hull = cv2.convexHull(self._fixed_point(points))
        cv2.fillConvexPoly(self.pixels, hull, _scalar(colour), cv2.LINE_AA, SUBPIXEL_BITS)

    def rect(self, centre: complex, length: float, width: float, colour: Colour, radius: float = 0) -> None:
        self.fill(rectangle(centre, length, width, radius), colour)

    def disc(self, centre: complex, radius: float, colour: Colour) -> None:
        self.rect(centre, 2 * radius, 2 * radius, colour, radius)

    def strokes(self, starts: np.ndarray | complex, ends: np.ndarray | complex, width: float, colour: Colour) -> None:
        """Straight bars that do not overlap, each from a start to its end."""
        starts, ends = np.broadcast_arrays(np.atleast_1d(starts), ends)
        side = 0.5j * np.exp(1j * np.angle(ends - starts)) * max(width - SMOOTH_EDGE_PX * self.gsd, 0)
        self.fill(np.stack([starts - side, ends - side, ends + side, starts + side], axis=1), colour)

    def stamp(self, sprite: Sprite, pose: Pose, gain: float = 1) -> None:
        """Lay a sprite on the picture, to a fraction of a pixel, with its brightness multiplied by `gain`."""
        if placed := self._place(sprite, pose):
            under, sprite, matrix = placed
            size = under.shape[1::-1]
            cv2.multiply(under, cv2.warpAffine(sprite.clear, matrix, size, borderValue=WHITE), under, 1 / 255)
            if gain:
                cv2.addWeighted(under, 1, cv2.warpAffine(sprite.light, matrix, size), gain, 0, under)

    def blend(self, colour: Colour, mask: np.ndarray) -> None:
        """Move each pixel towards a colour by the share `mask / 255`."""
        mask = self._spread(mask)
        cv2.multiply(self.pixels, 255 - mask, self.pixels, 1 / 255)
        cv2.add(self.pixels, cv2.LUT(mask, self._ramp(0, colour)), self.pixels)

    def darken(self, share: Colour, mask: np.ndarray) -> None:
        """Take this share of the light away where the mask is full."""
        kept = cv2.LUT(self._spread(mask), self._ramp(255, 255 * (1 - np.asarray(share))))
        cv2.multiply(self.pixels, kept, self.pixels, 1 / 255)

    def modulate(self, texture: np.ndarray) -> None:
        """Multiply the colours by a grey texture in which 128 changes nothing."""
        planes = [texture] * 3 + [np.full_like(texture, 128)]
        factor = texture if self.pixels.ndim == 2 else cv2.merge(planes[: self.pixels.shape[2]])
        cv2.multiply(self.pixels, factor, self.pixels, 1 / 128)

    def blur(self, sigma_m: float) -> None:
        cv2.GaussianBlur(self.pixels, (0, 0), sigma_m / self.gsd, self.pixels)

    def sprite(self) -> Sprite:
        """What has been drawn on a transparent RGBA picture."""
        clear = cv2.cvtColor(255 - self.pixels[..., 3], cv2.COLOR_GRAY2RGB)
        return Sprite(cv2.cvtColor(self.pixels, cv2.COLOR_RGBA2RGB), clear, self.pose)

    def _fixed_point(self, points: np.ndarray) -> np.ndarray:
        return as_xy(self.pose(points) * (1 << SUBPIXEL_BITS)).astype(np.int32)

    def _spread(self, mask: np.ndarray) -> np.ndarray:
        return mask if self.pixels.ndim == 2 else cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB)

    def _ramp(self, first: float, last: Colour) -> np.ndarray:
        ramp = np.linspace(first, np.broadcast_to(last, self.pixels.shape[2:]), 256)
        return np.rint(ramp).astype(np.uint8)[None]

    def _place(self, sprite: Sprite, pose: Pose) -> tuple[np.ndarray, Sprite, np.ndarray] | None:
        """The pixels that a sprite would cover, the copy of it to use, and the matrix from one to the other."""
        pose = self.pose @ pose
        sprite = sprite.reduced(abs(pose.turn))
        pose = pose @ sprite.pose.inverse()
        rows, columns = sprite.light.shape[:2]
        centre, cos, sin = pose(middle((columns, rows))), abs(pose.turn.real), abs(pose.turn.imag)
        reach_x, reach_y = (cos * columns + sin * rows) / 2 + 1, (sin * columns + cos * rows) / 2 + 1
        left, top = max(int(centre.real - reach_x), 0), max(int(centre.imag - reach_y), 0)
        under = self.pixels[top : max(int(centre.imag + reach_y) + 1, 0), left : max(int(centre.real + reach_x) + 1, 0)]
        return (under, sprite, pose.shifted(-complex(left, top)).matrix) if min(under.shape[:2]) > 1 else None


def _scalar(colour: Colour) -> tuple[float, ...]:
    channels = [colour] * 3 if isinstance(colour, int | float) else colour
    return (*map(float, channels), 255)


def mottle(rng: np.random.Generator, canvas: Canvas, octaves: dict[float, float]) -> np.ndarray:
    """A grey texture about 128 for this canvas. `octaves` maps a blotch size in metres to its relative strength."""
    rows, columns = canvas.pixels.shape[:2]
    total: np.ndarray = np.full((2, 2), 128, np.float32)
    for size_m in sorted(octaves, reverse=True):
        step = max(size_m / canvas.gsd, 1)
        shape = int(rows / step) + 2, int(columns / step) + 2
        strength = 128 * octaves[size_m] * min(size_m / canvas.gsd, 1) * math.sqrt(12)
        total = cv2.resize(total, shape[::-1], interpolation=cv2.INTER_CUBIC)
        total += strength * (rng.random(shape, np.float32) - 0.5)
    return cv2.resize(np.clip(total, 0, 255).astype(np.uint8), (columns, rows))
