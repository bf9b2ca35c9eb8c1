"""A video file, as footage."""

import math
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage import nvdec
from vehdet_gpu.io.footage.decoding import (
    Clock,
    Timed,
    deinterlaced,
    frames_or_gaps,
    has_video,
    main_stream,
    nominal_fps,
)
from vehdet_gpu.io.footage.display import Display
from vehdet_gpu.io.footage.read_ahead import read_ahead
from vehdet_gpu.io.pictures.arrays import check_shape
from vehdet_gpu.io.pictures.bars import find_area
from vehdet_gpu.records import Frame

NOT_VIDEO = re.compile(r"tty|bin|image2|.*_pipe")  # FFmpeg also plays text files and single pictures
INDEXED = ("mov", "matroska")  # the formats in which a seek finds the key frame before a given time
TRANSPORT_PACKETS = (188, 192, 204)  # bytes
WHOLE = (-math.inf, math.inf)


class VideoFile:
    """`Footage` decoded by FFmpeg, turned and stretched as a player would show it."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self.path, self._evenly_spaced = path, fps is not None
        with self._open() as container:
            stream, self._format = main_stream(container), container.format.name
            self._recorded_fps = nominal_fps(stream)
            self._stated_s = _stated_duration(container, stream)
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
            check_shape((stream.cctx.height or 1, stream.cctx.width or 1))
        self.fps = fps or self._recorded_fps
        self.frame_count = max(round(self._stated_s * self._recorded_fps), 0)

        with closing(self._decode(threads="SLICE")) as frames:  # frame threads would decode several to give one
            self._first, _ = next(frames)
        self._display = Display(self._first, pixel_aspect)
        self.width, self.height = self._display.width, self._display.height
        self.seekable = self._format.startswith(INDEXED) and self._first.time is not None and fps is None

    def frames(self, nvdec_device: int | None = None) -> Generator[Frame, None, None]:
        return read_ahead(self._read(False, nvdec_device, WHOLE))

    def colour_frames(self) -> Generator[Frame, None, None]:
        return read_ahead(self._read(True, None, WHOLE))

    def frames_between(
        self, start_s: float, end_s: float, nvdec_device: int | None = None
    ) -> Generator[Frame, None, None]:
        return read_ahead(self._read(False, nvdec_device, (start_s, end_s)))

    def _read(self, colour: bool, nvdec_device: int | None, span: tuple[float, float]) -> Generator[Frame, None, None]:
        converter, display = VideoReformatter(), self._display
        show = display.colour if colour else display.grey
        with closing(self._decode("AUTO", nvdec_device, span)) as decoded:
            frames = decoded if nvdec_device is None else self._downloaded_if_needed(decoded)
            for index, (frame, time_s) in enumerate(deinterlaced(frames)):
                if time_s >= span[0]:
                    pixels = self._surface(frame) if nvdec.is_on_card(frame) else show(frame, converter)
                    yield Frame(pixels, index / self.fps if self._evenly_spaced else time_s)

    def _surface(self, frame: av.VideoFrame) -> object:
        return nvdec.surface(frame, self._display.transposed, self._display.flipped_axes)

    def _downloaded_if_needed(self, frames: Iterable[Timed]) -> Iterator[Timed]:
        """Stretching, deinterlacing and cutting off bars are done on the host."""
        converter = VideoReformatter()
        on_host = find_area(self._display.grey(self._first, converter)) is not None
        for frame, time_s in frames:
            if nvdec.is_on_card(frame):
                on_host = on_host or frame.interlaced_frame
                if on_host or (frame.width, frame.height) != self._display.stored_size or not self._surface(frame):
                    frame = nvdec.download(frame, converter)
            yield frame, time_s

    def _decode(
        self, threads: str, nvdec_device: int | None = None, span: tuple[float, float] = WHOLE
    ) -> Generator[Timed, None, None]:
        """Frames with their times, carrying on past damage and reporting it at the end."""
        (start_s, end_s), damaged_at = span, None
        origin_s = self._first.time if start_s > 0 else None
        clock = Clock(self._recorded_fps, origin_s)
        with self._open(nvdec_device) as container:
            stream = main_stream(container)
            stream.codec_context.thread_type = av.codec.context.ThreadType[threads]
            if origin_s is not None:  # a little early, as deinterlacing looks one frame back
                self._seek(container, stream, origin_s + max(start_s - 2 / self.fps, 0))
            for frame in frames_or_gaps(container, stream):
                if damaged_at is None and (frame is None or frame.is_corrupt) and clock.time_s >= start_s:
                    damaged_at = clock.time_s
                if frame is not None:
                    enough = clock.time_s >= end_s  # and one frame ahead
                    yield frame, clock.tick(frame)
                    if enough:
                        break
        if not clock.frames:
            raise VehdetError(f"{self.path} holds no frame that can be decoded")
        ended = f"{clock.frames} frames could be read, ending at {clock.time_s:.2f} s"
        if clock.time_s < end_s and clock.stopped_before(self._stated_s) and not _is_whole_avi(self.path):
            raise VehdetError(f"{self.path} is cut short, or its header is wrong: {ended} of {self._stated_s:.2f} s")
        if damaged_at is not None:
            raise VehdetError(f"{self.path} is damaged near {damaged_at:.2f} s: {ended}")
        if self._format == "mpegts" and all(self.path.stat().st_size % size for size in TRANSPORT_PACKETS):
            raise VehdetError(f"{self.path} is cut short within a packet: {ended}")

    def _seek(self, container: InputContainer, stream: av.VideoStream, time_s: float) -> None:
        try:
            container.seek(math.floor(time_s / (stream.time_base or 1)), stream=stream)
        except av.FFmpegError as error:
            raise VehdetError(f"{self.path} cannot be read from {time_s:.2f} s on: {error.strerror}") from error

    def _open(self, nvdec_device: int | None = None) -> InputContainer:
        if not self.path.stat().st_size:
            raise VehdetError(f"{self.path} is empty")
        try:
            hardware = None if nvdec_device is None else nvdec.accelerator(nvdec_device)
            container = av.open(str(self.path.absolute()), hwaccel=hardware)
        except av.FFmpegError as error:
            if nvdec_device is not None:  # the file has opened without it
                raise VehdetError(f"NVDEC cannot be started ({error.strerror}): leave out --nvdec") from error
            cause = error.strerror if isinstance(error, PermissionError) else "not a video, or one that was cut short"
            raise VehdetError(f"{self.path} cannot be opened: {cause}") from error
        if NOT_VIDEO.fullmatch(container.format.name) or not has_video(container):
            container.close()
            raise VehdetError(f"{self.path} is not a video: give a video file or a folder of frames")
        return container


def _is_whole_avi(path: Path) -> bool:
    """It also states its size in bytes, which settles whether a length that it falls short of was ever true."""
    with path.open("rb") as file:
        head = file.read(8)
    return head[:4] == b"RIFF" and int.from_bytes(head[4:], "little") + 8 == path.stat().st_size


def _stated_duration(container: InputContainer, stream: av.VideoStream) -> float:
    """Seconds of video by the header, or 0. Its frame count is no guide: that includes frames trimmed by an edit."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    start_s = float((stream.start_time or 0) * (stream.time_base or 0))
    if end := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):  # Matroska
        return int(end[1]) * 3600 + int(end[2]) * 60 + float(end[3]) - start_s
    alone = len(container.streams) == 1  # sound may outlast the picture
    return container.duration / av.time_base - start_s if container.duration and alone else 0.0
