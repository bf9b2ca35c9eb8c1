from pathlib import Path

import cv2
import pytest
from hypothesis import settings

from tests.emulator import emulated_cupy
from vehdet_gpu import backends
from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.scene import Scene

SEQUENCES = {"market": 0.12, "station": 0.14, "harbour": 0.16, "college": 0.13}  # and their GSDs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real footage, labels and scorers beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real footage in ../shared is not here")
    return folder


@pytest.fixture(scope="session")
def stills_folder(tmp_path_factory):
    """Rendered stills in the DOTA layout: two from each sequence, with every vehicle labelled."""
    folder = tmp_path_factory.mktemp("stills")
    for name in ("images", "labelTxt"):
        (folder / name).mkdir()
    for seed, (sequence, gsd) in enumerate(SEQUENCES.items()):
        scene = Scene(seed, (640, 480), gsd, fps=0.25, seconds=8)
        for index, frame in enumerate(scene.frames()):
            vehicles, lines = scene.vehicles(index), [f"gsd:{gsd}"]
            for corners, visible in zip(box_corners(vehicles.boxes), vehicles.visible, strict=True):
                lines.append(" ".join(f"{value:.2f}" for value in corners.ravel()) + f" vehicle {int(visible < 0.9)}")
            cv2.imwrite(str(folder / f"images/{sequence}_{index:03}.png"), frame.pixels)
            (folder / f"labelTxt/{sequence}_{index:03}.txt").write_text("\n".join(lines) + "\n")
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
