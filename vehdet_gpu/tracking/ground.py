"""Where each frame lies on the ground: its motion is chained frame to frame, and pinned to key pictures."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import carry, similarity, turn_at
from vehdet_gpu.geometry.points import middle
from vehdet_gpu.records import GSD_SOURCES, Detections
from vehdet_gpu.settings import scale_conflict
from vehdet_gpu.sites.registration import register
from vehdet_gpu.tracking.glimpses import Glimpse
from vehdet_gpu.tracking.keys import Key

if TYPE_CHECKING:
    from vehdet_gpu.sites.site import Site

MAX_KEYS = 8
MIN_OVERLAP, GOOD_OVERLAP, GOOD_SHARE = 0.25, 0.6, 0.45  # short of "good", a glimpse becomes a key itself
MEMORY_S = 1.0  # no frame is compared with one older than this
SEARCH_EVERY_S, SITE_PATIENCE_S = 5.0, 180.0
LEVELLING = 0.25
MAX_STRETCH = 5.0  # between a view's scale at any corner and its GSD, which may be a given one held through a climb


class View(NamedTuple):
    """One frame's place."""

    time_s: float
    to_ground: np.ndarray  # [3, 3] from its pixels to metres
    sure: bool  # false from a break in the camera's motion until a glimpse mends it


class Ground:
    """Ground 0 is the reference picture of the site, or else the first frame, at `reference_gsd` metres a pixel."""

    def __init__(self, site: "Site | None" = None) -> None:
        self._site = site
        self.number = self._last_number = int(site is not None)
        self.reference_gsd = (site.gsd if site else None) or 0.0
        self.size: tuple[int, int] | None = None  # of the frames, once a glimpse has told it
        self._views: dict[int, View] = {}
        self._keys: list[Key] = []
        self._next_search_s = -math.inf
        self._refusal: str | None = None
        self._patience_s, self._scale_agrees = math.inf, False

    @property
    def measured(self) -> bool:
        """Whether metres come from the site, rather than from each frame's GSD."""
        return bool(self._site and self._site.gsd and not self.number)

    def place(self, detections: Detections, glimpse: Glimpse | None) -> View:
        frame, time_s = detections.frame, detections.time_s
        self._views[frame] = self._chained(detections)
        while (oldest := next(iter(self._views))) < frame - 2 and self._views[oldest].time_s < time_s - MEMORY_S:
            del self._views[oldest]
        if glimpse:
            self.size = glimpse.size
            self._leave_if_warped(detections)
            self._pin(frame, glimpse, detections.gsd)
            if self.measured and not self._scale_agrees and self._views[frame].sure:
                self._compare_scales(detections, glimpse)
        if time_s > self._patience_s:
            self.check()
        return self._views[frame]

    def check(self) -> None:
        """Refuse footage in which the site has not been found, or whose scale is not the site's."""
        if self._refusal:
            raise VehdetError(self._refusal)

    def _chained(self, detections: Detections) -> View:
        time_s, camera = detections.time_s, detections.camera
        if camera and (earlier := self._views.get(camera.earlier_frame)):
            return View(time_s, _normal(earlier.to_ground @ camera.to_earlier), earlier.sure)
        if not self._views:
            self.reference_gsd = self.reference_gsd or detections.gsd
            return View(time_s, similarity(detections.gsd, 0), True)
        *_, before, last = [*self._views.values()] * 2
        guess = last.to_ground
        if before.sure and last.sure:
            guess = _normal(guess @ np.linalg.inv(before.to_ground) @ guess)
        return View(time_s, guess, self.size is None)

    def _leave_if_warped(self, detections: Detections) -> None:
        """Where no key picture can hold the chain, it may drift to a view that no camera has. New ground begins."""
        assert self.size
        to_ground, far = self._views[detections.frame].to_ground, complex(*self.size)
        scales = [abs(turn_at(to_ground, point)) / detections.gsd for point in (0j, far, far.real, 1j * far.imag)]
        if not all(1 / MAX_STRETCH < scale < MAX_STRETCH for scale in scales):
            self.number = self._last_number = self._last_number + 1
            self._views = {detections.frame: View(detections.time_s, similarity(detections.gsd, 0), True)}

    def _compare_scales(self, detections: Detections, glimpse: Glimpse) -> None:
        """They must agree at some time, if not at once: after a cut, the footage's own is stale for a while."""
        by_site = abs(turn_at(self._views[detections.frame].to_ground, middle(glimpse.size)))
        conflict = scale_conflict(by_site, GSD_SOURCES["site"], detections.gsd, GSD_SOURCES[detections.gsd_source])
        self._scale_agrees = not conflict
        self._object(conflict, detections.time_s)

    def _object(self, refusal: str | None, time_s: float) -> None:
        """The footage will be refused for this, unless None withdraws it in time."""
        self._refusal = refusal
        self._patience_s = min(self._patience_s, time_s + SITE_PATIENCE_S) if refusal else math.inf

    def _pin(self, frame: int, glimpse: Glimpse, gsd: float) -> None:
        time_s, guess, sure = self._views[frame]
        found, good = self._locate(glimpse, guess)
        lost = jumped = found is None and not sure
        if lost and not Key(glimpse, guess, 0).textured:
            return
        searching = lost or (self.number and time_s >= self._next_search_s)
        if searching and (home := self._home(glimpse, gsd, time_s)) is not None:
            self.number = 0
            found, good = self._locate(glimpse, home)
            found, jumped = home if found is None else found, True
        elif lost:
            found = self._resume(glimpse, gsd)
        found = guess if found is None else found
        if not good:
            found, jumped = self._add_key(glimpse, found, gsd), jumped or sure

        # The other chains share this one's drift, but not its noise: they are moved half the way.
        fix = _normal(found) @ np.linalg.inv(guess)
        for other, view in self._views.items():
            share = 1 if other == frame or jumped or not (sure or view.sure) else 0.5 if sure else 0
            mended = _normal((share * fix + (1 - share) * np.eye(3)) @ view.to_ground)
            self._views[other] = View(view.time_s, mended, True)

    def _locate(self, glimpse: Glimpse, guess: np.ndarray) -> tuple[np.ndarray | None, bool]:
        """By the oldest key that serves, as it has drifted least."""
        overlaps = [(key.overlap(glimpse, guess), key) for key in self._keys if key.ground == self.number]
        best = None
        for overlap, key in sorted(overlaps, key=lambda pair: -min(pair[0], GOOD_OVERLAP)):
            if overlap < (MIN_OVERLAP if best is None else GOOD_OVERLAP):
                break
            if result := key.locate(glimpse, guess):
                if overlap >= GOOD_OVERLAP and result[1] >= GOOD_SHARE:
                    return result[0], True
                best = result[0] if best is None else best
        return best, False

    def _home(self, glimpse: Glimpse, gsd: float, time_s: float) -> np.ndarray | None:
        """Search for the glimpse on ground 0, with no guess at where it is."""
        self._next_search_s = time_s + SEARCH_EVERY_S
        if not self._site:
            return self._search(glimpse, self._keys[0]) if self._keys else None
        first = not any(key.ground == 0 for key in self._keys)
        try:
            to_reference = self._site.register(glimpse.pixels) @ np.linalg.inv(glimpse.to_frame)
        except VehdetError as error:
            if first:
                self._object(f"the footage {error}", time_s)
            return None
        if first:
            self.reference_gsd = self._site.gsd or gsd / abs(turn_at(to_reference, middle(glimpse.size)))
            self._object(None, time_s)
            self._keys = []
        return similarity(self.reference_gsd, 0) @ to_reference

    def _search(self, glimpse: Glimpse, key: Key) -> np.ndarray | None:
        try:
            return key.to_ground @ register(glimpse.pixels, key.glimpse.pixels) @ np.linalg.inv(glimpse.to_frame)
        except VehdetError:
            return None

    def _resume(self, glimpse: Glimpse, gsd: float) -> np.ndarray:
        """From the latest key, or else on new ground."""
        own = [key for key in self._keys if key.ground == self.number]
        if own and (found := self._search(glimpse, own[-1])) is not None:
            return found
        self.number = self._last_number = self._last_number + 1
        return similarity(gsd, 0)

    def _add_key(self, glimpse: Glimpse, to_ground: np.ndarray, gsd: float) -> np.ndarray:
        first = next((key for key in self._keys if key.ground == self.number), None)
        if first and not first.overlap(glimpse, to_ground):
            # A slight tilt of the first picture, carried far, would run into its horizon. The camera looks down.
            below = middle(glimpse.size)
            turn = turn_at(to_ground, below)
            turn *= gsd / abs(turn)
            level = similarity(turn, carry(to_ground, below) - turn * below)
            to_ground = (1 - LEVELLING) * to_ground / (to_ground[2] @ (below.real, below.imag, 1)) + LEVELLING * level
        self._keys.append(Key(glimpse, to_ground, self.number))
        if len(self._keys) > MAX_KEYS:
            del self._keys[1]
        return to_ground


def _normal(homography: np.ndarray) -> np.ndarray:
    return homography / homography[2, 2]
