"""Video and its telemetry. `open_footage` takes a video file or a folder of frames."""

from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Protocol

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.addresses import refuse_address
from vehdet_gpu.io.footage.frame_folder import FrameFolder
from vehdet_gpu.io.footage.video_file import VideoFile
from vehdet_gpu.records import Frame
from vehdet_gpu.settings import check_fps


class Footage(Protocol):
    """Frames as displayed, the first at time 0. Each call reads from the beginning, a few frames ahead of its consumer.

    Damaged footage yields what can be read and then raises `VehdetError`.
    """

    width: int
    height: int
    fps: float
    frame_count: int  # an estimate, for progress; 0 if unknown
    seekable: bool  # whether it has `frames_between`

    def frames(self, nvdec_device: int | None = None) -> Generator[Frame, None, None]:
        """[H, W] uint8, full range, C-contiguous. What a GPU is asked to decode may stay there, as a `Surface`."""

    def frames_between(
        self, start_s: float, end_s: float, nvdec_device: int | None = None
    ) -> Generator[Frame, None, None]:
        """Those of `frames` from `start_s` to the first at or after `end_s`, and perhaps one more to be ignored."""

    def colour_frames(self) -> Generator[Frame, None, None]:
        """[H, W, 3] uint8 RGB."""


def open_footage(path: Path | str, fps: float | None = None) -> Footage:
    """A folder needs `fps`. For a video it replaces the timestamps, as slow motion and time-lapse need."""
    path = Path(path)
    check_fps(fps)
    refuse_address(path)
    if not path.exists():
        raise VehdetError(f"{path} does not exist")
    return FrameFolder(path, fps) if path.is_dir() else VideoFile(path, fps)


def picture_at(path: Path, time_s: float = 0, fps: float | None = None) -> np.ndarray:
    """The first frame from that moment on, as [H, W, 3] RGB."""
    last_s = 0.0
    with closing(open_footage(path, fps).colour_frames()) as frames:
        for pixels, last_s in frames:
            if last_s >= time_s:
                return pixels
    raise VehdetError(f"{path} has no frame at {time_s:g} s: its last is at {last_s:.1f} s")
