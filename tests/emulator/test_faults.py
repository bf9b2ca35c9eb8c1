"""Each planted fault is caught, and the emulator still works afterwards."""

import numpy as np
import pytest

from tests.emulator import ORDERS, CompileException, KernelFault, emulated_cupy, in_every_order
from tests.emulator.samples import OPTIONS, cupy, kernel, source

pytestmark = pytest.mark.cuda_emulated

FAULTS = {
    "write_past_end": r"out-of-bounds write of 4 bytes at offset 512 of a global .* \(63, 0, 0\) of block \(1, 0, 0\)",
    "read_before_start": "out-of-bounds read of 4 bytes at offset -4 of a global",
    "struct_past_end": "out-of-bounds write",
    "struct_argument_past_end": "out-of-bounds read",
    "atomic_past_end": "out-of-bounds atomic",
    "null_pointer": "out-of-bounds read of 4 bytes at address 0",
    "shared_index": "out-of-bounds array index 8",
    "shared_pointer": "out-of-bounds read of 4 bytes at offset 256 of a shared",
    "local_index": "out-of-bounds array index 4",
    "misaligned_vector": "misaligned",
    "misaligned_vector_copy": "misaligned",
    "misaligned_word": "misaligned",
    "misaligned_atomic": "misaligned",
    "return_before_barrier": "divergent barrier: 63 threads wait",
    "two_barriers": r"divergent barrier: threads wait at line \d+ and at line",
    "lane_skips_shuffle": "deadlock",
    "lane_outside_mask": "leaves out the calling lane",
    "divide_by_zero": "division by zero",
    "wide_shift": "shift by",
    "huge_float": "conversion of a float",
    "stack_overflow": "crashed",
    "trap": "crashed",
}
POISON = 0xCDCDCDCD


def run(name):
    data = cupy.zeros(128, np.int32)
    kernel(name, "faulty")((2,), (64,), (data, np.int32(1)))
    return data.get().view(np.uint32)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_raised_and_leaves_the_emulator_usable(name, order):
    with emulated_cupy(order=order):
        with pytest.raises(KernelFault, match=FAULTS[name]):
            run(name)
        values = cupy.asarray(np.ones(64, np.int64))
        kernel("scan")((1,), (64,), (values,))
        assert values.get().tolist() == list(range(1, 65))


def test_an_endless_loop_ends(gpu):
    with pytest.raises(KernelFault, match="stuck"):
        run("endless_wait")


@pytest.mark.parametrize("name", ["write_past_end", "atomic_past_end"])
def test_a_fault_names_its_line(gpu, name):
    line = source("faulty").partition(f"KERNEL({name})")[0].count("\n") + 1
    with pytest.raises(KernelFault, match=f"{name} at kernel.cu:{line}:"):
        run(name)


def test_a_slice_is_bounded_by_itself_and_its_fault_needs_no_wait():
    with pytest.raises(KernelFault, match="out-of-bounds"), emulated_cupy():
        kernel("write_past_end", "faulty")((2,), (64,), (cupy.zeros(256, np.int32)[:128], np.int32(1)))


@pytest.mark.parametrize(
    "name", ["missing_barrier", "missing_syncwarp", "blocks_collide", "lost_update", "lost_shared_update"]
)
def test_a_race_changes_the_result(name):
    with pytest.raises(KernelFault, match="race"):
        in_every_order(lambda: run(name))


def test_the_shuffled_order_follows_its_seed():
    def shuffled(seed):
        with emulated_cupy(seed=seed):
            return run("missing_syncwarp").tolist()

    assert shuffled(1) == shuffled(1) != shuffled(2)


def test_undefined_values_are_poison(gpu):
    assert set(run("stale_shared")) == {POISON}
    assert set(run("absent_lane")[:16]) == {POISON}
    assert set(cupy.empty(9, np.uint32).get()) == {POISON}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (lambda ints: (ints, ints), "takes 3 arguments, not 2"),
        (lambda ints: (ints, ints, 8), "argument 2 of scale must be int32, not int64"),
        (lambda ints: (ints, ints, np.float32(8)), "must be int32, not float32"),
        (lambda ints: (ints, ints, ints), "must be int32, not a device array"),
        (lambda ints: (ints, np.int32(8), np.int32(8)), r"must be int32\*, not int32"),
        (lambda ints: (ints, ints.view(np.uint32), np.int32(8)), "not a device array of uint32"),
        (lambda ints: (ints, np.zeros(8, np.int32), np.int32(8)), "not a host ndarray"),
        (lambda ints: (ints, ints[::2], np.int32(4)), "strided"),
    ],
)
def test_wrong_arguments(gpu, arguments, complaint):
    with pytest.raises(TypeError, match=complaint):
        kernel("scale")((1,), (8,), arguments(cupy.zeros(8, np.int32)))


def test_a_struct_of_the_wrong_size(gpu):
    boxes = cupy.zeros(4, np.dtype([("x", "i4"), ("y", "i4"), ("score", "f4")]))
    with pytest.raises(TypeError, match=r"16-byte struct\*, not .*12 bytes"):
        kernel("move_boxes")((1,), (1,), (boxes, np.zeros(1, "V16")))


@pytest.mark.parametrize(("grid", "block"), [((1,), (769,)), ((1, 65536), (32,)), ((1,), (1, 1, 65))])
def test_a_launch_beyond_the_limits(gpu, grid, block):
    with pytest.raises(cupy.cuda.driver.CUDADriverError):
        kernel("scan")(grid, block, (cupy.zeros(1024, np.int64),))


@pytest.mark.parametrize(
    ("code", "options", "complaint"),
    [
        ("\n__global__ void k() { nonsense; }", OPTIONS, "kernel.cu:2"),
        ("#include <cstdint>", OPTIONS, "cstdint"),
        ("", (), "--fmad=false"),
        ("", (*OPTIONS, "--use_fast_math"), "fast_math"),
    ],
)
def test_source_or_options_that_cannot_be_emulated(code, options, complaint):
    with pytest.raises(CompileException, match=complaint):
        cupy.RawModule(code=code, options=options).compile()


def test_a_kernel_without_c_linkage_is_not_found():
    with pytest.raises(cupy.cuda.driver.CUDADriverError, match="NOT_FOUND"):
        cupy.RawModule(code="__global__ void mangled() {}", options=OPTIONS).get_function("mangled")
