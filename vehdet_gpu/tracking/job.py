"""The whole of `vehdet track`, from a source to its output files."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vehdet_gpu.detecting.job import overlay
from vehdet_gpu.detecting.run import Options, Run, Summary
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.footage import picture_at
from vehdet_gpu.io.footage.video_writer import check_overlay
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.settings import check_gsd
from vehdet_gpu.tracking.glimpses import sights
from vehdet_gpu.tracking.overlay import TrackPainter
from vehdet_gpu.tracking.records import Tracks
from vehdet_gpu.tracking.tables import ToWgs84, check_tracks_output, track_writer
from vehdet_gpu.tracking.tracker import Tracker

if TYPE_CHECKING:
    from vehdet_gpu.sites.site import Site


@dataclass
class Tally:
    """What a tracker gave."""

    site_gsd: float | None = None  # if its metres are the site's
    vehicles: int = 0
    elsewhere: list[tuple[float, float]] = field(default_factory=list)  # seconds, of each stretch off ground 0
    _away: bool = False

    def add(self, tracks: Tracks) -> None:
        self.vehicles += len(tracks.ended)
        if tracks.ground:
            self.elsewhere.append((self.elsewhere.pop()[0] if self._away else tracks.time_s, tracks.time_s))
        self._away = bool(tracks.ground)


class Outcome(NamedTuple):
    summary: Summary
    tally: Tally


def track(
    source: Path,
    output: Path,
    *,
    video: Path | None = None,
    site: Path | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Outcome:
    """Write the tracks of a source to `output`, and draw them in `video`. The rest is as for `detect`."""
    from vehdet_gpu.sites.site import load_site

    chosen, place = Options(**options), load_site(site) if site else None
    inputs = [source, site, *chosen.files]
    check_tracks_output(output, inputs, bool(place and place.georeferenced))
    if video:
        check_overlay(video, inputs)
    tally = Tally(place.gsd if place else None)
    with (
        Run(source, chosen, progress, fallback=partial(site_scale, place, source, chosen.fps)) as run,
        overlay(run.footage, video, TrackPainter().draw) as draw,
        track_writer(output, mapping(place)) as write,
    ):
        for tracks in Tracker(place).run(sights(run, run.footage.fps)):
            write(tracks)
            draw(tracks)
            tally.add(tracks)
    return Outcome(run.summary, tally)


def site_scale(site: "Site | None", source: Path, fps: float | None) -> tuple[float, str] | None:
    """The GSD of the first frame by the site, for a road too quiet to tell its own."""
    if site and site.gsd:
        first = picture_at(source, fps=fps)
        with suppress(VehdetError):
            return check_gsd(site.gsd_of(site.register(first), first.shape) or 0), "site"
    return None


def mapping(site: "Site | None") -> ToWgs84 | None:
    """From metres on a site's ground to the Earth, if it has the control points."""
    if site and site.georeferenced and (gsd := site.gsd):
        return lambda metres: site.to_wgs84(metres / gsd)
    return None
