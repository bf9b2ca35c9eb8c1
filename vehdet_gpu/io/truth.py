"""Where the vehicles of a clip really are: `truth.csv`, and the `clip.json` beside it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.sheet import Sheet

STATES = ("moving", "slow", "still", "cut", "ignore")
MOVING_MPS, STILL_MPS = 1.5, 0.25


class Clip(BaseModel, frozen=True, allow_inf_nan=False):
    """What is known of the footage that was labelled."""

    width: PositiveInt | None = None
    height: PositiveInt | None = None
    fps: PositiveFloat | None = None
    frames: PositiveInt | None = None


@dataclass(frozen=True)
class Truth:
    """One row for each vehicle, or region to ignore, in each frame."""

    frame: np.ndarray  # [N]
    bounds: np.ndarray  # [N, 4] left, top, right, bottom
    state: np.ndarray  # [N] one of STATES
    clip: Clip


def truth_file(path: Path) -> Path:
    """The table that `path` stands for: itself, or the `truth.csv` in it."""
    return path / "truth.csv" if path.is_dir() else path


def read_truth(path: Path) -> Truth:
    """A truth table, or the folder that holds `truth.csv`."""
    sheet = Sheet(truth_file(path), ("frame", "left", "top", "width", "height"))
    left, top = sheet.numbers("left"), sheet.numbers("top")
    bounds = np.column_stack([left, top, left + sheet.sizes("width"), top + sheet.sizes("height")])
    return Truth(sheet.counts("frame"), bounds, _states(sheet), _read_clip(sheet.path.with_name("clip.json")))


def _states(sheet: Sheet) -> np.ndarray:
    if "state" in sheet:
        states = np.array(sheet.text("state"), str)
        sheet.require("state", np.isin(states, STATES), f"one of {', '.join(STATES)}")
        return states
    if "speed_mps" in sheet:
        speed = sheet.sizes("speed_mps")
        return np.select([speed >= MOVING_MPS, speed <= STILL_MPS], ["moving", "still"], "slow")
    return np.full(len(sheet), "moving")


def _read_clip(path: Path) -> Clip:
    if not path.exists():
        return Clip()
    try:
        return Clip.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        raise VehdetError(": ".join(map(str, [path, *first["loc"], first["msg"]]))) from error
