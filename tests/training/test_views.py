from dataclasses import replace

import numpy as np

from vehdet_gpu.cli import main
from vehdet_gpu.counting import Counter
from vehdet_gpu.io.pictures.labels import read_stills
from vehdet_gpu.training.recipes import RECIPES
from vehdet_gpu.training.views import ViewMaker


def test_a_view_depends_only_on_its_seed(stills_folder):
    stills = read_stills(stills_folder)
    used = ViewMaker(stills)
    views = [used.render(seed) for seed in range(4)]
    again = ViewMaker(stills).render(3)
    assert np.array_equal(again.picture, views[3].picture) and np.array_equal(again.boxes, views[3].boxes)
    assert 3.5 < np.median(np.concatenate([view.boxes[view.clear, 2] * view.gsd for view in views])) < 5.5


def test_train_stills_makes_a_model_that_counts(stills_folder, tmp_path, monkeypatch):
    small = replace(RECIPES["stills"], rounds=(8, 8, 8), windows=6000, pool=300, refiner_windows=20_000)
    monkeypatch.setitem(RECIPES, "stills", replace(small, refiner_epochs=6))
    assert main(["train", str(stills_folder), "--stills", "--examples", "30", "-o", str(tmp_path / "m.json")]) == 0
    still = max(read_stills(stills_folder), key=lambda still: still.usable.sum())
    truth = still.boxes[still.usable, :2]
    best = Counter(backend="cpu", model=tmp_path / "m.json").candidates(still.grey(), still.gsd)[: len(truth)]
    assert (np.linalg.norm(best.centres[:, None] - truth, axis=2).min(0) * still.gsd < 1.2).mean() > 0.5
