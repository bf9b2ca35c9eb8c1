"""What the tracker gives."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from vehdet_gpu.geometry.boxes import BOX_COLUMNS

CLASSES = ("car", "van", "lorry", "bus")
CLASS_BOUNDS_M = (5.2, 6.8, 10.0, 14.0)  # beyond the last, it is an articulated lorry
KMH = 3.6  # to one metre a second
STATES = ("seen", "bridged", "held")
SEEN, BRIDGED, HELD = range(3)

ROW = np.dtype(
    [
        ("frame", "i8"),
        ("time_s", "f8"),
        ("id", "i8"),
        *[(name, "f8") for name in (*BOX_COLUMNS, "score")],
        *[(name, "f8") for name in ("ground_x_m", "ground_y_m", "speed_mps", "length_m")],
        ("class", "U5"),
        ("state", "U7"),
        ("ground", "i8"),
    ]
)


def classify(length_m: np.ndarray) -> np.ndarray:
    return np.array([*CLASSES, "lorry"])[np.searchsorted(CLASS_BOUNDS_M, length_m, side="right")]


@dataclass(frozen=True)
class Tracks:
    """The tracked vehicles of one frame. `tracks["speed_mps"]` is a column of `rows`."""

    frame: int
    time_s: float
    rows: np.ndarray  # [N] ROW, in order of id
    to_ground: np.ndarray  # [3, 3] from the frame's pixels to metres
    size: tuple[float, float]  # the frame's width and height; infinite until a glimpse has told them
    ground: int  # 0 on the ground of the site or the first frame; each view that cannot be tied to it gets a number
    usable: bool  # false where the camera's motion was lost, so that nothing could be detected
    ended: tuple[int, ...]  # ids that will have no row after this frame

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> np.ndarray:
        return self.rows[column]

    @property
    def boxes(self) -> np.ndarray:
        """[N, 5] x, y, length, width, heading_deg."""
        return np.column_stack([self.rows[name] for name in BOX_COLUMNS])


def places(rows: np.ndarray) -> np.ndarray:
    """[N, 2] metres on the ground."""
    return np.column_stack([rows["ground_x_m"], rows["ground_y_m"]])


def gather(frames: Iterable[Tracks]) -> np.ndarray:
    """The rows of a whole clip as one structured array."""
    return np.concatenate([np.empty(0, ROW), *(tracks.rows for tracks in frames)])
