"""A labelled clip, as something to tune on."""

import tempfile
from dataclasses import replace
from itertools import dropwhile, takewhile
from pathlib import Path

import numpy as np

from vehdet_gpu.detecting.run import Options, Run
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.detections import WARM_UP_S, evaluate
from vehdet_gpu.evaluation.results import Results
from vehdet_gpu.evaluation.truth import Truth, read_truth
from vehdet_gpu.settings import USUAL_LENGTH_M, USUAL_WIDTH_M
from vehdet_gpu.tuned import fingerprint, with_values
from vehdet_gpu.tuned.parameters import THRESHOLD, TRIED, Values
from vehdet_gpu.tuning.risk import HELD_OUT, Outcome, Tally

USUAL_LIMIT = 300


class ClipTrial:
    """The frames are decoded and given their scale once, and wait in a temporary file."""

    detector = "video"

    def __init__(self, source: Path, truth_path: Path, options: Options, limit: int | None) -> None:
        truth = read_truth(truth_path)
        if not len(labelled := truth.frame[truth.state == "moving"]):
            raise VehdetError(f"{truth_path} has no moving vehicle to tune on")
        self._shots = []
        with Run(source, options) as run, tempfile.TemporaryFile() as spool:
            first = max(int(labelled.min()) - round(WARM_UP_S * run.footage.fps), 0)
            end = min(first + (limit or USUAL_LIMIT), int(truth.frame.max()) + 1)
            for shot in takewhile(lambda s: s.frame < end, dropwhile(lambda s: s.frame < first, run.shots())):
                spool.write(np.ascontiguousarray(shot.pixels).data)
                self._shots.append(shot._replace(pixels=shot.pixels.shape, gsd_source="given"))
            if run.summary.damage or not self._shots:
                raise VehdetError(run.summary.damage or f"{source} ends before the first labelled frame")
            spool.flush()
            sizes = np.cumsum([np.prod(shot.pixels) for shot in self._shots])
            frames = np.split(np.asarray(np.memmap(spool, np.uint8, "r")), sizes[:-1])
        self._shots = [s._replace(pixels=f.reshape(s.pixels)) for s, f in zip(self._shots, frames, strict=True)]
        end = self._shots[-1].frame + 1
        clip = truth.clip.model_copy(update={"frames": end, "fps": run.footage.fps})
        self._truth, self._split = replace(truth, clip=clip), end - HELD_OUT * (end - first)
        self._detector, self._settings, self._model = run.detector, run.detector.settings, run.detector.model
        window = self._model.window
        self.model: str | None = fingerprint(self._model)
        self.floor, self.extent = window.candidate, f"frames {first} to {end - 1}"
        self.defaults = {
            THRESHOLD: window.threshold,
            **{name: getattr(self._settings, name) for name in TRIED["video"]},
        }

    def run(self, values: Values) -> Outcome:
        values = dict(values)
        size_m = values.pop("length_m", USUAL_LENGTH_M), values.pop("width_m", USUAL_WIDTH_M)
        window = replace(self._model.window.for_cars(*size_m), threshold=self.floor)
        self._detector.settings = with_values(self._settings, values)
        self._detector.model = replace(self._model, window=window)
        detections = [found for _, found in self._detector.detect(iter(self._shots))]

        results, truth = Results.gather(detections), self._truth
        judged = evaluate(results, truth)
        hits, vehicles = judged.hits[:, 0], truth.frame[np.r_[judged.hits[:, 1], judged.missed_rows]]

        def tally(held_out: bool) -> Tally:
            here = (results.frame >= self._split) == held_out
            found, false = (results.score[rows[here[rows]]] for rows in (hits, judged.false_rows))
            return Tally(found, false, int(((vehicles >= self._split) == held_out).sum()))

        each_second = detections[:: max(round(truth.clip.fps or 1), 1)]
        pictures = [(d.boxes, d.score, _centres(truth, d.frame), d.gsd) for d in each_second]
        return Outcome(tally(False), tally(True), pictures)


def _centres(truth: Truth, frame: int) -> np.ndarray:
    bounds = truth.bounds[(truth.frame == frame) & (truth.state != "ignore")]
    return (bounds[:, :2] + bounds[:, 2:]) / 2
