"""The whole chain, run on a rendered video and scored against its truth."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from vehdet_gpu.backends import probe
from vehdet_gpu.detecting.job import overlay
from vehdet_gpu.detecting.run import Options, Summary
from vehdet_gpu.evaluation.detections import WARM_UP_S, Evaluation, evaluate
from vehdet_gpu.evaluation.results import read_results
from vehdet_gpu.evaluation.truth import Truth
from vehdet_gpu.io.footage import open_footage, picture_at
from vehdet_gpu.io.output import whole_file
from vehdet_gpu.io.pictures.files import encoded
from vehdet_gpu.io.receipts import claimed
from vehdet_gpu.io.tables.rows import row_writer
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.records import DETECTION
from vehdet_gpu.scene import Scene
from vehdet_gpu.survey import job as survey
from vehdet_gpu.survey.figures import Figures
from vehdet_gpu.survey.recording import Recording
from vehdet_gpu.tracking.overlay import TrackPainter
from vehdet_gpu.tracking.tracker import Tracker

FPS, SECONDS = 15, 20  # long enough for the lights to change
FILES = {
    "picture.png": "the busiest frame, with each vehicle's box, trail, id and speed",
    "overlay.mp4": "the same for the whole video",
    "detections.csv": "the moving vehicles found in each frame",
    survey.TRACKS: "the same vehicles followed, stopped or not",
    "video.mp4": "what the detector was given",
    "truth.csv": "where the vehicles really were",
    "clip.json": "the video's size, rate and scale",
    "site.json": "a gate on each arm of the junction",
    survey.REPORT: "the traffic survey, with its tables beside it: open it in a browser",
}


class Outcome(NamedTuple):
    summary: Summary
    evaluation: Evaluation  # of the detections
    figures: Figures


def run(scene: Scene, folder: Path, backend: str = "auto", progress: Progress = no_progress) -> Outcome:
    """Leave `FILES` in the folder. `progress` counts each frame three times: rendered, searched and drawn on."""
    options, count, video = Options(gsd=scene.gsd, backend=backend), scene.frame_count, folder / "video.mp4"
    # This fails before rendering if the backend cannot be had, and compiles it before its speed is measured.
    probe(options.detector().backend.name)
    with claimed(folder, dict.fromkeys([*FILES, *survey.FILES]), "demo"):
        scene.save(folder, lambda done, _: progress(done, 3 * count))
        site, truth = scene.site(), scene.truth()
        site.save(folder / "site.json")
        recording = Recording([video], options, lambda done, _: progress(count + done, 3 * count))
        frames = list(recording)
        with row_writer(folder / "detections.csv", DETECTION) as write:
            for detections, _ in frames:
                write(detections.rows)
        with overlay(open_footage(video), folder / "overlay.mp4", TrackPainter().draw) as draw:
            for tracks in Tracker(site).run(frames):
                draw(tracks)
                progress(2 * count + tracks.frame + 1, 3 * count)
        busiest = picture_at(folder / "overlay.mp4", (_busiest_frame(truth, scene.fps) - 0.5) / scene.fps)
        with whole_file(folder / "picture.png") as partial:
            partial.write_bytes(encoded(busiest, ".png"))
        figures = survey.write_survey(frames, recording.parts, folder, site)
    summary = recording.parts[0].summary
    assert summary
    return Outcome(summary, evaluate(read_results(folder / "detections.csv"), truth), figures)


def _busiest_frame(truth: Truth, fps: float) -> int:
    """By the truth, so that the picture is not picked for how well the detector did."""
    judged = (truth.state == "moving") & (truth.frame >= WARM_UP_S * fps)
    return int(np.bincount(truth.frame[judged], minlength=1).argmax())
