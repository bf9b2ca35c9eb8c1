"""The whole chain, run on a rendered video and scored against its truth."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vehdet_gpu import jobs
from vehdet_gpu.detector import Detector
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation import WARM_UP_S, Evaluation, evaluate
from vehdet_gpu.io.output import check_output, whole_file
from vehdet_gpu.io.tables import read_results
from vehdet_gpu.io.truth import Truth
from vehdet_gpu.io.video import open_footage
from vehdet_gpu.scene import Scene

FILES = {
    "picture.png": "the busiest frame, with a box round each moving vehicle found",
    "overlay.mp4": "the same for the whole video",
    "detections.csv": "one row for each of those boxes",
    "video.mp4": "what the detector was given",
    "truth.csv": "where the vehicles really were",
    "clip.json": "the video's size, rate and scale",
}
RECEIPT = ".vehdet-demo"  # the checksums of what the demo wrote, and so may replace


class Outcome(NamedTuple):
    summary: jobs.Summary
    evaluation: Evaluation


def run(
    scene: Scene, folder: Path, backend: str = "auto", progress: Callable[[int, int], object] = lambda done, total: None
) -> Outcome:
    """Leave `FILES` in the folder. `progress` counts each frame twice: once rendered and once searched."""
    Detector(backend=backend)  # fails now, rather than after rendering, if the backend or the model cannot be had
    count = scene.frame_count
    with _claimed(folder):
        scene.save(folder, lambda done, _: progress(done, 2 * count))
        summary = jobs.detect(
            folder / "video.mp4",
            folder / "detections.csv",
            video=folder / "overlay.mp4",
            gsd=scene.gsd,
            backend=backend,
            progress=lambda done, _: progress(count + done, 2 * count),
        )
        truth = scene.truth()
        _save_frame(folder / "overlay.mp4", _busiest_frame(truth, scene.fps), folder / "picture.png")
    return Outcome(summary, evaluate(read_results(folder / "detections.csv"), truth))


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Refuse a folder in which a file of the user's would be replaced, and afterwards note which files are ours."""
    if folder.exists() and not folder.is_dir():
        raise VehdetError(f"cannot write to {folder}: it is a file, not a folder")
    receipt, paths = folder / RECEIPT, [folder / name for name in FILES]
    ours = receipt.read_text(encoding="ascii", errors="replace").split() if receipt.is_file() else []
    for path in paths:
        if path.is_symlink() or (path.exists() and not (path.is_file() and _checksum(path) in ours)):
            raise VehdetError(f"{path} was not made by the demo and would be overwritten: give another folder with -o")
    folder.mkdir(parents=True, exist_ok=True)
    check_output(receipt)
    try:
        yield
    finally:
        with whole_file(receipt) as partial:
            partial.write_text("".join(f"{_checksum(p)}  {p.name}\n" for p in paths if p.is_file()), encoding="ascii")


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _busiest_frame(truth: Truth, fps: float) -> int:
    """By the truth, so that the picture is not picked for how well the detector did."""
    judged = (truth.state == "moving") & (truth.frame >= WARM_UP_S * fps)
    return int(np.bincount(truth.frame[judged], minlength=1).argmax())


def _save_frame(video: Path, index: int, picture: Path) -> None:
    with closing(open_footage(video).colour_frames()) as frames, whole_file(picture) as partial:
        rgb = next(islice(frames, index, None)).pixels
        partial.write_bytes(cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes())
