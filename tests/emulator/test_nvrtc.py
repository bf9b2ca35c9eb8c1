import pytest

from tests.emulator import CompileException, nvrtc
from tests.emulator.samples import OPTIONS, source

pytestmark = pytest.mark.skipif(not nvrtc.available(), reason="nvidia-cuda-nvrtc is not installed")

WASTEFUL = """
extern "C" __global__ void local_array(int* data) {
    int table[64];
    for (int i = 0; i < 64; ++i) table[i] = data[i];
    table[data[65]] += 1;
    data[0] = table[data[64]];
}
extern "C" __global__ void __launch_bounds__(1024) spills(volatile int* data) {
    int held[100];
#pragma unroll
    for (int i = 0; i < 100; ++i) held[i] = data[i];
#pragma unroll
    for (int i = 0; i < 100; ++i) data[i] = held[99 - i];
}
extern "C" __global__ void lean(int* data) { data[0] = 1; }
"""


@pytest.mark.parametrize("architecture", nvrtc.ARCHITECTURES)
def test_local_memory_is_seen_in_the_kernels_that_use_it(architecture):
    kernels = nvrtc.compile_cubin(WASTEFUL, (), architecture).kernels
    assert (kernels["local_array"].stack_bytes, kernels["local_array"].spill_bytes) == (256, 0)
    assert kernels["spills"].spill_bytes > 0
    assert kernels["lean"].stack_bytes == kernels["lean"].spill_bytes == 0
    assert 0 < kernels["lean"].registers < kernels["spills"].registers <= 64


def test_the_emulators_sample_kernels_are_real_cuda():
    compiled = nvrtc.compile_cubin(source("sound"), OPTIONS, "sm_75")
    assert compiled.cubin.startswith(b"\x7fELF")
    assert (compiled.kernels["scan"].shared_bytes, compiled.kernels["scale"].shared_bytes) == (256, 0)


def test_an_error_comes_with_the_log():
    with pytest.raises(CompileException, match="nonsense"):
        nvrtc.compile_cubin("__global__ void k() { nonsense; }", (), "sm_75")
