"""Output files that appear whole or not at all."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from vehdet_gpu.errors import VehdetError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_output(path: Path, suffixes: Collection[str] = (), inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a path that cannot be written, lacks one of `suffixes`, or is one of the `inputs`."""
    if path.is_dir():
        raise VehdetError(f"cannot write {path}: it is a folder, so add a file name")
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise VehdetError(f"cannot write {path}: it is also an input")
    if suffixes and path.suffix.lower() not in suffixes:
        raise VehdetError(f"cannot write {path}: the name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise VehdetError(f"cannot write {path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise VehdetError(f"cannot write {path}: permission denied")


def check_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise VehdetError(f"cannot write to {folder}: it is a file, not a folder")


def check_distinct(*outputs: Path | None) -> None:
    named = [path.resolve() for path in outputs if path]
    if len(set(named)) < len(named):
        raise VehdetError("two of the outputs have the same name")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A temporary path to write. It becomes `path` if the block succeeds; otherwise an earlier `path` is untouched."""
    check_output(path)
    target = path.resolve()
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        partial.replace(target)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise VehdetError(f"cannot write {path}: {os.strerror(error.errno).lower()}") from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def whole_text(path: Path) -> Iterator[TextIO]:
    """`whole_file`, opened for text. What UTF-8 cannot hold, as a file's name may, becomes a question mark."""
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with whole_text(path) as file:
        file.write(text)
