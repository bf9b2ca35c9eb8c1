"""`vehdet survey`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.detect import describe
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.cli.track import tracked
from vehdet_gpu.errors import VehdetError

if TYPE_CHECKING:
    from vehdet_gpu.survey.figures import Figures


def _clock(text: str) -> datetime:
    with suppress(ValueError):
        if ":" in text:
            return datetime.fromisoformat(text.strip()).replace(tzinfo=None)
    raise typer.BadParameter(f"give the date and the time, as '2025-05-14 07:30', not {text!r}")


@options.for_video
def survey(
    sources: Annotated[list[Path], typer.Argument(help="The video files of one flight, in order.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="For the results.")] = Path("survey"),
    site: Annotated[
        Path | None, typer.Option(metavar="FILE", help="From 'vehdet site': the gates to count at.")
    ] = None,
    interval: Annotated[float, typer.Option(metavar="MINUTES", help="The length of a counting interval.")] = 15,
    start: Annotated[
        datetime | None,
        typer.Option(parser=_clock, metavar="TIME", help="Of the first frame, as '2025-05-14 07:30', if no .SRT says."),
    ] = None,
    **chosen: Any,
) -> None:
    """Count movements, measure speeds, and write a report."""
    from vehdet_gpu.survey import job

    with progress_bar("Surveying") as progress:
        figures, parts = job.survey(
            sources,
            output,
            site=site,
            interval_min=interval,
            start=start,
            progress=progress,
            **chosen,
        )
    summaries = {part.path: part.summary for part in parts if part.summary}
    for path, summary in summaries.items():
        print(f"{path}:", *describe(summary), sep="\n  ")
    print(*findings(figures), f"Wrote {output / job.REPORT}, with its tables beside it", sep="\n")
    if damage := [summary.damage for summary in summaries.values() if summary.damage]:
        raise VehdetError(f"{'; '.join(damage)}; the survey covers what could be read")


def findings(figures: "Figures") -> Iterator[str]:
    yield tracked(len(figures.study.vehicles), figures.study.site.gsd if figures.study.site else None)
    unseen = {gate: f"; out of view for {seconds:.1f} s" for gate, seconds in figures.unseen_s().items()}
    for gate in figures.gates:
        forward, backward = (len(figures.passing[gate, way]) for way in ("forward", "backward"))
        yield f"  {gate}: {forward:,} forward, {backward:,} backward{unseen.get(gate, '')}"
    if lost_s := sum(stretch.end_s - stretch.start_s for stretch in figures.study.stretches):
        yield f"{lost_s:.1f} s of {figures.study.end_s:.1f} s could not be used: see unusable.csv"
