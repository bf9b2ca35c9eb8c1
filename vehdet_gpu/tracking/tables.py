"""Tracks, written as they come, in the format that the extension names."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry import box_corners
from vehdet_gpu.io.output import check_output, whole_file
from vehdet_gpu.io.rows import ROW_GROUP, STANDARD_OUTPUT, TABLE_SUFFIXES, VERSION
from vehdet_gpu.io.tables import COLUMNS
from vehdet_gpu.tracking.paths import Paths, places
from vehdet_gpu.tracking.records import ROW, Tracks

TRACK_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".geojson")
NAMES = ROW.names or ()
DECIMALS = {name: COLUMNS.get(name, 2) for name in NAMES if ROW[name].kind == "f"}
_FORMS = {name: f"%.{DECIMALS[name]}f" if name in DECIMALS else "%s" for name in NAMES}
_CSV_LINE = ",".join(_FORMS.values()) + "\n"
_JSON_LINE = "{" + ",".join(f'"{n}":"%s"' if ROW[n].kind == "U" else f'"{n}":{_FORMS[n]}' for n in NAMES) + "}\n"

WriteTracks = Callable[[Tracks], object]
ToWgs84 = Callable[[np.ndarray], np.ndarray]  # [N, 2] metres on the ground to longitude and latitude


def check_tracks_output(path: Path, inputs: Iterable[Path | None], georeferenced: bool) -> None:
    if path != STANDARD_OUTPUT:
        check_output(path, TRACK_SUFFIXES, inputs)
    if path.suffix.lower() == ".geojson" and not georeferenced:
        raise VehdetError(f"cannot write {path}: GeoJSON needs --site, with four or more control points in it")


@contextmanager
def track_writer(path: Path, to_wgs84: ToWgs84 | None = None) -> Iterator[WriteTracks]:
    """A function that appends one frame's tracks. The file appears when the block ends without an error."""
    check_tracks_output(path, [], to_wgs84 is not None)
    suffix = path.suffix.lower()
    if path == STANDARD_OUTPUT:
        yield lambda tracks: print(track_json_lines(tracks), end="", file=sys.stdout, flush=True)
        return
    with whole_file(path) as partial, ExitStack() as stack:
        if suffix == ".parquet":
            yield stack.enter_context(_parquet(partial))
            return
        file = stack.enter_context(partial.open("w", encoding="utf-8", newline=""))
        if suffix == ".geojson" and to_wgs84:
            yield stack.enter_context(_geojson(file, to_wgs84))
        elif suffix == ".txt":
            yield lambda tracks: file.write(_mot_lines(tracks))
        else:
            file.write(",".join(NAMES) + "\n" if suffix == ".csv" else "")
            yield lambda tracks: file.write(_lines(_CSV_LINE if suffix == ".csv" else _JSON_LINE, tracks))


def track_json_lines(tracks: Tracks) -> str:
    return _lines(_JSON_LINE, tracks)


def _lines(line: str, tracks: Tracks) -> str:
    return "".join([line % row for row in tracks.rows.tolist()])


def _mot_lines(tracks: Tracks) -> str:
    corners = box_corners(tracks.boxes)
    rows = np.column_stack([tracks["id"], corners.min(axis=1) + 1, np.ptp(corners, axis=1)])
    return f"{tracks.frame + 1},%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1\n" * len(rows) % tuple(rows.ravel().tolist())


@contextmanager
def _parquet(path: Path) -> Iterator[WriteTracks]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    def table(rows: np.ndarray) -> "pa.Table":
        return pa.table({name: rows[name] for name in NAMES}, metadata={"vehdet": json.dumps({"version": VERSION})})

    group, count = np.empty(ROW_GROUP, ROW), 0

    def write(tracks: Tracks) -> None:
        nonlocal count
        if count + len(tracks) > len(group):
            writer.write_table(table(group[:count]))
            count = 0
        group[count : count + len(tracks)] = tracks.rows
        count += len(tracks)

    with path.open("wb") as file, ParquetWriter(file, table(group[:0]).schema) as writer:
        yield write
        writer.write_table(table(group[:count]))


@contextmanager
def _geojson(file: TextIO, to_wgs84: ToWgs84) -> Iterator[WriteTracks]:
    """A line for each vehicle that was seen on the site's ground."""
    paths, separator = Paths(), ""

    def write(tracks: Tracks) -> None:
        nonlocal separator
        for path in paths.add(tracks):
            if len(path) > 1 and not path["ground"][0]:
                geometry = {"type": "LineString", "coordinates": to_wgs84(places(path)).round(7).tolist()}
                properties = {"id": int(path["id"][0]), "class": str(path["class"][-1])}
                properties |= {"length_m": path["length_m"][-1].round(2)}
                properties |= {name: path[name].round(DECIMALS[name]).tolist() for name in ("time_s", "speed_mps")}
                file.write(separator + json.dumps({"type": "Feature", "geometry": geometry, "properties": properties}))
                separator = ",\n"

    file.write(f'{{"type": "FeatureCollection", "vehdet_version": {VERSION}, "features": [\n')
    yield write
    file.write("\n]}\n")
