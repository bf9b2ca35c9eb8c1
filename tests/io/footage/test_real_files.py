"""Footage as people have it gives the vehicles of the clean clip, or a message that names the cause."""

import csv
import struct
import subprocess
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from bench.clips import rows_where
from tests.footage import FPS, GSD, interlaced, save, traffic
from vehdet_gpu import Detector, open_footage
from vehdet_gpu.cli import main
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.results import Results, read_results
from vehdet_gpu.scene import Scene

OPTIONS = ["--gsd", str(GSD), "--backend", "cpu"]
GOOD = {"crf": "10", "preset": "veryfast"}


@pytest.fixture(autouse=True)
def within(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def found_in(frames, fps=FPS):
    return Results.gather(Detector(GSD, "cpu").run(frames, fps))


@cache
def clean():
    return found_in(traffic())


def detected(source, *more):
    assert main(["detect", str(source), "-o", "Fahrzeuge für 东.csv", *OPTIONS, *more]) == 0
    return read_results(Path("Fahrzeuge für 东.csv"))


def agreement(found, expected, shift=(0, 0)):
    """The lesser of precision and recall, for centres within a metre at the same time."""
    at = found.boxes[:, :2] - shift
    near = np.linalg.norm(at[:, None] - expected.boxes[:, :2], axis=2) < 1 / GSD
    near &= abs(found.time_s[:, None] - expected.time_s) < 0.01
    assert len(expected.frame) > 50
    return min(near.any(axis=0).mean(), near.any(axis=1).mean())


def turned(path):
    return save(path, np.rot90(traffic(), -1, (1, 2)), adjust=lambda stream: stream.set_display_rotation(90))


def narrow_pixels(path):
    frames = [cv2.resize(frame, (384, 160), interpolation=cv2.INTER_CUBIC) for frame in traffic()]
    return save(path, frames, adjust=lambda stream: setattr(stream.cctx, "sample_aspect_ratio", Fraction(2, 3)))


def with_other_tracks(path):
    """Sound, data and a small preview, all before the video."""
    with av.open(save(Path("plain.ts"), traffic())) as plain, av.open(path, "w") as container:
        sound, data = container.add_stream("mp2", 48_000, layout="mono"), container.add_data_stream("klv")
        preview = container.add_stream("mpeg2video", 25)
        preview.cctx.width = preview.cctx.height = 32
        video = container.add_stream_from_template(plain.streams.video[0])
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 3 * 48_000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 48_000, 0
        container.mux(sound.encode(silence) + sound.encode())
        container.mux(preview.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))) + preview.encode())
        for packet in filter(lambda packet: packet.size, plain.demux()):
            record = av.Packet(b"\x06\x0e\x2b\x34" + bytes(13))
            record.pts, record.dts, record.time_base, record.stream = packet.pts, packet.pts, packet.time_base, data
            packet.stream = video
            container.mux([packet, record])
    return path


def miscounted(path, frames):
    data = bytearray(save(path, traffic()).read_bytes())
    for chunk, place in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", data, data.index(chunk) + place, frames)
    path.write_bytes(data)
    return path


def thermal():
    return 7000 + 3 * traffic().astype(np.uint16)


def thermal_video(path):
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", FPS)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 256, 160, "gray16le"
        for frame in [*(av.VideoFrame.from_ndarray(pixels, "gray16le") for pixels in thermal()), None]:
            container.mux(stream.encode(frame))
    return path


def folder_of(frames, suffix):
    Path("Flug über Köln").mkdir()
    for number, frame in enumerate(frames):
        name = f"frame{number}{suffix}"
        Path("Flug über Köln", name.upper() if number % 3 else name).write_bytes(cv2.imencode(suffix, frame)[1])
    for stray in ("Thumbs.db", "._frame1.png"):
        Path("Flug über Köln", stray).write_text("stray")
    return Path("Flug über Köln")


EXACT = {
    "Straße 1: 东京.mp4": lambda path: save(path, traffic()),
    "turned.mp4": turned,
    "a.mkv": lambda path: save(path, traffic()),
    "a.avi": lambda path: save(path, traffic()),
    "a.ts": lambda path: save(path, traffic()),
    "tracks.ts": with_other_tracks,
    "understated.avi": lambda path: miscounted(path, 5),
    "overstated.avi": lambda path: miscounted(path, 500),
}
CLOSE = {
    "limited.mp4": lambda path: save(path, traffic(), full=False),
    "deep.mp4": lambda path: save(
        path, traffic(), "libx265", "yuv420p10le", GOOD | {"x265-params": "log-level=none"}, full=False
    ),
    "odd.mkv": lambda path: save(path, traffic()[:, :-1, :-1], pix_fmt="yuv444p"),
    "narrow.mp4": narrow_pixels,
    "thermal.mkv": thermal_video,
}


@pytest.mark.parametrize("name", EXACT)
def test_the_same_pictures_in_another_wrapping_give_the_same_rows(name):
    assert detected(EXACT[name](Path(name))).boxes == pytest.approx(clean().boxes, abs=0.006)


@pytest.mark.parametrize("name", CLOSE)
def test_another_coding_gives_the_same_vehicles(name):
    assert agreement(detected(CLOSE[name](Path(name))), clean()) > 0.9


@pytest.mark.parametrize("bars", [(28, 0), (0, 130), (16, 32)])
def test_black_bars_only_shift_the_vehicles(bars):
    down, right = bars
    frames = np.pad(traffic(), ((0, 0), (down, down), (right, right)))
    assert found_in(frames).boxes == pytest.approx(clean().boxes + np.array([right, down, 0, 0, 0]), abs=1e-3)
    assert agreement(detected(save(Path("a.mp4"), frames, options=GOOD)), clean(), (right, down)) > 0.9


def test_the_camera_is_that_of_the_frame_with_its_bars():
    plain, barred = (
        list(Detector(GSD, "cpu").run(np.pad(traffic(), ((0, 0), (bar, bar), (0, 0))), FPS))[-1] for bar in (0, 90)
    )
    before, after = plain.camera.to_earlier @ (200, 20, 1), barred.camera.to_earlier @ (200, 110, 1)
    assert after[:2] / after[2] == pytest.approx(before[:2] / before[2] + (0, 90))


def test_a_video_that_goes_on_without_its_bars_is_searched_whole():
    frames = traffic().copy()
    frames[0, :20] = frames[0, 90:] = 0
    late, expected = found_in(frames), clean()
    assert np.array_equal(late.boxes[late.frame > 14], expected.boxes[expected.frame > 14])


def test_uneven_timestamps_are_followed():
    ticks = [tick for tick in range(40) if tick % 7 not in (2, 3, 5)]
    everything = found_in(traffic(4))
    expected = rows_where(everything, np.isin(everything.frame, ticks))
    assert agreement(detected(save(Path("a.mkv"), traffic(4)[ticks], ticks=ticks)), expected) > 0.9


def test_interlaced_fields_are_parted():
    scene = Scene(0, (376, 160), GSD, 2 * FPS, 2, flow_per_h=1500, hovering=True)
    fields = np.array([frame.pixels[:, 3 * k : 3 * k + 256] for k, frame in enumerate(scene.frames())])
    path, early, late = interlaced(Path("a.mp4"), fields[::2], fields[1::2]), fields[::2], fields[1::2]
    read = np.array([frame.pixels for frame in open_footage(path).frames()], int)
    assert abs(read - early)[:, ::2].mean() < 0.6 * abs(read - late)[:, ::2].mean()
    assert agreement(detected(path), found_in(early)) > 0.85


def test_a_folder_of_frames_gives_the_same_rows():
    assert detected(folder_of(traffic(), ".png"), "--fps", str(FPS)).boxes == pytest.approx(clean().boxes, abs=0.006)


def test_thermal_frames_give_the_same_vehicles_though_the_first_shows_the_shutter():
    frames = thermal()
    frames[0] = 7400
    found, expected = detected(folder_of(frames, ".tif"), "--fps", str(FPS)), clean()
    late = (rows_where(each, each.frame > 7) for each in (found, expected))
    assert agreement(*late) > 0.9


@pytest.mark.parametrize(
    "form",
    [
        lambda grey: np.dstack([grey] * 3),
        lambda grey: np.dstack([grey] * 4)[..., ::-1],
        lambda grey: grey[..., None],
        lambda grey: grey / 255,
        lambda grey: grey.astype(np.float32),
        lambda grey: np.array([grey / np.float32(255)] * 3).transpose(1, 2, 0),
        lambda grey: grey.astype(np.int64),
        lambda grey: grey.astype(np.uint16) * 257,
        np.asfortranarray,
        lambda grey: np.repeat(grey[::-1], 2, axis=1)[::-1, ::2],
    ],
)
def test_any_form_of_array_gives_the_same_rows(form):
    assert np.array_equal(found_in(map(form, traffic())).boxes, clean().boxes)


def test_thermal_arrays_give_the_same_vehicles():
    assert agreement(found_in(thermal()), clean()) > 0.9


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (np.full((64, 64), np.nan), "floats from 0 to 1"),
        (np.linspace(-2, 2, 4096).reshape(64, 64), "floats from 0 to 1"),
        (np.zeros((3, 64, 64), np.uint8), "not of shape"),
        (np.broadcast_to(np.uint8(0), (64, 20_000)), "over the limit of 16384"),
    ],
)
def test_an_array_that_cannot_be_understood_is_refused(frame, message):
    with pytest.raises(VehdetError, match=message):
        found_in([frame])


def test_a_frame_over_the_limit_is_refused_on_opening():
    with pytest.raises(VehdetError, match="16400x16 is over the limit"):
        open_footage(save(Path("a.mkv"), np.zeros((1, 16, 16_400), np.uint8), "ffv1", options={}))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.ts"])
@pytest.mark.parametrize("command", ["detect", "track"])
def test_a_truncated_video_gives_its_start_and_fails(capsys, command, name):
    path = save(Path(name), traffic())
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 | 1])
    assert main([command, name, "-o", "a.csv", *OPTIONS]) == 1
    assert "frames could be read, ending at 1." in capsys.readouterr().err
    with Path("a.csv").open() as file:
        assert 10 < int(list(csv.DictReader(file))[-1]["frame"]) < 19


FULL_DISK = """
import resource, sys
from vehdet_gpu.cli import main
main(["detect", "a.mp4", "-o", "warm.csv", *sys.argv[1:]])  # Numba may have to write its cache
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
for outputs in (["-o", "a.csv"], ["-o", "a.parquet"], ["-o", "-", "--video", "b.mp4"]):
    assert main(["detect", "a.mp4", *outputs, *sys.argv[1:]]) == 1
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a limit on file size stands in for the full disk")
def test_a_full_disk_is_named_and_keeps_the_earlier_results():
    save(Path("a.mp4"), traffic())
    earlier = [Path(name) for name in ("a.csv", "a.parquet", "b.mp4")]
    for path in earlier[:2]:
        path.write_text("earlier")
    assert main(["detect", "a.mp4", "--video", "b.mp4", *OPTIONS]) == 0
    before = [path.read_bytes() for path in earlier]
    run = subprocess.run([sys.executable, "-c", FULL_DISK, *OPTIONS], capture_output=True, text=True)
    assert run.stderr.splitlines() == [f"vehdet: cannot write {path}: file too large" for path in earlier]
    assert [path.read_bytes() for path in earlier] == before and not list(Path().glob(".*"))
