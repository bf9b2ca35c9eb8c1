"""Compiles CUDA source for a real GPU with NVRTC, which needs no driver, and reports what each kernel uses."""

import ctypes
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

from .errors import CompileException

ARCHITECTURES = ("sm_75", "sm_86", "sm_90")
CUPY_OPTIONS = ("-ftz=true",)  # CuPy adds this to every compilation


@dataclass(frozen=True)
class Resources:
    """What one kernel uses. A stack frame is local memory: spills, or arrays that could not stay in registers."""

    registers: int
    spill_bytes: int
    stack_bytes: int
    shared_bytes: int


@dataclass(frozen=True)
class Compiled:
    cubin: bytes
    kernels: dict[str, Resources]
    log: str


def available() -> bool:
    try:
        _library()
    except metadata.PackageNotFoundError:
        return False
    return True


def compile_cubin(code: str, options: Sequence[str], architecture: str) -> Compiled:
    """Compile for an architecture such as "sm_75". Raises `CompileException` with NVRTC's log."""
    nvrtc, program = _library(), ctypes.c_void_p()
    # With a driver installed, NVRTC may answer from its cache and print nothing about the kernels.
    flags = [*options, *CUPY_OPTIONS, f"-arch={architecture}", "--ptxas-options=-v", "--no-cache"]
    if nvrtc.nvrtcCreateProgram(ctypes.byref(program), code.encode(), b"kernel.cu", 0, None, None):
        raise CompileException("NVRTC could not create a program")
    try:
        encoded = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
        failed = nvrtc.nvrtcCompileProgram(program, len(flags), encoded)
        log = _fetch(program, "ProgramLog").rstrip(b"\0").decode()
        if failed:
            raise CompileException(log)
        return Compiled(_fetch(program, "CUBIN"), _resources(log), log)
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))


def _resources(log: str) -> dict[str, Resources]:
    kernels = {}
    for section in log.split("Compiling entry function '")[1:]:
        # A kernel's section goes on to list the frames of the functions that were not inlined into it.
        frames = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads", section)
        stack, stores, loads = (sum(map(int, column)) for column in zip(*frames, strict=True))
        shared = re.search(r"(\d+) bytes smem", section)
        registers = int(re.search(r"Used (\d+) registers", section)[1])
        kernels[section.partition("'")[0]] = Resources(
            registers, stores + loads, stack, int(shared[1]) if shared else 0
        )
    return kernels


def _fetch(program: ctypes.c_void_p, what: str) -> bytes:
    size = ctypes.c_size_t()
    if not getattr(_library(), f"nvrtcGet{what}Size")(program, ctypes.byref(size)):
        buffer = ctypes.create_string_buffer(size.value)
        if not getattr(_library(), f"nvrtcGet{what}")(program, buffer):
            return buffer.raw
    raise CompileException(f"NVRTC gave no {what}")


@functools.cache
def _library() -> ctypes.CDLL:
    files = metadata.files("nvidia-cuda-nvrtc")

    def load(pattern: str) -> ctypes.CDLL:
        return ctypes.CDLL(str(next(file for file in files if file.match(pattern)).locate()))

    load("libnvrtc-builtins.so.*")  # NVRTC opens it by name, which finds it only if it is loaded already
    return load("libnvrtc.so.*")
