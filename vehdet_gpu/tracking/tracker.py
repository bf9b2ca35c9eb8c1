"""Detections in, tracks out."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from vehdet_gpu.geometry.homography import carry, turn_at
from vehdet_gpu.geometry.points import inset, middle
from vehdet_gpu.records import Detections
from vehdet_gpu.tracking.absent import MAX_BRIDGED_S
from vehdet_gpu.tracking.glimpses import Glimpse, Sight, sights
from vehdet_gpu.tracking.ground import Ground, View
from vehdet_gpu.tracking.identities import Identities
from vehdet_gpu.tracking.motion import Boxes
from vehdet_gpu.tracking.records import Tracks, places
from vehdet_gpu.tracking.smoothing import Moment, rows_for

if TYPE_CHECKING:
    from vehdet_gpu.detector import Detector
    from vehdet_gpu.sites.site import Site

DELAY_S = MAX_BRIDGED_S + 0.5  # rows wait this long, to learn whether a lost vehicle comes back
BLOCK_S = 2.0  # and are then given this many seconds at a time
EDGE_WEIGHT = 0.02  # of the size of a box that the picture's edge may have cut


class Tracker:
    """Follows vehicles through one recording. Its memory does not grow with the recording's length.

    Args:
        site: fixes the ground to its reference picture and scale, and drops the rows in its areas to leave out.
    """

    def __init__(self, site: "Site | None" = None) -> None:
        self._site, self._ground, self._identities = site, Ground(site), Identities()
        self._moments: list[Moment] = []
        self._given = 0  # how many of the moments have had their rows
        self._open: set[int] = set()  # ids that have had rows and have not ended

    @property
    def reference_gsd(self) -> float:
        """Ground positions over this are pixels of the site's reference picture, or of the first frame."""
        return self._ground.reference_gsd

    def follow(self, detector: "Detector", frames: Iterable[Any], fps: float) -> Iterator[Tracks]:
        """Detect and track. `frames` are as for `Detector.run`; if they carry timestamps, `fps` is their usual rate."""
        return self.run(sights(detector.detect(detector.shots(frames, fps)), fps))

    def run(self, frames: Iterable[Sight]) -> Iterator[Tracks]:
        """One `Tracks` for each frame, in order, a few seconds of footage behind the input."""
        for frame in frames:
            yield from self.update(*frame)
        yield from self.finish()

    def update(self, detections: Detections, glimpse: Glimpse | None = None) -> list[Tracks]:
        """Take the next frame, and return the earlier ones that are now settled.

        Without glimpses the ground drifts, and a stopped vehicle keeps its id but has no rows while it stands.
        """
        ground, time_s = self._ground, detections.time_s
        view = ground.place(detections, glimpse)
        settled = self._release(len(self._moments), True) if self._has_left(ground.number) else []
        size = ground.size or (math.inf, math.inf)
        sightings = self._identities.see(_on_ground(detections, view, size), time_s)
        if glimpse and view.sure:
            sightings = np.concatenate([sightings, self._identities.look(glimpse, view.to_ground, time_s)])
        stretch = 1 if ground.measured else detections.gsd / abs(turn_at(view.to_ground, middle(ground.size or (0, 0))))
        usable = view.sure and detections.status != "unregistered"
        moments = self._moments
        moments.append(
            Moment(detections.frame, time_s, sightings, view.to_ground, ground.number, usable, size, stretch)
        )
        if time_s - moments[self._given].time_s >= DELAY_S + BLOCK_S:
            settled += self._release(sum(moment.time_s <= time_s - DELAY_S for moment in moments), False)
        return settled

    def finish(self) -> list[Tracks]:
        """The frames that are still held back."""
        self._ground.check()
        return self._release(len(self._moments), True) if self._moments else []

    def _has_left(self, ground: int) -> bool:
        return bool(self._moments) and self._moments[-1].ground != ground

    def _release(self, stop: int, last: bool) -> list[Tracks]:
        moments, identities = self._moments, self._identities
        if last:
            moments[-1] = moments[-1]._replace(sightings=np.concatenate([moments[-1].sightings, identities.standing()]))
            identities.forget()
        given = moments[self._given : stop]
        rows = [self._kept(each) for each in rows_for(moments, slice(self._given, stop), identities.ids, MAX_BRIDGED_S)]

        old = sum(moment.time_s < given[-1].time_s - MAX_BRIDGED_S for moment in moments)
        self._moments, self._given = ([], 0) if last else (moments[old:], stop - old)
        serials = np.unique(np.concatenate([[], *(moment.sightings["serial"] for moment in self._moments)]))
        recent = {serial: identities.ids[serial] for serial in serials.astype(int).tolist() if serial in identities.ids}
        identities.ids = recent | identities.alive()
        self._open.update(np.concatenate([each["id"] for each in rows]).tolist())
        ended = tuple(sorted(self._open.difference(identities.ids.values())))
        self._open.difference_update(ended)
        return [
            Tracks(m.frame, m.time_s, each, m.to_ground, m.size, m.ground, m.usable, ended if m is given[-1] else ())
            for m, each in zip(given, rows, strict=True)
        ]

    def _kept(self, rows: np.ndarray) -> np.ndarray:
        if not (self._site and self._site.leave_out and len(rows)) or rows["ground"][0]:
            return rows
        return rows[~self._site.left_out(places(rows) / self.reference_gsd)]


def _on_ground(detections: Detections, view: View, size: tuple[float, float]) -> Boxes:
    count = len(detections) if view.sure else 0
    pixels, length = (detections.x + 1j * detections.y)[:count], detections.length[:count]
    ahead = np.exp(1j * np.radians(detections.heading_deg[:count]))
    at, beyond = carry(view.to_ground, np.array([pixels, pixels + ahead]))
    gsd = abs(beyond - at)
    weight = np.where(inset(pixels, size) > 0.6 * length, 1, EDGE_WEIGHT)
    return Boxes(
        at, (beyond - at) / gsd, length * gsd, detections.width[:count] * gsd, detections.score[:count], weight
    )
