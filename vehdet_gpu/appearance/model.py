"""A trained model and its file, which is JSON and is checked in full: the kernels trust every index in it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from cpu_reference.layout import (
    CELL,
    CHANNELS,
    HIDDEN,
    MAX_DEPTH,
    ORIENTATIONS,
    REFINER_LIMIT,
    STILL_CHANNELS,
    WINDOW_H,
    WINDOW_W,
    Cascade,
    Refiner,
)
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import write_text
from vehdet_gpu.settings import Window

BUNDLED = Path(__file__).parents[1] / "models"
MAX_FILE_MB = 20
MAX_TREES = 4000
WINDOW_CELLS = (WINDOW_H // CELL, WINDOW_W // CELL)
NO_REFINER = Refiner._make([np.zeros((0, HIDDEN, 2), np.int16)] * 3 + [np.zeros((3, HIDDEN), np.int32)])

Metres = Annotated[float, Field(ge=0.02, le=40)]
Score = Annotated[float, Field(ge=-1e5, le=1e5)]
Leaf = Annotated[int, Field(ge=-(2**17), le=2**17)]
Sum = Annotated[int, Field(ge=-(2**29), le=2**29)]
Weight = Annotated[int, Field(gt=-(2**15), lt=2**15)]
Weights = list[list[tuple[Weight, Weight]]]


class _Cascade(BaseModel):
    features: list[list[tuple[Sum, Sum, Sum, Sum, Sum]]] = Field(min_length=1, max_length=MAX_TREES)
    thresholds: list[list[Sum]]
    leaves: list[list[Leaf]]
    rejections: list[Sum]


class _Refiner(BaseModel):
    first: Weights
    second: Weights
    last: Weights
    biases: list[list[Sum]]


class _File(BaseModel):
    format: Literal["vehdet-model"]
    version: Literal[1]
    training: dict[str, Any]
    motion_channels: bool
    still_channels: bool = False
    pixel_m: Metres
    lengths_m: tuple[Metres, Metres, Metres]
    candidate: Score
    threshold: Score
    cascade: _Cascade
    refiner: _Refiner | None


@dataclass(frozen=True, eq=False)
class Model:
    window: Window
    channels: int  # ORIENTATIONS, STILL_CHANNELS, or CHANNELS with motion evidence
    cascade: Cascade
    refiner: Refiner  # NO_REFINER leaves each box the size of its window's vehicle
    training: dict[str, Any]  # recipe, seed, sources and figures

    def save(self, path: Path) -> None:
        def lists(arrays: Cascade | Refiner) -> Any:
            return {name: array.tolist() for name, array in arrays._asdict().items()}

        file = _File(
            format="vehdet-model",
            version=1,
            training=self.training,
            motion_channels=self.channels == CHANNELS,
            still_channels=self.channels == STILL_CHANNELS,
            cascade=lists(self.cascade),
            refiner=lists(self.refiner) if len(self.refiner.first) else None,
            **vars(self.window),
        )
        write_text(path, file.model_dump_json(exclude_defaults=True) + "\n")


def load_model(path: Path) -> Model:
    try:
        if path.stat().st_size > MAX_FILE_MB * 2**20:
            raise ValueError(f"it is over the limit of {MAX_FILE_MB} MB")
        return _checked(_File.model_validate_json(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise VehdetError(f"cannot read the model {path}: {error.strerror}") from error
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("version",) and isinstance(first["input"], int):
            raise VehdetError(f"{path} has model format {first['input']}: upgrade vehdet-gpu to read it") from error
        place = ".".join(map(str, first["loc"]))
        raise VehdetError(f"{path} is not a usable model: {place and place + ': '}{first['msg']}") from error
    except ValueError as error:
        raise VehdetError(f"{path} is not a usable model: {error}") from error


@cache
def bundled_model(preset: str) -> Model:
    return load_model(BUNDLED / f"{preset}.json")


def largest_sums(weights: np.ndarray, top_input: int, bias: np.ndarray) -> np.ndarray:
    """How large each unit's sum can grow. No input is negative, so weights of opposite sign never add up."""
    wide = weights.astype(np.int64)
    return np.maximum(wide.clip(0).sum((0, 2)), (-wide).clip(0).sum((0, 2))) * top_input + np.abs(bias)


def _checked(file: _File) -> Model:
    channels = CHANNELS if file.motion_channels else STILL_CHANNELS if file.still_channels else ORIENTATIONS
    cascade = Cascade(**{name: np.array(values, np.int32) for name, values in file.cascade})
    trees, nodes = cascade.features.shape[:2]
    complete = nodes in [2**depth - 1 for depth in range(1, MAX_DEPTH + 1)]
    if not complete or [array.shape for array in cascade[1:]] != [(trees, nodes), (trees, nodes + 1), (trees,)]:
        raise ValueError("the cascade's arrays do not form complete trees")
    channel, left, top, right, bottom = cascade.features.T
    fits = (left < right) & (top < bottom) & (right <= WINDOW_CELLS[1]) & (bottom <= WINDOW_CELLS[0])
    if cascade.features.min() < 0 or channel.max() >= channels or not fits.all():
        raise ValueError("a feature lies outside the window")
    refiner = NO_REFINER
    if file.refiner:
        refiner = Refiner(*(np.array(v, np.int32 if name == "biases" else np.int16) for name, v in file.refiner))
        inputs = (channels * WINDOW_CELLS[0] * WINDOW_CELLS[1], HIDDEN, HIDDEN)
        if [array.shape for array in refiner] != [*((n // 2, HIDDEN, 2) for n in inputs), (3, HIDDEN)]:
            raise ValueError("the refiner's layers have the wrong sizes")
        for weights, bias, top_input in zip(refiner, refiner.biases, (255, REFINER_LIMIT, REFINER_LIMIT), strict=False):
            if largest_sums(weights, top_input, bias).max() >= 2**31:
                raise ValueError("the refiner's weights are too large")
    window = Window(file.pixel_m, file.lengths_m, file.candidate, file.threshold)
    return Model(window, channels, cascade, refiner, file.training)
