"""`vehdet track`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.detect import describe
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.errors import VehdetError

FORMATS = ".csv, .parquet, .jsonl, .txt (MOTChallenge), .geojson, or - for JSON Lines on standard output."


def track(
    source: Annotated[Path, typer.Argument(help="A video file or a folder of frames.")],
    output: Annotated[Path, typer.Option("--output", "-o", help=FORMATS)] = Path("tracks.csv"),
    video: Annotated[Path | None, typer.Option(metavar="MP4", help="Also draw ids, trails and speeds.")] = None,
    site: Annotated[Path | None, typer.Option(metavar="FILE", help="From 'vehdet site': its ground and scale.")] = None,
    gsd: options.Gsd = None,
    fps: options.Fps = None,
    backend: options.Backend = options.BackendName.auto,
    preset: options.Preset = options.PresetName.default,
    model: options.Model = None,
    settings: options.Settings = None,
    device: options.Device = 0,
    nvdec: options.Nvdec = False,
) -> None:
    """Follow each vehicle: its id, place on the ground, speed and class."""
    from vehdet_gpu.tracking import job

    with progress_bar("Tracking") as progress:
        summary, tally = job.track(
            source,
            output,
            video=video,
            site=site,
            progress=progress,
            gsd=gsd,
            fps=fps,
            backend=backend.value,
            preset=preset.value,
            model=model,
            settings=settings,
            device=device,
            nvdec=nvdec,
        )
    lines = [*describe(summary), f"{tally.vehicles:,} vehicles tracked"]
    if tally.elsewhere:
        seconds, home = sum(end - start for start, end in tally.elsewhere), "site" if site else "first frame"
        lines.append(f"{seconds:.1f} s could not be tied to the {home}: those rows have a 'ground' other than 0")
    if str(output) == "-":
        print(*lines, sep="\n", file=sys.stderr)
    else:
        print(*lines, f"Wrote {output}" + (f" and {video}" if video else ""), sep="\n")
    if summary.damage:
        raise VehdetError(f"{summary.damage}; {output} covers what could be read")
