import csv
import json
from pathlib import Path

import numpy as np
import pytest
from pyarrow import parquet

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.results import read_results
from vehdet_gpu.io.pictures.overlay import OUTLINE, POINTER
from vehdet_gpu.tracking.overlay import FILLED_IN, TrackPainter
from vehdet_gpu.tracking.records import gather
from vehdet_gpu.tracking.tables import track_writer
from vehdet_gpu.tracking.tracker import Tracker


@pytest.fixture
def tracks(world):
    cars = [lambda t: 20j + 10 * t, lambda t: 40j + 8 * t]
    return list(Tracker().run(world.film(cars, 7, hidden=lambda at: 40 < at.real < 55)))


def written(path, tracks, to_wgs84=None):
    with track_writer(path, to_wgs84) as write:
        for each in tracks:
            write(each)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl", ".txt"])
def test_each_format_is_read_back(tmp_path, tracks, suffix):
    rows, table = gather(tracks), read_results(written(tmp_path / f"a{suffix}", tracks))
    assert table.frame.tolist() == rows["frame"].tolist() and table.id.astype(int).tolist() == rows["id"].tolist()
    assert table.boxes[:, :2] == pytest.approx(np.c_[rows["x"], rows["y"]], abs=0.02)
    assert not len(read_results(written(tmp_path / f"empty{suffix}", [])).frame)


def test_text_columns_are_the_same_in_every_table(tmp_path, tracks, capsys):
    states = gather(tracks)["state"].tolist()
    written(Path("-"), tracks)
    assert [json.loads(line)["state"] for line in capsys.readouterr().out.splitlines()] == states
    assert [
        row["state"] for row in csv.DictReader(written(tmp_path / "a.csv", tracks).read_text().splitlines())
    ] == states
    assert parquet.read_table(written(tmp_path / "a.parquet", tracks))["state"].to_pylist() == states


def test_mot_text_counts_from_one(tmp_path, tracks):
    row, first = gather(tracks)[0], np.loadtxt(written(tmp_path / "a.txt", tracks), delimiter=",")[0]
    corner = row["x"] - row["length"] / 2 + 1, row["y"] - row["width"] / 2 + 1
    assert first == pytest.approx([row["frame"] + 1, 1, *corner, 17.6, 7.2, 1, -1, -1, -1], abs=0.02)


def test_geojson_has_a_line_for_each_vehicle_and_needs_control_points(tmp_path, tracks):
    features = json.loads(written(tmp_path / "a.geojson", tracks, lambda m: m / 1000).read_text())["features"]
    assert [np.mean(f["geometry"]["coordinates"], axis=0)[1] for f in features] == pytest.approx([0.02, 0.04], abs=1e-4)
    assert all(len(f["properties"]["time_s"]) == len(f["geometry"]["coordinates"]) for f in features)
    with pytest.raises(VehdetError, match="control points"):
        written(tmp_path / "b.geojson", tracks)


def test_the_overlay_has_trails_and_tells_filled_in_boxes_apart(tracks):
    painter, road = TrackPainter(), np.zeros((240, 320, 3), np.uint8)
    picture = [painter.draw(road, each) for each in tracks][23].astype(int)

    def shows(colour, part):
        return (abs(part - colour).max(axis=2) < 60).any()

    assert shows(FILLED_IN, picture[70:90]) and not shows(OUTLINE, picture[70:90]) and shows(OUTLINE, picture[150:170])
    assert shows(0.7 * np.array(POINTER), picture[75:85, 110:120]) and not picture[:, :60].any()
