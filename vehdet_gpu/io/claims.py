"""Output folders in which a command replaces the files that it made, and no others."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import check_output, whole_file


@contextmanager
def claimed(folder: Path, names: Iterable[str], command: str) -> Iterator[None]:
    """Refuse a folder in which a file of the user's would be replaced, and afterwards note which files are ours."""
    if folder.exists() and not folder.is_dir():
        raise VehdetError(f"cannot write to {folder}: it is a file, not a folder")
    receipt, paths = folder / f".vehdet-{command}", [folder / name for name in names]
    ours = read_receipt(receipt)
    for path in paths:
        if path.is_symlink() or (path.exists() and not (path.is_file() and checksum(path) in ours)):
            raise VehdetError(
                f"{path} was not made by the {command}, or was changed since, and would be overwritten: "
                "give another folder with -o"
            )
    folder.mkdir(parents=True, exist_ok=True)
    check_output(receipt)
    try:
        yield
    finally:
        with whole_file(receipt) as partial:
            partial.write_text("".join(f"{checksum(p)}  {p.name}\n" for p in paths if p.is_file()), encoding="ascii")


def read_receipt(path: Path) -> set[str]:
    return set(path.read_text(encoding="ascii", errors="replace").split()) if path.is_file() else set()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
