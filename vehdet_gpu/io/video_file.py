"""A video file, as footage."""

import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io import nvdec
from vehdet_gpu.io.read_ahead import read_ahead
from vehdet_gpu.pictures import frozen
from vehdet_gpu.records import Frame

NOT_VIDEO = re.compile(r"tty|bin|image2|.*_pipe")  # FFmpeg also plays text files and single pictures
PLANAR_YUV = re.compile(r"yuvj?4\d\dp(\d+le)?|nv12")
END_SLACK_FRAMES = 3  # how far short of its stated length a whole video may end


class VideoFile:
    """`Footage` decoded by FFmpeg, turned and stretched as a player would show it."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self.path, self._evenly_spaced = path, fps is not None
        with self._open() as container:
            stream = _main_stream(container)
            self._recorded_fps = float(stream.guessed_rate or stream.average_rate or 25)
            self._stated_s = _stated_duration(container, stream)
            pixel_aspect = stream.sample_aspect_ratio or 1
        self.fps = fps or self._recorded_fps
        self.frame_count = round(self._stated_s * self._recorded_fps)

        with closing(self._decode(threads="SLICE")) as frames:  # frame threads would decode several to give one
            first, _ = next(frames)
        self._size = round(first.width * pixel_aspect), first.height
        self._transposed, self._flipped_axes = _orientation(first)
        self.width, self.height = self._size[::-1] if self._transposed else self._size

    def frames(self, nvdec_device: int | None = None) -> Generator[Frame, None, None]:
        return read_ahead(self._read(False, nvdec_device))

    def colour_frames(self) -> Generator[Frame, None, None]:
        return read_ahead(self._read(True, None))

    def _read(self, colour: bool, nvdec_device: int | None) -> Generator[Frame, None, None]:
        converter = VideoReformatter()
        for index, (frame, time_s) in enumerate(self._decode("AUTO", nvdec_device)):
            time_s = index / self.fps if self._evenly_spaced else time_s
            if nvdec.is_on_card(frame):
                surface = nvdec.surface(frame, self._transposed, self._flipped_axes)
                if surface and (frame.width, frame.height) == self._size:
                    yield Frame(surface, time_s)
                    continue
                frame = nvdec.download(frame, converter)
            pixels = converter.reformat(frame, format="rgb24").to_ndarray() if colour else _luma(frame, converter)
            yield Frame(self._as_displayed(pixels), time_s)

    def _as_displayed(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.shape[1::-1] != self._size:
            pixels = cv2.resize(pixels, self._size)
        if self._transposed:
            pixels = cv2.transpose(pixels)
        for axis in self._flipped_axes:
            pixels = cv2.flip(pixels, axis)
        return frozen(np.ascontiguousarray(pixels))

    def _decode(
        self, threads: str, nvdec_device: int | None = None
    ) -> Generator[tuple[av.VideoFrame, float], None, None]:
        """Frames with their times, carrying on past damage and reporting it at the end."""
        clock, damaged_at = _Clock(self._recorded_fps), None
        with self._open(nvdec_device) as container:
            stream = _main_stream(container)
            stream.codec_context.thread_type = av.codec.context.ThreadType[threads]
            for frame in _frames_or_gaps(container, stream):
                if damaged_at is None and (frame is None or frame.is_corrupt):
                    damaged_at = clock.time_s
                if frame is not None:
                    yield frame, clock.tick(frame)
        if not clock.frames:
            raise VehdetError(f"{self.path} holds no frame that can be decoded")
        ended = f"{clock.frames} frames could be read, ending at {clock.time_s:.2f} s"
        if clock.stopped_before(self._stated_s):
            raise VehdetError(f"{self.path} is cut short: {ended} of {self._stated_s:.2f} s")
        if damaged_at is not None:
            raise VehdetError(f"{self.path} is damaged near {damaged_at:.2f} s: {ended}")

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
        if NOT_VIDEO.fullmatch(container.format.name) or not any(s.codec_context for s in container.streams.video):
            container.close()
            raise VehdetError(f"{self.path} is not a video: give a video file or a folder of frames")
        return container


class _Clock:
    """Seconds since the first frame. Where a timestamp is missing or runs backwards, one nominal step passes."""

    def __init__(self, fps: float) -> None:
        self.frames, self.time_s, self._origin_s = 0, 0.0, 0.0
        self._step_s = self._longest_step_s = 1 / fps

    def tick(self, frame: av.VideoFrame) -> float:
        time_s = self.time_s + self._step_s if self.frames else 0.0
        if frame.time is not None:
            if self.frames and frame.time - self._origin_s > self.time_s:
                time_s = frame.time - self._origin_s
            else:
                self._origin_s = frame.time - time_s
        shown_s = float((frame.duration or 0) * (frame.time_base or 0))
        self._longest_step_s = max(self._longest_step_s, time_s - self.time_s, shown_s)
        self.frames, self.time_s = self.frames + 1, time_s
        return time_s

    def stopped_before(self, duration_s: float) -> bool:
        """Most headers count a duration from the first frame, but AVI and WMV count it from timestamp zero."""
        short_s, slack_s = duration_s - self.time_s, (1 + END_SLACK_FRAMES) * self._longest_step_s
        return short_s > slack_s and abs(short_s - self._origin_s) > slack_s


def _main_stream(container: InputContainer) -> av.VideoStream:
    """The largest moving picture: drones add previews and cover pictures as further streams."""
    return max(
        (stream for stream in container.streams.video if stream.codec_context),
        key=lambda stream: (
            not stream.disposition & av.stream.Disposition.attached_pic,
            stream.cctx.width * stream.cctx.height,
        ),
    )


def _stated_duration(container: InputContainer, stream: av.VideoStream) -> float:
    """Seconds of video by the header, or 0. Its frame count is no guide: that includes frames trimmed by an edit."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    start_s = float((stream.start_time or 0) * (stream.time_base or 0))
    if end := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):  # Matroska
        return int(end[1]) * 3600 + int(end[2]) * 60 + float(end[3]) - start_s
    alone = len(container.streams) == 1  # sound may outlast the picture
    return container.duration / av.time_base - start_s if container.duration and alone else 0.0


def _frames_or_gaps(container: InputContainer, stream: av.VideoStream) -> Generator[av.VideoFrame | None, None, None]:
    """The decoded frames, with None wherever data was lost."""
    try:
        for packet in container.demux(stream):
            if packet.is_corrupt:
                yield None
            elif packet.size:
                yield from _decoded(stream, packet)
    except av.FFmpegError:
        yield None
    yield from _decoded(stream, None)


def _decoded(stream: av.VideoStream, packet: av.Packet | None) -> list[av.VideoFrame | None]:
    try:
        frames = stream.decode(packet)
    except av.FFmpegError:
        return [None]
    for frame in frames:
        if stream.container.format.name == "avi":
            frame.pts = frame.dts  # AVI stores no presentation times, and those guessed for B-frames are out of order
        if stream.time_base:
            frame.time_base = stream.time_base  # those flushed at the end have no packet to take it from
    return [*frames]


def _orientation(frame: av.VideoFrame) -> tuple[bool, list[int]]:
    """Whether to transpose the stored picture, and which axes to flip after that."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, []
    a, b, _, c, d, *_ = np.frombuffer(bytes(matrix), np.int32).tolist()  # x' = a x + c y, y' = b x + d y
    transposed = abs(b) > abs(a)
    return transposed, [axis for axis, sign in enumerate((b, c) if transposed else (d, a)) if sign < 0]


def _luma(frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
    """Full-range 8-bit grey, in one pass over the decoder's own luma plane where the format has one."""
    if not PLANAR_YUV.fullmatch(frame.format.name):
        return converter.reformat(frame, format="gray", dst_color_range=ColorRange.JPEG).to_ndarray().copy()
    plane, bits = frame.planes[0], frame.format.components[0].bits
    dtype = np.dtype(np.uint8 if bits == 8 else "<u2")
    luma = np.ndarray((frame.height, frame.width), dtype, memoryview(plane), 0, (plane.line_size, dtype.itemsize))
    full_range = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
    black, white = (0, 2**bits - 1) if full_range else (16 << bits - 8, 235 << bits - 8)
    gain = 255 / (white - black)
    return cv2.addWeighted(luma, gain, luma, 0, -black * gain, dtype=cv2.CV_8U)
