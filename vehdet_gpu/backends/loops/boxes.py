"""Twins of `cpu_reference.boxes`."""

from typing import Any

import numpy as np

from cpu_reference.formulas import alike, inside, offsets, probe_point, project, room
from cpu_reference.layout import ONE

from .clusters import band
from .compiling import inner, stage


@inner
def _overlap(a: Any, b: Any, limits: Any) -> float:
    ahead, aside = room(a, b, limits)
    reach = (a["length"] + a["width"] + b["length"] + b["width"]) * 0.5 + ahead + aside
    if abs(a["x"] - b["x"]) > reach or abs(a["y"] - b["y"]) > reach:
        return 0.0
    small, large = (b, a) if b["length"] * b["width"] <= a["length"] * a["width"] else (a, b)
    covered = 0
    for k in range(32):
        x, y = probe_point(small, k)
        covered += inside(large, x, y, ahead, aside)
    return covered / 32


@stage
def suppress(boxes: np.ndarray, vectors: np.ndarray, limits: Any) -> np.ndarray:
    out, n = np.empty_like(boxes), 0
    for i in np.argsort(-boxes["score"], kind="mergesort"):
        box, moving = boxes[i], 0
        if box["score"] < limits["candidate"]:
            break
        for j in range(*band(vectors, box["y"], (box["length"] + box["width"]) * 0.5 + 2.0)):
            vector = vectors[j]
            moving += inside(box, vector["x"] / ONE, vector["y"] / ONE, 1.0, 1.0) and alike(
                box, vector, limits["same_shift"]
            )
        if moving < limits["min_inside"]:
            continue
        for j in range(n):
            if _overlap(out[j], box, limits) > (
                limits["overlap"] if out[j]["cluster"] == box["cluster"] else limits["duplicate"]
            ):
                break
        else:
            out[n] = box
            n += 1
    return out[:n]


@stage
def confirm(boxes: tuple, cameras: tuple, limits: Any) -> np.ndarray:
    out, n = np.empty_like(boxes[0]), 0
    for box in boxes[0]:
        x, y, vx, vy = box["x"], box["y"], box["vx"] / ONE, box["vy"] / ONE
        votes, score, found, length, width = 2, 2 * np.int64(box["score"]), 1, box["length"], box["width"]
        for hop in range(1, limits["hops"] + 1):
            camera, before = cameras[hop - 1], cameras[hop]
            x, y = project(camera["h"], x - vx, y - vy)
            if not (before["ok"] and 0 <= x < 2 * limits["centre_x"] and 0 <= y < 2 * limits["centre_y"]):
                break
            best, nearest = -1, 1.0
            for j, other in enumerate(boxes[hop]):
                along, across = offsets(other["x"] - x, other["y"] - y, box["ux"], box["uy"])
                along, across = along / (box["length"] * 0.4), across / limits["gate"]
                distance = along * along + across * across
                if distance < nearest and other["ux"] * box["ux"] + other["uy"] * box["uy"] > 0.7:
                    best, nearest = j, distance
            votes += 1
            if best < 0:
                ratio = before["seconds"] / camera["seconds"]
                score, vx, vy = score + limits["candidate"], vx * ratio, vy * ratio
                continue
            other = boxes[hop][best]
            x, y, vx, vy = other["x"], other["y"], other["vx"] / ONE, other["vy"] / ONE
            score, found = score + other["score"], found + 1
            length, width = length + other["length"], width + other["width"]
        if score // votes >= limits["threshold"]:
            out[n] = box
            out[n]["score"], out[n]["length"], out[n]["width"] = score // votes, length / found, width / found
            n += 1
    return out[:n]
