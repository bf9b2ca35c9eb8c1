import csv
import json
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
from pyproj import Transformer

from vehdet_gpu.cli import main
from vehdet_gpu.io.pictures.labels import read_stills
from vehdet_gpu.sites.site import Site
from vehdet_gpu.tuned import Tuned

rasterio = pytest.importorskip("rasterio")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch, yard):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("yard.png", yard.rgb[..., ::-1])


def count(line):
    return main(["count", *line.split(), "--backend", "cpu"])


def rows(name="vehicles.csv"):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def centres():
    return [(float(row["x"]), float(row["y"])) for row in rows()]


def area(name, left, top, right, bottom, **more):
    return {"name": name, "points": [(left, top), (right, top), (right, bottom), (left, bottom)], **more}


def geotiff(name, planes, crs, pixel, corner, **options):
    transform = rasterio.Affine(pixel[0], 0, corner[0], 0, -pixel[1], corner[1])
    with rasterio.open(name, "w", "GTiff", *planes.shape[::-1], crs, transform, planes.dtype, **options) as file:
        file.write(planes)


def test_label_files_read_back_as_the_table(yard, tmp_path):
    for kind, folder in (("dota", "labelTxt"), ("yolo", "labels")):
        (tmp_path / kind / "images").mkdir(parents=True)
        cv2.imwrite(f"{kind}/images/yard.png", yard.grey)
        assert count(f"{kind}/images --gsd 0.1 --{kind} {kind}/{folder} --annotated shown") == 0
        (still,) = read_stills(tmp_path / kind, None if kind == "dota" else 0.1)
        assert list(rows()[0]) == ["image", "x", "y", "length", "width", "heading_deg", "score"]
        assert yard.matches(centres()) and np.allclose(still.boxes[:, :2], centres(), atol=0.02)
    assert np.ptp(cv2.imread("shown/yard.jpg").astype(int), axis=2).max() > 100  # a grey picture has gained colour


def test_deep_and_rotated_pictures(yard, tmp_path):
    for name in ("deep.png", "deep.tif"):
        cv2.imwrite(name, yard.grey.astype(np.uint16) * 16)
    jpeg = cv2.imencode(".jpg", np.rot90(yard.grey))[1].tobytes()
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    (tmp_path / "turned.JPG").write_bytes(jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    for name in ("deep.png", "deep.tif", "turned.JPG"):
        assert count(f"{name} --gsd 0.1") == 0
        assert yard.matches(centres()), name


@pytest.mark.parametrize(
    ("crs", "pixel", "corner", "gain"),
    [
        ("EPSG:32632", (0.1, 0.1), (500_000, 5_400_000), np.uint8(1)),
        ("EPSG:3857", (0.2, 0.2), (1_000_000, 8_399_738), np.uint16(200)),  # at 60 degrees north
        ("EPSG:2263", (0.328, 0.328), (1_000_000, 200_000), np.float32(0.004)),  # in feet
        ("EPSG:4326", (1.792e-6, 1.792e-6), (10, 60), np.uint8(1)),  # twice as tall as wide
    ],
)
def test_a_geotiff_gives_its_own_scale_and_place(yard, tmp_path, crs, pixel, corner, gain):
    squeeze = 0.5 if crs == "EPSG:4326" else 1
    picture = cv2.resize(yard.rgb, None, fx=1, fy=squeeze, interpolation=cv2.INTER_AREA)
    geotiff("map.tif", picture.transpose(2, 0, 1) * gain, crs, pixel, corner)
    assert count("map.tif -o map.geojson --annotated shown") == 0
    features = json.loads((tmp_path / "map.geojson").read_text())["features"]
    rings = np.array([feature["geometry"]["coordinates"][0] for feature in features])
    mapped = np.transpose(Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform(*rings[:, :4].mean(1).T))
    assert yard.matches((mapped - corner) / pixel * (1, -1 / squeeze) - 0.5)
    assert (np.linalg.det(rings[:, 1:3] - rings[:, :1]) > 0).all()
    lengths = [feature["properties"]["length_m"] for feature in features]
    assert np.median(lengths) == pytest.approx(np.median(yard.boxes[:, 2]) * yard.gsd, rel=0.1)


def test_zones_of_a_turned_and_partial_picture(yard, tmp_path, capsys):
    parks = [area("=North", 30, 15, 370, 90, capacity=24), area("South", 30, 120, 370, 200)]
    roads = [area("Gone", 600, 100, 639, 200), area("Lane", 0, 240, 639, 320, capacity=10)]
    patches = [area("a", 0, 350, 639, 470, state="empty"), area("b", 36, 134, 360, 186, state="full")]
    marks = {"car_parks": parks, "roads": roads, "patches": patches, "leave_out": [area("c", 30, 120, 90, 200)]}
    Site.from_picture(yard.rgb, gsd=0.1, **marks).save(tmp_path / "site.json")
    cv2.imwrite("later.png", cv2.resize(np.rot90(yard.grey[:, :580]) * 0.6, None, fx=1.3, fy=1.3).astype(np.uint8))
    cv2.imwrite("elsewhere.png", np.random.default_rng(0).integers(0, 255, (300, 300), np.uint8))
    assert count("elsewhere.png later.png --site site.json --counts counts.csv --annotated shown") == 1
    told = capsys.readouterr()
    assert "elsewhere.png: does not register" in told.err and "too few to support" in told.out
    assert [(row["zone"], row["vehicles"], row["occupancy"]) for row in rows("counts.csv")] == [
        ("", "30", ""),
        ("'=North", "12", "0.5"),
        ("South", "10", ""),
        ("Gone", "", ""),
        ("Lane", "8", ""),
    ]
    assert {row["calibration"] for row in rows("counts.csv")} == {"too few patches"}
    assert [row["zone"] for row in rows()].count("South") == 10


def test_bad_pictures_are_named_and_the_rest_are_done(yard, tmp_path, capsys):
    geotiff("whole.tif", yard.grey[None], "EPSG:32632", (0.1, 0.1), (500_000, 5_400_000))
    cv2.imwrite("whole.jpg", yard.grey)
    for source, name in (("whole.tif", "cut.tif"), ("whole.jpg", "cut.jpg"), ("yard.png", "cut.png")):
        data = (tmp_path / source).read_bytes()
        (tmp_path / name).write_bytes(data[: len(data) // 2])
    (tmp_path / "empty.tif").touch()
    assert count("cut.tif cut.jpg yard.png cut.png empty.tif absent.png --gsd 0.1") == 1
    errors = capsys.readouterr().err
    assert all(f"{name} is damaged" in errors for name in ("cut.tif", "cut.jpg", "cut.png", "empty.tif"))
    assert "absent.png cannot be read" in errors and "5 of 6" in errors
    assert yard.matches(centres())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("yard.png", "scale is not known"),
        ("yard.png --gsd 9.3", "metres per pixel"),
        ("yard.png --gsd 0.1 -o v.geojson", "GeoJSON needs"),
        ("yard.png --gsd 0.1 --counts vehicles.csv", "same name"),
        ("yard.png --gsd 0.1 --dota .", "was not made by the count"),
        ("yard.png yard.jpg --gsd 0.1 --yolo new", "would both be written"),
        ("yard.png --gsd 0.1 --false-alarms 5", "between 0 and 1"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(tmp_path, capsys, line, cause):
    for name in ("vehicles.csv", "yard.txt"):
        (tmp_path / name).write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert count(line) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_gsd_that_the_site_or_the_georeference_contradicts_is_refused(yard, tmp_path, capsys):
    Site.from_picture(yard.rgb, gsd=0.1).save(tmp_path / "site.json")
    geotiff("map.tif", yard.grey[None], "EPSG:32632", (0.1, 0.1), (500_000, 5_400_000))
    geotiff("unplaced.tif", yard.grey[None], "EPSG:32632", (30, 30), (500_000, 5_400_000))
    assert [count("yard.png --site site.json --gsd 0.05"), count("map.tif --gsd 0.05")] == [1, 1]
    assert capsys.readouterr().err.count("0.05 m by --gsd, but 0.1 m by") == 2
    assert [count("map.tif --gsd 0.11"), count("unplaced.tif --gsd 0.1")] == [0, 0]


def test_a_label_that_was_corrected_is_not_written_over(tmp_path):
    line, label = "yard.png --gsd 0.1 --dota drafts", tmp_path / "drafts" / "yard.txt"
    assert [count(line), count(line)] == [0, 0]
    label.write_text("corrected")
    assert count(line) == 1
    assert label.read_text() == "corrected"


def test_tuned_settings_choose_the_method_and_threshold(tmp_path, capsys):
    Tuned(detector="hough", parameters={"threshold": 0.5}).save(tmp_path / "tuned.json")
    assert count("yard.png --gsd 0.1 --settings tuned.json --counts counts.csv") == 0
    assert rows("counts.csv")[0]["threshold"] == "0.5" and {round(float(row["length"])) for row in rows()} == {45}
    assert count("yard.png --gsd 0.1 --settings tuned.json --method boosted") == 1
    assert "hough" in capsys.readouterr().err
