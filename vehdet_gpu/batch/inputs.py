"""The footage among files and folder trees."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.addresses import refuse_address
from vehdet_gpu.io.footage.frame_folder import MIN_RUN
from vehdet_gpu.io.pictures.files import pictures_among

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg"),
    *(".mxf", ".wmv", ".flv", ".3gp", ".h264", ".h265", ".hevc"),
}


class Input(NamedTuple):
    source: Path  # as given, made absolute; its telemetry lies beside this name
    name: Path  # that its result would like, relative and without an extension


def find_inputs(sources: Sequence[Path], results: Path, frames: bool) -> tuple[list[Input], list[Path]]:
    """Each input once, in a fixed order, and the folders of pictures that were passed over for want of `frames`.

    A file that is named is taken whatever its extension, and fails later if it is no video.
    """
    inputs: dict[str, Input] = {}
    passed_over = []
    for given in sources:
        refuse_address(given)
        source = Path(os.path.realpath(given.absolute().parent)) / given.name if given.is_file() else given.resolve()
        for path in _below(source, results.resolve()) if source.is_dir() else [source]:
            if path.is_dir() and not frames and path != source and os.access(path, os.R_OK):
                passed_over.append(path)
                continue
            name = path.relative_to(source if len(sources) == 1 and path != source else source.parent)
            inputs.setdefault(os.path.realpath(path), Input(path, name if path.is_dir() else name.with_suffix("")))
    if not inputs:
        hint = ", only folders of pictures, which need --fps" if passed_over else ""
        raise VehdetError(f"there is no video in {', '.join(map(str, sources))}{hint}")
    return list(inputs.values()), passed_over


def _below(root: Path, results: Path) -> Iterator[Path]:
    """Videos, folders that hold pictures and no video, and folders that cannot be read, so that they are reported."""
    unreadable: list[OSError] = []
    seen = {results, root}
    for parent, folders, names in os.walk(root, onerror=unreadable.append, followlinks=True):
        fresh = {Path(parent, name).resolve(): name for name in sorted(folders) if not name.startswith(".")}
        folders[:] = [name for real, name in fresh.items() if real not in seen]
        seen.update(fresh)
        files = [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
        videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
        yield from videos or ([Path(parent)] if len(pictures_among(files)) >= MIN_RUN else [])
    yield from (Path(error.filename) for error in unreadable)
