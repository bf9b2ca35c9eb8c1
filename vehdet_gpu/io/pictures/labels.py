"""Pictures with labelled vehicles, in the DOTA or YOLO-OBB layout."""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.files import pictures_among, read_picture

VEHICLE_WORDS = re.compile(r"(?<![a-z])(vehicle|car|van|suv|pickup|truck|lorry|bus|trailer)(e?s)?(?![a-z])", re.I)
SPLIT_FOLDERS = {"train", "val", "valid", "test"}
# What tells pictures of one sequence apart: `_r0_c1`, `__1024__0___824`, `-0018`, `frame7`, and Roboflow's hash.
PLACE_IN_SEQUENCE = re.compile(r"(_r\d+_c\d+|__.*|(^|[-_ .]|frame|image|img)\d+)?(_[a-z]+\.rf\.\w+)?$", re.I)

Label = tuple[list[float], str, bool]  # eight corner coordinates, class, difficult


@dataclass(frozen=True)
class Still:
    """A picture and every vehicle labelled in it."""

    path: Path
    gsd: float  # metres per pixel
    boxes: np.ndarray  # [N, 5] x, y, length, width, heading_deg (0 to 180), in pixels; length >= width
    usable: np.ndarray  # [N] False where a vehicle is difficult: neither a positive nor a negative
    group: str  # the sequence or site; its pictures repeat the same vehicles

    def grey(self) -> np.ndarray:
        """Load the picture: [H, W] uint8."""
        return read_picture(self.path)


def read_stills(folder: Path, gsd: float | None = None) -> list[Still]:
    """Every picture below `folder` that has a label file. `gsd` serves those whose labels do not state one."""
    if not folder.is_dir():
        raise VehdetError(f"{folder} is not a folder")
    if gsd is not None and not 0 < gsd < math.inf:
        raise VehdetError(f"--gsd must be a positive number of metres per pixel, not {gsd}")
    stills, class_names = [], cache(_class_names)
    for picture in pictures_among(folder.resolve().rglob("*")):
        images = next((parent for parent in picture.parents if parent.name.lower() == "images"), None)
        if images is None:
            continue
        name = picture.relative_to(images).with_suffix(".txt")
        if (file := images.with_name("labelTxt") / name).is_file():
            stated, labels = _read_dota(file)
        elif (file := images.with_name("labels") / name).is_file():
            stated, labels = None, _read_yolo(file, picture, class_names(images.parent))
        else:
            continue
        if (scale := stated or gsd) is None:
            raise VehdetError(f"{file} does not state its metres per pixel: give --gsd")
        boxes = _boxes(np.array([corners for corners, _, _ in labels]).reshape(-1, 4, 2))
        vehicle = np.array([bool(VEHICLE_WORDS.search(kind)) for _, kind, _ in labels], bool)
        usable = np.array([not difficult for _, _, difficult in labels], bool) & (boxes[:, 3] > 0)
        stills.append(Still(picture, scale, boxes[vehicle], usable[vehicle], _group(picture, images)))
    if not stills:
        raise VehdetError(f"no labelled pictures below {folder}: expected images/ beside labelTxt/ or labels/")
    return stills


def dota_text(corners: np.ndarray, gsd: float) -> str:
    """The label file for vehicles with these [N, 4, 2] corners."""
    rows = (" ".join(f"{value:.2f}" for value in box.ravel()) + " vehicle 0\n" for box in corners)
    return f"imagesource:vehdet\ngsd:{gsd:.6g}\n" + "".join(rows)


def yolo_text(corners: np.ndarray, size: tuple[int, int]) -> str:
    """The same for a picture of this width and height. Corners are kept within it, or YOLO would drop the picture."""
    fractions = ((corners + 0.5) / size).clip(0, 1)
    return "".join("0 " + " ".join(f"{value:.6f}" for value in box.ravel()) + "\n" for box in fractions)


def _read_dota(file: Path) -> tuple[float | None, list[Label]]:
    gsd, labels = None, []
    for place, line in _lines(file):
        if header := re.match(r"([a-z ]+):\s*(.*)", line.lower()):
            if header[1].strip() == "gsd" and header[2] not in ("null", "none", ""):
                (gsd,) = _numbers([header[2]], 1, place, "gsd: and a number such as 0.12")
                if gsd <= 0:
                    raise VehdetError(f"{place}: gsd must be a positive number of metres per pixel")
            continue
        fields = line.split()
        corners = _numbers(fields[:8], 8, place, "x1 y1 x2 y2 x3 y3 x4 y4 class difficult")
        flag = fields.pop() if len(fields) > 9 and fields[-1].isdecimal() else "0"
        labels.append((corners, " ".join(fields[8:]) or "vehicle", int(flag) > 0))
    return gsd, labels


def _read_yolo(file: Path, picture: Path, names: dict[str, str]) -> list[Label]:
    size = read_picture(picture).shape[::-1]
    labels = []
    for place, line in _lines(file):
        index, *fractions = _numbers(line.split(), 9, place, "an oriented box: class x1 y1 x2 y2 x3 y3 x4 y4")
        if max(fractions) > 2:
            raise VehdetError(f"{place}: YOLO corners are fractions of the picture, from 0 to 1, not pixels")
        corners = np.reshape(fractions, (4, 2)) * size - 0.5  # fractions run from edge to edge, pixels between centres
        labels.append((corners.ravel().tolist(), names.get(f"{index:.0f}", "vehicle"), False))
    return labels


def _class_names(root: Path) -> dict[str, str]:
    """The `names:` of a YOLO data set's YAML file, as a list or a mapping; empty if it has none."""
    import yaml

    for file in sorted((root.parent if root.name in SPLIT_FOLDERS else root).glob("[!.]*.y*ml")):
        try:
            content = yaml.safe_load(file.read_bytes())
        except yaml.YAMLError as error:
            raise VehdetError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from error
        if isinstance(content, dict) and isinstance(names := content.get("names"), list | dict):
            return {
                str(key): str(name) for key, name in (names.items() if isinstance(names, dict) else enumerate(names))
            }
    return {}


def _lines(file: Path) -> list[tuple[str, str]]:
    """The lines that are not blank, each after the words that locate it in a message."""
    lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [(f"{file}, line {number}", line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def _numbers(fields: list[str], count: int, place: str, expected: str) -> list[float]:
    try:
        numbers = [float(field) for field in fields]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(abs(number) < 1e9 for number in numbers):
        raise VehdetError(f"{place}: expected {expected}, found {' '.join(fields)[:60]!r}")
    return numbers


def _boxes(corners: np.ndarray) -> np.ndarray:
    """[N, 4, 2] corners to [N, 5] boxes. Opposite sides are averaged, since drawn outlines are not quite rectangles."""
    a, b, c, d = (corners @ (1, 1j)).T
    first, second = (b - a + c - d) / 2, (d - a + c - b) / 2
    along, across = np.where(abs(first) >= abs(second), (first, second), (second, first))
    return np.column_stack([corners.mean(axis=1), abs(along), abs(across), np.angle(along, deg=True) % 180])


def _group(picture: Path, images: Path) -> str:
    data_set = next(parent.name for parent in images.parents if parent.name not in SPLIT_FOLDERS)
    folders = [name for name in picture.parent.relative_to(images).parts if name not in SPLIT_FOLDERS]
    return "/".join(filter(None, [data_set, *folders, PLACE_IN_SEQUENCE.sub("", picture.stem, count=1)]))
