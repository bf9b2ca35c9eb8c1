"""`vehdet detect`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.addresses import is_address

if TYPE_CHECKING:
    from vehdet_gpu.detecting.run import Summary

MAX_STRETCHES_SHOWN = 10
FORMATS = ".csv, .parquet, .jsonl, or - for JSON Lines on standard output."


@options.for_video
def detect(
    source: options.Source,
    output: Annotated[Path | None, typer.Option("--output", "-o", help=FORMATS, show_default="detections.csv")] = None,
    video: Annotated[Path | None, typer.Option(metavar="MP4", help="Also write the footage with boxes drawn.")] = None,
    duration: options.Duration = None,
    wait: options.Wait = 60,
    **chosen: Any,
) -> None:
    """Find the moving vehicles in every frame."""
    if is_live(source, video, duration):
        return watch(source, output, duration_s=duration, wait_s=wait, **chosen)

    from vehdet_gpu.detecting import job

    output = output or Path("detections.csv")
    with progress_bar("Detecting", output) as progress:
        summary = job.detect(Path(source), output, video=video, progress=progress, **chosen)
    conclude(summary, output, video)


def is_live(source: str, video: Path | None, duration: float | None) -> bool:
    """Also refuses the options that are for the other kind of source."""
    live = is_address(source)
    if live and video:
        raise VehdetError("--video is for files: leave it out for a stream")
    if not live and duration is not None:
        raise VehdetError("--duration is for streams: leave it out for a file")
    return live


def watch(address: str, output: Path | None, **chosen: Any) -> None:
    from vehdet_gpu import live

    output = output or Path("-")
    with progress_bar("Watching", output) as progress:
        summary = live.watch(address, output, progress=progress, **chosen)
    conclude(summary, output, None, f"{summary.dropped:,} frames dropped to keep up; gaps: {summary.gaps}")


def conclude(summary: "Summary", output: Path, video: Path | None, *more: str) -> None:
    """Print the summary, where it cannot mix with the rows, and fail if not all of the source was read."""
    piped = str(output) == "-"
    files = [str(path) for path in (None if piped else output, video) if path]
    wrote = [f"Wrote {' and '.join(files)}"] if files else []
    print(*describe(summary), *more, *wrote, sep="\n", file=sys.stderr if piped else sys.stdout)
    if summary.damage:
        raise VehdetError(f"{summary.damage}; {'the output' if piped else output} covers what could be read")


def describe(summary: "Summary") -> Iterator[str]:
    """The lines that close a run."""
    from vehdet_gpu.records import GSD_SOURCES

    yield (
        f"{summary.detections:,} detections in {summary.frames:,} frames, "
        f"at {summary.frames / summary.seconds:.1f} frames/s on the {summary.backend} backend"
    )
    for source, (low, high) in summary.scales.items():
        yield f"Scale: {_span(f'{low:.3g}', f'{high:.3g}')} m per pixel, from {GSD_SOURCES[source]}"
    if summary.unused_telemetry:
        yield summary.unused_telemetry
    if stretches := [_span(*stretch) for stretch in summary.unregistered]:
        shown, rest = ", ".join(stretches[:MAX_STRETCHES_SHOWN]), stretches[MAX_STRETCHES_SHOWN:]
        more = f" and {len(rest)} more stretches" if rest else ""
        yield f"No detections where the camera's motion was lost (a cut, blur or bare ground): frames {shown}{more}"


def _span(first: object, last: object) -> str:
    return str(first) if first == last else f"{first} to {last}"
