"""The order of the stages, for every backend."""

from typing import Any, Protocol

from cpu_reference.grid import headings
from cpu_reference.layout import HOPS
from vehdet_gpu.appearance.model import Model


class Work(Protocol):
    """What a backend runs the chain on: one frame on the host, a batch of them on a GPU."""

    frames: Any
    factor: Any
    limits: Any

    def recall(self, name: str, value: Any, hops: int) -> tuple:
        """Keep a value for later frames, and return it followed by what it was 1 to `hops` comparisons ago."""


def register(stages: Any, work: Work) -> tuple[tuple, tuple]:
    """The pictures and cameras of the last few comparisons, the present first."""
    pictures = now, earlier, _ = work.recall("picture", stages.pyramid(work.frames, work.factor), 2)
    anchors = stages.track_anchors(now, earlier, stages.anchors(now, work.limits), work.limits)
    return pictures, work.recall("camera", stages.fit_camera(anchors, work.limits), HOPS)


def find_camera(stages: Any, work: Work) -> tuple[Any]:
    return register(stages, work)[1][:1]


def find_motion(stages: Any, work: Work) -> tuple[Any, Any, Any, Any]:
    """The pictures and cameras, the motion vectors, and the patches to search."""
    pictures, cameras = register(stages, work)
    (now, earlier, earliest), (camera, before, *_), limits = pictures, cameras, work.limits

    corners = stages.corners(now, earlier, earliest, camera, before, limits)
    matches = stages.track_corners(now, earlier, corners, camera, limits)
    vectors = stages.motion_vectors(now, earliest, matches, camera, before, limits)
    patches = stages.place_patches(stages.cluster(vectors, limits), camera, before, limits)
    return pictures, cameras, vectors, patches


def find_vehicles(stages: Any, work: Work, model: Model) -> tuple[Any, Any]:
    """The moving vehicles as BOX records, and the CAMERA."""
    pictures, cameras, vectors, patches = find_motion(stages, work)

    cells = stages.channels(*pictures, cameras[1], patches, model.channels)
    scores = stages.score_windows(cells, model.cascade)
    peaks = stages.peak_boxes(cells, scores, patches, model.refiner, work.limits)

    boxes = work.recall("boxes", stages.suppress(peaks, vectors, work.limits), HOPS)
    return stages.confirm(boxes, cameras, work.limits), cameras[0]


def find_standing(stages: Any, work: Work, model: Model, orientations: int) -> tuple[Any]:
    """The vehicles of a still as BOX records. A grid of all places and orientations stands in for motion."""
    now, limits = stages.pyramid(work.frames, work.factor), work.limits
    clusters, camera, no_motion = stages.lay_grid(headings(orientations), limits)
    patches = stages.place_patches(clusters, camera, camera, limits)

    cells = stages.channels(now, now, now, camera, patches, model.channels)
    scores = stages.score_windows(cells, model.cascade)
    peaks = stages.peak_boxes(cells, scores, patches, model.refiner, limits)
    return (stages.suppress(peaks, no_motion, limits),)
