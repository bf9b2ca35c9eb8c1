"""Methods without a classifier. Each has one setting, of which the best is reported."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from cpu_reference.formulas import in_lane, offsets
from cpu_reference.layout import BOX, ONE, SCORE_ONE

from .samples import Sample
from .windows import suppressed

BLOB_M2 = (2, 70)
STRUCTURE_M = 3.0  # a top hat keeps what is narrower than this
SEARCH_M = 5.0  # round a cluster
MOG2_PICTURES = 20


def clusters_alone(sample: Sample, margin_m: float) -> np.ndarray:
    """A box round the vectors of each cluster, scored by their number."""
    boxes, limits = np.zeros(len(sample.clusters), BOX), sample.limits
    for k, cluster in enumerate(sample.clusters):
        near = sample.vectors[in_lane(cluster, sample.vectors, limits["along"], limits["across"], limits)[0]]
        ux, uy = np.array([cluster["vx"], cluster["vy"]]) / np.hypot(cluster["vx"], cluster["vy"])
        reach = np.array(offsets((near["x"] - cluster["x"]) / ONE, (near["y"] - cluster["y"]) / ONE, ux, uy))
        sizes = reach.max(1, initial=0) - reach.min(1, initial=0) + margin_m / sample.gsd
        place = cluster["x"] / ONE, cluster["y"] / ONE, ux, uy
        boxes[k] = *place, *sizes, cluster["vx"], cluster["vy"], len(near) * SCORE_ONE, k
    return suppressed(sample, boxes)


def top_hat(sample: Sample, contrast: float) -> np.ndarray:
    disc = _disc(STRUCTURE_M / sample.gsd)
    hats = [cv2.morphologyEx(sample.picture, kind, disc) > contrast for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)]
    opened = [cv2.morphologyEx(hat.astype(np.uint8), cv2.MORPH_OPEN, _disc(0.7 / sample.gsd)) for hat in hats]
    return suppressed(sample, np.concatenate([_moving(sample, _blobs(sample, mask)) for mask in opened], dtype=BOX))


def contours(sample: Sample, edge: float) -> np.ndarray:
    """Canny edges and Harris corners near the clusters, closed into regions."""
    harris = cv2.cornerHarris(sample.picture, 3, 3, 0.04)
    marks = (cv2.Canny(sample.picture, edge / 2, edge) > 0) | (harris > 0.02 * harris.max())
    near = np.zeros_like(sample.picture)
    for cluster in sample.clusters:
        cv2.circle(near, (cluster["x"] // ONE, cluster["y"] // ONE), round(SEARCH_M / sample.gsd), 1, -1)
    closed = cv2.morphologyEx(marks * near, cv2.MORPH_CLOSE, _disc(1 / sample.gsd))
    regions = cv2.morphologyEx(closed, cv2.MORPH_OPEN, _disc(1 / sample.gsd))
    return suppressed(sample, _moving(sample, _blobs(sample, regions)))


def mog2(sample: Sample, variance: float) -> np.ndarray:
    """OpenCV's background model, taught on the last two seconds or so, warped on to this frame."""
    pictures: list[np.ndarray] = []
    h, past = np.eye(3), sample
    while past.earlier and len(pictures) < MOG2_PICTURES:
        h, past = past.camera["h"].reshape(3, 3) @ h, past.earlier
        flags, seen = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, sample.picture.copy()
        pictures.append(cv2.warpPerspective(past.picture, h, seen.shape[::-1], seen, flags, cv2.BORDER_TRANSPARENT))
    model = cv2.createBackgroundSubtractorMOG2(MOG2_PICTURES, variance, detectShadows=False)
    model.setBackgroundRatio(0.6)  # with so short a past, a passing vehicle would otherwise count as ground
    for picture in [*reversed(pictures), sample.picture]:
        mask = model.apply(picture)
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _disc(1 / sample.gsd))
    return _blobs(sample, cv2.morphologyEx(closed, cv2.MORPH_OPEN, _disc(1 / sample.gsd)))


METHODS = {
    "motion clusters alone": (clusters_alone, (0.0, 0.5, 1.0)),
    "top-hat blobs": (top_hat, (15, 30, 50, 75)),
    "Canny and Harris contours": (contours, (60, 150, 300, 500)),
    "MOG2 on registered frames": (mog2, (8, 16, 40, 100)),
}


def _disc(diameter: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(diameter) | 1,) * 2)


def _blobs(sample: Sample, mask: np.ndarray) -> np.ndarray:
    """A box for each region of a vehicle's size, scored by its area."""
    boxes = []
    for k, outline in enumerate(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]):
        (x, y), (length, width), angle = cv2.minAreaRect(outline)
        area, turn = (length + 1) * (width + 1) * sample.gsd**2, np.radians(angle)
        if BLOB_M2[0] <= area <= BLOB_M2[1]:
            boxes.append((x, y, np.cos(turn), np.sin(turn), length + 1, width + 1, 0, 0, area * SCORE_ONE, k))
    return np.array(boxes, BOX)


def _moving(sample: Sample, boxes: np.ndarray) -> np.ndarray:
    """With the motion of the nearest cluster, by which static ones are then removed."""
    if not len(sample.clusters):
        return boxes[:0]
    centres = KDTree(np.column_stack([sample.clusters["x"], sample.clusters["y"]]) / ONE)
    boxes[["vx", "vy"]] = sample.clusters[centres.query(np.column_stack([boxes["x"], boxes["y"]]))[1]][["vx", "vy"]]
    return boxes
