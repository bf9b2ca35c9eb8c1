"""Laying a picture onto the reference picture of its site, or refusing to."""

import cv2
import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.sites.homography import distortion, frame_corners, project, resizing

WORKING_PIXELS = 1.3e6  # larger pictures are reduced to this area first
FEATURES = 5000
RATIO = 0.8  # a match must be this much nearer than the next best
INLIER_PX = 2.5
MIN_INLIERS = 20
MAX_ERROR_PX = 3.0  # standard error of the fit at the worst corner of the overlap
MAX_RIVAL = 0.7  # a second, distant fit with this share of the inliers makes the first a guess
RIVAL_PX = 20.0  # nearer than this, the second fit is the same ground at another height


class Features:
    """A picture's SIFT points, in the pixels of its reduced copy. Keep a reference's, to register many pictures."""

    def __init__(self, picture: np.ndarray) -> None:
        scale = min(1.0, (WORKING_PIXELS / (picture.shape[0] * picture.shape[1])) ** 0.5)
        size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if small.ndim == 3 else small
        # Dusk and haze lower the contrast below what SIFT accepts.
        black, white = np.percentile(grey[::4, ::4], [0.5, 99.5])
        grey = ((grey - np.float32(black)) * np.float32(255 / max(white - black, 8))).clip(0, 255).astype(np.uint8)
        keypoints, descriptors = cv2.SIFT.create(FEATURES, contrastThreshold=0.02).detectAndCompute(grey, None)
        self.shape = grey.shape
        self.reduction = resizing(picture.shape, grey.shape)
        self.points = np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2)
        self.descriptors = np.zeros((0, 128), np.float32) if descriptors is None else descriptors
        # RootSIFT (Arandjelović and Zisserman): of unit length, and steadier under a change of light.
        self.descriptors = np.sqrt(self.descriptors / self.descriptors.sum(1, keepdims=True).clip(1))


def register(picture: np.ndarray, reference: np.ndarray | Features) -> np.ndarray:
    """[3, 3] from the pixels of a grey or RGB uint8 picture to those of the reference.

    Raises:
        VehdetError: the fit cannot be trusted. The message reads well after the picture's name and a colon.
    """
    ours, theirs = Features(picture), reference if isinstance(reference, Features) else Features(reference)
    source, target = _matches(ours, theirs)
    homography, inliers = _fit(source, target)
    if inliers.sum() < MIN_INLIERS:
        raise _refusal(f"only {inliers.sum()} points match, and {MIN_INLIERS} are needed")
    if fault := distortion(homography, frame_corners(ours.shape)):
        raise _refusal(f"the best fit {fault}")
    if _standard_error(homography, source[inliers], target[inliers], _overlap(homography, ours, theirs)) > MAX_ERROR_PX:
        raise _refusal("the points that match are too few, or too close together, to fix the rest")
    strays = np.hypot(*(project(homography, source) - target).T) > RIVAL_PX
    if _fit(source[strays], target[strays])[1].sum() > MAX_RIVAL * inliers.sum():
        raise _refusal("it fits in two different places")
    full = np.linalg.inv(theirs.reduction) @ homography @ ours.reduction
    return full / full[2, 2]


def _refusal(cause: str) -> VehdetError:
    return VehdetError(f"does not register to the site's reference picture: {cause}")


def _matches(ours: Features, theirs: Features) -> tuple[np.ndarray, np.ndarray]:
    """[N, 2] and [N, 2]. No place is used twice: many points matched to one are what lets a collapsed fit win."""
    if min(len(ours.points), len(theirs.points)) < 2:
        return np.zeros((0, 2)), np.zeros((0, 2))
    likeness = ours.descriptors @ theirs.descriptors.T
    rows, best = np.arange(len(likeness)), likeness.argmax(1)
    first = likeness[rows, best]
    mutual = first >= likeness.max(0)[best]
    likeness[rows, best] = 0
    keep = mutual & (1 - first < RATIO**2 * (1 - likeness.max(1)))
    pairs = np.c_[ours.points[keep], theirs.points[best[keep]]]
    for side in (slice(0, 2), slice(2, 4)):
        pairs = pairs[np.unique(pairs[:, side].round(), axis=0, return_index=True)[1]]
    return pairs[:, :2], pairs[:, 2:]


def _fit(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The homography that most matches agree with, and which do."""
    if len(source) >= 4:
        homography, _ = cv2.findHomography(source, target, cv2.USAC_ACCURATE, INLIER_PX, maxIters=20_000)
        if homography is not None:
            with np.errstate(all="ignore"):
                return homography, np.hypot(*(project(homography, source) - target).T) < INLIER_PX
    return np.eye(3), np.zeros(len(source), bool)


def _overlap(homography: np.ndarray, ours: Features, theirs: Features) -> np.ndarray:
    """[N, 2] corners of the ground that both pictures show, in our pixels."""
    ours_there = project(homography, frame_corners(ours.shape)).astype(np.float32)
    _, common = cv2.intersectConvexConvex(ours_there, frame_corners(theirs.shape).astype(np.float32))
    return project(np.linalg.inv(homography), ours_there if common is None else common.reshape(-1, 2))


def _standard_error(homography: np.ndarray, source: np.ndarray, target: np.ndarray, places: np.ndarray) -> float:
    """The scatter of the matches about the fit, carried to the worst of these places."""

    def slopes(points: np.ndarray) -> np.ndarray:  # [N, 2, 8] of the mapped point, by each free entry
        homogeneous = np.c_[points, np.ones(len(points))]
        scaled = homogeneous / (homogeneous @ homography[2])[:, None]
        result = np.zeros((len(points), 2, 8))
        result[:, 0, :3] = result[:, 1, 3:6] = scaled
        result[:, :, 6:] = -project(homography, points)[:, :, None] * scaled[:, None, :2]
        return result

    noise = max(float(np.std(project(homography, source) - target)), 0.3)
    pull = slopes(places) @ np.linalg.pinv(slopes(source).reshape(-1, 8), rcond=0)
    return noise * float(np.sqrt((pull**2).sum((1, 2)).max()))
