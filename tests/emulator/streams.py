"""Stand-ins for CuPy's streams, events and graphs. Nothing runs until the host waits for it."""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from .errors import CUDARuntimeError, KernelFault
from .gpu import Work, gpu


@dataclass
class _Capture:
    streams: dict[Stream, Work]  # each stream that takes part, with its last work from before
    launches: set[Work] = field(default_factory=set)
    memory: list[weakref.ref] = field(default_factory=list)


class Stream:
    null: ClassVar[Stream]
    _blocking: ClassVar[weakref.WeakSet] = weakref.WeakSet()

    def __init__(self, null=False, non_blocking=False, ptds=False, priority=None):
        if null or ptds:
            raise NotImplementedError("the stand-in has only plain streams and Stream.null")
        self.ptr = id(self)
        self._last = Work(None, [])
        self._capture: _Capture | None = None
        if not non_blocking:
            self._blocking.add(self)

    def __enter__(self):
        _entered.streams.append(self)
        return self

    def __exit__(self, *error):
        _entered.streams.pop()

    def synchronize(self):
        _refuse_capture(self._capture)
        gpu().wait(self._enqueue(None))

    def record(self, event=None):
        event = event or Event(disable_timing=True)
        event.record(self)
        return event

    def wait_event(self, event):
        if event._capture and event._capture.streams and not self._capture:
            self._join(event._capture)
        if event._work and event._capture is not self._capture:
            raise CUDARuntimeError("cudaErrorStreamCaptureIsolation: the wait crosses the boundary of a capture")
        self._enqueue(None, event._work)

    def is_capturing(self):
        return self._capture is not None

    def begin_capture(self, mode=None):
        if self is Stream.null:
            raise RuntimeError("cannot capture on the default (legacy) stream")
        _refuse_capture(self._capture)
        self._join(_Capture({}))

    def end_capture(self):
        capture, last = self._capture, self._last
        if not capture or self is not next(iter(capture.streams)):
            raise CUDARuntimeError("cudaErrorIllegalState: this stream did not begin a capture")
        while capture.streams:
            stream, earlier = capture.streams.popitem()
            stream._last, stream._capture = earlier, None
        steps = [work for work in last.schedule() if work.action]
        if set(steps) != capture.launches:
            raise CUDARuntimeError("cudaErrorStreamCaptureUnjoined: capturing stream has unjoined work")
        return Graph(steps, capture.memory)

    def _join(self, capture: _Capture) -> None:
        capture.streams[self] = self._last
        self._last, self._capture = Work(None, []), capture

    def _enqueue(self, action: Callable[[], object] | None, *after: Work | None) -> Work:
        if self._capture:
            self._last = Work(action, [self._last, *after])
            return self._last
        # The null stream and the blocking streams wait for each other.
        peers = self._blocking if self is Stream.null else [Stream.null] if self in self._blocking else []
        for peer in peers:
            _refuse_capture(peer._capture)
        with gpu().lock:
            self._last = Work(action, [self._last, *after, *(peer._last for peer in peers)])
            gpu().queued.add(self._last)
        return self._last

    def _launch(self, action: Callable[[], object], allocations: Iterable[object]) -> None:
        """Queue, or capture, work that stays on the device."""
        work = self._enqueue(action)
        if self._capture:
            self._capture.launches.add(work)
            self._capture.memory.extend(map(weakref.ref, allocations))
        else:
            gpu().counters.launches += 1

    def _transfer(self, action: Callable[[], object], direction: str) -> None:
        if self._capture:
            raise RuntimeError(f"the current stream is capturing, so {direction} transfers are disallowed")
        self._enqueue(action)


Stream.null = Stream()
Stream.null.ptr = 0


class _Entered(threading.local):
    def __init__(self):
        self.streams = [Stream.null]


_entered = _Entered()


def get_current_stream():
    return _entered.streams[-1]


class Event:
    def __init__(self, block=False, disable_timing=False, interprocess=False):
        self._timed = not disable_timing
        self._work: Work | None = None
        self._capture: _Capture | None = None

    def record(self, stream=None):
        stream = stream or get_current_stream()
        self._work, self._capture = stream._enqueue(None), stream._capture

    def synchronize(self):
        _refuse_capture(self._capture)
        gpu().wait(self._work or Work(None, []))


def get_elapsed_time(start_event, end_event):
    """Always NaN, which spoils any figure computed from it: the emulator's time says nothing of a GPU's."""
    for event in (start_event, end_event):
        if not event._timed or not event._work or event._capture:
            raise CUDARuntimeError("cudaErrorInvalidResourceHandle: the event has recorded no time")
        if event._work in gpu().queued:
            raise CUDARuntimeError("cudaErrorNotReady: device not ready")
    return math.nan


class Graph:
    def __init__(self, steps: list[Work], memory: list[weakref.ref]):
        self._steps, self._memory = steps, memory

    def launch(self, stream=None):
        stream = stream or get_current_stream()
        _refuse_capture(stream._capture)
        if any(allocation() is None for allocation in self._memory):
            raise KernelFault("the graph uses memory that was freed after its capture")
        for step in self._steps:
            stream._launch(step.action, [])
        gpu().counters.graph_launches += 1


def _refuse_capture(capture: _Capture | None) -> None:
    if capture:
        raise CUDARuntimeError("cudaErrorStreamCaptureUnsupported: operation not permitted when stream is capturing")
