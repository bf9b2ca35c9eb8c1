"""Detections and tracks as they are judged, from memory or from any table that they are written as."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.mot import is_box_list, read_box_list
from vehdet_gpu.geometry.boxes import BOX_COLUMNS
from vehdet_gpu.io.tables.sheet import Sheet
from vehdet_gpu.records import DETECTION, Detections

NEEDED = ("frame", *BOX_COLUMNS)
USED = (*NEEDED, "time_s", "score", "id", "speed_mps")


@dataclass(frozen=True)
class Results:
    """The detections of a whole clip, one a row. With ids they are tracks."""

    frame: np.ndarray  # [N]
    time_s: np.ndarray  # [N] NaN if the table has no times
    boxes: np.ndarray  # [N, 5] x, y, length, width, heading_deg
    score: np.ndarray  # [N]
    id: np.ndarray | None = None  # [N]
    speed_mps: np.ndarray | None = None  # [N]

    @classmethod
    def from_columns(cls, columns: Mapping[str, np.ndarray] | np.ndarray) -> Self:
        """Named columns, or a structured array."""
        named: Any = {n: columns[n] for n in columns.dtype.names or ()} if isinstance(columns, np.ndarray) else columns
        frame, boxes = named["frame"], np.column_stack([named[name] for name in BOX_COLUMNS])
        time_s, score = named.get("time_s", frame * np.nan), named.get("score", frame * 0.0)
        return cls(frame, time_s, boxes, score, named.get("id"), named.get("speed_mps"))

    @classmethod
    def gather(cls, detections: Iterable[Detections]) -> Self:
        return cls.from_columns(np.concatenate([np.empty(0, DETECTION), *(each.rows for each in detections)]))


def read_results(path: Path) -> Results:
    """CSV, Parquet, JSON Lines or MOTChallenge text."""
    arrow = path.suffix.lower() in (".parquet", ".jsonl")
    read = _arrow_columns if arrow else _mot_columns if is_box_list(path) else _csv_columns
    return Results.from_columns(read(path))


def _csv_columns(path: Path) -> dict[str, np.ndarray]:
    sheet = Sheet(path, NEEDED)
    kinds = {"frame": sheet.counts, "id": sheet.labels, **dict.fromkeys(("length", "width", "speed_mps"), sheet.sizes)}
    return {name: kinds.get(name, sheet.numbers)(name) for name in USED if name in sheet}


def _mot_columns(path: Path) -> dict[str, np.ndarray]:
    frame, ids, bounds, score, _ = read_box_list(path)
    low, high = bounds[:, :2], bounds[:, 2:]
    columns = dict(zip(NEEDED, [frame, *(low + high).T / 2, *(high - low).T, 0 * score], strict=True))
    return columns | {"score": score} | ({} if ids is None else {"id": ids})


def _arrow_columns(path: Path) -> dict[str, np.ndarray]:
    import pyarrow as pa
    from pyarrow import json, parquet

    if not path.stat().st_size:
        return dict.fromkeys(NEEDED, np.empty(0, int))
    try:
        with path.open("rb") as file:
            table = parquet.read_table(file) if path.suffix.lower() == ".parquet" else json.read_json(file)
        if "event" in table.column_names:  # of a live stream
            table = table.filter(table["event"].is_null())
        names = [name for name in table.column_names if name in USED]
        columns = {name: table[name].cast("int64" if name == "frame" else "float64").to_numpy() for name in names}
    except pa.ArrowException as error:
        raise VehdetError(f"{path} cannot be read: {error}") from error
    if missing := [name for name in NEEDED if name not in columns or not np.isfinite(columns[name]).all()]:
        raise VehdetError(f"{path} lacks values for {', '.join(missing)}")
    return columns
