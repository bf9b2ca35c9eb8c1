import json
import multiprocessing
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.footage import FPS, GSD, save, traffic
from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.batch import batch, job, steps
from vehdet_gpu.batch.inputs import Input
from vehdet_gpu.batch.ledger import open_ledger
from vehdet_gpu.batch.workers import Workers, local_workers
from vehdet_gpu.cli import main
from vehdet_gpu.detecting.job import detect
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.tracking.job import track


@pytest.fixture(autouse=True)
def asked(monkeypatch, tmp_path):
    """The steps that were asked for. They run on a thread, as a process for each test would take too long."""
    names = []

    @contextmanager
    def threads(backend, size):
        def submit(step, *arguments):
            names.append(step.__name__)
            return pool.submit(steps.perform, {"backend": "cpu"}, step, *arguments)

        with ThreadPoolExecutor(1) as pool:
            yield Workers(submit, 1)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "local_workers", threads)
    return names


def statuses(*sources, gsd=GSD, **options):
    return {result.output.name: result.status for result in batch(sources, "out", gsd=gsd, **options).results}


@pytest.mark.parametrize(("tracked", "gsd"), [(False, GSD), (True, None)])
def test_each_result_is_that_of_the_single_command(flights, monkeypatch, tracked, gsd):
    monkeypatch.setattr(job, "local_workers", local_workers)
    report = batch([flights], "out", track=tracked, gsd=gsd, segment_s=8, backend="cpu")
    assert not multiprocessing.active_children()
    assert sorted(result.segments for result in report.results) == [1, 1, 3]
    for result in report.results:
        (track if tracked else detect)(result.source, Path("one.csv"), gsd=gsd, backend="cpu")
        name = result.source.relative_to(flights).with_suffix(".tracks.csv" if tracked else ".csv")
        assert (Path("out") / name).read_text() == Path("one.csv").read_text()
        assert Path("one.csv").read_text().count("\n") > 20


def test_only_what_is_missing_or_changed_is_done_again():
    a, b = save(Path("a.mp4"), traffic()), save(Path("b.mp4"), traffic())
    assert statuses(a, b) == {"a.csv": "done", "b.csv": "done"}
    assert statuses(b, a, backend="reference") == {"a.csv": "skipped", "b.csv": "skipped"}
    Path("out/a.csv").unlink()
    assert statuses(a, b) == {"a.csv": "done", "b.csv": "skipped"}
    before = b.stat()
    b.write_bytes(b.read_bytes())
    os.utime(b, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert statuses(a, b) == {"a.csv": "skipped", "b.csv": "done"}
    assert statuses(a, gsd=0.25) == {"a.csv": "done"}


def test_a_changed_model_settings_or_telemetry_is_noticed():
    a, model, settings = save(Path("a.mp4"), traffic()), Path("model.json"), Path("settings.json")
    default = bundled_model("default")
    for threshold, status in ((0.3, "done"), (0.3, "skipped"), (1.0, "done")):
        replace(default, window=replace(default.window, threshold=threshold)).save(model)
        assert statuses(a, model=model) == {"a.csv": status}
    for threshold, status in ((0.3, "done"), (0.3, "skipped"), (1.0, "done")):
        head = {"format": "vehdet-settings", "version": 1, "detector": "video"}
        settings.write_text(json.dumps(head | {"parameters": {"threshold": threshold}}))
        assert statuses(a, settings=settings) == {"a.csv": status}
    assert [statuses(a, gsd=None)["a.csv"] for _ in range(2)] == ["done", "skipped"]
    Path("a.SRT").write_text("1\n00:00:00,000 --> 00:00:02,000\nH 42m\n")
    assert statuses(a, gsd=None) == {"a.csv": "done"}


def test_an_interrupted_video_goes_on_from_its_finished_segments(flights, asked):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        batch([flights / "long.mp4"], "out", gsd=GSD, segment_s=8, progress=interrupt)
    assert not Path("out/long.csv").exists()
    next(Path("out").rglob("segment-1")).unlink()
    asked.clear()
    assert statuses(flights / "long.mp4", segment_s=8) == {"long.csv": "done"}
    assert asked == ["begin", "search", "join"]
    assert [path.name for path in Path("out/.vehdet-batch").iterdir()] == ["ledger.sqlite"]


def test_inputs_of_one_name_never_share_a_result_or_take_a_file_of_the_users(results):
    sources = [Path("x/a.mp4"), Path("y/a.mp4"), Path("y/A.mkv")]
    for seed, source in enumerate(sources):
        source.parent.mkdir(exist_ok=True)
        save(source, traffic(seed=seed))
    Path("out").mkdir()
    Path("out/a.csv").write_text("mine")
    first = {name for source in sources for name in statuses(source)}
    assert statuses(*reversed(sources), "x/../x/a.mp4") == dict.fromkeys(first, "skipped")
    assert len({results(Path("out"))[name] for name in first}) == 3
    assert Path("out/a.csv").read_text() == "mine"


@given(st.lists(st.sampled_from(["a", "A", "é", "e\u0301", "b/a", "x" * 255, "x" * 254 + "y"]), max_size=8))
def test_claimed_names_differ_on_any_file_system(tmp_path_factory, wishes):
    inputs = [Input(Path(f"/{number}.mp4"), Path(wish)) for number, wish in enumerate(wishes)]
    with open_ledger(tmp_path_factory.mktemp("out")) as ledger:
        names = [ledger.entries[key]["name"] for key in ledger.claim(inputs, ".tracks.parquet")]
    assert len({name.lower().replace("e\u0301", "é") for name in names}) == len(wishes)
    assert all(len(name.encode()) <= 255 for name in names)


def test_bad_files_are_reported_and_do_not_stop_the_rest(flights, capsys):
    Path("in/photos").mkdir(parents=True)
    for number in range(3):
        cv2.imwrite(f"in/photos/{number}.png", traffic()[number])
    shutil.copy(flights / "short.mp4", "in/good.MP4")
    Path("in/cut.mp4").write_bytes((data := (flights / "long.mp4").read_bytes())[: len(data) * 2 // 3])
    for name in ("bad.mp4", "._good.mp4", "notes.txt"):
        Path("in", name).write_text("not a video")
    Path("in/loop").symlink_to(".")
    for counts in ("2 done, 0 skipped", "0 done, 2 skipped"):
        assert main(["batch", "in", "gone.mp4", "-o", "in/out", "--gsd", str(GSD), "--segment", "8"]) == 1
        printed, errors = capsys.readouterr()
        assert f"{counts} as already done, 2 failed" in printed
        assert all(text in printed for text in ("bad.mp4 cannot be", "cut.mp4 is cut short", "photos: a folder of"))
        assert errors == "vehdet: 3 of 4 inputs failed or could be read only in part\n"
    detect(Path("in/cut.mp4"), Path("cut.csv"), gsd=GSD, backend="cpu")
    assert Path("in/out/in/cut.csv").read_text() == Path("cut.csv").read_text()
    index = json.loads(Path("in/out/vehdet-batch.json").read_text())["results"]
    expected = [(None, True), (None, True), ("in/cut.csv", True), ("in/good.csv", False)]
    assert [(entry["output"], bool(entry["problem"])) for entry in index] == expected
    assert statuses("in/photos", fps=FPS) == {"photos.csv": "done"}


def test_a_mistyped_option_costs_no_result(results):
    a = save(Path("a.mp4"), traffic())
    statuses(a)
    before = results(Path("out"))
    with pytest.raises(VehdetError, match="GSD of 24"):
        statuses(a, gsd=24)
    assert statuses(a, gsd=0.006) == {"a.csv": "failed"}
    assert statuses(a) == {"a.csv": "skipped"}
    assert results(Path("out")) == before


def test_one_batch_at_a_time_writes_to_a_folder():
    with open_ledger(Path("out")), pytest.raises(VehdetError, match="another batch"):
        statuses("a.mp4")
