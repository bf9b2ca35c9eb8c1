"""Results with a file for each picture: DOTA and YOLO-OBB labels, and annotated pictures."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from vehdet_gpu.counting.census import Census
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.geometry.homography import project, resizing
from vehdet_gpu.io.claims import checksum, read_receipt
from vehdet_gpu.io.output import check_output, whole_file
from vehdet_gpu.io.pictures.labels import dota_text, yolo_text
from vehdet_gpu.io.pictures.overlay import OUTLINE, POINTER, SHADE, SUBPIXEL_BITS

RECEIPT = ".vehdet-count"  # the checksums of what was written, and so may be replaced
ANNOTATED_SIDE = 8192
PATCH_COLOURS = {"empty": (90, 190, 255), "full": (255, 110, 200)}


class Folder:
    """Checked when it is made, and made on disk when it is first written to."""

    def __init__(self, path: Path, suffix: str, content: Callable[[Census], bytes], pictures: Sequence[Path]) -> None:
        self._path, self._suffix, self._content = path, suffix, content
        if path.exists() and not path.is_dir():
            raise VehdetError(f"cannot write into {path}: it is not a folder")
        if not path.exists():
            check_output(path)
        ours, named = read_receipt(path / RECEIPT), dict[str, Path]()
        for picture in pictures:
            target = self._target(picture)
            if (other := named.setdefault(picture.stem.casefold(), picture)) != picture:
                raise VehdetError(f"{other} and {picture} would both be written to {target}: count them separately")
            if target.exists():
                check_output(target, inputs=[picture])
                if checksum(target) not in ours:
                    raise VehdetError(f"cannot write {target}: it is one of your own files, or has been changed since")

    def __call__(self, census: Census) -> None:
        self._path.mkdir(exist_ok=True)
        with whole_file(self._target(census.picture.path)) as partial:
            partial.write_bytes(self._content(census))
            with (self._path / RECEIPT).open("a", encoding="ascii") as receipt:
                print(checksum(partial), file=receipt)

    def _target(self, picture: Path) -> Path:
        return self._path / (picture.stem + self._suffix)


def dota(census: Census) -> bytes:
    return dota_text(box_corners(census.vehicles.boxes), census.picture.gsd).encode()


def yolo(census: Census) -> bytes:
    return yolo_text(box_corners(census.vehicles.boxes), census.picture.raster.size).encode()


def annotated(census: Census) -> bytes:
    """A JPEG with the vehicles, the site's zones and their counts, and the control patches."""
    raster, placing = census.picture.raster, census.picture.placing
    canvas = raster.overview(ANNOTATED_SIDE).copy()
    reduce, size = resizing(raster.size[::-1], canvas.shape), max(0.45, max(canvas.shape) / 2200)
    weight = max(1, round(0.12 / census.picture.gsd * reduce[0, 0]))

    def outline(polygons: np.ndarray, colour: tuple[int, int, int]) -> None:
        points = list(np.round(project(reduce, polygons) * 2**SUBPIXEL_BITS).astype(np.int32))
        cv2.polylines(canvas, points, True, colour, weight, cv2.LINE_AA, SUBPIXEL_BITS)

    def caption(text: str, at: np.ndarray) -> None:
        (wide, tall), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)
        box = np.array([wide + 2 * below, tall + 2 * below])
        x, y = np.minimum(at, canvas.shape[1::-1] - box).clip(0).astype(int).tolist()
        cv2.rectangle(canvas, (x, y, *box.tolist()), SHADE, cv2.FILLED)
        cv2.putText(
            canvas, text, (x + below, y + below + tall), cv2.FONT_HERSHEY_SIMPLEX, size, POINTER, 1, cv2.LINE_AA
        )

    outline(box_corners(census.vehicles.boxes), OUTLINE)
    if placing:
        for patch in placing.site.patches:
            outline(placing.outline(patch)[None], PATCH_COLOURS[patch.state])
        for zone, tally in zip(placing.site.places, census.zones, strict=True):
            if tally.in_view:
                outline((corners := placing.outline(zone))[None], POINTER)
                caption(f"{zone.name}: {tally.vehicles}", project(reduce, corners[corners.sum(1).argmin()]))
    caption(f"Vehicles: {len(census.vehicles):,}", np.array([0, len(canvas)]))
    return cv2.imencode(".jpg", cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR, canvas))[1].tobytes()
