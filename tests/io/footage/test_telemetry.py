import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.io.footage.telemetry import read_telemetry

WIDTH, HEIGHT = 3500, 2000  # 100 pixels to the millimetre of a 35 mm frame


def telemetry(folder, *records):
    cues = [f"{n + 1}\r\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\r\n{text}\r\n\r\n" for n, text in enumerate(records)]
    (folder / "DJI_[1].Srt").write_bytes("".join(cues).encode())
    return read_telemetry(folder / "dji_[1].MP4")


@pytest.mark.parametrize(
    ("record", "gsd"),
    [
        ("[focal_len : 280] [rel_alt: 140.000 abs_alt: 900.1]", 0.05),
        ("[focal_len: 28.00] [altitude: 900] [rel_alt: 140]", 0.05),
        ("[focal_len : 240] [dzoom_ratio: 20000, delta:0],[altitude: 120.0]", 0.025),
        ("[focal_len: 0] [dzoom_ratio: 1.00] [rel_alt: 120] [gb_yaw: 3 gb_pitch: -90.0]", 0.05),
        ("DZOOM 2.000, GPS (1, 2, 17), D 9.1m, H 120.00m, H.S 3.00m/s", 0.025),
        ("D 9.1ft, H 393.7008ft", 0.05),
        ("GPS(1,2,16) BAROMETER:120.0M", 0.05),
        ("H 120m, F.PRY (2.7°, 0°, 0°), G.PRY (-70.0°, 0°, 0°)", 0.05 / math.cos(math.radians(20))),
        ("[rel_alt: 120] [gb_pitch: -45.0]", None),
        ("[rel_alt: 1.2 abs_alt: 900]", None),
        ("H n/a, H.S 30.0m/s", None),
    ],
)
def test_scale_follows_from_height_lens_and_zoom(tmp_path, record, gsd):
    record = telemetry(tmp_path, record)
    assert record.gsd(0, WIDTH, HEIGHT) == record.gsd(0, HEIGHT, WIDTH) == pytest.approx(gsd)


def test_scale_follows_a_climb_and_ends_with_the_record(tmp_path):
    climb = telemetry(tmp_path, "H 120m", "H 240m")
    assert [climb.gsd(time_s, WIDTH, HEIGHT) for time_s in (0, 0.5, 2, 10)] == pytest.approx([0.05, 0.075, 0.1, None])


@pytest.mark.parametrize(
    ("records", "cause"),
    [([], "not subtitles"), (["ISO 100"], "no height"), (["H 2m"], "below 5 m"), (["H 120m"], "0.05 m")],
)
def test_it_says_why_it_was_not_used(tmp_path, records, cause):
    assert cause in telemetry(tmp_path, *records).why_unused(WIDTH, HEIGHT)


def test_no_file_and_no_records_give_no_scale(tmp_path):
    assert read_telemetry(tmp_path / "a.mp4") is None
    assert telemetry(tmp_path).gsd(0, WIDTH, HEIGHT) is None


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.rstrip().replace(",000", ".000").encode("cp1252"),
        lambda text: ("\n\n" + text.upper().replace(" ", "  ").replace("\n", " \t\n")).encode(),
    ],
)
def test_a_record_saved_by_an_editor_reads_the_same(tmp_path, saved):
    text = "1\n00:00:00,000 --> 00:00:01,000\n<font size=28>H 120m, G.PRY (-90.0°, 0°, 0°)</font>\n\n"
    (tmp_path / "Flug ü 1.srt").write_bytes(saved(text))
    assert read_telemetry(tmp_path / "Flug ü 1.MOV").gsd(0, WIDTH, HEIGHT) == pytest.approx(0.05)


WORDS = ["rel_alt:", " H ", "focal_len:", "dzoom ", "gb_pitch:", "0", "90", "-", ".", "\n", "0:00:00 -->"]


@given(st.lists(st.lists(st.sampled_from(WORDS)).map("".join), max_size=4))
def test_garbled_records_give_a_finite_scale_or_none(tmp_path_factory, records):
    gsd = telemetry(tmp_path_factory.mktemp("flight"), *records).gsd(0.5, WIDTH, HEIGHT)
    assert gsd is None or 0 < gsd < math.inf


@pytest.mark.parametrize(
    ("name", "height_m", "focal_mm", "pitch_deg", "usable"),
    [
        ("MAVIC3", -2.4, 24, np.nan, False),
        ("air2s", 117, 24, np.nan, True),
        ("matrice_300", 0.3, np.nan, np.nan, False),
        ("mavic_2pro_new", np.nan, 28, np.nan, False),
        ("mavic_mini", 200.7, np.nan, np.nan, True),
        ("mavic_pro", 1.9, np.nan, np.nan, False),
        ("p4_rtk", 85.8, np.nan, -24.4, False),
    ],
)
def test_real_records(shared, name, height_m, focal_mm, pitch_deg, usable):
    real = read_telemetry(shared / f"data/telemetry/{name}.mp4")
    assert len(real.time_s) == real.path.read_bytes().count(b"-->")
    np.testing.assert_equal([real.height_m[0], real.focal_mm[0], real.pitch_deg[0]], [height_m, focal_mm, pitch_deg])
    assert (real.gsd(0, WIDTH, HEIGHT) is not None) == usable
