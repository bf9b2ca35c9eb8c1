from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpu_reference
from cpu_reference.formulas import offsets
from cpu_reference.grid import headings
from cpu_reference.layout import ONE
from cuda_kernels import source
from vehdet_gpu import VehdetError
from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.backends import loops, select
from vehdet_gpu.backends.cuda import CudaBackend
from vehdet_gpu.backends.selfcheck import first_difference
from vehdet_gpu.chain import find_standing
from vehdet_gpu.counting import Counter
from vehdet_gpu.schedule import still_step
from vehdet_gpu.settings import grid_limits

MODEL = bundled_model("stills")


@given(st.integers(32, 300), st.integers(32, 300), st.floats(0.11, 0.6), st.integers(1, 12))
def test_the_grid_covers_every_place_at_every_heading(height, width, gsd, turns):
    limits = grid_limits(MODEL.window, (height, width), gsd)
    clusters = loops.lay_grid(headings(turns), limits)[0]
    assert np.array_equal(clusters, cpu_reference.lay_grid(headings(turns), limits)[0])
    x, y = np.reshape(np.meshgrid(np.linspace(0, width - 1, 5), np.linspace(0, height - 1, 5)), (2, -1, 1))
    for heading in headings(turns):
        laid = clusters[(clusters["vx"] == heading[0]) & (clusters["vy"] == heading[1])]
        along, across = offsets(x - laid["x"] / ONE, y - laid["y"] / ONE, *heading / np.hypot(*heading))
        assert ((abs(along) < limits["along"] / 2 + 0.01) & (abs(across) < limits["across"] / 2 + 0.01)).any(1).all()


def difference(backend, yard, orientations):
    """Three crops, at two scales, so that a batch of two has an idle place and frames whose grids differ."""
    steps = [
        still_step(k, yard.grey[10:98, left : left + 103].copy(), 2, grid_limits(MODEL.window, (44, 51), gsd, 0.25))
        for k, (left, gsd) in enumerate([(30, 0.2), (120, 0.18), (200, 0.2)])
    ]
    chain = partial(find_standing, orientations=orientations)
    assert all(len(boxes) >= 3 for _, (boxes,) in select("cpu").stream(partial(chain, model=MODEL), steps))
    return first_difference(backend, MODEL, steps, chain)


def test_cpu_equals_the_reference(yard):
    assert difference(select("cpu"), yard, 12) is None


def test_cuda_equals_the_reference(card, yard):
    assert difference(CudaBackend(2), yard, 4) is None


@pytest.mark.cuda_emulated
def test_a_card_that_lays_the_grid_wrongly_is_not_used_for_stills(emulator, monkeypatch):
    faulty = source.program().replace("(row & 1) * ONE};", "0};")
    monkeypatch.setattr("cuda_kernels.stages.program", lambda: faulty)
    with pytest.raises(VehdetError, match="lay_grid differs"):
        Counter(backend="cuda")


def test_auto_counts_on_a_card_that_passes_the_self_check(card):
    assert Counter().backend.name == "cuda"
