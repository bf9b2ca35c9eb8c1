"""From reference pixels to the Earth, by control points."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import distortion, frame_corners, project, zoom
from vehdet_gpu.sites.marks import ControlPoint

MIN_POINTS = 4
MAX_MISS_M, MAX_MISS_SHARE = 2.0, 0.02  # a point may miss the fit by the larger of these; the share is of their span


class Georeference:
    def __init__(self, points: Sequence[ControlPoint], shape: tuple[int, ...]) -> None:
        from pyproj import Proj

        if len(points) < MIN_POINTS:
            raise VehdetError(f"control_points: there are {len(points)}, and map positions need {MIN_POINTS} or more")
        self._plane = Proj(proj="aeqd", ellps="WGS84", lat_0=points[0].latitude, lon_0=points[0].longitude)
        east, north = self._plane([point.longitude for point in points], [point.latitude for point in points])
        pixels, ground = np.array([point.pixel for point in points]), np.c_[east, np.negative(north)]
        fit, _ = cv2.findHomography(pixels, ground)
        if fault := "cannot be found" if fit is None else distortion(fit, frame_corners(shape)):
            raise VehdetError(
                f"control_points: the fit {fault}. Check each position, that latitude and longitude are not swapped, "
                "and that the points are spread over the picture with no three in line"
            )
        miss = np.hypot(*(project(fit, pixels) - ground).T)
        if miss.max() > max(MAX_MISS_M, MAX_MISS_SHARE * np.hypot(*np.ptp(ground, axis=0))):
            raise VehdetError(f"control_points[{miss.argmax()}]: it is {miss.max():.1f} m off the fit to all of them")
        self._to_ground = fit  # metres east and south
        self.gsd = zoom(fit, frame_corners(shape).mean(0))

    def to_wgs84(self, points: ArrayLike) -> np.ndarray:
        """[..., 2] pixels to [..., 2] longitude and latitude, in GeoJSON's order."""
        ground = project(self._to_ground, points)
        return np.stack(self._plane(ground[..., 0], -ground[..., 1], inverse=True), axis=-1)
