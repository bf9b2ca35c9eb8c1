"""Laying a picture onto the reference picture of its site, or refusing to.

SIFT matches only propose fits: across seasons a true one may have 20 inliers, and so may a shared watermark. Each
proposal is then tried on patches from all over the common ground, which both confirm and sharpen it.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import distortion, frame_corners, project, resizing
from vehdet_gpu.io.pictures.files import stretched

WORKING_PIXELS = 1.3e6  # larger pictures are reduced to this area first
FEATURES = 5000
RATIO = 0.8  # a match must be this much nearer than the next best
INLIER_PX = 2.5
ROUGH_PX, MIN_ROUGH = 8.0, 6  # what a proposal needs: this many matches, this near
PATCH, REACH = 16, 12  # half the side of a patch, and how far from the proposed place it is sought
PATCHES = 300
MIN_CORRELATION = 0.35
MIN_INLIERS, MIN_SHARE = 20, 0.15  # of the patches; by chance a few in a hundred agree
MAX_ERROR_PX = 3.0  # standard error of the fit at the worst corner of the overlap
MAX_RIVAL = 0.7  # a second, distant fit with this share of the best one's support makes the first a guess
RIVAL_PX = 20.0  # nearer than this, the second fit is the same ground at another height


class Features:
    """A picture's SIFT points, in the pixels of its reduced copy. Keep a reference's, to register many pictures."""

    def __init__(self, picture: np.ndarray) -> None:
        scale = min(1.0, (WORKING_PIXELS / (picture.shape[0] * picture.shape[1])) ** 0.5)
        size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if small.ndim == 3 else small
        # Dusk and haze lower the contrast below what SIFT accepts.
        black, white = np.percentile(grey[::4, ::4], [0.5, 99.5]).tolist()
        grey = stretched(grey, (black, max(white, black + 8)))
        keypoints, descriptors = cv2.SIFT.create(FEATURES, contrastThreshold=0.02).detectAndCompute(grey, None)
        self.shape = grey.shape
        # Fine detail at even contrast, which is what sun and shade have in common.
        detail = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8) - cv2.blur(grey.astype(np.float32), (9, 9))
        self.detail = detail / np.sqrt(cv2.blur(detail**2, (9, 9)).clip(0) + 9)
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
    fits = [fit for proposal in _proposals(*_matches(ours, theirs)) if (fit := _confirmed(proposal, ours, theirs))]
    if not fits:
        raise _refusal("too little in the two looks the same")
    homography, source, target = max(fits, key=lambda fit: len(fit[1]))
    if _standard_error(homography, source, target, _overlap(homography, ours, theirs)) > MAX_ERROR_PX:
        raise _refusal("what matches is too small a part of them to fix the rest")
    for rival, support, _ in fits:
        if len(support) > MAX_RIVAL * len(source) and np.median(_misses(rival, source, target)) > RIVAL_PX:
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
    return pairs[:, :2].copy(), pairs[:, 2:].copy()


def _misses(homography: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.hypot(*(project(homography, source) - target).T)


def _homography(source: np.ndarray, target: np.ndarray) -> np.ndarray | None:
    return cv2.findHomography(source, target, cv2.USAC_ACCURATE, INLIER_PX, maxIters=10_000)[0]


def _proposals(source: np.ndarray, target: np.ndarray) -> Iterator[np.ndarray]:
    """A homography, which allows for tilt; a similarity, which needs few true matches; then both from the rest."""
    for _ in range(2):
        if len(source) < MIN_ROUGH:
            return
        similar, _ = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=ROUGH_PX, maxIters=10_000)
        fits = _homography(source, target), None if similar is None else np.vstack([similar, (0, 0, 1)])
        rest = np.ones(len(source), bool)
        for fit in fits:
            if fit is not None and ((misses := _misses(fit, source, target)) < ROUGH_PX).sum() >= MIN_ROUGH:
                yield fit
                rest &= misses > RIVAL_PX
        source, target = source[rest], target[rest]


def _confirmed(proposal: np.ndarray, ours: Features, theirs: Features) -> tuple[np.ndarray, ...] | None:
    """The homography that the patches give, and the centres of those that agree with it, in either picture."""
    if distortion(proposal, frame_corners(ours.shape)):
        return None
    size, margin = theirs.shape[::-1], PATCH + REACH
    laid = cv2.warpPerspective(ours.detail, proposal, size)
    common = cv2.warpPerspective(np.ones(ours.shape, np.uint8), proposal, size, flags=cv2.INTER_NEAREST)
    common = cv2.erode(common, np.ones((2 * margin + 1,) * 2, np.uint8), borderValue=0)
    apart = max(PATCH, (common.sum() / PATCHES / 2) ** 0.5)
    corners = cv2.goodFeaturesToTrack(theirs.detail, PATCHES, 0.05, apart, mask=common, blockSize=9)
    if corners is None:
        return None
    pairs = []
    for x, y in corners.reshape(-1, 2).astype(int).tolist():
        near, patch = (p[y - r : y + r + 1, x - r : x + r + 1] for p, r in ((laid, margin), (theirs.detail, PATCH)))
        likeness = cv2.matchTemplate(near, patch, cv2.TM_CCOEFF_NORMED)
        _, best, _, (u, v) = cv2.minMaxLoc(likeness)
        if best > MIN_CORRELATION and 0 < u < 2 * REACH and 0 < v < 2 * REACH:
            du, dv = _summit(*likeness[v, u - 1 : u + 2]), _summit(*likeness[v - 1 : v + 2, u])
            pairs.append([(x + u + du - REACH, y + v + dv - REACH), (x, y)])
    needed = max(MIN_INLIERS, MIN_SHARE * len(corners))
    if len(pairs) < needed:
        return None
    found, target = np.array(pairs).transpose(1, 0, 2).copy()
    source = project(np.linalg.inv(proposal), found)
    fit = _homography(source, target)
    if fit is None or distortion(fit, frame_corners(ours.shape)):
        return None
    agree = _misses(fit, source, target) < INLIER_PX
    return (fit, source[agree], target[agree]) if agree.sum() >= needed else None


def _summit(before: float, peak: float, after: float) -> float:
    """Of the parabola through three values."""
    return (after - before) / (4 * peak - 2 * before - 2 * after + 1e-6)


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
