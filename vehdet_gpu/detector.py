"""Frames in, moving vehicles out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cpu_reference.layout import SCORE_ONE
from vehdet_gpu import backends
from vehdet_gpu.appearance.model import Model, bundled_model, model_or_bundled
from vehdet_gpu.chain import find_vehicles
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.homography import similarity
from vehdet_gpu.io.pictures.arrays import frozen, kept, narrow_levels
from vehdet_gpu.io.pictures.bars import find_area
from vehdet_gpu.io.pictures.files import stretched
from vehdet_gpu.motion.scale import Fallback, ScaleFinder, Telemetry
from vehdet_gpu.records import CameraMotion, Detections, Frame, Rereadable, Status
from vehdet_gpu.schedule import Scheduler, Shot, Step
from vehdet_gpu.settings import PRESETS, check_fps, check_gsd


class Detector:
    """Finds moving vehicles in video taken from straight above.

    Args:
        gsd: metres on the ground to a pixel. Without it, the scale comes from telemetry and from the vehicles.
        backend: "auto", "cuda", "cpu" or "reference". All give the same detections.
        preset: "default", or "paper" for the settings and features of Teutsch and Krüger.
        model: a file made by `vehdet train`, in place of the preset's own.
        batch_size: frames in flight. With 1, each result comes before the next frame is asked for.
        threads: cores for the `cpu` and `reference` backends; all by default.
        device: the card for the `cuda` backend.
        settings: a file made by `vehdet tune`.
    """

    def __init__(
        self,
        gsd: float | None = None,
        backend: str = "auto",
        preset: str = "default",
        model: Model | Path | str | None = None,
        batch_size: int | None = None,
        threads: int | None = None,
        device: int = 0,
        settings: Path | str | None = None,
    ) -> None:
        if preset not in PRESETS:
            raise VehdetError(f"there is no preset {preset!r}: choose {' or '.join(PRESETS)}")
        if any(count is not None and count < 1 for count in (batch_size, threads)):
            raise VehdetError("batch_size and threads must be at least 1")
        self.gsd = None if gsd is None else check_gsd(gsd)
        self.settings = PRESETS[preset]
        self.model = model_or_bundled(model, preset)
        if settings is not None:
            from vehdet_gpu.tuned import load_tuned

            self.settings, self.model = load_tuned(Path(settings)).video(self.settings, self.model)
        self.backend = backends.select(backend, batch_size, threads, device)
        self._chain = partial(find_vehicles, model=self.model)

    def run(
        self, frames: Iterable[Any], fps: float | None = None, telemetry: Telemetry | None = None
    ) -> Iterator[Detections]:
        """One `Detections` for each frame, in order.

        Args:
            frames: grey or RGB arrays, on the host or a GPU, or `Frame`s that carry their own timestamps.
            fps: the rate of plain arrays.
            telemetry: from a time in seconds to the GSD that the drone's height suggests, or None.
        """
        return (detections for _, detections in self.detect(self.shots(frames, fps, telemetry)))

    def run_many(self, clips: Iterable[Iterable[Any]], fps: float | None = None) -> Iterator[tuple[int, Detections]]:
        """What `run` gives for each clip in turn, with the clip's number. Short clips share the GPU's batches."""
        check_fps(fps)
        shots = (shot for k, frames in enumerate(clips) for shot in self.shots(frames, fps, clip=k))
        return ((shot.clip, detections) for shot, detections in self.detect(shots))

    def detect(self, shots: Iterable[Shot]) -> Iterator[tuple[Shot, Detections]]:
        """The second half of `run`. Each shot comes back beside its detections; its picture lasts until the next."""
        steps = Scheduler(self.settings, self.model.window).steps(map(_without_bars, shots))
        for step, result in self.backend.stream(self._chain, steps):
            if step.wanted:
                shot = step.shot if step.shot.whole is None else step.shot._replace(pixels=step.shot.whole, whole=None)
                yield shot, _detections(step, *result)

    def shots(
        self,
        frames: Iterable[Any],
        fps: float | None = None,
        telemetry: Telemetry | None = None,
        clip: int = 0,
        fallback: Fallback | None = None,
    ) -> Iterator[Shot]:
        """The first half of `run`: the frames, checked, made grey, and given their number, time and scale."""
        check_fps(fps)

        def read() -> Iterator[Shot]:
            levels = area = None
            for index, frame in enumerate(frames):
                if not isinstance(frame, Frame):
                    if fps is None:
                        raise VehdetError("plain arrays carry no time: pass fps, or Frame(pixels, time_s)")
                    frame = Frame(frame, index / fps)
                levels = levels if index else narrow_levels(frame.pixels)
                pixels = self.backend.accept(stretched(frame.pixels, levels) if levels else frame.pixels)
                area = area if index else find_area(pixels)
                yield Shot(index, pixels, float(frame.time_s), self.gsd or 0, clip=clip, area=area)

        if self.gsd:
            return read()
        chain, settings, model = self._chain, self.settings, self.model
        if not len(model.refiner.first):  # its boxes are the size of its windows, so it cannot measure a car
            settings, model = PRESETS["default"], bundled_model("default")
            chain = partial(find_vehicles, model=model)
        finder = ScaleFinder(self.backend, chain, settings, model.window, telemetry)
        return finder.scaled(read, isinstance(frames, Sequence | np.ndarray | Rereadable), fallback)


def _without_bars(shot: Shot) -> Shot:
    if shot.area is None or not shot.area.fits(shot.pixels):
        return shot
    whole = kept(shot.pixels)
    return shot._replace(pixels=frozen(shot.area.cut(whole)), whole=whole)


def _detections(step: Step, boxes: np.ndarray, camera: Any) -> Detections:
    shot, factor = step.shot, step.factor
    left, top, homography = 0, 0, camera["h"]
    if shot.area and shot.whole is not None:
        left, top = shot.area[:2]
        shift = similarity(1, complex(left, top) / factor)
        homography = (shift @ homography.reshape(3, 3) @ np.linalg.inv(shift)).ravel()
    boxes = boxes.take((-boxes["score"]).argsort(kind="stable"))
    status: Status = "ok" if camera["ok"] else "unregistered" if camera["seconds"] or shot.frame else "starting"
    return Detections(
        frame=shot.frame,
        time_s=shot.time_s,
        x=boxes["x"] * factor + ((factor - 1) / 2 + left),
        y=boxes["y"] * factor + ((factor - 1) / 2 + top),
        length=boxes["length"] * factor,
        width=boxes["width"] * factor,
        heading_deg=np.degrees(np.arctan2(boxes["uy"], boxes["ux"])) % 360,
        score=boxes["score"] / SCORE_ONE,
        gsd=shot.gsd,
        gsd_source=shot.gsd_source,
        status=status,
        camera=CameraMotion(step.earlier_frame, homography, factor) if status == "ok" else None,
    )
