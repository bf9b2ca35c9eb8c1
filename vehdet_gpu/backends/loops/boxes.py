"""Twins of `cpu_reference.boxes`."""

from typing import Any

import numpy as np

from cpu_reference.formulas import alike, inside, misplacement, probe_point, project, room
from cpu_reference.layout import ONE, PROBES
from vehdet_gpu.backends.loops.clusters import band
from vehdet_gpu.backends.loops.compiling import inner, stage


@inner
def _same_vehicle(better: Any, box: Any, limits: Any) -> bool:
    ahead, aside = room(better, box, limits)
    reach = (better["length"] + better["width"] + box["length"] + box["width"]) * 0.5 + ahead + aside
    if abs(better["x"] - box["x"]) > reach or abs(better["y"] - box["y"]) > reach:
        return False
    smaller = box["length"] * box["width"] <= better["length"] * better["width"]
    small, large = (box, better) if smaller else (better, box)
    covered = 0
    for k in range(PROBES):
        x, y = probe_point(small, k)
        covered += inside(large, x, y, ahead, aside)
    return covered / PROBES > (limits["overlap"] if better["cluster"] == box["cluster"] else limits["duplicate"])


@stage
def suppress(boxes: np.ndarray, vectors: np.ndarray, limits: Any) -> np.ndarray:
    kept, n = np.empty(len(boxes), np.int64), 0
    for i in np.argsort(-boxes["score"], kind="mergesort"):
        box, moving = boxes[i], 0
        if box["score"] < limits["candidate"]:
            break
        for j in range(*band(vectors, box["y"], (box["length"] + box["width"]) * 0.5 + 2.0)):
            vector = vectors[j]
            moving += inside(box, vector["x"] / ONE, vector["y"] / ONE, 1.0, 1.0) and alike(box, vector, limits)
        if moving < limits["min_inside"]:
            continue
        for j in range(n):
            if _same_vehicle(boxes[kept[j]], box, limits):
                break
        else:
            kept[n], n = i, n + 1
    return boxes[np.sort(kept[:n])]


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
                distance = misplacement(box, x, y, other, limits)
                if distance < nearest:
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
