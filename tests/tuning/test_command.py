import json

import cv2
import numpy as np
import pytest

from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.cli import main
from vehdet_gpu.counting import CountSettings
from vehdet_gpu.counting.settings import METHODS
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.detections import evaluate
from vehdet_gpu.evaluation.results import read_results
from vehdet_gpu.evaluation.truth import read_truth
from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.io.pictures.labels import dota_text
from vehdet_gpu.scene import Scene
from vehdet_gpu.settings import PRESETS, Settings
from vehdet_gpu.tuned import Tuned, fingerprint, load_tuned
from vehdet_gpu.tuned.parameters import TRIED


@pytest.fixture(autouse=True)
def few_runs(monkeypatch, tmp_path):
    tried = {"video": {"change": (7, 10)}, "hough": {"canny_mask": (3, 5)}, "boosted": {"orientations": (6, 12)}}
    monkeypatch.setattr("vehdet_gpu.tuning.search.TRIED", tried)
    monkeypatch.setattr("vehdet_gpu.tuning.search.SIZES", np.array([0.6, 1]))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def scene():
    return Scene(1, (480, 400), 0.18, fps=12, seconds=3, flow_per_h=1500)


def test_a_clip_gives_settings_under_which_detect_has_the_stated_risk(scene, tmp_path):
    scene.save(tmp_path / "clip")
    common = ["clip/video.mp4", "--gsd", "0.18", "--backend", "cpu"]
    assert main(["tune", *common, "--miss-cost", "1", "--false-cost", "1"]) == 0
    assert main(["detect", *common, "--settings", "settings.json"]) == 0
    judged = evaluate(read_results(tmp_path / "detections.csv"), read_truth(tmp_path / "clip"))
    risk = (len(judged.false_rows) + len(judged.missed_rows)) / (len(judged.hits) + len(judged.missed_rows))
    parts = load_tuned("settings.json").record["risks"].values()
    stated = [part["best" if all(p["best"] <= p["defaults"] for p in parts) else "defaults"] for part in parts]
    assert min(stated) - 0.005 <= risk <= max(stated) + 0.005
    assert cv2.imread("settings.figures.png").std() > 10


@pytest.mark.parametrize("method", ["boosted", "hough"])
def test_pictures_give_settings_that_count_takes(scene, tmp_path, method):
    for name in ("images", "labelTxt"):
        (tmp_path / name).mkdir()
    for k in (0, 15, 30):
        cv2.imwrite(f"images/{k}.png", scene.frame(k, colour=False))
        vehicles = scene.vehicles(k)
        (tmp_path / f"labelTxt/{k}.txt").write_text(
            dota_text(box_corners(vehicles.boxes[vehicles.visible > 0.5]), 0.18)
        )
    assert main(["tune", ".", "--method", method, "--backend", "cpu"]) == 0
    assert main(["count", "images", "--gsd", "0.18", "--settings", "settings.json", "--counts", "counts.csv"]) == 0
    tuned = load_tuned("settings.json")
    assert tuned.detector == method
    assert f",{round(tuned.parameters['threshold'], 4)},fixed" in (tmp_path / "counts.csv").read_text()


def test_another_file_is_not_replaced(tmp_path, capsys):
    (tmp_path / "settings.json").write_text("{}")
    assert main(["tune", "."]) == 1
    assert "is not a file from 'vehdet tune'" in capsys.readouterr().err


def test_settings_go_only_where_they_were_tuned():
    model = bundled_model("default")
    video = Tuned(detector="video", model=fingerprint(model), parameters={"change": 7, "threshold": 1.5})
    settings, tuned_model = video.video(Settings(), model)
    assert (settings, tuned_model.window.threshold) == (Settings(change=7), 1.5)
    hough = Tuned(detector="hough", parameters={})
    for misuse in (
        lambda: video.video(Settings(), bundled_model("paper")),
        lambda: video.stills(CountSettings()),
        lambda: hough.stills(CountSettings("boosted")),
        lambda: hough.video(Settings(), model),
    ):
        with pytest.raises(VehdetError, match="were tuned"):
            misuse()


@pytest.mark.parametrize("parameters", [{"chnage": 7}, {"change": 7.5}, {"lag_s": 0}, {"threshold": "high"}])
def test_a_mistake_is_named(tmp_path, parameters):
    content = {"format": "vehdet-settings", "version": 1, "detector": "video", "parameters": parameters}
    (tmp_path / "a.json").write_text(json.dumps(content))
    with pytest.raises(VehdetError, match=f"parameters.{next(iter(parameters))}: "):
        load_tuned("a.json")


def test_every_default_may_stand_in_a_file():
    for detector, settings in [
        *(("video", preset) for preset in PRESETS.values()),
        *((m, CountSettings(m)) for m in METHODS),
    ]:
        defaults = {name: getattr(settings, name) for name in TRIED[detector]}
        assert Tuned(detector=detector, parameters=defaults).parameters == defaults
