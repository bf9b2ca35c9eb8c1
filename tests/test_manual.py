"""The `sh` and `python` examples of the README and the manual run as written, on small rendered files.

Examples that need a GPU, a cluster, a camera or the benchmark footage are fenced as `text`.
"""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import pytest

from vehdet_gpu.cli import main
from vehdet_gpu.io.pictures.files import read_picture
from vehdet_gpu.scene import Scene
from vehdet_gpu.sites.site import Site
from vehdet_gpu.training.recipes import RECIPES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.M | re.S)
VIDEOS = ("flight.mp4", "other.mp4", "extra.mp4", "DJI_0001.MP4", "DJI_0002.MP4", "flights/a.mp4")
PHOTOS = ("photo.jpg", "photos/a.jpg", "day1.jpg", "day2.jpg")
GSD = 0.12


@pytest.fixture(scope="module")
def files(tmp_path_factory, stills_folder):
    import rasterio

    folder, scene = tmp_path_factory.mktemp("manual"), Scene(1, (640, 480), GSD, 8, 3, flow_per_h=1100, hovering=True)
    scene.save(folder)
    shutil.copytree(stills_folder, folder / "labelled")
    for name in ("flights", "photos"):
        (folder / name).mkdir()
    for name in VIDEOS:
        shutil.copy(folder / "video.mp4", folder / name)
    picture = scene.frame(0, colour=False)
    for name in PHOTOS:
        cv2.imwrite(str(folder / name), picture)
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(GSD, 0, 500_000, 0, -GSD, 5_400_000)}
    with rasterio.open(folder / "town.tif", "w", "GTiff", 640, 480, 1, dtype="uint8", **place) as file:
        file.write(picture, 1)
    corners = [(0, 0), (640, 0), (640, 480), (0, 480)]
    points = [{"pixel": (x, y), "latitude": -y * GSD / 110574, "longitude": x * GSD / 111320} for x, y in corners]
    gates = [gate.model_dump() for gate in scene.site().gates]
    Site.from_picture(scene.frame(0), gates=gates, control_points=points).save(folder / "drawn.json")
    return folder


@pytest.fixture
def desk(files, tmp_path, monkeypatch):
    """A copy of the files to work in, no browser, and recipes that train in seconds."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "desk"))
    monkeypatch.setattr("typer.launch", lambda *_: 0)
    for name, recipe in RECIPES.items():
        small = {"examples": 24, "rounds": (8,) * len(recipe.rounds), "windows": 8000, "pool": 200}
        monkeypatch.setitem(RECIPES, name, replace(recipe, **small, refiner_windows=8000))


def run(line):
    words = [match for word in shlex.split(line, comments=True) for match in sorted(Path().glob(word)) or [word]]
    words = list(map(str, words))
    if "--site" in words:  # as if the user had drawn the gates and saved
        shutil.copy("drawn.json", words[words.index("--site") + 1])
    assert words[0] == "vehdet"
    assert main(words[1:]) == 0, line


@pytest.mark.parametrize("page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda p: p.name)
def test_the_examples_run(page, desk):
    for language, text in EXAMPLE.findall(page.read_text()):
        if language == "python":
            shutil.copy("drawn.json", "junction.json")
            exec(text, {"__name__": "__main__", "picture": read_picture(Path("photo.jpg"))})
        else:
            for line in filter(str.strip, text.splitlines()):
                run(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).is_file(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
