"""`vehdet formations`."""

import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.count import Method
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.errors import VehdetError

if TYPE_CHECKING:
    from vehdet_gpu.counting.census import Census
    from vehdet_gpu.formations.job import Place

MAX_SHOWN = 5  # formations of one place


def formations(
    images: Annotated[list[Path], typer.Argument(help="JPEG, PNG or TIFF pictures from above, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write.")] = Path("formations.csv"),
    gsd: Annotated[
        float | None, typer.Option(metavar="M", help="Metres per pixel, unless a GeoTIFF or site says.")
    ] = None,
    site: Annotated[Path | None, typer.Option(metavar="FILE", help="Search this site's car parks and roads.")] = None,
    row_spacing: Annotated[float, typer.Option(metavar="M", help="Expected from car to car, side by side.")] = 2.7,
    column_spacing: Annotated[
        float | None, typer.Option(metavar="M", help="The same, nose to tail.", show_default="any, up to 60")
    ] = None,
    activity: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Also write whether each place is active.")
    ] = None,
    annotated: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Also write pictures with lines.")] = None,
    method: Annotated[Method | None, typer.Option(help="How vehicles are found.", show_default="boosted")] = None,
    settings: options.Settings = None,
    backend: options.Backend = options.BackendName.auto,
    model: options.Model = None,
    device: options.Device = 0,
) -> None:
    """Find rows of parked vehicles and evenly spaced columns, and say which car parks are active."""
    from vehdet_gpu.counting import Counter, CountSettings
    from vehdet_gpu.counting.census import picture_files
    from vehdet_gpu.formations.finder import Spacing
    from vehdet_gpu.formations.job import formation_files
    from vehdet_gpu.io.output import check_output
    from vehdet_gpu.settings import check_gsd
    from vehdet_gpu.sites.site import load_site
    from vehdet_gpu.tuned import load_tuned

    pictures, spacing = picture_files(images), Spacing(row_spacing, column_spacing)
    for table in filter(None, (output, activity)):
        check_output(table, [".csv"], [*pictures, site, settings, model])
    if activity and activity.resolve() == output.resolve():
        raise VehdetError("--activity and --output have the same name")
    marked, tuned = load_site(site) if site else None, load_tuned(settings) if settings else None
    chosen = CountSettings(method or ("hough" if tuned and tuned.detector == "hough" else "boosted"))
    counter, done = Counter(tuned.stills(chosen) if tuned else chosen, backend.value, model, device=device), count(1)
    if tuned:
        tuned.check_model(counter.model)

    with progress_bar("Searching") as progress:

        def tell(result: "Census | VehdetError", places: list["Place"]) -> None:
            if isinstance(result, VehdetError):
                print("vehdet:", result, file=sys.stderr)
            else:
                print(*_describe(result, places), sep="\n")
            progress(next(done), len(pictures))

        failed = formation_files(
            pictures,
            output,
            counter,
            activity=activity,
            annotated=annotated,
            gsd=None if gsd is None else check_gsd(gsd),
            site=marked,
            spacing=spacing,
            boundary=tuned.formations if tuned else None,
            tell=tell,
        )
    print("Wrote", ", ".join(str(path) for path in (output, activity, annotated) if path))
    if failed:
        raise VehdetError(f"{failed} of {len(pictures)} pictures could not be searched")


def _describe(census: "Census", places: list["Place"]) -> Iterator[str]:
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
