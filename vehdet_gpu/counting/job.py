"""What `vehdet count` does: pictures in, files out."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from vehdet_gpu.counting import folders, tables
from vehdet_gpu.counting.census import Census, take_census
from vehdet_gpu.counting.counter import Counter
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import check_output
from vehdet_gpu.settings import check_gsd
from vehdet_gpu.sites.site import Site


@dataclass(frozen=True)
class Outputs:
    vehicles: Path  # .csv or .geojson
    counts: Path | None = None
    dota: Path | None = None  # these three are folders
    yolo: Path | None = None
    annotated: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in vars(self).values() if path]

    def check(self, inputs: Sequence[Path | None]) -> None:
        check_output(self.vehicles, tables.VEHICLE_SUFFIXES, inputs)
        if self.counts:
            check_output(self.counts, (".csv",), inputs)
        if len({path.resolve() for path in self.paths}) < len(self.paths):
            raise VehdetError("two of the outputs have the same name")


def count_files(
    pictures: Sequence[Path],
    outputs: Outputs,
    counter: Counter,
    gsd: float | None = None,
    site: Site | None = None,
    tell: Callable[[Census | VehdetError], object] = lambda result: None,
) -> int:
    """Returns how many pictures failed; `tell` hears of each as it ends. If all fail, no file is touched."""
    outputs.check(pictures)
    gsd = None if gsd is None else check_gsd(gsd)
    kinds = (outputs.dota, ".txt", folders.dota), (outputs.yolo, ".txt", folders.yolo)
    writers: list[tables.Writer] = [
        folders.Folder(path, suffix, content, pictures)
        for path, suffix, content in (*kinds, (outputs.annotated, ".jpg", folders.annotated))
        if path
    ]
    failed = 0
    with ExitStack() as files:
        if outputs.counts:
            writers.insert(0, files.enter_context(tables.count_table(outputs.counts)))
        if outputs.vehicles.suffix.lower() == ".geojson":
            writers.insert(0, files.enter_context(tables.vehicle_map(outputs.vehicles)))
        else:
            writers.insert(0, files.enter_context(tables.vehicle_table(outputs.vehicles, bool(site and site.places))))
        for result in take_census(pictures, counter, gsd, site):
            try:
                for write in writers if isinstance(result, Census) else ():
                    write(result)  # type: ignore[arg-type]
            except VehdetError as error:
                result = error
            failed += isinstance(result, VehdetError)
            tell(result)
        if failed == len(pictures):
            raise VehdetError("no picture could be counted, so nothing was written")
    return failed
