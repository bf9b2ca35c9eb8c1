"""Tracking and surveys against their targets."""

import pickle
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from vehdet_gpu import Detector
from vehdet_gpu.detecting.run import Summary
from vehdet_gpu.evaluation.results import Results
from vehdet_gpu.evaluation.tracks import score_tracks
from vehdet_gpu.evaluation.truth import read_truth
from vehdet_gpu.records import Frame
from vehdet_gpu.scene import Scene
from vehdet_gpu.sites.site import Site
from vehdet_gpu.survey.figures import Figures
from vehdet_gpu.survey.job import write_survey
from vehdet_gpu.survey.recording import Part
from vehdet_gpu.survey.study import Study
from vehdet_gpu.tracking.glimpses import Glimpse, Sight, glimpse, sights
from vehdet_gpu.tracking.records import gather
from vehdet_gpu.tracking.tracker import Tracker

from . import timing
from .clips import Clip, read_clip
from .junction import gate_drift_m, right_movements
from .options import parser, run_parts
from .targets import Targets, row, table

IDF1 = {"crossing": 0.93, "highway": 0.98, "flyover": 0.88, "flyover_flown": 0.88}
GATES = [
    {"name": "road", "start": (440, 170), "end": (440, 290)},
    {"name": "ramps", "start": (440, 400), "end": (660, 400)},
]
COUNTS = {("road", "forward"): 5, ("road", "backward"): 3, ("ramps", "backward"): 4, ("ramps", "forward"): 11}


def glimpses(clip: Clip) -> list[Glimpse | None]:
    return [glimpse(Frame(pixels, index / clip.fps), clip.fps) for index, pixels in enumerate(clip.frames)]


def detected(clip: Clip) -> list[Sight]:
    return list(zip(Detector(clip.gsd).run(clip.frames, clip.fps), glimpses(clip), strict=True))


def clips(given: Namespace, targets: Targets) -> None:
    folder = given.data / "video"
    table("Tracks on real footage", "clip", "IDF1", "id switches", "stopped recall", "median speed error")
    for name, idf1 in IDF1.items():
        clip = read_clip(folder / name)
        results = Results.from_columns(gather(Tracker().run(detected(clip))))
        score = score_tracks(results, read_truth(folder / name))
        stopped, speed = score["stopped_recall"], score["speed_error"]
        row(
            name,
            targets.at_least(score["idf1"], idf1),
            score["id_switches"],
            targets.at_least(stopped, 0.9) if name == "crossing" else f"{stopped:.3f}",
            targets.at_most(speed, 0.05) if name in ("highway", "flyover") else f"{speed:.3f}",
        )
    clip = read_clip(folder / "flyover")
    site = Site.from_picture(clip.frames[0], gates=GATES)
    tracker, study = Tracker(site), Study(site)
    for tracks in tracker.run(detected(clip)):
        study.add(tracks, tracker.reference_gsd)
    table("Gates on flyover", "gate", "direction", "counted", "true", "difference")
    for way, true in COUNTS.items():
        counted = len(Figures(study, 900, None).passing[way])
        row(*way, counted, true, targets.at_most(abs(counted - true), 1, "d"))


def junction(given: Namespace, targets: Targets) -> None:
    scene = Scene(given.seed, (480, 360), 0.22, 6, 600, red_s=90, flow_per_h=given.flow, hovering=True)
    tracker, study, drift_m = Tracker(site := scene.site()), Study(site), 0.0
    for tracks in tracker.follow(Detector(scene.gsd), scene.frames(), scene.fps):
        study.add(tracks, tracker.reference_gsd)
        drift_m = max(drift_m, gate_drift_m(scene, tracks))
    right, trips = right_movements(scene, study)
    table("Ten rendered minutes with 90 s reds", "vehicles", "right origin and destination", "worst gate drift, m")
    row(trips, targets.at_least(right / trips, 0.98), targets.at_most(drift_m, 0.5))


def time(given: Namespace, targets: Targets) -> None:
    clip = read_clip(given.data / "video" / "flyover")
    found = [detections for detections, _ in detected(clip)]
    seconds = timing.seconds(lambda: list(Tracker().run(zip(found, glimpses(clip), strict=True))), 5)
    table("Tracking on flyover, glimpses included", "ms a frame")
    row(targets.at_most(1000 * seconds / len(found), 1, ".2f"))


def memory(given: Namespace, targets: Targets) -> None:
    """Detection's own memory is measured elsewhere. Here two detected minutes are replayed."""
    scene = Scene(0, (480, 360), 0.22, 6, 120, red_s=30, hovering=True)
    detector = Detector(scene.gsd)
    seen = list(sights(detector.detect(detector.shots(scene.frames())), scene.fps))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sights").write_bytes(pickle.dumps((seen, scene.site())))
        code = "import sys; from bench.tracking import replay; replay(sys.argv[1], int(sys.argv[2]))"
        short, long = (timing.python("-c", code, folder, minutes // 2).megabytes for minutes in (6, 60))
    table("Peak memory of a survey after detection, report included", "6 minutes, MB", "60 minutes, MB", "ratio")
    row(f"{short:.0f}", f"{long:.0f}", targets.at_most(long / short, 1.2, ".2f"))


def replay(folder: str, laps: int) -> None:
    lap, site = pickle.loads(Path(folder, "sights").read_bytes())
    lap_s = len(lap) * lap[1][0].time_s

    def frames() -> Iterator[Sight]:
        for done in range(laps):
            yield from ((found.delayed(done * len(lap), done * lap_s), seen) for found, seen in lap)

    write_survey(frames(), [Part(Path("replay"), None, 6, 0, summary=Summary("cpu"))], Path(folder), site)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seed", type=int, default=0, help="of the junction")
    arguments.add_argument("--flow", type=float, default=850, help="vehicles an hour on each arm of the junction")
    run_parts(arguments, (clips, time), (junction, memory))


if __name__ == "__main__":
    main()
