"""From boxes to detections: one box a vehicle, none on what stands still, and a vote by the frames before."""

from typing import Any

import numpy as np

from .formulas import alike, inside, misplacement, probe_point, project, room
from .layout import ONE, PROBES


def same_vehicle(better: Any, box: Any, limits: Any) -> bool:
    """Whether too much of the smaller box lies in the larger one, or in the room that it needs."""
    small, large = sorted((box, better), key=lambda b: b["length"] * b["width"])
    share = inside(large, *probe_point(small, np.arange(PROBES)), *room(better, box, limits)).sum() / PROBES
    return share > limits["overlap" if better["cluster"] == box["cluster"] else "duplicate"]


def suppress(boxes: np.ndarray, vectors: np.ndarray, limits: Any) -> np.ndarray:
    """The second suppression, within and across clusters, of the boxes that hold motion vectors like their own."""
    kept: list[int] = []
    for k in np.argsort(-boxes["score"], kind="stable"):
        box = boxes[k]
        moving = inside(box, vectors["x"] / ONE, vectors["y"] / ONE, 1.0, 1.0) & alike(box, vectors, limits)
        wanted = box["score"] >= limits["candidate"] and moving.sum() >= limits["min_inside"]
        if wanted and not any(same_vehicle(boxes[better], box, limits) for better in kept):
            kept.append(k)
    return boxes[sorted(kept)]


def confirm(boxes: tuple[np.ndarray, ...], cameras: tuple, limits: Any) -> np.ndarray:
    """Follow each box back through earlier frames, and average its score and size with what was found there.

    The present counts twice. A frame that should have shown the vehicle and did not votes with the lowest score.
    """
    out = boxes[0].copy()
    for box in out:
        x, y, vx, vy = box["x"], box["y"], box["vx"] / ONE, box["vy"] / ONE
        scores, found = [box["score"]] * 2, [box]
        for camera, before, others in zip(cameras, cameras[1:], boxes[1 : limits["hops"] + 1], strict=False):
            x, y = project(camera["h"], x - vx, y - vy)
            if not (before["ok"] and 0 <= x < 2 * limits["centre_x"] and 0 <= y < 2 * limits["centre_y"]):
                break
            distances = misplacement(box, x, y, others, limits)
            if distances.min(initial=1) < 1:
                other = others[distances.argmin()]
                x, y, vx, vy = other["x"], other["y"], other["vx"] / ONE, other["vy"] / ONE
                scores.append(other["score"])
                found.append(other)
            else:
                ratio = before["seconds"] / camera["seconds"]
                vx, vy = vx * ratio, vy * ratio
                scores.append(limits["candidate"])
        box["score"] = sum(map(int, scores)) // len(scores)
        for name in ("length", "width"):
            box[name] = np.cumsum([each[name] for each in found])[-1] / len(found)
    return out[out["score"] >= limits["threshold"]]
