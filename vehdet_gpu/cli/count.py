"""`vehdet count`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.pictures import telling

if TYPE_CHECKING:
    from vehdet_gpu.counting.census import Census


TABLE = Path("vehicles.csv")


@options.for_stills
def count(
    images: options.Images,
    output: Annotated[Path, typer.Option("--output", "-o", help="The vehicles, as .csv or .geojson.")] = TABLE,
    gsd: options.ImageGsd = None,
    site: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Count in this site's zones, and calibrate on its patches.")
    ] = None,
    counts: Annotated[Path | None, typer.Option(metavar="CSV", help="Also write counts by picture and zone.")] = None,
    annotated: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write pictures with boxes.")] = None,
    dota: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write DOTA labels.")] = None,
    yolo: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write YOLO-OBB labels.")] = None,
    **chosen: Any,
) -> None:
    """Count the vehicles in still pictures and orthophotos."""
    from vehdet_gpu.counting.census import picture_files
    from vehdet_gpu.counting.job import Outputs, count_files, load_inputs

    pictures, outputs = picture_files(images), Outputs(output, counts, dota, yolo, annotated)
    outputs.check([site, chosen["settings"], chosen["model"]])
    counter, marked, _ = load_inputs(site, **chosen)
    with telling(len(pictures), describe, outputs) as tell:
        count_files(pictures, outputs, counter, gsd, marked, tell)


def describe(census: "Census") -> Iterator[str]:
    number, calibration = len(census.vehicles), census.calibration
    setting = f", threshold {calibration.threshold:.2f} from the control patches" if calibration.calibrated else ""
    yield f"{census.picture.path}: {number:,} vehicle{'s' * (number != 1)}{setting}"
    for tally in census.zones:
        occupancy = "" if tally.occupancy is None else f" of {tally.capacity} ({tally.occupancy:.0%})"
        part = f", in the {tally.in_view:.0%} of it that is in view" if tally.in_view < 0.995 else ""
        yield f"  {tally.zone}: " + (f"{tally.vehicles:,}{occupancy}{part}" if tally.in_view else "not in view")
    if calibration.caveat:
        yield f"  Note: {calibration.caveat}"
