"""The whole of `vehdet track`, from a source to its output files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vehdet_gpu.detecting.job import overlay
from vehdet_gpu.detecting.run import Options, Run, Summary
from vehdet_gpu.io.footage.video_writer import VIDEO_SUFFIXES
from vehdet_gpu.io.output import check_output
from vehdet_gpu.progress import Progress, no_progress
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
        check_output(video, VIDEO_SUFFIXES, inputs)
    tally = Tally()
    with (
        Run(source, chosen, progress) as run,
        overlay(run.footage, video, TrackPainter().draw) as draw,
        track_writer(output, mapping(place)) as write,
    ):
        for tracks in Tracker(place).run(sights(run, run.footage.fps)):
            write(tracks)
            draw(tracks)
            tally.add(tracks)
    return Outcome(run.summary, tally)


def mapping(site: "Site | None") -> ToWgs84 | None:
    """From metres on a site's ground to the Earth, if it has the control points."""
    if site and site.georeferenced and (gsd := site.gsd):
        return lambda metres: site.to_wgs84(metres / gsd)
    return None
