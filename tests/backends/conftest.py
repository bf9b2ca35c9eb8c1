import json
from itertools import islice

import pytest

from tests.emulator import emulated_cupy
from vehdet_gpu import backends, open_footage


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


@pytest.fixture(scope="session")
def real_frames(shared):
    """Five frames of a clip, a comparison apart, cut to a window. With their GSD and spacing."""

    def read(name, window):
        folder = shared / "data" / "video" / name
        facts = json.loads((folder / "clip.json").read_text())
        frames = islice(open_footage(folder / "video.mp4").frames(), 40, 65, 5)
        return [frame.pixels[window].copy() for frame in frames], facts["gsd"], 5 / facts["fps"]

    return read
