import json
import os
import signal
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import FPS, GSD, save, traffic
from tests.senders import encoded, rtsp_server, udp_sender
from vehdet_gpu import live
from vehdet_gpu.cli import main
from vehdet_gpu.io.addresses import without_secrets
from vehdet_gpu.io.footage import stream as streams

OPTIONS = ["--gsd", str(GSD), "--backend", "cpu"]


@pytest.fixture(autouse=True)
def unhurried(tmp_path, monkeypatch):
    """The senders go as fast as they can, so nothing may be dropped for being early."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(streams, "BACKLOG_S", 1000)
    monkeypatch.setattr(streams, "STALL_S", 1.5)


def parsed(text):
    lines = [json.loads(line) for line in text.splitlines()]
    return [line for line in lines if "event" not in line], [line for line in lines if "event" in line]


@pytest.mark.parametrize("command", ["detect", "track"])
def test_a_stream_gives_the_rows_of_the_same_video_as_a_file(capfd, command):
    assert main([command, str(save(Path("a.mp4"), traffic(4)[:30])), "-o", "-", *OPTIONS]) == 0
    expected, _ = parsed(capfd.readouterr().out)
    with rtsp_server(encoded(traffic(4))) as address:
        assert main([command, address, "--duration", "2.95", *OPTIONS]) == 0
    printed, errors = capfd.readouterr()
    rows, events = parsed(printed)
    assert rows == expected and len(rows) > 100
    assert [event["event"] for event in events] == ["start", "size", "end"]
    assert "0 frames dropped" in errors
    assert not any(secret in printed + errors for secret in ("s3cr3t", "t0ken"))


def test_it_goes_on_after_a_stall_and_a_change_of_size(caplog):
    larger = [cv2.resize(frame, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC) for frame in traffic(4)]
    squarer = [frame[:120] for frame in traffic(4)[:10]]
    sessions = encoded(traffic(4)[:20]), encoded(larger[:20]) + encoded(squarer)
    with rtsp_server(*sessions) as address:
        summary = live.watch(address, Path("a.jsonl"), track=True, wait_s=4, gsd=GSD, backend="cpu")
    rows, events = parsed(Path("a.jsonl").read_text())
    assert [event["event"] for event in events] == ["start", "size", "gap", "size", "size", "end"]
    gap, resized = events[2:4]
    assert gap["seconds"] >= streams.STALL_S and (resized["sent"], resized["width"]) == ([384, 240], 256)
    before, after = (
        np.array([row["x"] + 1j * row["y"] for row in rows if abs(row["time_s"] - start_s - 1.5) < 0.05])
        for start_s in (0, gap["time_s"] + gap["seconds"])
    )
    assert (abs(before[:, None] - after).min(axis=1) < 3).mean() > 0.7
    assert summary.gaps == 1 and "no frame for 4 s" in summary.damage and "reconnecting" in caplog.text
    assert "s3cr3t" not in caplog.text + summary.damage + Path("a.jsonl").read_text()


def test_a_slow_consumer_loses_the_oldest_frames_and_is_told_how_many(monkeypatch):
    monkeypatch.setattr(streams, "BACKLOG_S", 0.5)
    with rtsp_server(encoded(traffic(4))) as address, streams.Stream(address, duration_s=2.95) as stream:
        deadline = time.monotonic() + 60
        while stream.received < 30 and time.monotonic() < deadline:
            time.sleep(0.01)
        times = [frame.time_s for frame in stream.frames()]
    assert times == pytest.approx(np.arange(25, 30) / FPS)
    assert stream.dropped == sum(event.get("frames", 0) for event in stream.events) == 25


def test_udp_is_read_through_restarts_of_the_sender_and_added_to_the_file():
    Path("a.jsonl").write_text('{"earlier": 1}\n{"cut sh')
    with udp_sender(save(Path("a.ts"), traffic(), options={"crf": "18", "g": "5"})) as address:
        assert main(["detect", address, "--duration", "6", "-o", "a.jsonl", *OPTIONS]) == 0
    first, second, rest = Path("a.jsonl").read_text().split("\n", 2)
    rows, events = parsed(rest)
    assert (first, second, events[-1]["event"]) == ('{"earlier": 1}', '{"cut sh', "end")
    times = [row["time_s"] for row in rows]
    assert times == sorted(times) and len(rows) > 50 and times[-1] > 2


def test_sigterm_ends_a_run_in_good_order():
    def terminate(done, total):
        if done == 5:
            os.kill(os.getpid(), signal.SIGTERM)

    before = signal.getsignal(signal.SIGTERM)
    with rtsp_server(encoded(traffic())) as address:
        summary = live.watch(address, Path("a.jsonl"), progress=terminate, gsd=GSD, backend="cpu")
    assert parsed(Path("a.jsonl").read_text())[1][-1]["frames"] == summary.frames >= 5
    assert not summary.damage and signal.getsignal(signal.SIGTERM) == before


def test_an_empty_road_does_not_end_the_search_for_the_scale(monkeypatch):
    monkeypatch.setattr("vehdet_gpu.motion.scale.MAX_HELD_MB", 1)
    with rtsp_server(encoded([traffic(6)[0]] * 30 + list(traffic(6)))) as address:
        summary = live.watch(address, Path("a.jsonl"), duration_s=8.5, backend="cpu")
    assert "unscaled" in [event["event"] for event in parsed(Path("a.jsonl").read_text())[1]]
    assert summary.scales["vehicles"] == pytest.approx((GSD, GSD), rel=0.15)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("detect {wrong}", "cannot be opened: Server returned 401"),
        ("track {right} -o a.csv", "must end in .jsonl"),
        ("detect {right} --video a.mp4", "--video is for files"),
        ("detect {right} --fps 5", "--fps and --nvdec are for files"),
        ("detect {right} --wait 0", "more than 0"),
        ("detect x{right}", "begins with rtsp://"),
        ("batch {right} -o out", "only 'detect' and 'track'"),
    ],
)
def test_a_refusal_names_the_cause_and_not_the_password(capfd, command, message):
    with rtsp_server() as address:
        assert main(command.format(right=address, wrong=address.replace("pilot", "guest")).split()) == 1
    printed, errors = capfd.readouterr()
    assert message in errors and "s3cr3t" not in errors and "t0ken" not in errors
    assert not printed and not list(Path().iterdir())


@given(
    st.text("@:/?#%&= \\Q", max_size=6).map(lambda text: f"Q{text}Q"),
    st.sampled_from(["me:{}@cam:554/a", "cam/user=me&password={}", "cam:554?key={}"]),
)
def test_no_part_of_a_password_is_shown(password, form):
    assert "Q" not in without_secrets("rtsp://" + form.format(password))
