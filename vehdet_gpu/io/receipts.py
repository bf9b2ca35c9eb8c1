"""Output folders in which a command replaces the files that it made, and no others."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import check_folder, check_output


class Receipt:
    """A hidden file with the checksums of what a command has written to a folder."""

    def __init__(self, folder: Path, command: str) -> None:
        check_folder(folder)
        self.path, self._command = folder / f".vehdet-{command}", command
        self._ours = set(self.path.read_text("ascii", "replace").split()) if self.path.is_file() else set()

    def check(self, file: Path) -> None:
        if file.is_symlink() or (file.exists() and not (file.is_file() and _checksum(file) in self._ours)):
            raise VehdetError(
                f"{file} was not made by the {self._command}, or was changed since, and would be overwritten: "
                "give another folder"
            )

    def add(self, file: Path) -> None:
        with self.path.open("a", encoding="ascii") as receipt:
            print(_checksum(file), file=receipt)


@contextmanager
def claimed(folder: Path, names: Iterable[str], command: str) -> Iterator[None]:
    """Refuse a folder in which a file of the user's would be replaced, and afterwards note which files are ours."""
    receipt, paths = Receipt(folder, command), [folder / name for name in names]
    for path in paths:
        receipt.check(path)
    folder.mkdir(parents=True, exist_ok=True)
    check_output(receipt.path)
    try:
        yield
    finally:
        for path in filter(Path.is_file, paths):
            receipt.add(path)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
