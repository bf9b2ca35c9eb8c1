"""MOTChallenge and VisDrone text: a box a line, with no header and frames counted from 1."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.tables.sheet import Sheet

NAMES = ("frame", "id", "left", "top", "width", "height", "score", "column_8", "column_9", "column_10")
VISDRONE_VEHICLES, VISDRONE_UNJUDGED = (4, 5, 6, 9), (0, 7, 8, 11)  # the latter: regions, tricycles and "others"
MIN_VISIBILITY = 0.5
_LINE = re.compile(r'(?:[ "]*-?[\d.]+[ "]*[,;\t]){2}(?:[^,;\t]*[,;\t]){3}.*')


class BoxList(NamedTuple):
    """In our own terms: frames and pixels count from 0."""

    frame: np.ndarray  # [N]
    id: np.ndarray | None  # [N], unless all are -1
    bounds: np.ndarray  # [N, 4] left, top, right, bottom
    score: np.ndarray  # [N]
    state: np.ndarray  # [N] as truth


def is_box_list(path: Path) -> bool:
    """Whether its first line starts with numbers, not names. An empty `.txt` lists no boxes."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line for line in file.read(4096).splitlines() if line.strip() and not line.startswith("#")]
    return bool(_LINE.fullmatch(lines[0])) if lines else path.suffix.lower() == ".txt"


def read_box_list(path: Path) -> BoxList:
    """Ten columns that end in a category, a truncation and an occlusion are VisDrone's."""
    sheet = Sheet(path, NAMES, headed=False)
    frame, ids = sheet.counts("frame"), sheet.numbers("id")
    sheet.require("frame", frame > 0, "1 or more, as this format counts from 1")
    score, eighth, ninth, tenth = (
        sheet.numbers(name) if any(sheet.text(name)) else np.full(len(sheet), -1.0) for name in NAMES[6:]
    )
    corner = np.column_stack([sheet.numbers("left"), sheet.numbers("top")])
    size = np.column_stack([sheet.sizes("width"), sheet.sizes("height")])
    if len(sheet) and np.isin(eighth, range(12)).all() and np.isin([ninth, tenth], range(3)).all():
        if not np.isin(eighth, VISDRONE_VEHICLES).any():
            raise VehdetError(
                f"{path} reads as VisDrone labels with no car, van, truck or bus: "
                "if it is MOTChallenge text, its last three columns must be -1"
            )
        kept = np.isin(eighth, VISDRONE_VEHICLES + VISDRONE_UNJUDGED)
        ignored, cut = np.isin(eighth, VISDRONE_UNJUDGED), (ninth > 0) | (tenth > 1)
    else:
        corner, kept, ignored = corner - 1, np.ones(len(sheet), bool), np.zeros(len(sheet), bool)
        cut = (tenth == -1) & (ninth >= 0) & (ninth < MIN_VISIBILITY)
    state = np.select([ignored | (score == 0), cut], ["ignore", "cut"], "moving")
    bounds = np.hstack([corner, corner + size])
    unnamed = len(ids) and (ids < 0).all()
    return BoxList(frame[kept] - 1, None if unnamed else ids[kept], bounds[kept], score[kept], state[kept])
