"""Following the scale as the camera climbs or zooms."""

from dataclasses import replace

from vehdet_gpu.backends.base import Backend
from vehdet_gpu.chain import find_camera
from vehdet_gpu.geometry.homography import zoom
from vehdet_gpu.io.pictures.arrays import kept
from vehdet_gpu.schedule import Scheduler, Shot, Step
from vehdet_gpu.settings import Settings, Window

INTERVAL_S = 0.25
SIDE = 240  # pictures are reduced to a shorter side of at least this


class Gauge:
    """Registers a small picture a few times a second. `zoom` is the GSD now, over that of the first frame."""

    def __init__(self, backend: Backend, settings: Settings) -> None:
        self.zoom = 1.0
        self._scheduler = Scheduler(replace(settings, lag_s=0), Window())
        self._waiting: list[Step] = []
        self._cameras = backend.stream(find_camera, iter(self._waiting.pop, None), at_once=True)
        self._last_s: float | None = None

    def follow(self, shot: Shot) -> bool:
        """False if the frame cannot be tied to those before it, as after a cut."""
        first = self._last_s is None
        if self._last_s is not None and 0 <= shot.time_s - self._last_s < INTERVAL_S:
            return True
        factor, self._last_s = max(min(shot.pixels.shape) // SIDE, 1), shot.time_s
        self._waiting.append(self._scheduler.step(shot._replace(pixels=kept(shot.pixels), gsd=1 / factor), factor))
        step, (camera,) = next(self._cameras)
        change = zoom(camera["h"].reshape(3, 3), (step.limits["centre_x"], step.limits["centre_y"]))
        self.zoom *= round(change, 6)  # its last bits depend on the processor
        return first or bool(camera["ok"])
