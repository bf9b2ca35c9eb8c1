"""One pass of the detector over one source: what `detect`, `track`, `survey` and `batch` have in common."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage import Footage, open_footage
from vehdet_gpu.io.footage.telemetry import read_telemetry
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.records import Detections, Frame, Rereadable
from vehdet_gpu.settings import MAX_FPS, check_fps

if TYPE_CHECKING:
    from vehdet_gpu.detector import Detector
    from vehdet_gpu.motion.scale import Fallback
    from vehdet_gpu.schedule import Shot


@dataclass(frozen=True)
class Options:
    """How to read footage and what to detect with. `Detector` and `open_footage` say what each means."""

    gsd: float | None = None
    fps: float | None = None
    backend: str = "auto"
    preset: str = "default"
    model: Path | None = None
    settings: Path | None = None
    device: int = 0
    nvdec: bool = False
    threads: int | None = None
    batch_size: int | None = None

    @property
    def files(self) -> list[Path]:
        """The inputs among them, which no output may replace."""
        return [Path(path) for path in (self.model, self.settings) if path]

    def detector(self) -> "Detector":
        from vehdet_gpu.detector import Detector  # slow to import, so bad input is refused first

        detector = Detector(
            self.gsd, self.backend, self.preset, self.model, self.batch_size, self.threads, self.device, self.settings
        )
        if self.nvdec and detector.backend.name != "cuda":
            raise VehdetError("--nvdec needs the cuda backend: see 'vehdet doctor'")
        return detector


@dataclass
class Summary:
    """What a run did."""

    backend: str
    frames: int = 0
    detections: int = 0
    seconds: float = 0.0
    scales: dict[str, tuple[float, float]] = field(default_factory=dict)  # least and greatest GSD from each source
    unregistered: list[tuple[int, int]] = field(default_factory=list)  # first and last frame of each stretch
    unused_telemetry: str | None = None  # why a flight record that was there gave no scale
    damage: str | None = None  # why not all of the footage could be read; the outputs hold the rest
    dropped: int = 0  # frames of a live stream that there was no time for
    gaps: int = 0  # in a live stream
    segments: int = 1  # that a batch searched apart

    def add(self, detections: Detections) -> None:
        self.frames += 1
        self.detections += len(detections)
        low, high = self.scales.get(detections.gsd_source, (detections.gsd, detections.gsd))
        self.scales[detections.gsd_source] = min(low, detections.gsd), max(high, detections.gsd)
        if detections.status == "unregistered":
            continues = self.unregistered and self.unregistered[-1][1] == detections.frame - 1
            self.unregistered.append((self.unregistered.pop()[0] if continues else detections.frame, detections.frame))


class Run:
    """A context manager. Making one refuses a bad source; `summary` is complete when the block ends.

    Damaged footage is not an exception here: the frames that can be read are given, and `summary.damage` says why
    there are no more. Pass a `detector` made from the same options to share it between sources.
    """

    def __init__(
        self,
        source: Path,
        options: Options,
        progress: Progress = no_progress,
        detector: "Detector | None" = None,
        fallback: "Fallback | None" = None,
    ) -> None:
        self.footage = footage = open_footage(source, options.fps)
        check_fps(min(footage.fps, MAX_FPS))  # a file with uneven frames may declare any high rate
        self._record = record = None if options.gsd or source.is_dir() else read_telemetry(source)
        # Its times are those of the file, whatever rate was given.
        self._pace = options.fps / open_footage(source).fps if record and options.fps else 1
        self._fallback = fallback
        self.detector = detector or options.detector()
        self.summary = Summary(self.detector.backend.name)
        self.nvdec_device = options.device if options.nvdec else None
        self._frames = _Readable(footage, self.summary, self.nvdec_device)
        self._progress, self._started = progress, time.perf_counter()

    def __enter__(self) -> Self:
        self._progress(0, self.footage.frame_count)
        return self

    def __exit__(self, *error: object) -> None:
        self._frames.close()
        self.summary.seconds = time.perf_counter() - self._started
        if (record := self._record) and "telemetry" not in self.summary.scales:
            why = record.why_unused(self.footage.width, self.footage.height)
            self.summary.unused_telemetry = f"{record.path} was not used: {why}"

    def shots(self) -> Iterator["Shot"]:
        """The frames with their scale, not yet searched."""
        return self.detector.shots(self._frames, telemetry=self._told, fallback=self._fallback)

    def __iter__(self) -> Iterator[tuple["Shot", Detections]]:
        """Each frame's grey picture (`shot.pixels`, on the GPU with `nvdec`) and its detections."""
        for shot, detections in self.detector.detect(self.shots()):
            yield shot, detections
            self.summary.add(detections)
            self._progress(self.summary.frames, self.footage.frame_count)

    def _told(self, time_s: float) -> float | None:
        return self._record.gsd(time_s * self._pace, self.footage.width, self.footage.height) if self._record else None


class _Readable(Rereadable):
    """Footage that ends quietly on damage, so that the detector finishes the frames that it holds."""

    def __init__(self, footage: Footage, summary: Summary, nvdec_device: int | None) -> None:
        self._footage, self._summary, self._nvdec_device = footage, summary, nvdec_device
        self._reading = ExitStack()

    def __iter__(self) -> Iterator[Frame]:
        self.close()
        try:
            yield from self._reading.enter_context(closing(self._footage.frames(self._nvdec_device)))
        except VehdetError as error:
            self._summary.damage = str(error)

    def close(self) -> None:
        self._reading.close()
