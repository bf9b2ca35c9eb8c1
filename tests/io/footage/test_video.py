import threading
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from tests.footage import save
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage import open_footage
from vehdet_gpu.io.footage.video_writer import VideoWriter

CODING_ERROR = 3  # grey levels; the wrong range gives 6, the wrong frame 8
SCENE = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 10), np.uint8), (80, 48))


def scene(index):
    return np.roll(SCENE, index, axis=1)


def encode(path, codec="libx264", ticks=range(30), full=False, **more):
    """The moving scene at 25 ticks a second."""
    options = {"crf": "8", "g": "10"} if "libx" in codec else {"qmax": "2"}
    options |= {"x265-params": "log-level=none"} if codec == "libx265" else {}
    return save(
        path, list(map(scene, range(len(ticks)))), codec, options=options, ticks=ticks, full=full, fps=25, **more
    )


def longer_sound(video):
    sound = video.container.add_stream("aac", 8000, layout="mono")
    silence = av.AudioFrame.from_ndarray(np.zeros((1, 24_000), np.float32), "fltp", "mono")
    silence.sample_rate, silence.pts = 8000, 0
    video.container.mux(sound.encode(silence) + sound.encode())


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def read_until_error(frames):
    read = []
    with pytest.raises(VehdetError) as error:
        read.extend(frames)
    return read, str(error.value)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Straße 1: a.mp4", {}),
        ("full.mp4", {"full": True}),
        ("deep.mp4", {"codec": "libx265", "pix_fmt": "yuv420p10le"}),
        ("deep_full.mkv", {"codec": "ffv1", "pix_fmt": "yuv422p10le", "full": True}),
        ("rgb.mkv", {"codec": "ffv1", "pix_fmt": "bgr0", "full": True}),
        ("grey.mkv", {"codec": "ffv1", "pix_fmt": "gray", "full": True}),
        ("packed.avi", {"codec": "rawvideo", "pix_fmt": "yuyv422"}),
        ("jpeg.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p", "full": True}),
        ("reordered.avi", {}),
        ("late_start.avi", {"ticks": range(50, 80)}),
        ("transport.ts", {}),
        ("bare.h264", {}),
        ("longer_sound.mp4", {"adjust": longer_sound}),
        ("longer_sound.mkv", {"adjust": longer_sound}),
        ("longer_sound.ts", {"adjust": longer_sound}),
    ],
)
def test_every_encoding_gives_the_same_frames(tmp_path, name, settings):
    footage = open_footage(encode(tmp_path / name, **settings))
    frames = list(footage.frames())
    assert (footage.width, footage.height, footage.fps) == (80, 48, 25)
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(30) / 25)
    for index, (grey, _) in enumerate(frames):
        assert grey.dtype == np.uint8 and grey.flags.c_contiguous
        assert difference(grey, scene(index)) < CODING_ERROR
    assert difference(next(footage.colour_frames()).pixels, np.dstack([SCENE] * 3)) < CODING_ERROR


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_metadata_is_applied(tmp_path, turns, mirrored):
    path = encode(tmp_path / "a.mp4", ticks=range(2), adjust=lambda s: s.set_display_rotation(90 * turns, mirrored))
    footage, shown = open_footage(path), np.rot90(SCENE, turns)[:, :: -1 if mirrored else 1]
    assert (footage.height, footage.width) == shown.shape
    assert difference(next(footage.frames()).pixels, shown) < CODING_ERROR
    assert difference(next(footage.colour_frames()).pixels[..., 1], shown) < CODING_ERROR


def test_wide_pixels_are_made_square(tmp_path):
    path = encode(tmp_path / "a.mp4", adjust=lambda s: setattr(s.cctx, "sample_aspect_ratio", Fraction(3, 2)))
    assert difference(next(open_footage(path).frames()).pixels, cv2.resize(SCENE, (120, 48))) < CODING_ERROR


def test_times_are_the_real_ones_unless_a_rate_is_given(tmp_path):
    path = encode(tmp_path / "a.mkv", ticks=[50, 51, 55, 56, 70])
    assert [frame.time_s for frame in open_footage(path).frames()] == pytest.approx([0, 0.04, 0.2, 0.24, 0.8])
    assert [frame.time_s for frame in open_footage(path, fps=2).frames()] == [0, 0.5, 1, 1.5, 2]


def test_time_runs_on_through_joined_recordings(tmp_path):
    path = encode(tmp_path / "a.h264")
    path.write_bytes(path.read_bytes() * 2)
    assert [frame.time_s for frame in open_footage(path).frames()] == pytest.approx(np.arange(60) / 25)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_yields_its_start_and_says_where_it_ended(tmp_path, name):
    path = encode(tmp_path / name, ticks=range(100))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    frames, message = read_until_error(open_footage(path).frames())
    assert 30 < len(frames) < 90
    assert f"{len(frames)} frames could be read, ending at {frames[-1].time_s:.2f} s" in message


def test_reading_carries_on_past_damage(tmp_path):
    path = encode(tmp_path / "a.mp4", ticks=range(100))
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 1000] = bytes(1000)
    path.write_bytes(data)
    frames, message = read_until_error(open_footage(path).frames())
    assert "damaged near" in message
    assert frames[-1].time_s == pytest.approx(99 / 25)
    assert difference(frames[-1].pixels, scene(99)) < CODING_ERROR


def test_a_header_that_overstates_the_frame_count_is_not_damage(shared):
    footage = open_footage(shared / "data/video/highway/video.mp4")
    assert sum(1 for _ in footage.frames()) == 207
    assert footage.frame_count == pytest.approx(207, abs=1)


def test_the_reader_stops_when_its_consumer_does(tmp_path):
    footage, before = open_footage(encode(tmp_path / "a.mp4")), set(threading.enumerate())
    for _ in footage.frames():
        assert set(threading.enumerate()) - before
        break
    assert not set(threading.enumerate()) - before


def save_png(path, pixels):
    path.write_bytes(cv2.imencode(".png", pixels)[1])


def test_a_folder_is_read_in_natural_order_without_its_strays(tmp_path):
    for index, name in enumerate(["frame1.png", "Frame2.PNG", "frame10.png"]):
        save_png(tmp_path / name, np.full((5, 7, 3), (0, 0, 100 + index), np.uint8))
    save_png(tmp_path / "cover.png", SCENE)
    for stray in ("._frame1.png", "Thumbs.db", "notes.txt"):
        (tmp_path / stray).write_text("stray")
    footage = open_footage(tmp_path, fps=10)
    assert (footage.width, footage.height, footage.frame_count) == (7, 5, 3)
    assert [(rgb[0, 0, 0], time_s) for rgb, time_s in footage.colour_frames()] == [(100, 0), (101, 0.1), (102, 0.2)]
    assert next(footage.frames()).pixels.shape == (5, 7)


def test_a_second_run_of_frames_is_kept(tmp_path):
    for name in ["a1", "a2", "a3", "a4", "b1", "b2", "b3"]:
        save_png(tmp_path / f"{name}.png", SCENE)
    assert open_footage(tmp_path, fps=10).frame_count == 7


def test_thermal_frames_share_one_stretch(tmp_path):
    first = 7000 + SCENE.astype(np.uint16) * 2
    second = first.copy()
    second[:8] = 30_000
    save_png(tmp_path / "0.png", first)
    save_png(tmp_path / "1.png", second)
    a, b = (frame.pixels for frame in open_footage(tmp_path, fps=10).frames())
    assert a.dtype == np.uint8 and np.ptp(a) == 255
    assert np.array_equal(a[8:], b[8:])


def test_a_frame_of_another_size_is_named(tmp_path):
    save_png(tmp_path / "0.png", SCENE)
    save_png(tmp_path / "1.png", SCENE.T)
    frames, message = read_until_error(open_footage(tmp_path, fps=10).frames())
    assert len(frames) == 1
    assert "1.png is 48x80" in message


def test_the_writer_keeps_colours_and_times_in_a_form_that_browsers_play(tmp_path):
    path, times = tmp_path / "a.mp4", [0, 0.04, 0.2, 0.24, 0.28]
    with VideoWriter(path, 25) as writer:
        for time_s in times:
            writer.write(np.full((33, 51, 3), (200, 30, 90), np.uint8), time_s)
    frames = list(open_footage(path).colour_frames())
    assert [frame.time_s for frame in frames] == pytest.approx(times)
    assert difference(frames[0].pixels, np.full((34, 52, 3), (200, 30, 90))) < 3
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_an_interrupted_writer_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "a.mp4", 25) as writer:
        writer.write(np.zeros((16, 16, 3), np.uint8), 0)
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
