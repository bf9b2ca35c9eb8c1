"""A picture laid on its site: which of its vehicles, and how much of its ground, lie in each marked area."""

from typing import NamedTuple

import cv2
import numpy as np

from vehdet_gpu.counting.calibration import Evidence
from vehdet_gpu.counting.vehicles import Vehicles
from vehdet_gpu.geometry.homography import project, resizing
from vehdet_gpu.io.pictures.rasters import Raster
from vehdet_gpu.sites.marks import Area
from vehdet_gpu.sites.site import Site

REGISTERED_SIDE = 2048
SAMPLES = 96  # along each side of an area's bounds


class Extent(NamedTuple):
    """The part of an area that a picture shows and that is not left out."""

    area_m2: float
    share: float  # of what is not left out


class Placing:
    """Raises VehdetError if the picture does not register."""

    def __init__(self, site: Site, raster: Raster) -> None:
        overview = raster.overview(REGISTERED_SIDE)
        self.site, self._shape = site, raster.size[::-1]
        self.to_site = site.register(overview) @ resizing(self._shape, overview.shape)
        self.to_picture = np.linalg.inv(self.to_site)
        self._aspect = raster.aspect

    @property
    def gsd(self) -> float | None:
        """Of the picture, by the site's scale."""
        return self.site.gsd_of(self.to_site, self._shape)

    def places(self, vehicles: Vehicles) -> np.ndarray:
        """[N, 2] in pixels of the site's reference picture."""
        return project(self.to_site, vehicles.centres)

    def outline(self, area: Area) -> np.ndarray:
        """[N, 2] in pixels of the picture."""
        return project(self.to_picture, area.polygon)

    def extent(self, area: Area, gsd: float) -> Extent:
        low, high = area.polygon.min(0), area.polygon.max(0)
        points = low + (high - low) * (np.indices((SAMPLES, SAMPLES)).reshape(2, -1).T + 0.5) / SAMPLES
        points = points[area.contains(points)]
        counted = project(self.to_picture, points[~self.site.left_out(points)]) + 0.5
        seen = int(((counted >= 0) & (counted < self._shape[::-1])).all(1).sum())
        whole_m2 = cv2.contourArea(self.outline(area).astype(np.float32)) * gsd * gsd * self._aspect
        return Extent(whole_m2 * seen / max(len(points), 1), seen / max(len(counted), 1))

    def evidence(self, state: str, candidates: Vehicles, gsd: float) -> Evidence:
        """What the control patches that are "empty" or "full" hold."""
        patches, places = [patch for patch in self.site.patches if patch.state == state], self.places(candidates)
        within = np.any([np.zeros(len(places), bool), *(patch.contains(places) for patch in patches)], axis=0)
        return Evidence(candidates.score[within], sum(self.extent(patch, gsd).area_m2 for patch in patches))
