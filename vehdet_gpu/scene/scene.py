"""The town, its traffic and the flight over them, as frames and as truth."""

import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.truth import Clip, Truth
from vehdet_gpu.geometry.points import middle
from vehdet_gpu.io.footage.video_writer import VideoWriter
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.records import Frame
from vehdet_gpu.rendering.compose import Actor, Prop, open_sky, photograph, share_seen
from vehdet_gpu.rendering.pose import Pose
from vehdet_gpu.scene.flight import Flight
from vehdet_gpu.scene.junction import GATES
from vehdet_gpu.scene.labels import Labels, Vehicles
from vehdet_gpu.scene.stock import Vehicle
from vehdet_gpu.scene.town import Town
from vehdet_gpu.scene.traffic import AMBER_S, simulate
from vehdet_gpu.sites.site import Site

MIN_ARM_M = 150
VEHICLE_REACH_M, RAISED_REACH_M = 10, 17  # from the centre of the largest to the end of it or its shadow
LENS_BLUR_PX, NOISE_LEVELS = 0.45, 1.5


class Scene:
    """A signalled junction seen from a drone. The same arguments give the same frames.

    Points on the ground are complex numbers of metres from the junction: east is +x and south is +y.

    Args:
        size: width and height in pixels.
        gsd: metres to a pixel in the first frame.
        red_s: how long each road waits while the other has green and amber.
        flow_per_h: vehicles that arrive on each arm in an hour. With 0 there are only parked ones.
        hovering: drift and turn slowly, rather than fly to and fro.
        climb: the factor by which the GSD grows over the clip.

    Attributes:
        trips: each moving vehicle's `id`, `kind`, `origin`, `destination` and `gate_times_s`.
        gates: for each arm, the two ends of a line across it.
    """

    def __init__(
        self,
        seed: int = 0,
        size: tuple[int, int] = (960, 540),
        gsd: float = 0.12,
        fps: float = 25,
        seconds: float = 8,
        *,
        red_s: float = 16,
        flow_per_h: float = 850,
        hovering: bool = False,
        climb: float = 1,
    ) -> None:
        if not all(0 < value < math.inf for value in (*size, gsd, fps, seconds, climb)):
            raise VehdetError("a scene's size, gsd, fps, seconds and climb must be positive")
        if not (seed >= 0 and flow_per_h >= 0 and AMBER_S < red_s < math.inf):
            raise VehdetError(f"a scene's seed and flow cannot be negative, and red_s must be over {AMBER_S:g}")
        self.seed, self.size, self.gsd, self.fps = seed, size, gsd, fps
        self.frame_count, self.gates = max(round(seconds * fps), 1), dict(GATES)
        flight_rng, traffic_rng, noise_rng = np.random.default_rng(seed).spawn(3)
        self._flight = Flight(flight_rng, size, gsd, seconds, hovering, climb)
        reach = self._flight.reach()
        self._town = Town(seed, reach, gsd * min(climb, 1))
        self.trips = simulate(traffic_rng, seconds, flow_per_h, red_s, max(reach.real, reach.imag, MIN_ARM_M))
        self._trip_times = np.array([(trip.start_s, trip.end_s) for trip in self.trips]).reshape(-1, 2)
        self._first_parked_id = self.trips[-1].id + 1 if self.trips else 0
        self._parked_at = np.array([car.pose.at for car in self._town.parked])
        self._raised_at = np.array([thing.pose.at for thing in self._town.raised])
        grain = noise_rng.standard_normal(4 * size[0] * size[1], np.float32)
        self._noise = (128.5 + NOISE_LEVELS * grain).astype(np.uint8)

    def gsd_at(self, index: int) -> float:
        return self._flight.gsd(self._time_s(index))

    def view(self, index: int) -> Pose:
        """From metres on the ground to the pixels of a frame."""
        return self._flight.view(self._time_s(index))

    def frame(self, index: int, colour: bool = True) -> np.ndarray:
        """[H, W, 3] uint8 RGB, or [H, W] grey."""
        actors = [Actor(look[colour], pose) for _, look, pose, _ in self._traffic(index)]
        stage = self._town.stage(self.gsd_at(index), colour)
        picture = photograph(stage, actors, self._props(index, colour), self.view(index), self.size)
        start = np.random.default_rng([self.seed, index]).integers(len(self._noise) - picture.size)
        noise = self._noise[start : start + picture.size].reshape(picture.shape)
        return cv2.addWeighted(cv2.GaussianBlur(picture, (3, 3), LENS_BLUR_PX), 1, noise, 1, -128)

    def frames(self, colour: bool = False) -> Iterator[Frame]:
        return (Frame(self.frame(index, colour), index / self.fps) for index in range(self.frame_count))

    def vehicles(self, index: int) -> Vehicles:
        """Those of which some part shows in a frame, moving or not."""
        traffic, view = self._traffic(index), self.view(index)
        ids, speeds = np.array([row[0] for row in traffic], int), np.array([row[3] for row in traffic], float)
        on_ground, boxes = (
            np.reshape([(frame @ pose).box(look.grey.length, look.grey.width) for _, look, pose, _ in traffic], (-1, 5))
            for frame in (Pose(), view)
        )
        visible = share_seen(on_ground, open_sky(self._props(index, colour=False), view, self.size))
        return Vehicles(*(column[visible > 0] for column in (ids, boxes, speeds, visible)))

    def site(self) -> Site:
        """The first frame with a gate on each arm, facing out, and the true scale."""
        view = self.view(0)
        ends = {arm: [(view(end).real, view(end).imag) for end in gate] for arm, gate in self.gates.items()}
        shown = {
            arm: pair for arm, pair in ends.items() if (np.min(pair, 0) < self.size).all() and np.max(pair, 0).min() > 0
        }
        gates = [{"name": arm, "start": start, "end": end} for arm, (start, end) in shown.items()]
        return Site.from_picture(self.frame(0), name="A rendered junction", gsd=self.gsd, gates=gates)

    def truth(self) -> Truth:
        return self._labels.truth()

    def save(self, folder: Path, progress: Progress = no_progress) -> None:
        """Write `video.mp4`, `truth.csv` and `clip.json`. `progress` is told the frames done and their total."""
        folder.mkdir(parents=True, exist_ok=True)
        with VideoWriter(folder / "video.mp4", self.fps) as video:
            for done, frame in enumerate(self.frames(colour=True), 1):
                video.write(*frame)
                progress(done, self.frame_count)
        self._labels.save(folder, self.gsd)

    @cached_property
    def _labels(self) -> Labels:
        clip = Clip(width=self.size[0], height=self.size[1], fps=self.fps, frames=self.frame_count)
        return Labels([self.vehicles(index) for index in range(self.frame_count)], clip)

    def _time_s(self, index: int) -> float:
        if not 0 <= index < self.frame_count:
            raise IndexError(f"there is no frame {index} in a scene of {self.frame_count}")
        return index / self.fps

    def _near(self, index: int, points: np.ndarray, margin_m: float) -> list[int]:
        """Which of these points are in a frame, or within a margin of it."""
        offset, margin = self.view(index)(points) - middle(self.size), margin_m / self.gsd_at(index)
        inside = (abs(offset.real) < self.size[0] / 2 + margin) & (abs(offset.imag) < self.size[1] / 2 + margin)
        return np.flatnonzero(inside).tolist()

    def _traffic(self, index: int) -> list[tuple[int, Vehicle, Pose, float]]:
        """The id, look, pose and speed of each vehicle in or near a frame."""
        time_s, (starts, ends) = self._time_s(index), self._trip_times.T
        trips = [self.trips[i] for i in np.flatnonzero((starts <= time_s) & (time_s < ends))]
        driven = [(trip.id, trip.look, *trip.at(time_s)) for trip in trips]
        near = self._near(index, np.array([pose.at for _, _, pose, _ in driven]), VEHICLE_REACH_M)
        parked = self._near(index, self._parked_at, VEHICLE_REACH_M / 2)
        return [driven[i] for i in near] + [(self._first_parked_id + i, *self._town.parked[i], 0.0) for i in parked]

    def _props(self, index: int, colour: bool) -> list[Prop]:
        raised = [self._town.raised[i] for i in self._near(index, self._raised_at, RAISED_REACH_M)]
        below, camera_m = self._flight.position(self._time_s(index))
        return [
            Prop(look[colour], Pose(below, 1 + height_m / camera_m) @ pose.shifted(-below))
            for look, pose, height_m in raised
        ]
