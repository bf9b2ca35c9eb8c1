"""Tables of detections, written as they come and read back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from vehdet_gpu.io.rows import TABLE_SUFFIXES as TABLE_SUFFIXES
from vehdet_gpu.io.rows import row_writer
from vehdet_gpu.io.sheet import Sheet
from vehdet_gpu.records import Detections

BOX_COLUMNS = ("x", "y", "length", "width", "heading_deg")
COLUMNS = {"frame": 0, "time_s": 4, **dict.fromkeys(BOX_COLUMNS, 2), "score": 4}


@dataclass(frozen=True)
class Results:
    """The detections of a whole clip, one a row."""

    frame: np.ndarray  # [N]
    time_s: np.ndarray  # [N] NaN if the table has no times
    boxes: np.ndarray  # [N, 5] x, y, length, width, heading_deg
    score: np.ndarray  # [N]

    @classmethod
    def gather(cls, detections: Iterable[Detections]) -> Self:
        rows = [np.c_[np.tile((d.frame, d.time_s), (len(d), 1)), d.boxes, d.score] for d in detections]
        table = np.concatenate([np.empty((0, len(COLUMNS))), *rows])
        return cls(table[:, 0].astype(int), table[:, 1], table[:, 2:7], table[:, 7])


@contextmanager
def table_writer(path: Path) -> Iterator[Callable[[Detections], object]]:
    """A function that appends one frame's detections. The file appears when the block ends without an error."""
    with row_writer(path, COLUMNS) as write:
        yield lambda detections: write(detection_rows(detections))


def detection_rows(detections: Detections) -> np.ndarray:
    """[N, COLUMNS]"""
    rows = np.empty((len(detections), len(COLUMNS)))
    rows[:, :2], rows[:, 2:7], rows[:, 7] = (detections.frame, detections.time_s), detections.boxes, detections.score
    rows[:, 6] = rows[:, 6].round(2) % 360
    return rows


def read_results(path: Path) -> Results:
    """A table of detections. `time_s` and `score` may be absent."""
    sheet = Sheet(path, ("frame", *BOX_COLUMNS))
    x, y, heading = (sheet.numbers(name) for name in ("x", "y", "heading_deg"))
    return Results(
        frame=sheet.counts("frame"),
        time_s=sheet.numbers("time_s") if "time_s" in sheet else np.full(len(sheet), np.nan),
        boxes=np.column_stack([x, y, sheet.sizes("length"), sheet.sizes("width"), heading]),
        score=sheet.numbers("score") if "score" in sheet else np.zeros(len(sheet)),
    )
