"""Whole jobs, from input files to output files."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import check_output
from vehdet_gpu.io.overlay import draw
from vehdet_gpu.io.tables import TABLE_SUFFIXES, table_writer
from vehdet_gpu.io.telemetry import read_telemetry
from vehdet_gpu.io.video import Footage, VideoWriter, open_footage
from vehdet_gpu.io.video_writer import VIDEO_SUFFIXES
from vehdet_gpu.records import Detections, Frame


@dataclass
class Summary:
    """What a run did."""

    backend: str
    frames: int = 0
    detections: int = 0
    seconds: float = 0.0
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)  # least and greatest GSD from each source
    unregistered: list[tuple[int, int]] = field(default_factory=list)  # first and last frame of each stretch
    unused_telemetry: Path | None = None  # a flight record that was there but gave no scale
    damage: str | None = None  # why not all of the footage could be read; the outputs hold the rest

    def add(self, detections: Detections) -> None:
        self.frames += 1
        self.detections += len(detections)
        low, high = self.scales.get(detections.gsd_source, (detections.gsd, detections.gsd))
        self.scales[detections.gsd_source] = min(low, detections.gsd), max(high, detections.gsd)
        if detections.status == "unregistered":
            continues = self.unregistered and self.unregistered[-1][1] == detections.frame - 1
            self.unregistered.append((self.unregistered.pop()[0] if continues else detections.frame, detections.frame))


def detect(
    source: Path,
    output: Path,
    *,
    video: Path | None = None,
    gsd: float | None = None,
    backend: str = "auto",
    preset: str = "default",
    model: Path | None = None,
    fps: float | None = None,
    device: int = 0,
    nvdec: bool = False,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Summary:
    """Write the moving vehicles of a video or folder of frames to the table `output`, and draw them in `video`.

    `progress` is told the frames done and an estimate of their total. Damaged footage is not an exception here:
    the outputs hold what could be read, and `Summary.damage` says what happened.
    """
    check_output(output, TABLE_SUFFIXES, [source, model])
    if video:
        check_output(video, VIDEO_SUFFIXES, [source, model])
    footage = open_footage(source, fps)
    record, telemetry = _flight_record(source, footage, fps) if gsd is None else (None, None)

    from vehdet_gpu.detector import Detector  # slow to import, so bad input is refused first

    detector = Detector(gsd=gsd, backend=backend, preset=preset, model=model, device=device)
    if nvdec and detector.backend.name != "cuda":
        raise VehdetError("--nvdec needs the cuda backend: see 'vehdet doctor'")
    summary, started = Summary(detector.backend.name), time.perf_counter()
    progress(0, footage.frame_count)
    with ExitStack() as stack:
        overlay = stack.enter_context(VideoWriter(video, footage.fps)) if video else None
        write = stack.enter_context(table_writer(output))
        frames = stack.enter_context(closing(_Readable(footage, summary, device if nvdec else None)))
        # Decoding twice costs less than holding colour copies of all the frames that the detector reads ahead.
        pictures = stack.enter_context(closing(footage.colour_frames()))
        for detections in detector.run(frames, fps=footage.fps, telemetry=telemetry):
            write(detections)
            if overlay:
                overlay.write(draw(next(pictures).pixels, detections), detections.time_s)
            summary.add(detections)
            progress(summary.frames, footage.frame_count)
    summary.seconds = time.perf_counter() - started
    summary.unused_telemetry = None if "telemetry" in summary.scales else record
    return summary


def _flight_record(
    source: Path, footage: Footage, fps: float | None
) -> tuple[Path | None, Callable[[float], float | None] | None]:
    """The telemetry file beside a video, and the GSD that it gives for a time in the footage."""
    telemetry = None if source.is_dir() else read_telemetry(source)
    if telemetry is None:
        return None, None
    pace = fps / open_footage(source).fps if fps else 1  # its times are those of the file, whatever rate was given
    return telemetry.path, lambda time_s: telemetry.gsd(time_s * pace, footage.width, footage.height)


class _Readable:
    """Footage that ends quietly on damage, so that the detector finishes the frames that it holds.

    Having a length, it is read a second time by a detector that looks ahead for the scale.
    """

    def __init__(self, footage: Footage, summary: Summary, nvdec_device: int | None) -> None:
        self._footage, self._summary, self._nvdec_device = footage, summary, nvdec_device
        self._reading = ExitStack()

    def __len__(self) -> int:
        return self._footage.frame_count

    def __iter__(self) -> Iterator[Frame]:
        self.close()
        try:
            yield from self._reading.enter_context(closing(self._footage.frames(self._nvdec_device)))
        except VehdetError as error:
            self._summary.damage = str(error)

    def close(self) -> None:
        self._reading.close()
