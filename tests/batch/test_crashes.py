"""Real processes, really killed."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.footage import GSD
from vehdet_gpu.batch import batch, steps
from vehdet_gpu.batch.recipe import Recipe
from vehdet_gpu.batch.workers import local_workers
from vehdet_gpu.detecting.run import Options

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")

KILLS = 20


def start(flights, folder, gsd=GSD):
    command = [sys.executable, "-m", "vehdet_gpu", "batch", flights, "-o", folder, "--backend", "cpu"]
    command += ["--gsd", str(gsd), "--segment", "1"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)


def wait_for_a_new_file(process, folder, before):
    """So that the moment falls within the work, however long this machine takes to start."""
    while process.poll() is None and not files(folder) - before:
        time.sleep(0.002)


def files(folder):
    return {Path(parent, name) for parent, _, names in os.walk(folder) for name in names if "ledger" not in name}


def test_twenty_kills_end_in_the_results_of_an_undisturbed_batch(flights, tmp_path, results):
    batch([flights], tmp_path / "calm", gsd=GSD, backend="cpu")
    expected, folder = results(tmp_path / "calm"), tmp_path / "shaken"
    moments, kills = random.Random(0), 0
    while True:
        before = files(folder)
        process = start(flights, folder)
        if kills < KILLS:
            if moments.random() < 0.3:
                time.sleep(moments.uniform(0, 0.6))
            else:
                wait_for_a_new_file(process, folder, before)
                time.sleep(moments.expovariate(10))
            with suppress(ProcessLookupError):
                (os.killpg if kills % 2 else os.kill)(process.pid, signal.SIGKILL)
        process.communicate(timeout=240)  # returns once the workers, which share its pipes, have gone too
        assert results(folder).items() <= expected.items()
        if process.returncode == -signal.SIGKILL:
            kills += 1
            continue
        assert process.returncode == 0 and results(folder) == expected
        if kills == KILLS:
            break
        folder = tmp_path / f"shaken-{kills}-{moments.random()}"


def test_ctrl_c_stops_the_workers_and_keeps_the_earlier_results(flights, tmp_path, results):
    batch([flights / "long.mp4"], tmp_path, gsd=GSD, backend="cpu")
    before, seen = results(tmp_path), files(tmp_path)
    process = start(flights / "long.mp4", tmp_path, gsd=0.25)
    while process.poll() is None and not any(file.name.startswith("segment") for file in files(tmp_path)):
        wait_for_a_new_file(process, tmp_path, seen)
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate(timeout=240)
    assert (process.returncode, errors) == (130, "")
    assert results(tmp_path) == before


def crash(run, task):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_file_that_kills_its_worker_fails_alone(flights, tmp_path, monkeypatch):
    monkeypatch.setattr("vehdet_gpu.batch.workers.ATTEMPTS", 2)
    recipe = Recipe(Options(GSD), False, None, ".csv", 120)
    task = steps.Task(flights / "short.mp4", tmp_path, recipe, recipe.fingerprint())
    with local_workers("cpu", 1) as workers:
        bad, good = workers.submit(crash, task), workers.submit(steps.whole, task)
        assert "short.mp4 ended its worker 2 times" in str(bad.result())
        assert good.result().frames == 20
