"""Black bars round a picture. They stand still while the ground moves, so the detector looks only between them."""

from typing import Any, NamedTuple

import numpy as np

MAX_BLACK = 24  # video's black is 16 where its range is wrongly declared
MIN_BAR, MIN_PICTURE = 4, 64  # pixels
EDGE = 8  # grey levels by which the picture begins above its bar
MIN_EDGE_SHARE = 0.8  # of the bar's length; dark ground has no such straight edge


class Area(NamedTuple):
    """The part of a frame that holds the picture."""

    left: int
    top: int
    right: int  # one past the last
    bottom: int

    def fits(self, pixels: Any) -> bool:
        """Whether this frame still has the bars. An edited video may go on to fill the screen."""
        if not isinstance(pixels, np.ndarray) or pixels.shape[0] < self.bottom or pixels.shape[1] < self.right:
            return False
        bars = pixels[: self.top], pixels[self.bottom :], pixels[:, : self.left], pixels[:, self.right :]
        return all(bar[::4, ::4].mean() <= MAX_BLACK for bar in bars if bar.size)

    def cut(self, pixels: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(pixels[self.top : self.bottom, self.left : self.right])


def find_area(pixels: Any) -> Area | None:
    """None if a grey picture has no bars, or is not on the host."""
    if not isinstance(pixels, np.ndarray) or min(pixels[0, 0], pixels[-1, -1]) > MAX_BLACK:
        return None
    height, width = pixels.shape
    left, top, right, bottom = map(_dark_lines, (pixels.T, pixels, pixels.T[::-1], pixels[::-1]))
    if min(width - left - right, height - top - bottom) < MIN_PICTURE:
        return None
    rows, columns = pixels[top : height - bottom].T, pixels[:, left : width - right]
    sides = zip((rows, columns, rows[::-1], columns[::-1]), (left, top, right, bottom), strict=True)
    left, top, right, bottom = bars = [dark if _is_bar(lines, dark) else 0 for lines, dark in sides]
    return Area(left, top, width - right, height - bottom) if any(bars) else None


def _dark_lines(lines: np.ndarray) -> int:
    """How many rows from the first are nearly as dark as it, but for a logo or compression noise."""
    levels = np.percentile(lines[:, ::8], 90, axis=1)
    lit = levels > min(levels[0] + EDGE, MAX_BLACK)
    return int(lit.argmax()) if lit.any() else len(lines)


def _is_bar(lines: np.ndarray, dark: int) -> bool:
    return dark >= MIN_BAR and (lines[dark + 2] > np.median(lines[0]) + EDGE).mean() >= MIN_EDGE_SHARE
