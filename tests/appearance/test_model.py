import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu import VehdetError
from vehdet_gpu.appearance import BUNDLED
from vehdet_gpu.appearance.model import bundled_model, load_model


@pytest.mark.parametrize("preset", ["default", "paper", "stills"])
def test_a_saved_model_opens_whole_and_says_what_it_came_from(tmp_path, preset):
    model = bundled_model(preset)
    model.save(tmp_path / "model.json")
    again = load_model(tmp_path / "model.json")
    assert all(map(np.array_equal, model.cascade + model.refiner, again.cascade + again.refiner))
    assert (again.window, again.channels, again.training) == (model.window, model.channels, model.training)
    first, second = (set(source["sequences"]) for source in model.training["sources"].values())
    assert first and second and not first & second


def test_the_papers_model_has_the_papers_shape():
    model = bundled_model("paper")
    assert (model.channels, len(model.cascade.leaves), len(model.refiner.first)) == (7, 200, 0)
    assert model.training["recipe"]["pool"] == 2000


def changed(tmp_path, change):
    content = json.loads((BUNDLED / "paper.json").read_text())
    change(content)
    (tmp_path / "model.json").write_text(json.dumps(content))
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda m: m.update(version=2), "upgrade vehdet-gpu to read 2"),
        (lambda m: m.update(format="other"), "format"),
        (lambda m: m.update(pixel_m=0), "pixel_m"),
        (lambda m: m.pop("cascade"), "cascade"),
        (lambda m: m["cascade"]["leaves"].pop(), "complete trees"),
        (lambda m: m["cascade"]["features"][0].__setitem__(0, [0, 0, 0, 9, 1]), "outside the window"),
        (lambda m: m["cascade"]["features"][0].__setitem__(0, [7, 0, 0, 1, 1]), "outside the window"),
        (lambda m: m.update(refiner={"layers": ["", "", ""], "biases": []}), "wrong sizes"),
        (lambda m: m.update(refiner={"layers": ["?", "", ""], "biases": []}), "base64"),
    ],
)
def test_a_faulty_model_is_refused_in_one_line(tmp_path, change, complaint):
    with pytest.raises(VehdetError, match=complaint) as caught:
        load_model(changed(tmp_path, change))
    assert "\n" not in str(caught.value)


def test_weights_that_could_overflow_the_kernels_are_refused(tmp_path):
    model = bundled_model("default")
    heavy = model.refiner._replace(last=np.full_like(model.refiner.last, -32768))
    replace(model, refiner=heavy).save(tmp_path / "model.json")
    with pytest.raises(VehdetError, match="too large"):
        load_model(tmp_path / "model.json")


@given(st.binary(max_size=40))
def test_other_files_are_refused(tmp_path_factory, content):
    path = tmp_path_factory.mktemp("model") / "model.json"
    path.write_bytes(content)
    with suppress(VehdetError):
        load_model(path)
        pytest.fail("it was taken for a model")
