"""What goes into the detector and what comes out."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from vehdet_gpu.geometry.boxes import BOX_COLUMNS
from vehdet_gpu.geometry.homography import enlargement

Status = Literal["ok", "starting", "unregistered"]
GSD_SOURCES = {
    "given": "--gsd",
    "telemetry": "the telemetry",
    "vehicles": "the size of the vehicles",
    "site": "the site",
}
DETECTION = np.dtype([("frame", "i8"), *((name, "f8") for name in ("time_s", *BOX_COLUMNS, "score"))])


class Frame(NamedTuple):
    """A picture with its own timestamp, for footage whose frames are not evenly spaced."""

    pixels: Any  # [H, W] grey or [H, W, 3] RGB, on the host or on a GPU
    time_s: float


class Rereadable:
    """Marks frames that start afresh each time they are iterated. A length is no proof: progress bars have one."""


class CameraMotion(NamedTuple):
    """How the ground has moved through the picture since the frame that this one was compared with."""

    earlier_frame: int
    reduced: np.ndarray  # [9] the homography between the reduced pictures
    factor: int  # by which they were reduced

    @property
    def to_earlier(self) -> np.ndarray:
        """[3, 3] from a point of the ground in this frame to its place in the earlier one."""
        enlarge = enlargement(self.factor)
        return enlarge @ self.reduced.reshape(3, 3) @ np.linalg.inv(enlarge)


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
    gsd_source: str = "given"  # or another of GSD_SOURCES
    status: Status = "ok"  # "starting": no earlier frame to compare with; "unregistered": it did not match
    camera: CameraMotion | None = None  # there if the status is "ok"

    def __len__(self) -> int:
        return len(self.x)

    @property
    def boxes(self) -> np.ndarray:
        """[N, 5] x, y, length, width, heading_deg."""
        return np.column_stack([self.x, self.y, self.length, self.width, self.heading_deg])

    @property
    def rows(self) -> np.ndarray:
        """[N] DETECTION, as in the table."""
        rows = np.empty(len(self), DETECTION)
        for name in DETECTION.names or ():
            rows[name] = getattr(self, name)
        return rows

    def delayed(self, frames: int, seconds: float = 0) -> Self:
        """As they would be numbered with this much more footage before them."""
        camera = self.camera and self.camera._replace(earlier_frame=self.camera.earlier_frame + frames)
        return replace(self, frame=self.frame + frames, time_s=self.time_s + seconds, camera=camera)
