from pathlib import Path

import pytest
from hypothesis import settings

from tests.emulator import emulated_cupy
from vehdet_gpu import backends

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage, labels and scorers beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real footage in ../shared is not here")
    return folder


@pytest.fixture
def emulator():
    backends.probe.cache_clear()
    with emulated_cupy() as machine:
        yield machine
    backends.probe.cache_clear()


@pytest.fixture(params=[pytest.param("emulated", marks=pytest.mark.cuda_emulated), "real"])
def card(request):
    """`import cupy` gives the emulator, and then a real GPU if there is one."""
    if request.param == "emulated":
        return request.getfixturevalue("emulator")
    if backends.probe("cuda") == backends.NO_CUPY or backends.missing_card(0):
        pytest.skip("there is no GPU")
