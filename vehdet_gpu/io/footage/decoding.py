"""From an open container to decoded frames and their times, for files and live streams alike."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator

import av
from av.container import InputContainer
from av.filter import Graph

END_SLACK_FRAMES = 3  # how far short of its stated length a whole video may end

Timed = tuple[av.VideoFrame, float]


class Clock:
    """Seconds since the first frame. Where a timestamp is missing or runs backwards, one nominal step passes.

    After a seek, give the timestamp of the video's first frame as `origin_s`.
    """

    def __init__(self, fps: float, origin_s: float | None = None) -> None:
        self.frames, self.time_s, self._origin_s = 0, 0.0, origin_s or 0.0
        self._step_s = self._longest_step_s = 1 / fps
        self._sought = origin_s is not None

    def tick(self, frame: av.VideoFrame) -> float:
        time_s = self.time_s + self._step_s if self.frames else 0.0
        if frame.time is not None:
            if self._sought and not self.frames:
                self.time_s = time_s = frame.time - self._origin_s
            elif self.frames and frame.time - self._origin_s > self.time_s:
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


def has_video(container: InputContainer) -> bool:
    return any(stream.codec_context for stream in container.streams.video)


def main_stream(container: InputContainer) -> av.VideoStream:
    """The largest moving picture: drones add previews and cover pictures as further streams."""
    return max(
        (stream for stream in container.streams.video if stream.codec_context),
        key=lambda stream: (
            not stream.disposition & av.stream.Disposition.attached_pic,
            stream.cctx.width * stream.cctx.height,
        ),
    )


def nominal_fps(stream: av.VideoStream) -> float:
    """Interlaced video is often declared at the rate of its fields, twice that of its frames."""
    guessed, average = stream.guessed_rate, stream.average_rate
    return float(average if average and guessed == 2 * average else guessed or average or 25)


def frames_or_gaps(container: InputContainer, stream: av.VideoStream) -> Generator[av.VideoFrame | None, None, None]:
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


def deinterlaced(frames: Iterable[Timed]) -> Iterator[Timed]:
    """Interlaced frames, rebuilt as they were at the moment of their first field. Others pass untouched."""
    woven: _Deinterlacer | None = None
    try:
        for frame, time_s in frames:
            if woven and woven.form != (frame.width, frame.height, frame.format.name):
                yield from woven.push(None)
                woven = None
            if not woven and frame.interlaced_frame:
                woven = _Deinterlacer(frame)
            if woven:
                yield from woven.push((frame, time_s))
            else:
                yield frame, time_s
    except Exception:
        yield from woven.push(None) if woven else ()  # damage is reported last, after every frame that was read
        raise
    yield from woven.push(None) if woven else ()


class _Deinterlacer:
    def __init__(self, first: av.VideoFrame) -> None:
        self.form = first.width, first.height, first.format.name
        self._times: deque[float] = deque()
        self._graph = graph = Graph()
        source = graph.add_buffer(
            width=first.width, height=first.height, format=first.format, time_base=first.time_base
        )
        graph.link_nodes(source, graph.add("bwdif", "mode=send_frame:deint=interlaced"), graph.add("buffersink"))
        graph.configure()

    def push(self, timed: Timed | None) -> Iterator[Timed]:
        """It answers one frame late, and gives up the last for None."""
        self._times.extend(timed[1:] if timed else ())
        self._graph.vpush(timed[0] if timed else None)
        while len(self._times) > bool(timed):
            yield self._graph.vpull(), self._times.popleft()
