"""Which frames each frame is compared with, and at what scale."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from cpu_reference.layout import HOPS, MIN_SIDE
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.bars import Area
from vehdet_gpu.settings import MAX_GAP_S, Settings, Window, limits_for


class Shot(NamedTuple):
    """A checked grey frame with its scale."""

    frame: int
    pixels: Any  # [H, W] uint8, on the host or on a GPU
    time_s: float
    gsd: float
    gsd_source: str = "given"
    clip: int = 0  # of several that run one after another
    area: Area | None = None  # between the black bars of the clip, if it has any
    whole: Any = None  # the picture with its bars, while `pixels` is cut down to that


@dataclass(frozen=True)
class Step:
    """One frame's work."""

    shot: Shot
    factor: int  # by which it is reduced
    limits: Any  # LIMITS
    history: tuple[int, ...]  # its own number, that of the step it is compared with, and so on for HOPS hops
    earlier_frame: int  # the one that it is compared with
    wanted: bool = True  # false for a frame that is repeated only to give later ones a past


def still_step(number: int, pixels: Any, factor: int, limits: Any) -> Step:
    """A picture as a frame without a past."""
    return Step(Shot(number, pixels, 0.0, 0.0), factor, limits, (number,) * (HOPS + 1), number)


class Scheduler:
    """Numbers steps from 0. No step looks further back than the last number in the history of the step before it."""

    def __init__(self, settings: Settings, window: Window) -> None:
        self.settings, self.window = settings, window
        self._numbers = count()
        self._past: list[tuple[float, int, tuple[int, ...]]] = []  # time, frame and history of the steps in reach
        self._format: tuple = ()

    def steps(self, shots: Iterable[Shot]) -> Iterator[Step]:
        """When a changing scale calls for another reduction, the last few frames are worked again at it."""
        recent: list[Shot] = []
        for shot in shots:
            factor = self.settings.factor(shot.gsd)
            if recent and (recent[-1].clip, recent[-1].pixels.shape) != (shot.clip, shot.pixels.shape):
                recent = []
            if (shot.clip, shot.pixels.shape, factor) != self._format:
                for old in recent:
                    yield self.step(old, factor, wanted=False)
            yield self.step(shot, factor)
            if shot.gsd_source != "given":
                recent = [old for old in recent if old.time_s > shot.time_s - (HOPS + 1) * self.settings.lag_s] + [shot]

    def step(self, shot: Shot, factor: int, wanted: bool = True) -> Step:
        height, width = shot.pixels.shape
        shape = height // factor, width // factor
        if min(shape) < MIN_SIDE:
            raise VehdetError(
                f"at {shot.gsd:g} m/px a {width}x{height} frame covers only {width * shot.gsd:.1f} x "
                f"{height * shot.gsd:.1f} m, too little to find vehicles in: check the GSD"
            )
        form = shot.clip, shot.pixels.shape, factor
        if form != self._format or not 0 <= shot.time_s - self._past[-1][0] <= MAX_GAP_S:
            self._format, self._past = form, []
        old_enough = bisect_right(self._past, shot.time_s - self.settings.lag_s, key=lambda past: past[0])
        del self._past[: max(old_enough - 1, 0)]
        number = next(self._numbers)
        then, earlier, before = self._past[0] if self._past else (shot.time_s, shot.frame, (number,) * HOPS)
        history = (number, *before[:HOPS])
        self._past.append((shot.time_s, shot.frame, history))
        limits = limits_for(self.settings, self.window, shape, shot.gsd * factor, round(shot.time_s - then, 4))
        return Step(shot, factor, limits, history, earlier, wanted)
