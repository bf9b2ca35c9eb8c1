"""`vehdet formations`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.pictures import telling

if TYPE_CHECKING:
    from vehdet_gpu.formations.job import Findings

MAX_SHOWN = 5  # formations of one place


@options.for_stills
def formations(
    images: options.Images,
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write.")] = Path("formations.csv"),
    gsd: options.ImageGsd = None,
    site: Annotated[Path | None, typer.Option(metavar="FILE", help="Search this site's car parks and roads.")] = None,
    row_spacing: Annotated[float, typer.Option(metavar="M", help="Expected from car to car, side by side.")] = 2.7,
    column_spacing: Annotated[
        float | None, typer.Option(metavar="M", help="The same, nose to tail.", show_default="any, up to 60")
    ] = None,
    activity: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Also write whether each place is active.")
    ] = None,
    annotated: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write pictures with lines.")] = None,
    **chosen: Any,
) -> None:
    """Find rows and columns of vehicles, and active car parks."""
    from vehdet_gpu.counting.census import picture_files
    from vehdet_gpu.counting.job import load_inputs
    from vehdet_gpu.formations.finder import Spacing
    from vehdet_gpu.formations.job import Outputs, formation_files

    pictures, spacing = picture_files(images), Spacing(row_spacing, column_spacing)
    outputs = Outputs(output, activity, annotated)
    outputs.check([site, chosen["settings"], chosen["model"]])
    counter, marked, boundary = load_inputs(site, **chosen)
    with telling(len(pictures), _describe, outputs) as tell:
        formation_files(pictures, outputs, counter, gsd, marked, spacing, boundary, tell)


def _describe(findings: "Findings") -> Iterator[str]:
    census, places = findings
    for place in places:
        state = {True: "active", False: "not active", None: f"unknown, as {place.in_view:.0%} of it is in view"}
        name = ", ".join(filter(None, [str(census.picture.path), place.name]))
        yield f"{name}: {state[place.active]}; vehicles: {place.vehicles:,}"
        for found in place.formations[:MAX_SHOWN]:
            direction = round(found.direction_deg) % 180
            yield f"  {found.kind} of {len(found.members)}, {found.spacing_m:.1f} m apart, at {direction} degrees"
        if rest := place.formations[MAX_SHOWN:]:
            yield f"  and {len(rest):,} more"
    if census.calibration.caveat:
        yield f"  Note: {census.calibration.caveat}"
