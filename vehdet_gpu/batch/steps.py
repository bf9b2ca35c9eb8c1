"""What a worker is asked to do. Each step writes only into its task's folder, and may safely be done twice."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from vehdet_gpu.batch import segments
from vehdet_gpu.batch.recipe import Recipe
from vehdet_gpu.detecting.run import Options, Run, Summary
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.tables.rows import row_writer
from vehdet_gpu.records import DETECTION
from vehdet_gpu.tracking.glimpses import Sight, glimpse

if TYPE_CHECKING:
    from vehdet_gpu.detector import Detector


class CannotWork(VehdetError):
    """No input could succeed, so the batch stops."""


@dataclass(frozen=True)
class Task:
    source: Path
    folder: Path  # for the segments, and for the result until it is moved into place
    recipe: Recipe
    fingerprint: str  # of the recipe, where the batch was started

    @property
    def result(self) -> Path:
        return self.folder / f"result{self.recipe.suffix}"

    @property
    def plan(self) -> Path:
        return self.folder / "plan"

    def segment(self, number: int) -> Path:
        return self.folder / f"segment-{number}"


class Missing(NamedTuple):
    """The segments that are still to be searched."""

    numbers: list[int]


Step = Callable[..., Summary | Missing | None]


def perform(machine: dict[str, Any], step: Step, task: Task, *arguments: Any) -> Any:
    """A step's outcome, or its error in one line. `machine` has the `Options` that are this worker's own."""
    try:
        if not task.folder.is_dir():
            raise CannotWork(f"a worker cannot see {task.folder.parents[2]}: every node needs it at the same path")
        options = replace(task.recipe.options, **machine)
        detector = _detector(options, task.recipe, task.fingerprint)
        with Run(task.source, options, detector=detector, fallback=partial(_site_scale, task)) as run:
            return step(run, task, *arguments)
    except VehdetError as error:
        return error
    except OSError as error:
        return VehdetError(f"{error.filename or task.source}: {error.strerror or error}")
    except Exception as error:  # whatever one file provokes, the others go on
        return VehdetError(f"{task.source}: {type(error).__name__}: {error}")


@lru_cache(maxsize=1)
def _detector(options: Options, recipe: Recipe, fingerprint: str) -> "Detector":
    try:
        if recipe.fingerprint() != fingerprint:
            raise VehdetError("a worker has another version of vehdet-gpu, or of the model, settings or site")
        return options.detector()
    except (VehdetError, OSError) as error:
        raise CannotWork(str(error)) from error


def _site_scale(task: Task) -> tuple[float, str] | None:
    from vehdet_gpu.tracking.job import site_scale

    return site_scale(task.recipe.read_site(), task.source, task.recipe.options.fps)


def begin(run: Run, task: Task) -> Summary | Missing:
    """Do a short input at once, and plan a long one."""
    if not task.plan.exists():
        if not (plan := segments.plan(run, task.recipe.segment_s)) or run.summary.damage:
            return whole(run, task)
        segments.save(task.plan, [plan])
    (plan,) = segments.load(task.plan)
    return Missing([number for number in range(plan.segments) if not task.segment(number).exists()])


def whole(run: Run, task: Task) -> Summary:
    fps, track = run.footage.fps, task.recipe.track
    _write(((detections, glimpse(shot, fps) if track else None) for shot, detections in run), task)
    return run.summary


def search(run: Run, task: Task, number: int) -> None:
    (plan,) = segments.load(task.plan)
    segments.save(task.segment(number), segments.search(run, plan, number, task.recipe.track))


def join(run: Run, task: Task) -> Summary:
    (plan,) = segments.load(task.plan)

    def sights() -> Iterator[Sight]:
        for sight in segments.joined(segments.load(task.segment(number)) for number in range(plan.segments)):
            run.summary.add(sight[0])
            yield sight

    _write(sights(), task)
    run.summary.segments = plan.segments
    return run.summary


def _write(sights: Iterable[Sight], task: Task) -> None:
    if not task.recipe.track:
        with row_writer(task.result, DETECTION) as write:
            for detections, _ in sights:
                write(detections.rows)
        return

    from vehdet_gpu.tracking.tables import track_writer
    from vehdet_gpu.tracking.tracker import Tracker

    with track_writer(task.result) as write_tracks:
        for tracks in Tracker(task.recipe.read_site()).run(sights):
            write_tracks(tracks)
