"""Every stage of every backend equals the reference, bit for bit."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.emulator import ORDERS
from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.backends import select
from vehdet_gpu.backends.cuda import CudaBackend
from vehdet_gpu.backends.selfcheck import (
    SAMPLE_GSD,
    SAMPLE_STEP_S,
    EveryStage,
    first_difference,
    sample_frames,
    steps_for,
)

WINDOWS = {
    "crossing": np.s_[100:503, 450:1001],
    "highway": np.s_[150:611, 300:751],
    "flyover": np.s_[190:301, 470:629],
}


@pytest.fixture
def differences(card):
    return lambda *job: [first_difference(backend, *job) for backend in (select("cpu"), CudaBackend(batch_size=2))]


def made(steps, model):
    """How much each stage made in the last frame."""
    chain = EveryStage(model)
    *_, (_, values) = select("cpu").stream(chain, steps)
    return {name: len(value) for name, value in zip(chain.names, values, strict=True)}


def sample_steps(preset="default", **options):
    return steps_for(sample_frames(**options), SAMPLE_GSD, SAMPLE_STEP_S, bundled_model(preset), preset)


def test_the_self_check_reaches_every_stage():
    sizes = made(sample_steps(), bundled_model("default"))
    assert list(sizes)[:: len(sizes) - 1] == ["pyramid", "confirm"]
    assert all(sizes.values()), sizes


@pytest.mark.parametrize("clip", WINDOWS)
def test_on_real_frames(differences, real_frames, clip):
    model = bundled_model("default")
    steps = steps_for(*real_frames(clip, WINDOWS[clip]), model)
    assert made(steps, model)["confirm"] >= 1
    assert differences(model, steps) == [None, None]


def test_with_the_papers_preset(differences):
    model, steps = bundled_model("paper"), sample_steps("paper")
    assert made(steps, model)["peak_boxes"] > 0
    assert differences(model, steps) == [None, None]


def test_with_no_clusters_and_with_frames_that_do_not_register(differences):
    model, frames = bundled_model("default"), sample_frames(cars=0)
    assert made(steps_for(frames, SAMPLE_GSD, SAMPLE_STEP_S, model), model)["cluster"] == 0
    frames += [np.full_like(frames[0], 90), np.random.default_rng(0).integers(256, size=frames[0].shape, dtype="u1")]
    assert differences(model, steps_for(frames, SAMPLE_GSD, SAMPLE_STEP_S, model)) == [None, None]


def test_with_hundreds_of_clusters(differences):
    model, steps = bundled_model("default"), sample_steps(count=2, shape=(485, 790), cars=160)
    assert made(steps, model)["cluster"] >= 200
    assert differences(model, steps) == [None, None]


@pytest.mark.cuda_emulated
@pytest.mark.parametrize("order", ORDERS)
def test_whatever_the_order_of_threads(emulator, order):
    emulator.order = order
    assert first_difference(CudaBackend(), bundled_model("default"), sample_steps(count=5)) is None


@given(st.integers(33, 90), st.integers(33, 110), st.integers(1, 5), st.integers(0, 4))
def test_the_cpu_backend_on_awkward_sizes(height, width, factor, spare):
    model = bundled_model("default")
    frames = [np.kron(frame, np.ones((factor, factor), "u1")) for frame in sample_frames(3, (height, width), 1)]
    frames = [np.pad(frame, (0, spare % factor), "edge") for frame in frames]
    assert first_difference(select("cpu"), model, steps_for(frames, SAMPLE_GSD / factor, SAMPLE_STEP_S, model)) is None


def test_a_difference_is_noticed(card):
    model = bundled_model("default")
    other = replace(model, cascade=model.cascade._replace(leaves=model.cascade.leaves + 1))

    class Skewed(CudaBackend):
        def stream(self, chain, steps):
            return super().stream(EveryStage(other), steps)

    assert "score_windows differs" in first_difference(Skewed(), model, sample_steps())
