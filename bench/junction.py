"""A survey of a scene's `site()`, set against what really happened."""

import numpy as np

from vehdet_gpu.geometry.homography import carry
from vehdet_gpu.scene.scene import Scene
from vehdet_gpu.survey.study import Study
from vehdet_gpu.tracking.records import Tracks

MARGIN_S = 1.0  # trips this near the clip's start or end are not judged
MAX_LATE_S = 2.0


def gate_drift_m(scene: Scene, tracks: Tracks) -> float:
    """How far the tracker has moved any end of a gate in this frame."""
    ends = np.array(list(scene.gates.values())).ravel()
    return float(abs(carry(tracks.to_ground, scene.view(tracks.frame)(ends)) - scene.gsd * scene.view(0)(ends)).max())


def right_movements(scene: Scene, study: Study) -> tuple[int, int]:
    """How many trips were counted as they were made, and how many pass both their gates within the clip.

    One track must have crossed the right gate in and the right gate out, each at the right time.
    """
    last_s = {crossing.id: crossing.time_s for crossing in sorted(study.crossings)}
    spare = [vehicle for vehicle in study.vehicles if vehicle.origin and vehicle.destination]
    end_s = scene.frame_count / scene.fps
    trips = [
        trip for trip in scene.trips if trip.gate_times_s[0] > MARGIN_S and trip.gate_times_s[1] < end_s - MARGIN_S
    ]
    right = 0
    for trip in trips:
        (in_s, out_s), way = trip.gate_times_s, (trip.origin, trip.destination)
        lateness = {
            vehicle: max(abs((vehicle.gate_s or 0) - in_s), abs(last_s[vehicle.id] - out_s))
            for vehicle in spare
            if (vehicle.origin, vehicle.destination) == way
        }
        if lateness and lateness[nearest := min(lateness, key=lateness.__getitem__)] < MAX_LATE_S:
            spare.remove(nearest)
            right += 1
    return right, len(trips)
