import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.results import Results, read_results
from vehdet_gpu.io.tables import rows
from vehdet_gpu.records import DETECTION

HEADER = "frame,time_s,x,y,length,width,heading_deg,score"
CLEAN = f"{HEADER}\n3,0.1200,1010.50,20.25,40.00,16.00,0.00,-1.5000\n"


def test_the_table_is_plain_csv_with_headings_below_360(tmp_path, detections_of):
    with rows.row_writer(tmp_path / "a.csv", DETECTION) as write:
        write(detections_of([], frame=2).rows)
        write(detections_of([1010.5, 20.25, 40, 16, 359.999, -1.5], frame=3).rows)
    assert (tmp_path / "a.csv").read_text() == CLEAN


@given(st.lists(st.lists(st.tuples(*[st.floats(0, 359)] * 6), max_size=4), max_size=4))
def test_what_is_written_is_read_back(tmp_path_factory, detections_of, frames):
    path, clip = tmp_path_factory.mktemp("table") / "a.csv", [detections_of(rows, n) for n, rows in enumerate(frames)]
    with rows.row_writer(path, DETECTION) as write:
        for detections in clip:
            write(detections.rows)
    read = read_results(path)
    for name in ("frame", "time_s", "boxes", "score"):
        assert getattr(read, name) == pytest.approx(getattr(Results.gather(clip), name), abs=0.0051)


@pytest.mark.parametrize("frames", [0, 1, 50])
def test_every_format_holds_the_same_values(tmp_path, monkeypatch, capsys, detections_of, frames):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rows, "ROW_GROUP", 40)
    for name in ("a.csv", "a.jsonl", "a.parquet", "-"):
        with rows.row_writer(Path(name), DETECTION) as write:
            for frame in range(frames):
                write(detections_of(np.random.default_rng(frame).integers(0, 300_000, (3, 6)) / 1000, frame).rows)
    with Path("a.csv").open() as file:
        expected = [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]
    assert len(expected) == 3 * frames
    assert [json.loads(line) for line in Path("a.jsonl").read_text().splitlines()] == expected
    assert capsys.readouterr().out == Path("a.jsonl").read_text()
    table = parquet.read_table("a.parquet")
    assert (table.to_pylist(), ",".join(table.column_names), table["frame"].type) == (expected, HEADER, "int64")


@pytest.mark.parametrize("suffix", rows.TABLE_SUFFIXES)
def test_an_interrupted_run_keeps_the_earlier_table(tmp_path, detections_of, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), rows.row_writer(path, DETECTION) as write:
        write(detections_of([1, 2, 3, 4, 5, 6]).rows)
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "Flight 7, north\n\n" + CLEAN.replace("\n", ",,\n,,,,,,,,,\n"),
        CLEAN.replace(",", " , ").upper().replace("_", " "),
        '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
        "note,score,heading_deg,width,length,y,x,frame\n'a b',-1.5,0,16,40,20.25,1.0105E+03,3.0",
    ],
)
def test_spreadsheet_forms_read_the_same(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    results = read_results(tmp_path / "a.csv")
    assert np.c_[results.frame, results.boxes, results.score].tolist() == [[3, 1010.5, 20.25, 40, 16, 0, -1.5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a UTF-8 CSV table"),
        (CLEAN.replace("length", "size"), "has no column length"),
        (CLEAN.replace("time_s", "x"), "more than one column named x"),
        (CLEAN.replace("1010.50", '"1,010"'), "line 2: x must be a number"),
        (CLEAN.replace(",", ";").replace(".", ",").replace("1010,50", "1.010"), "line 2: x must be a number"),
        (CLEAN.replace("1010.50", "1010,50"), "line 2: 9 values under 8"),
        (CLEAN.replace("20.25", "nan"), "line 2: y must be a number"),
        (CLEAN.replace("16.00", "-16"), "line 2: width must be zero or more"),
        (CLEAN.replace("3,", "3.5,"), "line 2: frame must be a whole number"),
        (CLEAN + "\n4,0.16,10", "line 4: y must be a number"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(VehdetError, match=message):
        read_results(tmp_path / "a.csv")
