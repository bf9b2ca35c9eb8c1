"""A live RTSP or UDP stream, received on a thread of its own so that a slow consumer never stalls the sender."""

import logging
import math
import re
import time
from collections import deque
from collections.abc import Iterator
from threading import Condition, Event, Thread
from typing import Any, Self

import av
from av.video.reformatter import VideoReformatter

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.addresses import without_secrets
from vehdet_gpu.io.footage.decoding import Timed, deinterlaced, frames_or_gaps, has_video, main_stream, nominal_fps
from vehdet_gpu.io.footage.display import Display
from vehdet_gpu.records import Frame
from vehdet_gpu.settings import MAX_GAP_S

STALL_S = 5.0  # without data, after which the connection is made anew
RETRY_S = 0.5
POLL_S = 0.1
BACKLOG_S, BACKLOG_PIXELS = 1.5, 128 << 20  # how far behind the consumer may fall before frames are dropped
MAX_DRIFT_S = 5.0  # a timestamp that leaps further than this beyond the wall clock is that of a restarted sender
CLOCK_ERROR = 0.01  # by which the sender's clock may be slow

log = logging.getLogger("vehdet_gpu")


class Stream:
    """A context manager. Times count from the first frame and run on through gaps.

    Every frame is scaled to the width of the first, so that positions and the GSD keep their meaning.

    Args:
        duration_s: stop after this much of the stream.
        wait_s: give up after this long without a frame.

    Attributes:
        events: what has happened and has not been taken yet, each with `event` and `time_s`.
        problem: why it gave up, if it did.
    """

    def __init__(self, address: str, duration_s: float | None = None, wait_s: float = 60) -> None:
        self.name, self._address = without_secrets(address), address.strip()
        if not re.match(r"(rtsps?|udp)://", self._address):
            raise VehdetError(f"{self.name} cannot be read: a stream's address begins with rtsp://, rtsps:// or udp://")
        if not all(seconds is None or seconds > 0 for seconds in (duration_s, wait_s)):
            raise VehdetError("--duration and --wait must be more than 0 seconds")
        self.events: deque[dict[str, Any]] = deque()
        self.problem: str | None = None
        self.fps, self.time_s, self.received, self.dropped, self.gaps = 25.0, 0.0, 0, 0, 0
        self._duration_s, self._wait_s = duration_s or math.inf, wait_s
        self._backlog: deque[tuple[av.VideoFrame, float, Display]] = deque()
        self._arrived, self._stopped = Condition(), Event()
        self._thread = Thread(target=self._receive, name="stream", daemon=True)
        self._display: Display | None = None
        self._stored, self._began = (0, 0), math.inf  # the size sent, and time 0 by the wall clock
        self._last_arrival, self._drops_told, self._told_s = 0.0, 0, 0.0

    def __enter__(self) -> Self:
        self._last_arrival = time.monotonic()
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        self._thread.join(2 * STALL_S)
        self._tell_drops()

    def stop(self) -> None:
        """End `frames` after those already received."""
        self._stopped.set()

    def note(self, event: str, **facts: Any) -> None:
        self.events.append({"event": event, "time_s": round(self.time_s, 4), **facts})

    def frames(self) -> Iterator[Frame]:
        converter = VideoReformatter()
        while True:
            with self._arrived:
                while not self._backlog:
                    if self._stopped.is_set():
                        return
                    if not self._arrived.wait(POLL_S) and time.monotonic() - self._last_arrival > self._wait_s:
                        self._give_up(f"has sent no frame for {self._wait_s:g} s")
                frame, time_s, display = self._backlog.popleft()
            yield Frame(display.grey(frame, converter), time_s)

    def _give_up(self, why: str) -> None:
        self.problem = self.problem or f"{self.name} {why}"
        self.stop()

    def _receive(self) -> None:
        while not self._stopped.is_set():
            received = self.received
            try:
                self._connect()
            except av.FFmpegError as error:  # its own text holds the address
                if not self.received and not isinstance(error, av.ExitError | av.InvalidDataError):
                    self._give_up(f"cannot be opened: {error.strerror}")
            except VehdetError as error:
                self._give_up(f"cannot be used: {error}")
            except Exception as error:  # a traceback could show the address
                self._give_up(f"cannot be used: {type(error).__name__}")
            if self.received > received and not self._stopped.is_set():
                log.warning("%s was lost at %.1f s: reconnecting", self.name, self.time_s)
            self._stopped.wait(RETRY_S)

    def _connect(self) -> None:
        timeouts = min(2 * STALL_S, self._wait_s), min(STALL_S, self._wait_s)  # to open, and to read
        with av.open(self._address, options=_options(self._address), timeout=timeouts) as container:
            if not has_video(container):
                raise VehdetError("it has no video")
            stream = main_stream(container)
            stream.codec_context.thread_type = av.codec.context.ThreadType.AUTO
            self.fps = fps if 1 <= (fps := nominal_fps(stream)) <= 240 else self.fps
            before: float | None = None
            decoded = ((frame, frame.time or 0.0) for frame in frames_or_gaps(container, stream) if frame)
            for frame, stamp_s in deinterlaced(decoded):
                self._advance(None if before is None else stamp_s - before)
                before = stamp_s
                if self._stopped.is_set() or self.time_s >= self._duration_s:
                    return self.stop()
                self._hold((frame, self.time_s), float(stream.sample_aspect_ratio or 1))

    def _advance(self, step_s: float | None) -> None:
        """By the timestamps, or where they have been broken off, by the wall clock."""
        self._last_arrival = now = time.monotonic()
        if self.received:
            waited_s, reconnected = now - self._began - self.time_s, step_s is None
            if step_s is None or not 0 < step_s <= waited_s + MAX_DRIFT_S:
                step_s = max(waited_s, 1 / self.fps)
            if reconnected or step_s > MAX_GAP_S:
                self.gaps += 1
                self.note("gap", seconds=round(step_s, 4))
            self.time_s = round(self.time_s + step_s, 9)
            self._began += CLOCK_ERROR * step_s
        # By the most punctual frame: the last ones before a stall leave the decoder only when it is over.
        self._began = min(self._began, now - self.time_s)

    def _hold(self, timed: Timed, pixel_aspect: float) -> None:
        frame, time_s = timed
        if not self._display or (frame.width, frame.height) != self._stored:
            self._stored = frame.width, frame.height
            self._display = Display(frame, pixel_aspect, self._display.width if self._display else None)
            self.note("size", sent=self._stored, width=self._display.width, height=self._display.height)
        room = max(2, min(BACKLOG_S * self.fps, BACKLOG_PIXELS / (frame.width * frame.height)))
        with self._arrived:
            self.received += 1
            self._backlog.append((frame, time_s, self._display))
            while len(self._backlog) > room:  # the oldest go, so that those searched are evenly spread
                self._backlog.popleft()
                self.dropped += 1
            self._arrived.notify()
        if time_s - self._told_s >= 1:
            self._tell_drops()

    def _tell_drops(self) -> None:
        if self.dropped > self._drops_told:
            self.note("dropped", frames=self.dropped - self._drops_told)
            self._drops_told, self._told_s = self.dropped, self.time_s


def _options(address: str) -> dict[str, str]:
    options = {"analyzeduration": "500000"}
    if not address.startswith("udp"):
        return options | {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video", "tls_verify": "1"}
    options |= {"overrun_nonfatal": "1", "buffer_size": str(8 << 20)}
    if local := re.match(r"udp://@?(127(\.\d+){3}|localhost):", address):  # or FFmpeg would listen on every interface
        options["localaddr"] = local[1].replace("localhost", "127.0.0.1")
    return options
