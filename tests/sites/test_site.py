import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from vehdet_gpu.cli import main
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage.video_writer import VideoWriter
from vehdet_gpu.sites.marks import Area, Gate
from vehdet_gpu.sites.site import Site, load_site

GATE = {"name": "north", "start": [10, 20], "end": [90, 20]}
ZONE = {"name": "yard", "points": [[0, 0], [50, 0], [50, 50]]}


def on_earth(pixel, longitude=27.56):
    """A picture at 0.1 m a pixel whose top faces 30 degrees east of north."""
    azimuth = 30 + np.degrees(np.arctan2(pixel[0], -pixel[1]))
    return Geod(ellps="WGS84").fwd(longitude, 53.9, azimuth, 0.1 * np.hypot(*pixel))[:2]


def control_points(pixels=((20, 20), (450, 30), (440, 340), (30, 330)), order=1, **place):
    return [
        {"pixel": p, **dict(zip(("longitude", "latitude")[::order], on_earth(p, **place), strict=True))} for p in pixels
    ]


@pytest.fixture
def file_with(ground, tmp_path):
    def write(encoding="utf-8", **fields):
        Site.from_picture(ground(0)).save(path := tmp_path / "site.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | fields, ensure_ascii=False), encoding=encoding)
        return path

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_site_survives_its_file(file_with, ground, encoding):
    site = load_site(path := file_with(encoding, gsd=0.2, gates=[GATE | {"name": "Süd"}], leave_out=[ZONE]))
    site.save(path)
    assert load_site(path).model_dump() == site.model_dump()
    assert (site.gates[0].name, site.gsd, site.gsd_source) == ("Süd", 0.2, "gsd")
    assert site.left_out([(40, 10), (10, 40)]).tolist() == [True, False]
    assert abs(site.reference[..., 0].astype(int) - ground(0)).mean() < 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"version": 2}, "version: upgrade"),
        ({"format": "vehdet-model"}, "not a site file"),
        ({"gate": []}, "gate: there is no such field; did you mean gates"),
        (
            {"gates": [GATE, GATE | {"name": "b", "end": [1, "x"]}]},
            r"gates\[1\].end\[1\]: input should be a valid number",
        ),
        ({"gates": [GATE | {"end": GATE["start"]}]}, r"gates\[0\]: start and end are the same"),
        ({"gates": [GATE | {"name": " "}]}, r"gates\[0\].name"),
        ({"gates": [GATE | {"start": [900, 0], "end": [950, 0]}]}, r"gates\[0\]: it lies outside"),
        ({"zones": [ZONE], "roads": [ZONE]}, r"roads\[0\].name: 'yard' is also the name of zones\[0\]"),
        ({"zones": [ZONE | {"points": [[0, 0], [9, 9], [9, 0], [0, 8]]}]}, r"zones\[0\].points: the outline crosses"),
        ({"patches": [ZONE | {"state": "busy"}]}, r"patches\[0\].state"),
        ({"gsd": float("nan")}, "gsd: "),
        ({"distance": {"start": [0, 0], "end": [100, 0], "metres": 2500}}, "distance: .* in metres"),
        ({"picture": "photo.jpg"}, "picture: "),
        ({"control_points": control_points(order=-1)}, "control_points: .* swapped"),
        ({"control_points": control_points([(k, k) for k in (0, 99, 200, 300)])}, "control_points: "),
        (
            {"control_points": control_points(), "distance": {"start": [0, 0], "end": [100, 0], "metres": 33}},
            "distance.metres: .* control points",
        ),
    ],
)
def test_a_mistake_is_named(file_with, fields, message):
    with pytest.raises(VehdetError, match=message):
        load_site(file_with(**fields))


@pytest.mark.parametrize(
    ("text", "message"), [('{\n"a": 1,\n}', "line 3"), ('{"gates": 1, "gates": 2}', "gates: .* twice")]
)
def test_bad_json_is_located(tmp_path, text, message):
    (tmp_path / "site.json").write_text(text)
    with pytest.raises(VehdetError, match=message):
        load_site(tmp_path / "site.json")


@pytest.mark.parametrize("longitude", [27.56, 179.9998])
def test_control_points_give_scale_and_map_positions(file_with, longitude):
    site = load_site(file_with(gsd=0.3, control_points=control_points(longitude=longitude)))
    assert site.gsd == pytest.approx(0.1, rel=1e-4)
    assert np.allclose(site.to_wgs84([(470, 100)]), [on_earth((470, 100), longitude)], atol=1e-7, rtol=0)


def test_three_control_points_give_no_map(file_with):
    site = load_site(file_with(control_points=control_points()[:3]))
    with pytest.raises(VehdetError, match="control_points: there are 3"):
        site.to_wgs84([(0, 0)])


def test_forward_is_ahead_with_the_start_on_the_left():
    assert Gate(**GATE).forward.tolist() == [0, -1]


@given(st.tuples(st.integers(1, 59), st.integers(1, 59)))
def test_a_point_is_in_one_of_two_areas_that_share_an_edge(point):
    halves = [[(0, 0), (60, 60), corner] for corner in ((60, 0), (0, 60))]
    assert sum(Area(name="a", points=half).contains([point])[0] for half in halves) == 1


def test_the_command_takes_a_frame_and_replaces_nothing(tmp_path, capsys):
    with VideoWriter(tmp_path / "a.mp4", 10) as video:
        for k in range(6):
            video.write(np.full((64, 96, 3), 40 * k, np.uint8), k / 10)
    site, start = tmp_path / "site.json", ["site", str(tmp_path / "a.mp4"), "-o"]
    assert main([*start, str(site), "--at", "0.3", "--gsd", "0.2"]) == 0
    assert (load_site(site).reference.mean(), load_site(site).gsd) == pytest.approx((120, 0.2), rel=0.05)
    (tmp_path / "mine.html").write_text("mine")
    for arguments, message in [
        ([str(site)], "exists"),
        ([str(tmp_path / "mine.json")], "not a drawing page"),
        ([str(tmp_path / "late.json"), "--at", "9"], "no frame at 9 s"),
    ]:
        assert main([*start, *arguments]) == 1
        assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mp4", "mine.html", "site.html", "site.json"]


def test_a_geotiff_brings_its_scale_and_place(ground, tmp_path, monkeypatch):
    rasterio = pytest.importorskip("rasterio")
    monkeypatch.setattr("vehdet_gpu.sites.drawing.MAX_SIDE", 240)
    place = {"crs": "EPSG:32635", "transform": rasterio.Affine(0.1, 0, 499976, 0, -0.1, 18)}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 480, 360, 1, dtype="uint8", **place) as file:
        file.write(ground(0), 1)
    assert main(["site", str(tmp_path / "a.tif"), "-o", str(tmp_path / "site.json")]) == 0
    site = load_site(tmp_path / "site.json")
    assert site.gsd == pytest.approx(0.2, rel=1e-3)
    assert np.allclose(site.to_wgs84((119.5, 89.5)), (27, 0), atol=1e-7, rtol=0)
