"""Runs CUDA kernels, and the CuPy code that launches them, on the CPU. A test tool, never a backend.

    with emulated_cupy(order="reverse", memory_bytes=1 << 30) as gpu:
        import cupy                     # the stand-in
        module = cupy.RawModule(code=source, options=("--fmad=false", "-DTILE=16"))
        out = cupy.empty(n, np.int32)
        module.get_function("scan")((blocks,), (128,), (cupy.asarray(values), out, np.int32(n)))
        result = out.get()              # the kernel runs now, and a KernelFault is raised here
        assert gpu.counters.host_waits == 1

    result = in_every_order(run)        # calls run() in each of ORDERS; results that differ are a race
    nvrtc.compile_cubin(source, options, "sm_75").kernels["scan"].stack_bytes

Code under test must import CuPy inside its functions, or for the first time under `emulated_cupy`.

What it catches
    Arguments of the wrong number or type raise TypeError at the launch; a Python int is int64, as in CuPy.
    KernelFault reports access outside the argument arrays, shared arrays or local arrays; misaligned access;
    barriers that not all threads of a block reach; warp operations that deadlock; endless loops over memory;
    and division by zero, over-wide shifts and out-of-range float conversions, where a CPU and a GPU disagree.
    Fresh global, pinned and shared memory, and a shuffle from an absent lane, hold 0xCD in every byte.
    "shuffle" order also switches threads just before stores, which exposes updates that should be atomic.
    Stream work runs only when the host waits for it, so a missing wait gives a wrong result.

What it cannot do
    Blocks run one after another, so a block must not wait for another, and a plain `*total += x` by one thread of
    each block goes unnoticed. Kernels get only what cuda.h defines: no standard headers, dynamic shared memory,
    PTX, textures or inexact functions such as sin. Shared arrays are always well aligned here; give them
    `__align__` where a GPU needs it. CuPy has a GPU flush float32 subnormals to zero; the emulator keeps them.
    A struct is matched to its dtype by size only. Kernels must be declared outside any namespace.
    The stand-in has only what `standin.CONTENTS` lists; like CuPy, it refuses uploads and downloads in a capture.

It needs Linux, g++ and binutils. Builds are cached in vehdet-gpu/emulator under the user's cache folder.
"""

from . import nvrtc
from .errors import CompileException, KernelFault
from .gpu import ORDERS, Counters, Gpu
from .standin import emulated_cupy, in_every_order

__all__ = ["ORDERS", "CompileException", "Counters", "Gpu", "KernelFault", "emulated_cupy", "in_every_order", "nvrtc"]
