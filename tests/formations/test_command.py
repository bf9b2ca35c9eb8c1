import csv

import cv2
import numpy as np
import pytest

from vehdet_gpu.cli import main
from vehdet_gpu.rendering.canvas import Canvas, mottle
from vehdet_gpu.rendering.compose import Actor, Stage, photograph
from vehdet_gpu.rendering.pose import Pose
from vehdet_gpu.scene import stock
from vehdet_gpu.sites.site import Site


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def band(name, top, bottom):
    return {"name": name, "points": [(20, top), (480, top), (480, bottom), (20, bottom)]}


@pytest.fixture(scope="module")
def car_park():
    """50 by 36 m: a full row of stalls, an empty one, and a convoy."""
    rng, view = np.random.default_rng(0), Pose(0, 10)
    ground = Canvas(np.full((360, 500), 130, np.uint8), view)
    ground.modulate(mottle(rng, ground, {0.7: 0.05, 3: 0.05}))
    for y in (4j, 15j):
        ground.strokes(lines := 8.65 + 2.7 * np.arange(11) + y, lines + 5j, 0.15, 235)
    poses = [Pose(10 + 2.7 * k + 6.5j, 1j) for k in range(10)] + [Pose(6 + 7.5 * k + 29j) for k in range(6)]
    actors = [Actor(stock.any_vehicle(rng, "car").grey, pose) for pose in poses]
    return photograph(Stage(ground, ground.layer(255), stock.SUN._replace(depth=0.5)), actors, [], view, (500, 360))


def test_a_site_has_active_and_idle_places_in_a_turned_picture(car_park, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    places = {"car_parks": [band("=full", 30, 100), band("lines", 140, 210)], "roads": [band("road", 260, 320)]}
    Site.from_picture(car_park, gsd=0.1, **places).save(tmp_path / "site.json")
    cv2.imwrite("day.png", np.rot90(car_park))
    (tmp_path / "bad.png").write_text("no picture")

    options = ["--site", "site.json", "--activity", "activity.csv", "--annotated", "drawn", "--backend", "cpu"]
    assert main(["formations", "bad.png", "day.png", *options]) == 1
    assert "bad.png is damaged" in capsys.readouterr().err
    activity = {row["zone"]: row["active"] for row in read(tmp_path / "activity.csv")}
    assert activity == {"'=full": "yes", "lines": "no", "road": "yes"}
    found = {
        row["kind"]: (float(row["spacing_m"]), float(row["direction_deg"])) for row in read(tmp_path / "formations.csv")
    }
    assert found == {"row": pytest.approx((2.7, 90), rel=0.03), "column": pytest.approx((7.5, 90), rel=0.03)}
    assert cv2.imread("drawn/day.jpg").shape == (500, 360, 3)


def test_a_spacing_in_centimetres_is_refused(tmp_path, capsys):
    assert main(["formations", str(tmp_path / "a.png"), "--row-spacing", "270"]) == 1
    assert "a spacing must be" in capsys.readouterr().err
