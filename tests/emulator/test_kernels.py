"""Correct kernels give the values that CUDA documents, in every order."""

import numpy as np
import pytest

from tests.emulator import in_every_order
from tests.emulator.samples import cupy, kernel

pytestmark = pytest.mark.cuda_emulated

BOX = np.dtype([("x", "i4"), ("y", "i4"), ("score", "f8")])


def run(name, grid, block, *args):
    """Launch with a device copy of each array that has more than one item, and return those copies."""

    def once():
        on_device = [cupy.asarray(arg) if np.size(arg) > 1 else arg for arg in args]
        kernel(name)(grid, block, tuple(on_device))
        return [arg.get() for arg in on_device if isinstance(arg, cupy.ndarray)]

    return in_every_order(once)


def test_a_million_threads_that_never_wait():
    values = np.arange(1_000_003, dtype=np.int32)
    _, out = run("scale", (3907,), (256,), values, np.zeros_like(values), np.int32(values.size))
    assert np.array_equal(out, 3 * values)


def test_three_dimensions_and_how_they_form_warps():
    (out,) = run("coordinates", (2, 3, 4), (5, 4, 3), np.zeros((24 * 60, 4), np.int32))
    block_z, block_y, _, thread = np.indices((4, 3, 2, 60)).reshape(4, -1)
    assert np.array_equal(out.T, [block_z, block_y, thread // 20, thread // 32 * 32])


@pytest.mark.parametrize("threads", [32, 96, 768])
def test_scan_with_shuffles_shared_memory_and_a_barrier(threads):
    values = np.random.default_rng(0).integers(-(2**50), 2**50, (20, threads))
    assert np.array_equal(run("scan", (20,), (threads,), values)[0], values.cumsum(axis=1))


def test_shuffles_keep_within_their_width():
    lane = np.arange(32)
    _, out = run("shuffles", (1,), (32,), lane + 0.5, np.zeros((4, 32)))
    up, down = np.where(lane % 16 >= 3, lane - 3, lane), np.where(lane % 8 < 5, lane + 3, lane)
    assert np.array_equal(out - 0.5, [lane // 8 * 8 + 3, up, down, lane ^ 5])


def test_votes_count_only_living_lanes():
    (out,) = run("votes", (1,), (48,), np.zeros((48, 8), np.uint32))
    assert out[1].tolist() == [16, 1, 1, 0xAAAAAAAA, 0, 1, 0xF, 0xF]
    assert out[37].tolist() == [16, 1, 1, 0xAAAA, 1, 0, 0xF0, 0]


def test_atomics(gpu):
    values = np.random.default_rng(0).integers(1, 2**20, 300, np.uint32) * np.uint32(2)
    narrow, wide = (cupy.asarray([0, np.iinfo(t).max, 0, 0, 0, 0, 0], t) for t in (np.uint32, np.uint64))
    kernel("atomics")((3,), (100,), (cupy.asarray(values), narrow, wide))
    for out, given in [(narrow.get(), values), (wide.get(), values.astype(np.uint64) << 30)]:
        assert out[:5].tolist() == [given.sum(), given.min(), given.max(), np.bitwise_or.reduce(given), given.sum()]
        assert out[5] in given and out[5] + out[6] == given.sum()


def test_intrinsics():
    a, b = np.uint32(0xFF100203), np.uint32(0x04200108)
    (out,) = run("intrinsics", (1,), (17,), a, b, np.float32(2.5), np.zeros(17, np.int64))
    assert out[:6].tolist() == [12, 4, 5, 32, 1 + 1020 + 512 + 2 + 24, 1 - 4 + 512 + 2 + 24]
    assert out[6:11].tolist() == [251 + 16 + 1 + 5, 0xFB100105, 0x04100103, 0x04020803, 0x08FF1002]
    assert out[11:].tolist() == [-0xEFFDFD, 0xFF100203, 0xEFFDFD, 2, -3, 5]


def test_structs_by_pointer_and_by_value_and_constant_tables():
    (boxes,) = run("move_boxes", (1,), (3,), np.ones(3, BOX), np.array([(10, 20, 0.5)], BOX))
    assert boxes.tolist() == [(21, 21, 0.5), (31, 21, 0.5), (51, 21, 0.5)]


def test_a_product_is_rounded_before_it_is_added():
    (out,) = run("multiply_add", (1,), (1,), np.array([1 + 2**-12, -1], np.float32))
    assert out[0] == 2**-11  # fused, it would be 2**-11 + 2**-24


def test_a_table_of_device_pointers(gpu):
    rows = [cupy.asarray([0, value], np.int32) for value in (5, 7)]
    table, out = cupy.asarray([row.data.ptr for row in rows], np.uintp), cupy.empty(2, np.int32)
    kernel("gather")((1,), (2,), (table, out))
    assert out.get().tolist() == [5, 7]
