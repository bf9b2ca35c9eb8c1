"""`vehdet count`."""

import sys
from collections.abc import Iterator
from enum import StrEnum
from itertools import count as counting
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.errors import VehdetError

if TYPE_CHECKING:
    from vehdet_gpu.counting.census import Census


class Method(StrEnum):
    boosted = "boosted"
    hough = "hough"


def count(
    images: Annotated[list[Path], typer.Argument(help="JPEG, PNG or TIFF pictures from above, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The vehicles, as .csv or .geojson.")] = Path(
        "vehicles.csv"
    ),
    gsd: Annotated[
        float | None, typer.Option(metavar="M", help="Metres per pixel. Without it: from a GeoTIFF, or the site.")
    ] = None,
    site: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Count in this site's zones, and calibrate on its patches.")
    ] = None,
    method: Annotated[
        Method | None, typer.Option(help="Our classifier (the default), or Parameswaran et al.'s outline vote.")
    ] = None,
    counts: Annotated[Path | None, typer.Option(metavar="CSV", help="Also write counts by picture and zone.")] = None,
    annotated: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write pictures with boxes.")] = None,
    dota: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write DOTA labels.")] = None,
    yolo: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write YOLO-OBB labels.")] = None,
    false_alarms: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Calibration's bound on empty places taken for vehicles; 0.05 by default."),
    ] = None,
    settings: options.Settings = None,
    backend: options.Backend = options.BackendName.auto,
    model: options.Model = None,
    device: options.Device = 0,
) -> None:
    """Count the vehicles in still pictures and orthophotos."""
    from dataclasses import replace

    from vehdet_gpu.counting import Counter, CountSettings
    from vehdet_gpu.counting.census import picture_files
    from vehdet_gpu.counting.job import Outputs, count_files
    from vehdet_gpu.sites.site import load_site
    from vehdet_gpu.tuned import load_tuned

    pictures, outputs = picture_files(images), Outputs(output, counts, dota, yolo, annotated)
    outputs.check([site, settings, model])
    tuned = load_tuned(settings) if settings else None
    chosen = CountSettings(method.value if method else "hough" if tuned and tuned.detector == "hough" else "boosted")
    chosen = tuned.stills(chosen) if tuned else chosen
    chosen = chosen if false_alarms is None else replace(chosen, false_alarms=false_alarms)
    marked = load_site(site) if site else None
    counter, done = Counter(chosen, backend.value, model, device=device), counting(1)
    if tuned:
        tuned.check_model(counter.model)

    with progress_bar("Counting") as progress:

        def tell(result: "Census | VehdetError") -> None:
            if isinstance(result, VehdetError):
                print("vehdet:", result, file=sys.stderr)
            else:
                print(*describe(result), sep="\n")
            progress(next(done), len(pictures))

        failed = count_files(pictures, outputs, counter, gsd, marked, tell)
    print("Wrote", ", ".join(map(str, outputs.paths)))
    if failed:
        raise VehdetError(f"{failed} of {len(pictures)} pictures could not be counted")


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
