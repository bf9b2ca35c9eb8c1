"""What `vehdet count` does: pictures in, files out."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from vehdet_gpu.counting import folders, tables
from vehdet_gpu.counting.census import Census, take_census
from vehdet_gpu.counting.counter import Counter
from vehdet_gpu.counting.overlay import annotated
from vehdet_gpu.counting.settings import CountSettings
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import check_distinct, check_output
from vehdet_gpu.io.pictures.files import encoded
from vehdet_gpu.sites.site import Site, load_site
from vehdet_gpu.tuned import load_tuned
from vehdet_gpu.tuned.boundary import Boundary

Result = TypeVar("Result")


class Outputs(NamedTuple):
    vehicles: Path  # .csv or .geojson
    counts: Path | None = None
    dota: Path | None = None  # these three are folders
    yolo: Path | None = None
    annotated: Path | None = None

    def check(self, inputs: Sequence[Path | None]) -> None:
        check_output(self.vehicles, tables.VEHICLE_SUFFIXES, inputs)
        if self.counts:
            check_output(self.counts, (".csv",), inputs)
        check_distinct(*self)


def load_inputs(
    site: Path | None, settings: Path | None, method: str | None, false_alarms: float | None, **options: Any
) -> tuple[Counter, Site | None, Boundary | None]:
    """What a command's files and options come to. Tuned settings bring their method. `options` go to `Counter`."""
    marked, tuned = load_site(site) if site else None, load_tuned(settings) if settings else None
    chosen = CountSettings(method or ("hough" if tuned and tuned.detector == "hough" else "boosted"))
    chosen = chosen if false_alarms is None else replace(chosen, false_alarms=false_alarms)
    counter = Counter(tuned.stills(chosen) if tuned else chosen, **options)
    if tuned:
        tuned.check_model(counter.model)
    return counter, marked, tuned.formations if tuned else None


def count_files(
    pictures: Sequence[Path],
    outputs: Outputs,
    counter: Counter,
    gsd: float | None = None,
    site: Site | None = None,
    tell: Callable[[Census | VehdetError], object] = lambda result: None,
) -> None:
    """`tell` hears of each picture as it ends. If all fail, no file is touched."""
    outputs.check(pictures)
    kinds = [
        (outputs.dota, ".txt", folders.dota),
        (outputs.yolo, ".txt", folders.yolo),
        (outputs.annotated, ".jpg", lambda census: encoded(annotated(census), ".jpg")),
    ]
    each = [(folders.Folder(path, suffix, pictures), content) for path, suffix, content in kinds if path]
    with ExitStack() as files:
        writers = [files.enter_context(tables.vehicle_table(outputs.vehicles, bool(site and site.places)))]
        writers += [files.enter_context(tables.count_table(outputs.counts))] if outputs.counts else []

        def write(census: Census) -> Census:
            for writer in writers:
                writer(census)
            for folder, content in each:
                folder.write(census.picture.path, content(census))
            return census

        write_each(take_census(pictures, counter, gsd, site), write, tell)


def write_each(
    results: Iterable[Census | VehdetError],
    write: Callable[[Census], Result],
    tell: Callable[[Result | VehdetError], object],
) -> None:
    """One picture's error does not stop the rest. It raises only if none could be written."""
    written = 0
    for result in results:
        try:
            outcome = result if isinstance(result, VehdetError) else write(result)
        except VehdetError as error:
            outcome = error
        written += not isinstance(outcome, VehdetError)
        tell(outcome)
    if not written:
        raise VehdetError("no picture could be counted, so nothing was written")
