"""Builds CUDA source and the runtime into shared libraries with g++, cached by content."""

import ctypes
import functools
import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import CompileException

HERE = Path(__file__).parent
COMMON_FLAGS = ("-std=gnu++17", "-O2", "-fPIC", "-fno-plt", "-fno-semantic-interposition", "-fcf-protection=none")
RUNTIME_FLAGS = (*COMMON_FLAGS, "-Wl,-Bsymbolic", "-shared")
KERNEL_FLAGS = (
    *COMMON_FLAGS,
    *(
        "-g1",
        "-ffp-contract=off",
        "-fno-math-errno",
        "-fwrapv",
        "-fsigned-char",
        "-fno-strict-aliasing",
        "-fno-exceptions",
    ),
    *("-fno-builtin", "-fno-gnu-unique", "-fstack-clash-protection", "-Wno-attributes", "-Werror=return-type"),
    # Either of these would turn loads and stores into code that the checks do not see, or cannot place.
    *("-fno-tree-loop-distribute-patterns", "-fno-optimize-sibling-calls"),
    "-fsanitize=thread,alignment,bounds-strict,integer-divide-by-zero,shift-exponent,float-cast-overflow",
    "--param=tsan-instrument-func-entry-exit=0",
)
NO_CONTRACTION = re.compile(r"--?fmad=false")
HARMLESS_OPTION = re.compile(r"--?(fmad=false|std=c\+\+17|lineinfo|generate-line-info|restrict|maxrregcount=\d+)")
LAUNCH_BOUNDS = re.compile(r"__attribute__\(\(bounds_begin\((.*)\), bounds_end\)\)", re.DOTALL)
SHARED_ALIGNMENT = 65536  # of `__shared__` in cuda.h


@dataclass(frozen=True)
class Library:
    """A loaded kernel file. Memory is given as (address, bytes)."""

    path: Path
    handle: ctypes.CDLL
    base: int
    shared: list[tuple[int, int]]
    variables: list[tuple[int, int]]

    def source_line(self, return_address: int) -> str:
        """The file and line of the kernel code that made a call."""
        frames = _run("addr2line", "-i", "-s", "-e", self.path, hex(return_address - 1 - self.base)).splitlines()
        return next((frame.split()[0] for frame in frames if not frame.startswith("cuda.h")), "?")


@functools.cache
def runtime() -> ctypes.CDLL:
    sources = [HERE / "scheduler.cpp", HERE / "checks.cpp"]
    text = "".join(path.read_text() for path in [*sources, HERE / "runtime.h", HERE / "abi.h"])
    path = _cached(text, lambda output: _run("g++", *RUNTIME_FLAGS, *sources, "-o", output))
    return ctypes.CDLL(str(path))


@functools.cache
def load(code: str, options: tuple[str, ...]) -> Library:
    """Compile CUDA source with NVRTC's options, and load it."""
    source = f'#include "cuda.h"\n#include "signature.h"\n#line 1 "kernel.cu"\n{code}\n'
    flags = ("-nostdinc", f"-I{HERE}", *_preprocessor_flags(options))
    expanded = _run("g++", "-std=gnu++17", *flags, "-E", "-xc++", "-", stdin=source)
    expanded = re.sub(r"\bstatic\s+static\b", "static", expanded)  # from `static __shared__`
    expanded += _entry_points(expanded)

    def build(output: Path) -> None:
        compiled = output.with_suffix(".o")
        _run("g++", *KERNEL_FLAGS, "-c", "-xc++-cpp-output", "-", "-o", compiled, stdin=expanded)
        _run("g++", "-shared", "-Wl,-Bsymbolic,--no-undefined", compiled, runtime()._name, "-o", output)

    path = _cached(expanded + runtime()._name, build)
    handle = ctypes.CDLL(str(path))
    rows = [line.split() for line in _run("nm", "--print-size", "--defined-only", path).splitlines()]
    symbols = [(int(row[0], 16), int(row[1], 16), row[2], row[3]) for row in rows if len(row) == 4]
    origin = next(offset for offset, _, _, name in symbols if name == "emu_origin")
    base = ctypes.addressof(ctypes.c_char.in_dll(handle, "emu_origin")) - origin
    shared, variables = [], []
    for offset, size, kind, name in symbols:
        if kind.lower() in "bdrv" and not name.startswith(("emu_", "completed.")):
            is_shared = kind in "bV" and offset % SHARED_ALIGNMENT == 0
            (shared if is_shared else variables).append((base + offset, size))
    return Library(path, handle, base, shared, variables)


def _preprocessor_flags(options: Sequence[str]) -> list[str]:
    if not any(NO_CONTRACTION.fullmatch(option) for option in options):
        raise CompileException("pass --fmad=false: without it a GPU fuses multiplies and adds, and rounds differently")
    flags = [option for option in options if option.startswith(("-D", "-U", "-I"))]
    for option in options:
        if option not in flags and not HARMLESS_OPTION.fullmatch(option):
            raise CompileException(f"the emulator cannot honour the option {option}")
    return flags


def _entry_points(expanded: str) -> str:
    """C++ that exports an `emu::Entry` for each kernel of some preprocessed source."""
    entries = {}
    for declaration in re.split(r"[;{}]", re.sub(r"(?m)^#.*", "", expanded)):
        if "((flatten))" in declaration and not re.search(r"\btemplate\b", declaration):
            bounds = LAUNCH_BOUNDS.search(declaration)
            name = re.search(r"\b(?!__attribute__)(\w+)\s*\((?!\()", LAUNCH_BOUNDS.sub("", declaration))[1]
            entries[name] = f"emu::Entry emu_entry_{name} = emu::entry<{name}>({bounds[1] if bounds else 1024});"
    return "\n".join(["char emu_origin;", *entries.values(), ""])


def _cached(content: str, build: Callable[[Path], object]) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vehdet-gpu" / "emulator"
    key = hashlib.sha256(repr((content, RUNTIME_FLAGS, KERNEL_FLAGS, _compiler_version())).encode())
    path = folder / f"{key.hexdigest()[:32]}.so"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:  # parallel test runs must not see half a file
            build(Path(scratch) / path.name)
            (Path(scratch) / path.name).replace(path)
    return path


@functools.cache
def _compiler_version() -> str:
    return _run("g++", "--version")


def _run(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CompileException(done.stderr)
    return done.stdout
