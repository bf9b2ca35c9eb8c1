from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpu_reference
from cpu_reference.layout import CELLS_H, CELLS_W, REJECTED, SCORE_ONE
from vehdet_gpu import Detector
from vehdet_gpu.appearance.model import load_model
from vehdet_gpu.cli import main
from vehdet_gpu.evaluation.detections import evaluate
from vehdet_gpu.scene import Scene
from vehdet_gpu.training import boosting, recipes
from vehdet_gpu.training.features import feature_values, random_pool
from vehdet_gpu.training.train import split


@pytest.fixture(autouse=True)
def small_recipes(monkeypatch):
    default, paper = recipes.RECIPES["default"], recipes.RECIPES["paper"]
    monkeypatch.setitem(recipes.RECIPES, "default", replace(default, rounds=(8, 8), windows=15_000, pool=400))
    monkeypatch.setitem(recipes.RECIPES, "paper", replace(paper, rounds=(8, 24), windows=500, pool=400))


def train(folder, output, *options):
    return main(["train", str(folder), "-o", str(output), *options])


def test_a_model_trained_by_the_command_finds_vehicles(stills_folder, tmp_path):
    assert train(stills_folder, tmp_path / "model.json", "--examples", "40") == 0
    scene = Scene(1, size=(480, 320), gsd=0.22, seconds=1.2, flow_per_h=1100)
    detector = Detector(scene.gsd, "cpu", model=tmp_path / "model.json")
    assert evaluate(detector.run(scene.frames()), scene.truth()).f > 0.7


def test_the_seed_decides_the_model(stills_folder, tmp_path):
    for name, seed in ("a", "1"), ("b", "1"), ("c", "2"):
        assert (
            train(stills_folder, tmp_path / f"{name}.json", "--preset", "paper", "--examples", "10", "--seed", seed)
            == 0
        )
    a, b, c = (load_model(tmp_path / f"{name}.json").cascade for name in "abc")
    assert all(map(np.array_equal, a, b))
    assert not np.array_equal(a.features, c.features)


def test_a_folder_without_labels_gets_one_line(tmp_path, capsys):
    assert train(tmp_path, tmp_path / "model.json") == 1
    assert capsys.readouterr().err.count("\n") == 1
    assert not (tmp_path / "model.json").exists()


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(10, 60)), min_size=2, max_size=30))
def test_the_two_sets_share_no_sequence(pictures):
    stills = [
        SimpleNamespace(group=f"g{group}", path=Path(str(k)), usable=np.ones(count, bool))
        for k, (group, count) in enumerate(pictures)
    ]
    first, second = split(stills)
    assert first and second and len(first) + len(second) == len(stills)
    if len({still.group for still in stills}) > 1:
        assert not {still.group for still in first} & {still.group for still in second}


@given(st.integers(0, 2**31))
def test_pruning_keeps_the_chosen_windows_and_the_detector_scores_them_as_training_did(seed):
    rng = np.random.default_rng(seed)
    cells, pool = rng.integers(256, size=(40, 7, CELLS_H, CELLS_W), dtype=np.uint8), random_pool(rng, 30, 7)
    windows = cells[:, :, :16, :8]
    values = feature_values(windows, pool)
    picks = rng.integers(30, size=(12, 3))
    trees = [boosting.Tree(f, np.floor(np.median(values[f], axis=1)), rng.integers(-900, 900, 4)) for f in picks]
    totals = np.sum([tree(values) for tree in trees], axis=0)
    selection = np.median(totals)
    scores = cpu_reference.score_windows(cells, boosting.prune(trees, pool, windows, selection / SCORE_ONE, 0))
    assert np.array_equal(scores[totals > selection, 0, 0], totals[totals > selection])
    assert (scores == REJECTED).any()
