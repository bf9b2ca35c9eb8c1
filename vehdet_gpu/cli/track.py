"""`vehdet track`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.detect import conclude, is_live, watch
from vehdet_gpu.cli.progress import progress_bar

FORMATS = ".csv, .parquet, .jsonl, .txt (MOTChallenge), .geojson, or - for JSON Lines on standard output."


@options.for_video
def track(
    source: options.Source,
    output: Annotated[Path | None, typer.Option("--output", "-o", help=FORMATS, show_default="tracks.csv")] = None,
    video: Annotated[Path | None, typer.Option(metavar="MP4", help="Also draw ids, trails and speeds.")] = None,
    site: Annotated[Path | None, typer.Option(metavar="FILE", help="From 'vehdet site': its ground and scale.")] = None,
    duration: options.Duration = None,
    wait: options.Wait = 60,
    **chosen: Any,
) -> None:
    """Follow each vehicle: its id, place, speed and class."""
    if is_live(source, video, duration):
        return watch(source, output, track=True, site=site, duration_s=duration, wait_s=wait, **chosen)

    from vehdet_gpu.tracking import job

    output = output or Path("tracks.csv")
    with progress_bar("Tracking", output) as progress:
        summary, tally = job.track(Path(source), output, video=video, site=site, progress=progress, **chosen)
    lines = [tracked(tally.vehicles, tally.site_gsd)]
    if tally.elsewhere:
        seconds, home = sum(end - start for start, end in tally.elsewhere), "site" if site else "first frame"
        lines.append(f"{seconds:.1f} s could not be tied to the {home}: those rows have a 'ground' other than 0")
    conclude(summary, output, video, *lines)


def tracked(vehicles: int, site_gsd: float | None) -> str:
    scale = f", and measured by the site's scale of {site_gsd:.3g} m per pixel of its picture" if site_gsd else ""
    return f"{vehicles:,} vehicles tracked{scale}"
