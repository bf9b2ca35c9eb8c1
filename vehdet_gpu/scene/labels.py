"""A scene's vehicles as the truth that detections are scored against."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vehdet_gpu.evaluation.truth import MOVING_MPS, STILL_MPS, Clip, Truth
from vehdet_gpu.geometry.boxes import box_bounds
from vehdet_gpu.io.output import whole_text, write_text

MIN_VISIBLE = 0.85  # a moving vehicle that shows less is `cut`


class Vehicles(NamedTuple):
    """The vehicles of one frame."""

    id: np.ndarray  # [N] the same in every frame; that of its trip, unless it is parked
    boxes: np.ndarray  # [N, 5] x, y, length, width, heading_deg, in pixels
    speed_mps: np.ndarray  # [N]
    visible: np.ndarray  # [N] the share that is in the picture and not hidden


class Labels:
    """The vehicles of every frame, one a row."""

    def __init__(self, frames: Sequence[Vehicles], clip: Clip) -> None:
        self._clip = clip
        self._frame = np.repeat(np.arange(len(frames)), [len(vehicles.id) for vehicles in frames])
        self._rows = Vehicles(*map(np.concatenate, zip(*frames, strict=True)))

    def truth(self) -> Truth:
        """A standing vehicle is `still` even when cut, so that a detection on it is never excused."""
        ids, boxes, speed, visible = self._rows
        rules = {"still": speed <= STILL_MPS, "cut": visible < MIN_VISIBLE, "moving": speed >= MOVING_MPS}
        state = np.select(list(rules.values()), list(rules), "slow")
        return Truth(self._frame, box_bounds(boxes), state, self._clip, ids, speed)

    def save(self, folder: Path, gsd: float) -> None:
        truth = self.truth()
        corner, size = truth.bounds[:, :2], truth.bounds[:, 2:] - truth.bounds[:, :2]
        rows = zip(truth.frame, self._rows.id, *corner.T, *size.T, self._rows.speed_mps, truth.state, strict=True)
        with whole_text(folder / "truth.csv") as file:
            file.write("frame,id,left,top,width,height,speed_mps,state\n")
            file.writelines("{},{},{:.2f},{:.2f},{:.2f},{:.2f},{:.2f},{}\n".format(*row) for row in rows)
        write_text(folder / "clip.json", json.dumps({**self._clip.model_dump(), "gsd": gsd}) + "\n")
