"""`vehdet batch`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.errors import VehdetError

if TYPE_CHECKING:
    from vehdet_gpu.batch import Result


@options.shared("gsd", "fps", "backend", "preset", "model", "settings", "nvdec")  # each worker picks its own card
def batch(
    sources: Annotated[list[Path], typer.Argument(help="Videos, and folders to search for them.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where the tables go.")],
    track: Annotated[bool, typer.Option("--track", help="Write tracks rather than detections.")] = False,
    site: Annotated[Path | None, typer.Option(metavar="FILE", help="From 'vehdet site', for --track.")] = None,
    format: Annotated[Literal["csv", "jsonl", "parquet"], typer.Option(help="Of the tables.")] = "csv",
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, metavar="N", help="Local processes, for a lighter load.")
    ] = None,
    segment: Annotated[float, typer.Option(metavar="S", help="Split long videos into about this many seconds.")] = 120,
    **chosen: Any,
) -> None:
    """Detect or track in many videos. Run again, it does only what is missing or has changed."""
    from vehdet_gpu.batch import batch

    with progress_bar("Videos and segments") as progress:
        report = batch(
            sources,
            output,
            track=track,
            site=site,
            format=format,
            ray=ray,
            workers=workers,
            segment_s=segment,
            progress=progress,
            finished=_show,
            **chosen,
        )
    for folder in report.passed_over:
        print(_printable(f"Passed over {folder}: a folder of frames needs --fps"))
    counts = Counter(result.status for result in report.results)
    frames = sum(result.frames for result in report.results if result.status == "done")
    rate = f"; {frames:,} frames at {frames / report.seconds:.1f} frames/s" if frames else ""
    print(f"{counts['done']} done, {counts['skipped']} skipped as already done, {counts['failed']} failed{rate}")
    if problems := sum(result.problem is not None for result in report.results):
        raise VehdetError(f"{problems} of {len(report.results)} inputs failed or could be read only in part")


def _show(result: "Result") -> None:
    if result.status == "failed":
        named = result.problem if str(result.source) in str(result.problem) else f"{result.source}: {result.problem}"
        print(_printable(f"failed   {named}"), flush=True)
    elif result.status == "done" or result.problem:
        problem = f" ({result.problem})" if result.problem else ""
        print(_printable(f"{result.status:<9}{result.source} -> {result.output}{problem}"), flush=True)


def _printable(line: str) -> str:
    """A file's name may hold control characters, or bytes that are no text."""
    return "".join(letter if letter.isprintable() else "?" for letter in line)
