from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpu_reference
from cpu_reference.formulas import offsets
from cpu_reference.layout import HOPS, ONE
from tests.emulator import emulated_cupy
from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.backends import loops, select
from vehdet_gpu.backends.cuda import CudaBackend
from vehdet_gpu.counting.grid import grid_limits, headings, search_stages
from vehdet_gpu.schedule import Shot, Step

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


def every_stage(stages, work, orientations):
    return tuple(search_stages(stages, work, MODEL, orientations).values())


def results(backend, yard, orientations):
    """Three crops, at two scales, so that a batch of two has an idle place and frames whose grids differ."""
    crops = [(yard.grey[10:98, left : left + 103].copy(), gsd) for left, gsd in ((30, 0.1), (120, 0.09), (200, 0.1))]
    steps = [
        Step(Shot(k, crop, 0, gsd), 2, grid_limits(MODEL.window, (44, 51), 2 * gsd, 0.25), (k,) * (HOPS + 1), k)
        for k, (crop, gsd) in enumerate(crops)
    ]
    return [made for _, made in backend.stream(partial(every_stage, orientations=orientations), steps)]


def assert_equal(got, expected):
    for frame, right in zip(got, expected, strict=True):
        assert len(right[-1]) >= 3
        assert [np.array_equal(*pair) for pair in zip(frame, right, strict=True)] == [True] * len(right)


def test_cpu_equals_the_reference(yard):
    assert_equal(results(select("cpu"), yard, 12), results(select("reference"), yard, 12))


@pytest.mark.cuda_emulated
def test_cuda_equals_the_reference(yard):
    with emulated_cupy(order="shuffle"):
        assert_equal(results(CudaBackend(2), yard, 4), results(select("reference"), yard, 4))
