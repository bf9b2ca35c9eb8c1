"""Seeded damage to good files. Each parser must read the result or raise VehdetError, and must finish."""

import json
import os
import random
import signal
from contextlib import contextmanager, suppress
from copy import deepcopy

import cv2
import numpy as np
import pytest

from tests.footage import save, traffic
from vehdet_gpu.appearance import BUNDLED
from vehdet_gpu.appearance.model import bundled_model, load_model
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.results import read_results
from vehdet_gpu.evaluation.truth import read_truth
from vehdet_gpu.io.footage import open_footage
from vehdet_gpu.io.footage.telemetry import read_telemetry
from vehdet_gpu.io.pictures.labels import read_stills
from vehdet_gpu.settings import PRESETS
from vehdet_gpu.sites.site import Site, load_site
from vehdet_gpu.tuned import load_tuned

ROUNDS = int(os.environ.get("VEHDET_FUZZ_ROUNDS", 100))
HANG_S = 5  # of processor time, for what takes milliseconds
TOKENS = [*b"nan inf -inf 1e999 -0 0 -1 1e9 0.0000001 , ; : . \" ' [ ] { } - --> null \\ # \xff\xfe \xc2\xb2".split()]
TOKENS += [b"\0", b"\n", b"\r", b"\t", "٣".encode(), b"9" * 5000, b" " * 200_000, b"\n" * 100_000, b"[" * 100_000]
VALUES = [None, True, 0, -1, 1, 2, 0.5, 1e-300, 1e308, 10**400, 2**31, float("nan"), "", "1", "\ud800", "x" * 300]
VALUES += [[], [[]], [0], [0, 0], [[0, 0]] * 3, {}, {"a": {}}, 90, -90, 180, 1e5]

SRT = "".join(
    f"{n}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n2025-05-14 07:30:0{n}.120\n{text}\n\n"
    for n, text in enumerate(["[focal_len : 240] [dzoom_ratio: 10000] [rel_alt: 80.0] [gb_pitch: -90.0]", "H 81.0m"])
)
DOTA = "imagesource:drone\ngsd:0.12\n1 1 9 1 9 5 1 5 small-vehicle 0\n11 1 19 1 19 5 11 5 large-vehicle 1\n"
YOLO, NAMES = "0 0.1 0.1 0.5 0.1 0.5 0.3 0.1 0.3\n", "path: .\nnames:\n  0: car\n  1: tree\n"
TRUTH = "frame,id,left,top,width,height,speed_mps,state\n12,1,301,183,19,42,5.44,moving\n13,1,302,183,19,42,0,still\n"
TABLE = "frame,time_s,x,y,length,width,heading_deg,score\n12,0.48,310.5,204.2,41,17.5,271.4,8.1\n"
SQUARE = [[5, 5], [50, 5], [50, 50], [5, 50]]
MARKS = {
    "distance": {"start": [0, 0], "end": [45, 0], "metres": 10},
    "control_points": [{"pixel": [x, y], "latitude": -y * 2e-6, "longitude": x * 2e-6} for x, y in SQUARE],
    "gates": [{"name": "north", "start": [1, 1], "end": [40, 1]}],
    "zones": [{"name": "yard", "points": SQUARE, "capacity": 4}],
    "patches": [{"name": "bare", "points": SQUARE, "state": "empty"}],
}
SETTINGS = {"format": "vehdet-settings", "version": 1, "detector": "video", "parameters": {"threshold": 0.5}}


def garbled(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        start = chance.randrange(len(data) + 1)
        stop = start + chance.choice([0, 1, 1, 3, 20, len(data)])
        data[start:stop] = chance.choice([b"", chance.randbytes(2), data[start:stop] * 2, *chance.sample(TOKENS, 4)])
    return bytes(data)


def overwritten(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 4, 16])):
        start = int(chance.random() ** 3 * (len(data) - 4))  # mostly in the header
        data[start : start + 2] = chance.choice([b"\0\0", b"\xff\xff", b"\x7f\xff", chance.randbytes(2)])
    return bytes(data)


def reshaped(data, chance):
    """Still JSON, with one value anywhere replaced or removed; or now and then just garbled."""
    if chance.random() < 0.25:
        return garbled(data, chance)
    parent = document = json.loads(data)
    while True:
        key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not (parent[key] and isinstance(parent[key], dict | list)) or chance.random() < 0.2:
            break
        parent = parent[key]
    if chance.random() < 0.15:
        del parent[key]
    else:
        parent[key] = deepcopy(chance.choice(VALUES))
    return json.dumps(document).encode()


def written(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def telemetry(folder):
    def read():
        gsd = read_telemetry(folder / "a.mp4").gsd(0.5, 1920, 1080)
        assert gsd is None or 0 < gsd < np.inf

    return written(folder / "a.SRT", SRT), garbled, read


def labelled(folder, files):
    (folder / "images").mkdir()
    cv2.imwrite(folder / "images/a.png", traffic()[0])
    paths = [written(folder / name, text) for name, text in files.items()]
    return paths[0], garbled, lambda: read_stills(folder, 0.1)


def model(folder):
    document = json.loads((BUNDLED / "default.json").read_text())
    document |= {"cascade": {name: rows[:3] for name, rows in document["cascade"].items()}, "training": {}}
    path = written(folder / "model.json", json.dumps(document | {"refiner": None}))
    return path, reshaped, lambda: load_model(path)


def site(folder):
    Site.from_picture(traffic()[0, :64, :64], **MARKS).save(path := folder / "site.json")
    return path, reshaped, lambda: load_site(path)


def settings(folder):
    path = written(folder / "settings.json", json.dumps(SETTINGS))
    return path, reshaped, lambda: load_tuned(path).video(PRESETS["default"], bundled_model("default"))


def video(path):
    save(path, traffic()[:6, :32, :32], options={"crf": "30"})
    return path, overwritten, lambda: list(open_footage(path).frames())


CASES = {
    "telemetry": telemetry,
    "dota": lambda folder: labelled(folder, {"labelTxt/a.txt": DOTA}),
    "yolo": lambda folder: labelled(folder, {"labels/a.txt": YOLO}),
    "yolo names": lambda folder: labelled(folder, {"data.yaml": NAMES, "labels/a.txt": YOLO}),
    "truth": lambda folder: (written(folder / "truth.csv", TRUTH), garbled, lambda: read_truth(folder)),
    "table": lambda folder: (written(folder / "a.csv", TABLE), garbled, lambda: read_results(folder / "a.csv")),
    "model": model,
    "site": site,
    "settings": settings,
    "mp4": lambda folder: video(folder / "a.mp4"),
    "mkv": lambda folder: video(folder / "a.mkv"),
    "avi": lambda folder: video(folder / "a.avi"),
    "ts": lambda folder: video(folder / "a.ts"),
}


@contextmanager
def no_hang():
    before = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("it does not finish"))
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer to stop a hang")
@pytest.mark.parametrize("case", CASES)
def test_a_damaged_file_is_read_or_refused(tmp_path, case):
    path, damage, read = CASES[case](tmp_path)
    good = path.read_bytes()
    read()
    for seed in range(ROUNDS):
        path.write_bytes(damage(good, random.Random(seed)))
        with no_hang(), suppress(VehdetError):
            read()
