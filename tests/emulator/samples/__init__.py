"""Kernels for the emulator's own tests."""

from pathlib import Path

from tests.emulator.standin import MODULES

OPTIONS = ("--fmad=false", "-DFACTOR=3")
cupy, cupyx = MODULES["cupy"], MODULES["cupyx"]


def source(file: str) -> str:
    return (Path(__file__).parent / f"{file}.cu").read_text()


def kernel(name: str, file: str = "sound"):
    return cupy.RawModule(code=source(file), options=OPTIONS).get_function(name)
