"""A trained model and its file, which is JSON and is checked in full: the kernels trust every index in it."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from functools import cache
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from cpu_reference.layout import (
    CHANNELS,
    HIDDEN,
    MAX_DEPTH,
    ORIENTATIONS,
    REFINER_LIMIT,
    STILL_CHANNELS,
    WINDOW_CELLS,
    Cascade,
    Refiner,
)
from vehdet_gpu.appearance import BUNDLED
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.documents import Part, load_document
from vehdet_gpu.io.output import write_text
from vehdet_gpu.settings import Window

MAX_FILE_MB = 20
MAX_TREES = 4000
CHANNEL_SETS = {"gradients": ORIENTATIONS, "tone": STILL_CHANNELS, "motion": CHANNELS}  # each adds to the one before
NO_REFINER = Refiner._make([np.zeros((0, HIDDEN, 2), np.int16)] * 3 + [np.zeros((3, HIDDEN), np.int32)])

Metres = Annotated[float, Field(ge=0.02, le=40)]
Score = Annotated[float, Field(ge=-1e5, le=1e5)]
Leaf = Annotated[int, Field(ge=-(2**17), le=2**17)]
Sum = Annotated[int, Field(ge=-(2**29), le=2**29)]


class _Cascade(Part):
    features: list[list[tuple[Sum, Sum, Sum, Sum, Sum]]] = Field(min_length=1, max_length=MAX_TREES)
    thresholds: list[list[Sum]]
    leaves: list[list[Leaf]]
    rejections: list[Sum]


class _Refiner(Part):
    layers: tuple[str, str, str]  # little-endian int16 in Base64: as lists, they would take 0.1 s to read
    biases: list[list[Sum]]


class _File(Part):
    format: Literal["vehdet-model"] = "vehdet-model"
    version: Literal[1] = 1
    training: dict[str, Any]
    channels: Literal["gradients", "tone", "motion"]
    pixel_m: Metres
    lengths_m: tuple[Metres, Metres, Metres]
    candidate: Score
    threshold: Score
    cascade: _Cascade
    refiner: _Refiner | None


@dataclass(frozen=True, eq=False)
class Model:
    window: Window
    channels: int  # a value of CHANNEL_SETS
    cascade: Cascade
    refiner: Refiner  # NO_REFINER leaves each box the size of its window's vehicle
    training: dict[str, Any]  # recipe, seed and sources

    def save(self, path: Path) -> None:
        layers = [b64encode(weights.astype("<i2").tobytes()) for weights in self.refiner[:3]]
        fields = {
            "training": self.training,
            "channels": next(name for name, count in CHANNEL_SETS.items() if count == self.channels),
            "cascade": {name: array.tolist() for name, array in self.cascade._asdict().items()},
            "refiner": {"layers": layers, "biases": self.refiner.biases.tolist()} if any(layers) else None,
        }
        write_text(path, _File.model_validate(fields | vars(self.window)).model_dump_json() + "\n")


def load_model(path: Path) -> Model:
    file = load_document(path, _File, "model", MAX_FILE_MB)
    window, channels = Window(file.pixel_m, file.lengths_m, file.candidate, file.threshold), CHANNEL_SETS[file.channels]
    try:
        cascade, refiner = _cascade(file.cascade, channels), _refiner(file.refiner, channels)
    except ValueError as error:
        raise VehdetError(f"{path} is not a usable model: {error}") from error
    return Model(window, channels, cascade, refiner, file.training)


@cache
def bundled_model(name: str) -> Model:
    return load_model(BUNDLED / f"{name}.json")


def model_or_bundled(model: Model | Path | str | None, name: str) -> Model:
    return load_model(Path(model)) if isinstance(model, Path | str) else model or bundled_model(name)


def _cascade(stored: _Cascade, channels: int) -> Cascade:
    cascade = Cascade(**{name: np.array(values, np.int32) for name, values in stored})
    trees, nodes = cascade.features.shape[:2]
    complete = nodes in [2**depth - 1 for depth in range(1, MAX_DEPTH + 1)]
    if not complete or [array.shape for array in cascade[1:]] != [(trees, nodes), (trees, nodes + 1), (trees,)]:
        raise ValueError("the cascade's arrays do not form complete trees")
    channel, left, top, right, bottom = cascade.features.T
    fits = (left < right) & (top < bottom) & (right <= WINDOW_CELLS[1]) & (bottom <= WINDOW_CELLS[0])
    if cascade.features.min() < 0 or channel.max() >= channels or not fits.all():
        raise ValueError("a feature lies outside the window")
    return cascade


def _refiner(stored: _Refiner | None, channels: int) -> Refiner:
    if not stored:
        return NO_REFINER
    layers = [np.frombuffer(b64decode(text, validate=True), "<i2").astype(np.int16) for text in stored.layers]
    biases, inputs = np.array(stored.biases, np.int32), [channels * prod(WINDOW_CELLS), HIDDEN, HIDDEN]
    if [len(layer) / HIDDEN for layer in layers] != inputs or biases.shape != (3, HIDDEN):
        raise ValueError("the refiner's layers have the wrong sizes")
    refiner = Refiner._make([*(layer.reshape(-1, HIDDEN, 2) for layer in layers), biases])
    if max(map(_largest_sum, refiner[:3], (255, REFINER_LIMIT, REFINER_LIMIT), biases)) >= 2**31:
        raise ValueError("the refiner's weights are too large")
    return refiner


def _largest_sum(weights: np.ndarray, top_input: int, biases: np.ndarray) -> int:
    """How large any unit's sum can grow. No input is negative, so weights of opposite sign never add up."""
    up, down = (abs(part.sum(0).sum(1)) for part in (weights.clip(0), weights.clip(None, 0)))
    return int((np.maximum(up, down) * top_input + abs(biases)).max())
