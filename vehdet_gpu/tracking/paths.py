"""Each vehicle's whole path, given when its track ends."""

from collections import defaultdict

import numpy as np

from vehdet_gpu.tracking.records import ROW, Tracks

STEP_S = 0.2  # a path keeps about one row in this time, besides its first and last
BATCH = 100  # frames


class Paths:
    """Holds only the vehicles that are still being tracked."""

    def __init__(self) -> None:
        self._frames: list[np.ndarray] = []
        self._pieces: dict[int, list[np.ndarray]] = defaultdict(list)

    def add(self, tracks: Tracks) -> list[np.ndarray]:
        """The ROWs, in order of time, of each vehicle whose track ends with this frame."""
        self._frames.append(tracks.rows)
        if tracks.ended or len(self._frames) >= BATCH:
            self._sort()
        return [np.concatenate(self._pieces.pop(vehicle), dtype=ROW) for vehicle in tracks.ended]

    def _sort(self) -> None:
        rows, self._frames = np.concatenate(self._frames, dtype=ROW), []
        order = np.argsort(rows["id"], kind="stable")
        ids = rows["id"][order]
        first, last = np.diff(ids, prepend=-1) != 0, np.diff(ids, append=-1) != 0
        kept = first | last | (np.diff(rows["time_s"][order] // STEP_S, prepend=0) != 0)
        for piece in np.split(order[kept], np.flatnonzero(first[kept]))[1:]:
            self._pieces[int(rows["id"][piece[0]])].append(rows[piece])
