"""`detect` and `track` on a live stream."""

import json
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vehdet_gpu.detecting.run import Options, Summary
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage.stream import Stream
from vehdet_gpu.io.output import check_output
from vehdet_gpu.io.tables.rows import STANDARD_OUTPUT, VERSION, json_lines
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.records import Detections
from vehdet_gpu.schedule import Shot
from vehdet_gpu.tracking.glimpses import Sight, glimpse

if TYPE_CHECKING:
    from vehdet_gpu.detector import Detector
    from vehdet_gpu.sites.site import Site
    from vehdet_gpu.tracking.records import Tracks

BATCH = 6  # frames in flight: more would hold results back
WAIT_S = 60.0


def watch(
    address: str,
    output: Path = STANDARD_OUTPUT,
    *,
    track: bool = False,
    site: Path | None = None,
    duration_s: float | None = None,
    wait_s: float = WAIT_S,
    progress: Progress = no_progress,
    **options: Any,
) -> Summary:
    """Append the detections or tracks of a stream to a JSON Lines file, or print them, as they come.

    It ends after `duration_s`, at Ctrl-C or SIGTERM, or after `wait_s` without a frame, which `Summary.damage` then
    tells. `options` are the fields of `Options`.
    """
    from vehdet_gpu.sites.site import load_site

    options.setdefault("batch_size", BATCH)
    chosen, stream = Options(**options), Stream(address, duration_s, wait_s)
    if chosen.fps is not None or chosen.nvdec:
        raise VehdetError("--fps and --nvdec are for files: leave them out for a stream")
    if output != STANDARD_OUTPUT:
        check_output(output, (".jsonl",), chosen.files)
    place, detector = load_site(site) if site else None, _warm(chosen.detector())
    summary, started = Summary(detector.backend.name), time.perf_counter()

    def results() -> Iterator[tuple[Shot, Detections]]:
        for shot, detections in detector.detect(_shots(detector, stream)):
            summary.add(detections)
            progress(summary.frames, 0)
            yield shot, detections

    with _appending(output, stream.name) as write:
        with _stopped_by_signals(stream), stream:
            found: Iterable[Any] = _tracked(results(), place) if track else (each for _, each in results())
            for result in found:
                write(_events_before(stream, result.time_s) + json_lines(result.rows))
        if not stream.received:
            raise VehdetError(stream.problem or f"{stream.name} was stopped before its first frame")
        summary.seconds, summary.dropped, summary.gaps = time.perf_counter() - started, stream.dropped, stream.gaps
        unscaled = None if summary.frames else "too few moving cars were seen to tell the scale: give --gsd"
        summary.damage = stream.problem or unscaled
        stream.note("end", frames=summary.frames, dropped=stream.dropped, gaps=stream.gaps, problem=summary.damage)
        write(_events_before(stream, np.inf))
    return summary


def _warm(detector: "Detector") -> "Detector":
    """Load the compiled stages now, rather than while frames pile up."""
    blank = np.zeros((64, 64), np.uint8)
    list(detector.detect(Shot(frame, blank, frame / 5, 0.3) for frame in range(3)))
    return detector


def _shots(detector: "Detector", stream: Stream) -> Iterator[Shot]:
    """An empty road is no reason to stop: the search for the scale starts over until cars come."""
    frames = stream.frames()
    while True:
        try:
            yield from detector.shots(frames)
            return
        except VehdetError:  # only the scale can be at fault, as the stream has checked its frames
            stream.note("unscaled")


def _tracked(results: Iterable[tuple[Shot, Detections]], site: "Site | None") -> Iterator["Tracks"]:
    from vehdet_gpu.tracking.tracker import Tracker

    def sights() -> Iterator[Sight]:
        before_s = -0.04
        for shot, detections in results:
            # At the rate of the frames that were kept, or the one that is due might be among those dropped.
            yield detections, glimpse(shot, 1 / min(max(shot.time_s - before_s, 1e-3), 0.5))
            before_s = shot.time_s

    return Tracker(site).run(sights())


def _events_before(stream: Stream, time_s: float) -> str:
    """Each follows the rows of the frame after which it happened."""
    lines = ""
    while stream.events and stream.events[0]["time_s"] < round(time_s, 4):
        lines += _line(stream.events.popleft())
    return lines


def _line(event: dict[str, Any]) -> str:
    return json.dumps(event, separators=(",", ":")) + "\n"


@contextmanager
def _appending(output: Path, name: str) -> Iterator[Callable[[str], None]]:
    """Opened with the first text, so that a stream that never starts leaves no file."""
    file = None

    def write(text: str) -> None:
        nonlocal file
        if file is None:
            file = sys.stdout if output == STANDARD_OUTPUT else stack.enter_context(output.open("a", encoding="utf-8"))
            start = {"event": "start", "version": VERSION, "source": name, "utc": utc}
            text = "\n" * _ends_within_a_line(output) + _line(start) + text
        print(text, end="", file=file, flush=True)

    utc = datetime.now(UTC).isoformat(timespec="seconds")
    with ExitStack() as stack:
        yield write


def _ends_within_a_line(output: Path) -> bool:
    """As a run may that was killed, or that filled the disk."""
    if output == STANDARD_OUTPUT or not output.stat().st_size:
        return False
    with output.open("rb") as file:
        file.seek(-1, 2)
        return file.read() != b"\n"


@contextmanager
def _stopped_by_signals(stream: Stream) -> Iterator[None]:
    """Stopping is how a live run normally ends, so the frames in hand are finished."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: stream.stop()))
        yield
