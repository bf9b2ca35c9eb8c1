"""Where the vehicles of a clip really are: `truth.csv` with its `clip.json`, or MOTChallenge or VisDrone text."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.mot import is_box_list, read_box_list
from vehdet_gpu.io.tables.sheet import Sheet

STATES = ("moving", "slow", "still", "cut", "ignore")
MOVING_MPS, STILL_MPS = 1.5, 0.25
SEQUENCE_FACTS = {"imwidth": "width", "imheight": "height", "framerate": "fps", "seqlength": "frames"}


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
    id: np.ndarray | None = None  # [N]
    speed_mps: np.ndarray | None = None  # [N] NaN where none is given


def truth_file(path: Path) -> Path:
    """The table that `path` stands for: itself, or the `truth.csv` or `gt.txt` in it."""
    choices = [path / name for name in ("truth.csv", "gt/gt.txt", "gt.txt")] if path.is_dir() else [path]
    return next((file for file in choices if file.exists()), choices[0])


def read_truth(path: Path) -> Truth:
    """A truth table, or the folder that holds it."""
    path = truth_file(path)
    if is_box_list(path):
        boxes = read_box_list(path)
        return Truth(boxes.frame, boxes.bounds, boxes.state, _read_clip(path), boxes.id)
    sheet = Sheet(path, ("frame", "left", "top", "width", "height"))
    left, top = sheet.numbers("left"), sheet.numbers("top")
    bounds = np.column_stack([left, top, left + sheet.sizes("width"), top + sheet.sizes("height")])
    ids = sheet.labels("id") if "id" in sheet else None
    speeds = sheet.loose_numbers("speed_mps") if "speed_mps" in sheet else None
    return Truth(sheet.counts("frame"), bounds, _states(sheet), _read_clip(path), ids, speeds)


def _states(sheet: Sheet) -> np.ndarray:
    if "state" in sheet:
        states = np.array(sheet.text("state"), str)
        sheet.require("state", np.isin(states, STATES), f"one of {', '.join(STATES)}")
        return states
    if "speed_mps" in sheet:
        speed = sheet.sizes("speed_mps")
        return np.select([speed >= MOVING_MPS, speed <= STILL_MPS], ["moving", "still"], "slow")
    return np.full(len(sheet), "moving")


def _read_clip(table: Path) -> Clip:
    """From `clip.json`, or from the `seqinfo.ini` of a MOTChallenge sequence."""
    folder = table.absolute().parent
    choices = folder / "clip.json", (folder.parent if folder.name == "gt" else folder) / "seqinfo.ini"
    if not (path := next((file for file in choices if file.exists()), None)):
        return Clip()
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    try:
        if path.suffix == ".json":
            return Clip.model_validate_json(text)
        pairs = re.findall(r"(\w+)\s*=\s*(\S+)", text.lower())
        return Clip.model_validate({SEQUENCE_FACTS[name]: value for name, value in pairs if name in SEQUENCE_FACTS})
    except ValidationError as error:
        first = error.errors()[0]
        raise VehdetError(": ".join(map(str, [path, *first["loc"], first["msg"]]))) from error
