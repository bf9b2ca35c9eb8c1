"""What goes into the detector and what comes out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Status = Literal["ok", "starting", "unregistered"]


class Frame(NamedTuple):
    """A picture with its own timestamp, for footage whose frames are not evenly spaced."""

    pixels: np.ndarray  # [H, W] grey or [H, W, 3] RGB
    time_s: float


@dataclass(frozen=True)
class Detections:
    """The moving vehicles of one frame, strongest first.

    Positions and sizes are in pixels of the frame: origin top left, y down, pixel centres at whole numbers.
    """

    frame: int
    time_s: float
    x: np.ndarray  # [N]
    y: np.ndarray  # [N]
    length: np.ndarray  # [N]
    width: np.ndarray  # [N]
    heading_deg: np.ndarray  # [N] direction of travel, 0 to 360, from +x towards +y
    score: np.ndarray  # [N]
    gsd: float  # metres per pixel that this frame was read at
    gsd_source: str = "given"  # or "telemetry", or "vehicles" for an estimate from their size
    status: Status = "ok"  # "starting": no earlier frame to compare with; "unregistered": it did not match

    def __len__(self) -> int:
        return len(self.x)

    @property
    def boxes(self) -> np.ndarray:
        """[N, 5] x, y, length, width, heading_deg."""
        return np.column_stack([self.x, self.y, self.length, self.width, self.heading_deg])
