"""From the sightings of a few seconds to rows: gaps filled, places smoothed, speeds measured."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vehdet_gpu.geometry.homography import carry
from vehdet_gpu.geometry.points import inset
from vehdet_gpu.tracking.records import BRIDGED, HELD, ROW, SEEN, STATES, classify

PLACE_S, SPEED_S = 0.12, 0.4  # standard deviations of the windows that lines are fitted in
LEAD_S, TRAIL_S = 0.2, 0.05  # a track is extended by these: the detector takes a moment to be sure of a vehicle


class Moment(NamedTuple):
    """What the tracker keeps of a frame until its rows are given."""

    frame: int
    time_s: float
    sightings: np.ndarray  # SIGHTING
    to_ground: np.ndarray
    ground: int
    usable: bool
    size: tuple[float, float]
    stretch: float  # what metres on the ground come to at this frame's own scale


def rows_for(moments: Sequence[Moment], wanted: slice, ids: dict[int, int], max_gap_s: float) -> list[np.ndarray]:
    """The ROWs of each wanted moment. The others are there to be looked back and ahead at."""
    times, count = np.array([moment.time_s for moment in moments]), len(moments)
    out = np.arange(count)[wanted]
    sightings = np.concatenate([moment.sightings for moment in moments], dtype=moments[0].sightings.dtype)
    when = np.repeat(np.arange(count), [len(moment.sightings) for moment in moments])
    serials, which = np.unique(sightings["serial"], return_inverse=True)
    named = np.array([ids.get(serial, 0) for serial in serials.tolist()], int)
    vehicles = np.unique(named[named > 0])
    if not len(vehicles):
        return [np.empty(0, ROW) for _ in out]

    # [T, V] tables. A vehicle that is both detected and recognised in one frame keeps the detection.
    source = np.full((count, len(vehicles)), -1)
    for state in (HELD, SEEN):
        chosen = np.flatnonzero((named[which] > 0) & (sightings["state"] == state))
        source[when[chosen], np.searchsorted(vehicles, named[which[chosen]])] = chosen
    steps = np.arange(count)[:, None]
    before = np.maximum.accumulate(np.where(source >= 0, steps, -1))
    after = np.minimum.accumulate(np.where(source >= 0, steps, count)[::-1])[::-1]
    since, until = times[:, None] - np.append(times, -np.inf)[before], np.append(times, np.inf)[after] - times[:, None]
    within = since + until <= max_gap_s
    backwards = np.where(within, False, until < since)
    earlier = np.take_along_axis(source, np.where(backwards, after, before).clip(0, count - 1), 0)
    later = np.where(within, np.take_along_axis(source, after.clip(0, count - 1), 0), earlier)
    share = np.divide(since, since + until, out=np.zeros(source.shape), where=within & (since > 0))

    def filled(name: str) -> np.ndarray:
        values = np.ascontiguousarray(sightings[name])
        return values[earlier] * (1 - share) + values[later] * share

    # A filled-in place only steers the fit where there is nothing better.
    weight, places = np.where(source >= 0, 1, 0.3 * within), filled("at")
    velocity = _fit(times, out, places, weight * filled("weight"), SPEED_S)[1]  # a box cut by the edge lags
    at = np.where(within[out], *(_fit(times, out, places, weight, sigma_s)[0] for sigma_s in (PLACE_S, SPEED_S)))
    near = _window(times, out, 2 * PLACE_S)
    total = near @ weight + 1e-300
    ahead, length, width = (near @ (weight * filled(name)) / total for name in ("ahead", "length", "width"))

    t, v = np.nonzero(within[out] | (until[out] <= LEAD_S) | (since[out] <= TRAIL_S))
    own, previous, following = source[out[t], v], earlier[out[t], v], later[out[t], v]
    held = (sightings["state"][previous] == HELD) | (sightings["state"][following] == HELD)
    states = np.where(own >= 0, sightings["state"][own], np.where(held, HELD, BRIDGED))
    latest = source[before[-1], np.arange(len(vehicles))]

    given = [moments[k] for k in out]
    to_pixels = np.linalg.inv([moment.to_ground for moment in given])[t].transpose(1, 2, 0)
    stretch, at = np.array([moment.stretch for moment in given])[t], at[t, v]
    pixel = carry(to_pixels, at)
    metre = (carry(to_pixels, at + 0.1 * np.exp(1j * np.angle(ahead[t, v]))) - pixel) / 0.1

    rows = np.empty(len(t), ROW)
    for name in ("frame", "time_s", "ground"):
        rows[name] = np.array([getattr(moment, name) for moment in given])[t]
    rows["id"], rows["x"], rows["y"] = vehicles[v], pixel.real, pixel.imag
    rows["length"], rows["width"] = length[t, v] * abs(metre), width[t, v] * abs(metre)
    rows["heading_deg"] = np.degrees(np.angle(metre)) % 360
    rows["score"] = np.where(own >= 0, sightings["score"][own], 0)
    rows["ground_x_m"], rows["ground_y_m"], rows["speed_mps"] = at.real, at.imag, abs(velocity[t, v]) * stretch
    rows["length_m"] = sightings["mean_length"][latest][v] * stretch
    rows["class"], rows["state"] = classify(rows["length_m"]), np.array(STATES)[states]
    shown = (states == SEEN) | (inset(pixel, np.array([moment.size for moment in given])[t].T) >= 0)
    return np.split(rows[shown], np.searchsorted(t[shown], np.arange(1, len(out))))


def _window(times: np.ndarray, out: np.ndarray, sigma_s: float) -> np.ndarray:
    """[O, T] Gaussian weights, never so narrow that they hold a single frame."""
    sigma_s = max(sigma_s, 0.6 * np.median(np.diff(times)) if len(times) > 1 else 0)
    distance = abs(times - times[out, None]) / sigma_s
    return np.exp(-0.5 * np.minimum(distance, 8) ** 2) * (distance < 8)


def _fit(
    times: np.ndarray, out: np.ndarray, places: np.ndarray, weight: np.ndarray, sigma_s: float
) -> tuple[np.ndarray, np.ndarray]:
    """[O, V] the place and velocity by a weighted line through the places nearby."""
    near, offset = _window(times, out, sigma_s), times - times[out, None]
    total = near @ weight + 1e-300
    mean_t, mean_tt = (near * offset) @ weight / total, (near * offset**2) @ weight / total
    weighted = (weight * places).view(float)
    mean, mean_t_place = ((kernel @ weighted).view(complex) / total for kernel in (near, near * offset))
    velocity = (mean_t_place - mean_t * mean) / (mean_tt - mean_t**2 + 1e-6)
    return mean - velocity * mean_t, velocity
