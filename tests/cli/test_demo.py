import json
from pathlib import Path

import cv2
import pytest

from vehdet_gpu.cli import main
from vehdet_gpu.demo import FILES
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.scene import Scene


@pytest.fixture(autouse=True)
def small_scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vehdet_gpu.scene.Scene", lambda seed, **_: Scene(seed, (400, 240), 0.25, 10, 3))


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_demo_finds_the_traffic_and_prints_the_score_that_its_files_give(capsys):
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed and Path("vehdet-demo", name).is_file() for name in FILES)
    assert cv2.imread("vehdet-demo/picture.png").shape == (240, 400, 3)
    assert main(["evaluate", "vehdet-demo/detections.csv", "vehdet-demo", "--json"]) == 0
    score = json.loads(capsys.readouterr().out)
    assert float(printed.split("recall ")[1].split()[0]) == pytest.approx(score["recall"], abs=0.001)
    assert score["f"] > 0.7
    assert printed.splitlines()[-1].split()[0] == "report.html"
    assert main(["evaluate", "vehdet-demo/tracks.csv", "vehdet-demo", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["idf1"] > 0.7


def test_the_demo_replaces_its_own_files_but_not_one_that_the_user_changed(capsys):
    assert main(["demo", "-o", "new/folder"]) == 0
    first = Path("new/folder/truth.csv").read_text()
    assert main(["demo", "-o", "new/folder", "--seed", "1"]) == 0
    assert Path("new/folder/truth.csv").read_text() != first
    Path("new/folder/truth.csv").write_text("mine")
    before = contents()
    assert main(["demo", "-o", "new/folder"]) == 1
    assert "truth.csv was not made by the demo" in capsys.readouterr().err
    assert contents() == before


def test_a_run_that_failed_can_be_repeated(monkeypatch):
    def fail(*arguments, **options):
        raise VehdetError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr("vehdet_gpu.survey.job.write_report", fail)
        assert main(["demo"]) == 1
    assert main(["demo"]) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["-o", "."], "video.mp4 was not made"), (["-o", "video.mp4"], "it is a file"), (["--seed", "-1"], "--seed")],
)
def test_bad_input_gets_one_line_and_changes_no_file(capsys, arguments, message):
    Path("video.mp4").write_text("mine")
    assert main(["demo", *arguments]) != 0
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n"), message in errors) == ("", 1, True)
    assert contents() == {Path("video.mp4"): b"mine"}
