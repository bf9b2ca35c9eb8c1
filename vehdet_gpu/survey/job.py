"""The whole of `vehdet survey`, from the files of a flight to a folder of results."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from vehdet_gpu.detecting.run import Options
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage import picture_at
from vehdet_gpu.io.receipts import claimed
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.sites.site import Site, load_site
from vehdet_gpu.survey.figures import Figures
from vehdet_gpu.survey.recording import Part, Recording
from vehdet_gpu.survey.report import write_report
from vehdet_gpu.survey.study import Study
from vehdet_gpu.survey.tables import TABLES, write_tables
from vehdet_gpu.tracking.glimpses import Sight
from vehdet_gpu.tracking.job import mapping
from vehdet_gpu.tracking.tables import track_writer
from vehdet_gpu.tracking.tracker import Tracker

REPORT, TRACKS, MAP = "report.html", "tracks.csv", "tracks.geojson"
FILES = (REPORT, *TABLES, TRACKS, MAP)
MIN_INTERVAL_MIN, MAX_INTERVAL_MIN = 0.25, 1440


class Outcome(NamedTuple):
    figures: Figures
    parts: list[Part]


def survey(
    sources: Sequence[Path | str],
    folder: Path | str,
    *,
    site: Site | Path | str | None = None,
    interval_min: float = 15,
    start: datetime | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Outcome:
    """Leave the report, the tables and the tracks in `folder`.

    `start` is the local time of the first frame, in place of the flight record's. `options` are the fields of
    `Options`. Damage is not an exception here: each part's `summary.damage` tells of it, and so does the report.
    """
    if not MIN_INTERVAL_MIN <= interval_min <= MAX_INTERVAL_MIN:
        raise VehdetError(
            f"--interval is in minutes, from {MIN_INTERVAL_MIN} to {MAX_INTERVAL_MIN}, not {interval_min:g}"
        )
    place = load_site(site) if isinstance(site, Path | str) else site
    recording = Recording([Path(source) for source in sources], Options(**options), progress, place)
    with claimed(Path(folder), FILES, "survey"):
        figures = write_survey(recording, recording.parts, Path(folder), place, interval_min, start)
    return Outcome(figures, recording.parts)


def write_survey(
    frames: Iterable[Sight],
    parts: Sequence[Part],
    folder: Path,
    site: Site | None,
    interval_min: float = 15,
    start: datetime | None = None,
) -> Figures:
    """Everything after detection. Without a site, the reference picture is the first frame of the first part."""
    tracker, study, to_wgs84 = Tracker(site), Study(site), mapping(site)
    with ExitStack() as stack:
        names = [TRACKS, MAP] if to_wgs84 else [TRACKS]
        writers = [stack.enter_context(track_writer(folder / name, to_wgs84)) for name in names]
        for tracks in tracker.run(frames):
            study.add(tracks, tracker.reference_gsd)
            for write in writers:
                write(tracks)
        reference = site.reference if site else picture_at(parts[0].path, fps=parts[0].fps)
    if not to_wgs84:
        (folder / MAP).unlink(missing_ok=True)  # an earlier survey's, which would pass for this one's
    figures = Figures(study, 60 * interval_min, start or parts[0].clock)
    write_tables(figures, folder)
    write_report(folder / REPORT, figures, parts, reference, tracker.reference_gsd)
    return figures
