"""Where detection stops working: the labelled clips made coarser, slower and slanted."""

from dataclasses import replace

import cv2
import numpy as np

from vehdet_gpu.evaluation.truth import Truth, read_truth
from vehdet_gpu.geometry.homography import similarity

from .accuracy import judge, thinned
from .clips import Clip, read_clip
from .options import parser
from .targets import row, table

GSDS, RATES, TILTS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.8), (10, 5, 3, 2.5), (15, 30, 45)
FOCAL_WIDTHS = 0.7  # a 24 mm lens


def seen_through(h: np.ndarray, frames: np.ndarray, truth: Truth) -> Truth:
    corners = cv2.perspectiveTransform(truth.bounds[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], h)
    bounds, size = np.hstack([corners.min(1), corners.max(1)]), frames.shape[:0:-1]
    outside = (bounds[:, :2] < -1).any(1) | (bounds[:, 2:] > size).any(1)
    state = np.where(outside & (truth.state == "moving"), "cut", truth.state)
    return replace(
        truth, bounds=bounds, state=state, clip=truth.clip.model_copy(update={"width": size[0], "height": size[1]})
    )


def coarser(clip: Clip, truth: Truth, gsd: float) -> tuple[Clip, Truth]:
    zoom = clip.gsd / gsd
    frames = np.array(
        [cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for frame in clip.frames]
    )
    h = similarity(zoom, (zoom - 1) / 2 * (1 + 1j))
    return clip._replace(frames=frames, gsd=gsd), seen_through(h, frames, truth)


def slanted(clip: Clip, truth: Truth, degrees: float) -> tuple[Clip, Truth]:
    """The flat picture as a tilted camera would see it, so without the sides of the vehicles."""
    (height, width), angle = clip.frames.shape[1:], np.radians(degrees)
    centre = similarity(1, complex(width, height) / 2)
    tilt = np.array([[1, 0, 0], [0, np.cos(angle), 0], [0, -np.sin(angle) / (FOCAL_WIDTHS * width), 1]])
    h = centre @ tilt @ np.linalg.inv(centre)
    frames = np.array([cv2.warpPerspective(frame, h, (width, height)) for frame in clip.frames])
    return clip._replace(frames=frames), seen_through(h, frames, truth)


def main() -> None:
    folder = parser(__doc__).parse_args().data / "video"
    clips = [(read_clip(folder / name), read_truth(folder / name)) for name in ("crossing", "highway", "flyover")]
    table("f by GSD", "clip", *(f"{gsd} m" for gsd in GSDS))
    for clip, truth in clips:
        row(clip.name, *(f"{judge(*coarser(clip, truth, gsd)).f:.2f}" if gsd > clip.gsd else "" for gsd in GSDS))
    table("f by frame rate", "clip", *(f"about {rate} Hz" for rate in RATES))
    for clip, truth in clips:
        row(clip.name, *(f"{judge(*thinned(clip, truth, round(clip.fps / rate))).f:.2f}" for rate in RATES))
    table("f by tilt from straight down", "clip", *(f"{degrees}°" for degrees in TILTS))
    for clip, truth in clips:
        row(clip.name, *(f"{judge(*slanted(clip, truth, degrees)).f:.2f}" for degrees in TILTS))


if __name__ == "__main__":
    main()
