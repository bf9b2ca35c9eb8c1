import json
import shlex
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from vehdet_gpu.cli import main
from vehdet_gpu.io.footage.video_writer import VideoWriter


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with VideoWriter(Path("clip.mp4"), 25) as writer:
        writer.write(np.zeros((32, 32, 3), np.uint8), 0)
    Path("link.mp4").symlink_to("clip.mp4")
    Path("empty.mp4").touch()
    Path("words.mp4").write_text("not a video")
    Path("notes.txt").write_text("not a video\n" * 500)
    Path("site.json").write_text('{"format": "vehdet-site", "version": 1}')
    Path("bare").mkdir()
    Path("frames").mkdir()
    cv2.imwrite("frames/0.jpg", np.zeros((32, 32), np.uint8))
    Path("truth.csv").write_text("frame,left,top,width,height\n20,0,0,40,20\n20,100,0,40,20\n")
    Path("detections.csv").write_text("frame,x,y,length,width,heading_deg,score\n20,20,10,40,20,0,1\n")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("detect", "Missing argument"),
        ("detect absent.mp4", "absent.mp4 does not exist"),
        ("detect empty.mp4", "empty.mp4 is empty"),
        ("detect words.mp4", "not a video"),
        ("detect notes.txt", "not a video"),
        ("detect frames/0.jpg", "not a video"),
        ("detect bare --fps 25", "holds no pictures"),
        ("detect frames", "give --fps"),
        ("detect clip.mp4 --fps 0", "from 2 to 1000"),
        ("detect clip.mp4 --fps nan", "from 2 to 1000"),
        ("detect clip.mp4 --gsd fine", "--gsd"),
        ("detect clip.mp4 --backend gpu", "'cuda'"),
        ("detect clip.mp4 -o a.xlsx", "must end in .csv"),
        ("detect clip.mp4 -o bare", "it is a folder"),
        ("detect clip.mp4 -o absent/a.csv", "the folder absent does not exist"),
        ("detect clip.mp4 --video a.avi", "must end in .mp4"),
        ("detect clip.mp4 --video link.mp4", "it is also an input"),
        ("detect --video clip.mp4 frames --fps 25", "clip.mp4: it exists and is not an overlay"),
        ("track clip.mp4 --video words.mp4", "words.mp4: it exists and is not an overlay"),
        ("train bare -o site.json", "not a file from 'vehdet train'"),
        ("evaluate absent.csv truth.csv", "absent.csv: No such file"),
        ("evaluate detections.csv bare", "truth.csv: No such file"),
        ("evaluate truth.csv detections.csv", "truth.csv has no column x"),
        ("evaluate clip.mp4 truth.csv", "not a UTF-8 CSV table"),
        ("evaluate detections.csv truth.csv --iou 30", "--iou must be"),
        ("evaluate detections.csv truth.csv --plot a.doc", "must end in .png"),
        ("detcet", "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(capfd, command, message):
    before = contents()
    assert main(shlex.split(command)) != 0
    output, errors = capfd.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert message in errors
    assert contents() == before


def test_an_overlay_replaces_an_earlier_one():
    for command in ("detect", "track"):
        assert main([command, "clip.mp4", "--gsd", "0.3", "--video", "overlay.mp4"]) == 0


def test_evaluate_passes_over_the_events_of_a_stream(capsys):
    row = {"frame": 20, "x": 20, "y": 10, "length": 40, "width": 20.5, "heading_deg": 0}
    Path("live.jsonl").write_text(f'{{"event": "size", "width": 640}}\n{json.dumps(row)}\n')
    assert main(["evaluate", "live.jsonl", "truth.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["tp"] == 1


def test_evaluate_prints_a_table(capsys):
    assert main(["evaluate", "detections.csv", "."]) == 0
    table = dict(line.rsplit(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert (table["false negatives"], table["recall"], table["f-score"]) == ("1", "0.5000", "0.6667")


def test_evaluate_prints_json_and_plots(capsys):
    assert main(["evaluate", "detections.csv", "truth.csv", "--json", "--plot", "curve.png"]) == 0
    assert json.loads(capsys.readouterr().out)["recall"] == 0.5
    assert cv2.imread("curve.png").std() > 0


@pytest.mark.parametrize(("arguments", "text"), [(["--version"], "vehdet 0."), ([], "detect")])
def test_the_command_introduces_itself(capsys, arguments, text):
    assert main(arguments) == 0
    assert text in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "vehdet_gpu", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not {line.split()[-1] for line in run.stderr.splitlines()} & {"numpy", "av", "cv2", "numba", "scipy"}


def test_a_mistyped_command_does_not_echo_a_streams_password(capsys):
    assert main(["detect", "a.mp4", "rtsp://user:secret@127.0.0.1/live"]) == 2
    assert "secret" not in capsys.readouterr().err
