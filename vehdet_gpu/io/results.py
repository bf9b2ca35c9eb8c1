"""Detections and tracks read back for scoring, from any table that they are written as."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.mot import is_box_list, read_box_list
from vehdet_gpu.io.sheet import Sheet
from vehdet_gpu.io.tables import BOX_COLUMNS, Results, read_results

NEEDED = ("frame", *BOX_COLUMNS)


@dataclass(frozen=True)
class TrackResults(Results):
    id: np.ndarray  # [N]
    speed_mps: np.ndarray | None


def from_columns(columns: Mapping[str, np.ndarray] | np.ndarray) -> Results:
    """Named columns, or the structured array that `tracking.records.gather` gives. With an `id` they are tracks."""
    named: Any = {n: columns[n] for n in columns.dtype.names or ()} if isinstance(columns, np.ndarray) else columns
    frame = named["frame"]
    boxes = np.column_stack([named[name] for name in BOX_COLUMNS])
    fields = frame, named.get("time_s", frame * np.nan), boxes, named.get("score", frame * 0.0)
    return TrackResults(*fields, named["id"], named.get("speed_mps")) if "id" in named else Results(*fields)


def read_any(path: Path) -> Results:
    """CSV, Parquet, JSON Lines or MOTChallenge text."""
    if path.suffix.lower() in (".parquet", ".jsonl"):
        return from_columns(_arrow_columns(path))
    if is_box_list(path):
        frame, ids, bounds, score, _ = read_box_list(path)
        low, high = bounds[:, :2], bounds[:, 2:]
        columns = dict(zip(NEEDED, [frame, *(low + high).T / 2, *(high - low).T, 0 * score], strict=True))
        return from_columns(columns | {"score": score} | ({} if ids is None else {"id": ids}))
    results, sheet = read_results(path), Sheet(path, NEEDED)
    if "id" not in sheet:
        return results
    speed = sheet.sizes("speed_mps") if "speed_mps" in sheet else None
    return TrackResults(results.frame, results.time_s, results.boxes, results.score, sheet.labels("id"), speed)


def _arrow_columns(path: Path) -> dict[str, np.ndarray]:
    import pyarrow as pa
    from pyarrow import json, parquet

    if not path.stat().st_size:
        return dict.fromkeys(NEEDED, np.empty(0, int))
    try:
        with path.open("rb") as file:
            table = parquet.read_table(file) if path.suffix.lower() == ".parquet" else json.read_json(file)
        names = [name for name in table.column_names if name in (*NEEDED, "time_s", "score", "id", "speed_mps")]
        columns = {name: table[name].cast("int64" if name == "frame" else "float64").to_numpy() for name in names}
    except pa.ArrowException as error:
        raise VehdetError(f"{path} cannot be read: {error}") from error
    if missing := [name for name in NEEDED if name not in columns or not np.isfinite(columns[name]).all()]:
        raise VehdetError(f"{path} lacks values for {', '.join(missing)}")
    return columns
