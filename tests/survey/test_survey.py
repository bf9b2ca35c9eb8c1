import csv
import json
import re
import shutil
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from bench.junction import gate_drift_m, right_movements
from vehdet_gpu import Detector, VehdetError
from vehdet_gpu.cli import main
from vehdet_gpu.io.footage.telemetry import read_clock
from vehdet_gpu.io.footage.video_writer import VideoWriter
from vehdet_gpu.scene import Scene
from vehdet_gpu.sites.site import Site
from vehdet_gpu.survey.job import survey
from vehdet_gpu.survey.study import NO_VIDEO, Study
from vehdet_gpu.tracking.tracker import Tracker

NAMES = ["<script>alert(1)</script>", "=1+1", "Überweg 東", "north"]
FPS, GSD = 6, 0.25


def write_clock(video, clock):
    Path(video).with_suffix(".SRT").write_text(f"1\n00:00:00,000 --> 00:00:01,000\n2025-05-14 {clock}\n")


@pytest.fixture(scope="module")
def scene():
    return Scene(1, (360, 300), GSD, FPS, 20, hovering=True)


@pytest.fixture(scope="module")
def flight(scene, tmp_path_factory):
    """Two files with their flight records, and a site with awkward names and control points."""
    folder = tmp_path_factory.mktemp("flight")
    for name, first, clock in (("a.mp4", 0, "07:29:50"), ("b.mp4", 60, "07:30:01")):
        with VideoWriter(folder / name, FPS) as video:
            for index in range(60):
                video.write(scene.frame(first + index), index / FPS)
        write_clock(folder / name, clock)
    gates = [gate.model_dump() | {"name": name} for gate, name in zip(scene.site().gates, NAMES, strict=True)]
    corners = [(0, 0), (360, 0), (360, 300), (0, 300)]
    points = [{"pixel": (x, y), "latitude": -y * GSD / 110574, "longitude": 30 + x * GSD / 111320} for x, y in corners]
    Site.from_picture(scene.frame(0), name="<b>Mill</b>", gates=gates, control_points=points).save(folder / "site.json")
    return folder


@pytest.fixture
def here(flight, tmp_path, monkeypatch):
    shutil.copytree(flight, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def table(name):
    return list(csv.DictReader(Path("survey", name).read_text(encoding="utf-8").splitlines()))


def test_movements_are_right_through_a_red_light():
    scene = Scene(2, (360, 300), GSD, FPS, 70, red_s=30, hovering=True)
    tracker, study = Tracker(site := scene.site()), Study(site)
    for tracks in tracker.follow(Detector(GSD), scene.frames(), FPS):
        study.add(tracks, tracker.reference_gsd)
        assert gate_drift_m(scene, tracks) < 0.5
    right, trips = right_movements(scene, study)
    assert trips > 40 and right >= 0.95 * trips
    assert sum(vehicle.stopped_s > 15 for vehicle in study.vehicles) > 3


def test_files_are_joined_in_the_order_of_their_clocks_and_tracks_cross_the_join(here, scene):
    figures, parts = survey(["b.mp4", "a.mp4"], "survey", site=scene.site(), gsd=GSD)
    assert [(part.path.name, round(part.start_s, 2)) for part in parts] == [("a.mp4", 0), ("b.mp4", 10)]
    assert sum(trip.gate_times_s[0] < 9 and 11 < trip.gate_times_s[1] < 19 for trip in scene.trips) >= 2
    right, trips = right_movements(scene, figures.study)
    assert right >= trips - 1 and not figures.study.stretches
    assert {row["start_clock"] for row in table("counts.csv")} == {"2025-05-14 07:15:00", "2025-05-14 07:30:00"}


def test_names_stay_text_and_the_report_needs_nothing_else(here):
    assert main(["survey", "a.mp4", "b.mp4", "--site", "site.json", "--gsd", str(GSD)]) == 0
    report = Path("survey/report.html").read_text(encoding="utf-8")
    assert "<script" not in report and "<b>Mill" not in report and not re.search(r'(src|href)="(?!data:)', report)
    assert all(words in report for words in ("&lt;script&gt;", "Überweg 東", "Two-wheelers", "the control points"))
    assert [row["gate"] for row in table("speeds.csv")][::2] == [NAMES[0], "'=1+1", *NAMES[2:]]
    assert not any(re.search("(^|,)=", path.read_text("utf-8"), re.M) for path in Path("survey").glob("*.csv"))
    assert sum(int(row["total"]) for row in table("counts.csv")) == len(table("crossings.csv")) > 10

    line = json.loads(Path("survey/tracks.geojson").read_text())["features"][0]
    first = next(row for row in table("tracks.csv") if int(row["id"]) == line["properties"]["id"])
    metres = (np.array(line["geometry"]["coordinates"][0]) - (30, 0)) * (111320, -110574)
    assert metres == pytest.approx([float(first["ground_x_m"]), float(first["ground_y_m"])], abs=0.1)


def test_without_a_site_there_are_speeds_and_a_break_between_files_is_reported(here):
    write_clock("b.mp4", "07:35:00")
    assert main(["survey", "a.mp4", "b.mp4", "--gsd", str(GSD)]) == 0
    assert [(row["start_s"], row["end_s"], row["reason"]) for row in table("unusable.csv")] == [
        ("10.0", "310.0", NO_VIDEO)
    ]
    assert 15 < np.median([float(row["running_kmh"]) for row in table("vehicles.csv")]) < 50
    report = Path("survey/report.html").read_text(encoding="utf-8")
    assert "Trajectories" in report and "Nothing could be counted for 0:05:00" in report and "Turning" not in report


def test_a_road_without_traffic_takes_its_scale_from_the_site(tmp_path):
    quiet = Scene(1, (360, 300), GSD, FPS, 2, flow_per_h=0, hovering=True)
    quiet.save(tmp_path)
    figures, (part,) = survey([tmp_path / "video.mp4"], tmp_path / "survey", site=quiet.site())
    assert (figures.crossings, part.summary.scales) == ([], {"site": pytest.approx((GSD, GSD), rel=0.02)})


def test_a_site_measured_in_feet_is_refused(here, scene):
    with pytest.raises(VehdetError, match=r"0\.82\d* m by the site, but 0\.2\d* m by the size of the vehicles"):
        survey(["a.mp4"], "survey", site=Site.from_picture(scene.frame(0), gsd=GSD / 0.3048))
    assert not Path("survey/tracks.csv").exists()


def test_a_last_file_too_short_to_tell_its_scale_keeps_the_one_before(here, scene):
    with VideoWriter(Path("c.mp4"), FPS) as video:
        for index in range(2):
            video.write(scene.frame(60 + index), index / FPS)
    _, (first, last) = survey(["a.mp4", "c.mp4"], "survey")
    assert last.summary.frames == 2 and list(last.summary.scales) == list(first.summary.scales) == ["vehicles"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.mp4", "./a.mp4"], "named twice"),
        (["a.mp4", "copy.mp4"], "filmed at the same time"),
        (["a.mp4", "missing.mp4"], "does not exist"),
        (["a.mp4", "--interval", "nan"], "--interval"),
        (["a.mp4", "--start", "half past"], "--start"),
        (["a.mp4", "--site", "bad.json"], "gates[0].start"),
        (["a.mp4", "--start", "07:30"], "2025-05-14 07:30"),
        (["a.mp4", "-o", "."], "counts.csv was not made by the survey"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(here, capsys, arguments, message):
    shutil.copy("a.mp4", "copy.mp4")
    shutil.copy("a.SRT", "copy.SRT")
    Path("counts.csv").write_text("mine")
    site = json.loads(Path("site.json").read_text(encoding="utf-8"))
    site["gates"][0]["start"] = "left"
    Path("bad.json").write_text(json.dumps(site))
    before = set(Path().iterdir())
    assert main(["survey", *arguments]) != 0
    errors = capsys.readouterr().err
    assert message in errors and errors.count("\n") == 1 and set(Path().iterdir()) == before


@pytest.mark.parametrize(
    ("name", "clock"),
    [
        ("MAVIC3", datetime(2021, 12, 25, 12, 27, 52, 373000)),
        ("air2s", datetime(2022, 8, 7, 13, 40, 40, 774000)),
        ("mavic_pro", datetime(2017, 8, 5, 14, 11, 50)),
        ("mavic_mini", None),
    ],
)
def test_the_clock_of_real_flight_records(shared, name, clock):
    assert read_clock(shared / f"data/telemetry/{name}.mp4") == clock
