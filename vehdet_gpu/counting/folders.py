"""Results with a file for each picture."""

from collections.abc import Sequence
from pathlib import Path

from vehdet_gpu.counting.census import Census
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.io.output import check_output, whole_file
from vehdet_gpu.io.pictures.labels import dota_text, yolo_text
from vehdet_gpu.io.receipts import Receipt


class Folder:
    """Checked when it is made, and made on disk when it is first written to."""

    def __init__(self, path: Path, suffix: str, pictures: Sequence[Path]) -> None:
        self._path, self._suffix, self._receipt = path, suffix, Receipt(path, "count")
        if not path.exists():
            check_output(path)
        named: dict[str, Path] = {}
        for picture in pictures:
            target = self._target(picture)
            if (other := named.setdefault(picture.stem.casefold(), picture)) != picture:
                raise VehdetError(f"{other} and {picture} would both be written to {target}: count them separately")
            if target.exists():
                check_output(target, inputs=[picture])
            self._receipt.check(target)

    def write(self, picture: Path, content: bytes) -> None:
        self._path.mkdir(exist_ok=True)
        with whole_file(self._target(picture)) as partial:
            partial.write_bytes(content)
            self._receipt.add(partial)

    def _target(self, picture: Path) -> Path:
        return self._path / (picture.stem + self._suffix)


def dota(census: Census) -> bytes:
    return dota_text(box_corners(census.vehicles.boxes), census.picture.gsd).encode()


def yolo(census: Census) -> bytes:
    return yolo_text(box_corners(census.vehicles.boxes), census.picture.raster.size).encode()
