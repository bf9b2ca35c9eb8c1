"""Comparing every stage of a backend with the reference."""

from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

import cpu_reference
from vehdet_gpu.appearance.model import Model, bundled_model
from vehdet_gpu.backends.base import Backend
from vehdet_gpu.backends.host import HostBackend
from vehdet_gpu.chain import Work, find_standing, find_vehicles
from vehdet_gpu.schedule import Scheduler, Shot, Step, still_step
from vehdet_gpu.settings import PRESETS, grid_limits

SAMPLE_GSD, SAMPLE_STEP_S = 0.25, 0.2


class EveryStage:
    """A chain that returns what each stage of the real one made."""

    def __init__(self, model: Model, chain: Callable = find_vehicles) -> None:
        self.model, self._chain = model, chain
        self.names: list[str] = []

    def __call__(self, stages: Any, work: Work) -> tuple:
        made: dict[str, Any] = {}

        def watched(name: str, *args: Any) -> Any:
            result = getattr(stages, name)(*args)
            made[name] = result[0] if name == "lay_grid" else result  # its camera and vectors are constants
            return result

        spies = SimpleNamespace(**{name: partial(watched, name) for name in cpu_reference.__all__})
        self._chain(spies, work, self.model)
        self.names = list(made)
        return tuple(made.values())


def first_difference(backend: Backend, model: Model, steps: list[Step], real: Callable = find_vehicles) -> str | None:
    """The first stage and frame in which the backend differs from the reference, if there is one."""
    chain = EveryStage(model, real)
    expected = HostBackend("reference", cpu_reference).stream(chain, steps)
    for (step, values), (_, wanted) in zip(backend.stream(chain, steps), expected, strict=True):
        for name, value, right in zip(chain.names, values, wanted, strict=True):
            pairs = zip(value, right, strict=True) if isinstance(right, tuple) else [(value, right)]
            if not all(np.array_equal(*pair) for pair in pairs):
                return f"the stage {name} differs from the reference in frame {step.shot.frame}"
    return None


def steps_for(
    frames: Iterable[np.ndarray], gsd: float, step_s: float, model: Model, preset: str = "default"
) -> list[Step]:
    shots = (Shot(k, frame, k * step_s, gsd) for k, frame in enumerate(frames))
    return list(Scheduler(PRESETS[preset], model.window).steps(shots))


def sample_frames(count: int = 3, shape: tuple[int, int] = (67, 91), cars: int = 2) -> list[np.ndarray]:
    """Plain cars that cross rough ground under a drifting camera, at SAMPLE_GSD and SAMPLE_STEP_S apart."""
    rng, (height, width) = np.random.default_rng(0), shape
    ground = cv2.GaussianBlur(rng.normal(110, 60, (height + count, width + count)), (0, 0), 1.5).astype(np.uint8)
    frames = [ground[k : k + height, k : k + width].copy() for k in range(count)]
    for k, frame in enumerate(frames):
        for car in range(cars):
            column, row = divmod(car, height // 24)
            left, top = 12 + 44 * column + (4 + row % 3) * k, 12 + 24 * row - k
            frame[top : top + 7, left : left + 18] = 235
            frame[top + 1 : top + 6, left + 3 : left + 13] = 40
            frame[top + 1 : top + 6, left + 5 : left + 11] = 245
    return frames


def check(backend: Backend, stills: bool) -> str | None:
    """Of the chain for video, or of that for stills."""
    if stills:
        model, (picture,) = bundled_model("stills"), sample_frames(1)
        step = still_step(0, picture, 1, grid_limits(model.window, picture.shape, SAMPLE_GSD, 0.25))
        return first_difference(backend, model, [step], partial(find_standing, orientations=2))
    model = bundled_model("default")
    return first_difference(backend, model, steps_for(sample_frames(), SAMPLE_GSD, SAMPLE_STEP_S, model))
