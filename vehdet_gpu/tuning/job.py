"""From labelled data to a settings file and its figures."""

import math
from pathlib import Path
from typing import Any

from vehdet_gpu.detecting.run import Options
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.formations.fitting import Costs
from vehdet_gpu.io.documents import check_replaceable
from vehdet_gpu.io.output import check_output
from vehdet_gpu.io.plots import PLOT_SUFFIXES
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.tuned import Tuned, load_tuned
from vehdet_gpu.tuning.clip import ClipTrial
from vehdet_gpu.tuning.figures import draw_figures
from vehdet_gpu.tuning.risk import Trial
from vehdet_gpu.tuning.search import Tuning, tune
from vehdet_gpu.tuning.stills import StillsTrial

EQUAL = Costs(0.5, 0.5)


def tune_to_file(
    source: Path,
    output: Path,
    figures: Path,
    *,
    truth: Path | None = None,
    costs: Costs = EQUAL,
    method: str | None = None,
    limit: int | None = None,
    progress: Progress = no_progress,
    **chosen: Any,
) -> tuple[str, Tuning]:
    """Gives what was read, in words, and all that was found. `chosen` are the fields of `Options`."""
    options = Options(**chosen)
    if not all(0 < cost < math.inf for cost in costs):
        raise VehdetError("--false-cost and --miss-cost must be above 0")
    check_replaceable(output, load_tuned, "tune")
    check_output(figures, PLOT_SUFFIXES)
    trial = _trial(source, truth, method, limit, options)
    tuning = tune(trial, costs, progress)
    record = {
        "source": source.resolve().name.encode(errors="replace").decode(),
        "used": trial.extent,
        "costs": costs._asdict(),
        "effects": {sweep.name: round(sweep.effect, 5) for sweep in tuning.sweeps},
        "risks": {part: {"defaults": round(a, 5), "best": round(b, 5)} for part, (a, b) in tuning.risks.items()},
    }
    fields = {"detector": trial.detector, "model": trial.model, "parameters": tuning.chosen}
    Tuned.model_validate({**fields, "formations": tuning.boundary, "record": record}).save(output)
    draw_figures(tuning, figures)
    return trial.extent, tuning


def _trial(source: Path, truth: Path | None, method: str | None, limit: int | None, options: Options) -> Trial:
    if not source.exists():
        raise VehdetError(f"{source} does not exist")
    beside = source / "truth.csv" if source.is_dir() else source.with_name("truth.csv")
    if source.is_dir() and not truth and not beside.exists():
        if options.fps or options.preset != "default":
            raise VehdetError("--fps and --preset are for a clip, which needs --truth")
        return StillsTrial(source, method or "boosted", options, limit)
    if method:
        raise VehdetError("--method is for a folder of labelled pictures, not for a clip")
    if not truth and not beside.exists():
        raise VehdetError(
            f"there is no {beside}: give the clip's labels with --truth, or a folder of labelled pictures"
        )
    video = source / "video.mp4"
    return ClipTrial(video if video.exists() else source, truth or beside, options, limit)
