"""Tracks, written as they come, in the format that the extension names."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.boxes import box_bounds
from vehdet_gpu.io.output import whole_text
from vehdet_gpu.io.tables.geojson import feature_writer
from vehdet_gpu.io.tables.rows import TABLE_SUFFIXES, check_table, rounded, row_writer
from vehdet_gpu.tracking.paths import Paths
from vehdet_gpu.tracking.records import ROW, Tracks, places

TRACK_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".geojson")

ToWgs84 = Callable[[np.ndarray], np.ndarray]  # [N, 2] metres on the ground to longitude and latitude


def check_tracks_output(path: Path, inputs: Iterable[Path | None], georeferenced: bool) -> None:
    check_table(path, inputs, TRACK_SUFFIXES)
    if path.suffix.lower() == ".geojson" and not georeferenced:
        raise VehdetError(f"cannot write {path}: GeoJSON needs --site, with four or more control points in it")


@contextmanager
def track_writer(path: Path, to_wgs84: ToWgs84 | None = None) -> Iterator[Callable[[Tracks], object]]:
    """A function that appends one frame's tracks. The file appears when the block ends without an error."""
    check_tracks_output(path, [], to_wgs84 is not None)
    if path.suffix.lower() == ".geojson" and to_wgs84:
        paths = Paths()
        with feature_writer(path) as add:
            yield lambda tracks: [add(*line) for line in _lines(paths.add(tracks), to_wgs84)]
    elif path.suffix.lower() == ".txt":
        with whole_text(path) as file:
            yield lambda tracks: file.write(_mot_text(tracks))
    else:
        with row_writer(path, ROW) as write:
            yield lambda tracks: write(tracks.rows)


def _mot_text(tracks: Tracks) -> str:
    left, top, right, bottom = box_bounds(tracks.boxes).T
    rows = np.column_stack([tracks["id"], left + 1, top + 1, right - left, bottom - top])
    return f"{tracks.frame + 1},%d,%.2f,%.2f,%.2f,%.2f,1,-1,-1,-1\n" * len(rows) % tuple(rows.ravel().tolist())


def _lines(paths: list[np.ndarray], to_wgs84: ToWgs84) -> Iterator[tuple[str, list, dict]]:
    """A feature for each vehicle that was seen on the site's ground."""
    for path in paths:
        if len(path) > 1 and not path["ground"][0]:
            last = {name: rounded(path, name)[-1].item() for name in ("id", "class", "length_m")}
            each = {name: rounded(path, name).tolist() for name in ("time_s", "speed_mps")}
            yield "LineString", to_wgs84(places(path)).round(7).tolist(), last | each
