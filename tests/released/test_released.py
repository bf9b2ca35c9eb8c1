"""What users stored with a release must open whole in every later one.

Each archive holds files that its release wrote, from rendered scenes. Never change one: add another.
"""

import json
import shutil
from pathlib import Path

import pytest

from vehdet_gpu import Detector
from vehdet_gpu.batch.inputs import Input
from vehdet_gpu.batch.ledger import open_ledger
from vehdet_gpu.counting import CountSettings
from vehdet_gpu.evaluation.detections import evaluate
from vehdet_gpu.scene import Scene
from vehdet_gpu.sites.site import load_site
from vehdet_gpu.tuned import load_tuned


@pytest.fixture(autouse=True, params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def unpacked(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_model_and_its_settings_still_find_vehicles():
    scene = Scene(1, size=(480, 320), gsd=0.22, seconds=1.2, flow_per_h=1100)
    detector = Detector(scene.gsd, "cpu", model="model.json", settings="video.json")
    assert (detector.settings.change, detector.settings.berth_m) == (7, 0)
    verdict = evaluate(detector.run(scene.frames()), scene.truth())
    assert verdict.f > 0.85 and verdict.n_modp > 0.7


def test_settings_for_stills_keep_their_values_and_their_boundary():
    tuned = load_tuned("stills.json")
    assert tuned.stills(CountSettings("hough")) == CountSettings("hough", threshold=0.7, canny_mask=5)
    assert tuned.formations.model_dump(mode="json") == json.loads(Path("stills.json").read_text())["formations"]


def test_a_site_keeps_every_mark_and_its_scale():
    site, stored = load_site("site.json"), json.loads(Path("site.json").read_text())
    del stored["version"]
    assert all(stored.values())
    read = site.model_dump(mode="json", by_alias=True, exclude_none=True)
    assert {name: read[name] for name in stored} == stored
    assert site.gsd == pytest.approx(0.22)


def test_a_batch_knows_its_results_and_its_failures():
    inputs = [Input(Path(f"/flights/{name}.mp4"), Path(name)) for name in "ab"]
    with open_ledger(Path("batch")) as ledger:
        done, failed = (ledger.entries[key] for key in ledger.claim(inputs, ".csv"))
        assert len(ledger.entries) == 2
    assert (done["name"], done["frames"], done["bytes"]) == ("a.csv", 20, Path("batch/a.csv").stat().st_size)
    assert (failed["name"], failed["failure"]) == ("b.csv", "b.mp4 cannot be read")
