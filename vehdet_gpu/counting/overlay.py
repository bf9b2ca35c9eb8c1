"""A picture with its count drawn on it."""

import cv2
import numpy as np

from vehdet_gpu.counting.census import Census
from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.geometry.homography import project, resizing
from vehdet_gpu.io.pictures.overlay import FONT, OUTLINE, POINTER, SHADE, SUBPIXEL_BITS, fixed_point

MAX_SIDE = 8192
PATCH_COLOURS = {"empty": (90, 190, 255), "full": (255, 110, 200)}


def annotated(census: Census) -> np.ndarray:
    """RGB, with the vehicles, the site's zones and their counts, and the control patches."""
    raster, placing = census.picture.raster, census.picture.placing
    canvas = raster.overview(MAX_SIDE).copy()
    reduce, size = resizing(raster.size[::-1], canvas.shape), max(0.45, max(canvas.shape) / 2200)
    weight = max(1, round(0.12 / census.picture.gsd * reduce[0, 0]))

    def outline(polygons: np.ndarray, colour: tuple[int, int, int]) -> None:
        points = list(fixed_point(project(reduce, polygons)))
        cv2.polylines(canvas, points, True, colour, weight, cv2.LINE_AA, SUBPIXEL_BITS)

    def caption(text: str, at: np.ndarray) -> None:
        (wide, tall), below = cv2.getTextSize(text, FONT, size, 1)
        box = np.array([wide + 2 * below, tall + 2 * below])
        x, y = np.minimum(at, canvas.shape[1::-1] - box).clip(0).astype(int).tolist()
        cv2.rectangle(canvas, (x, y, *box.tolist()), SHADE, cv2.FILLED)
        cv2.putText(canvas, text, (x + below, y + below + tall), FONT, size, POINTER, 1, cv2.LINE_AA)

    outline(box_corners(census.vehicles.boxes), OUTLINE)
    if placing:
        for patch in placing.site.patches:
            outline(placing.outline(patch)[None], PATCH_COLOURS[patch.state])
        for zone, tally in zip(placing.site.places, census.zones, strict=True):
            if tally.in_view:
                outline((corners := placing.outline(zone))[None], POINTER)
                caption(f"{zone.name}: {tally.vehicles}", project(reduce, corners[corners.sum(1).argmin()]))
    caption(f"Vehicles: {len(census.vehicles):,}", np.array([0, len(canvas)]))
    return canvas
