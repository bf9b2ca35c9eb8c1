"""The whole of `vehdet batch`."""

import json
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from vehdet_gpu.batch.cluster import ray_workers
from vehdet_gpu.batch.course import work_through
from vehdet_gpu.batch.inputs import find_inputs
from vehdet_gpu.batch.ledger import STATE, VERSION, Ledger, open_ledger
from vehdet_gpu.batch.recipe import Recipe, digest
from vehdet_gpu.batch.steps import Task
from vehdet_gpu.batch.workers import local_workers
from vehdet_gpu.detecting.run import Options, Summary
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.output import check_folder, write_text
from vehdet_gpu.io.tables.rows import TABLE_SUFFIXES
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.settings import PRESETS

INDEX = "vehdet-batch.json"
SEGMENT_S, MIN_SEGMENT_S = 120.0, 1.0


class Result(NamedTuple):
    source: Path
    output: Path
    status: Literal["done", "skipped", "failed"]  # skipped: an earlier run's result is still good
    frames: int = 0
    problem: str | None = None  # why it failed, or why its result covers only part of it
    segments: int = 1


@dataclass
class Report:
    results: list[Result] = field(default_factory=list)  # in the order that they finished
    passed_over: list[Path] = field(default_factory=list)  # folders of pictures, which need `fps`
    seconds: float = 0.0


def batch(
    sources: Sequence[Path | str],
    folder: Path | str,
    *,
    track: bool = False,
    site: Path | None = None,
    format: str = "csv",
    ray: str | None = None,
    workers: int | None = None,
    segment_s: float = SEGMENT_S,
    progress: Progress = no_progress,
    finished: Callable[[Result], object] = lambda result: None,
    **options: Any,
) -> Report:
    """Write a table into `folder` for each video among the files and folder trees, unless a good one is there.

    `options` are the fields of `Options`. A bad input is not an exception: its `Result` tells the problem. Workers are
    started afresh, so a script must call this under `if __name__ == "__main__"`.
    """
    started, folder = time.perf_counter(), Path(folder).absolute()
    options |= {name: Path(options[name]).absolute() for name in ("model", "settings") if options.get(name)}
    recipe = Recipe(Options(**options), track, site and Path(site).absolute(), f".{format}", segment_s)
    _check(recipe, folder)
    fingerprint = recipe.fingerprint()
    inputs, passed_over = find_inputs([Path(source) for source in sources], folder, recipe.options.fps is not None)
    report, keys = Report(passed_over=passed_over), {}

    def tell(key: str, status: Any) -> None:
        entry = ledger.entries[key]
        facts = (0, entry["failure"], 0) if status == "failed" else (entry[name] for name in Result._fields[3:])
        report.results.append(Result(Path(entry["source"]), folder / entry["name"], status, *facts))
        finished(report.results[-1])

    with open_ledger(folder) as ledger:
        for key, (source, _) in zip(ledger.claim(inputs, recipe.ending), inputs, strict=True):
            try:
                made_from = digest(fingerprint, recipe.stamp(source))
            except OSError as error:
                ledger.record_failure(key, f"{error.filename}: {error.strerror}")
                tell(key, "failed")
                continue
            if _is_good(ledger.entries[key], made_from, folder):
                ledger.record_failure(key, None)
                shutil.rmtree(folder / STATE / key, ignore_errors=True)
                tell(key, "skipped")
            else:
                keys[Task(source, folder / STATE / key / made_from, recipe, fingerprint)] = key
        if keys:
            backend = recipe.options.backend
            with ray_workers(ray, backend) if ray else local_workers(backend, workers) as pool:
                for task, outcome in work_through(list(keys), pool, progress):
                    tell(keys[task], _settle(ledger, keys[task], task, outcome, folder))
        _write_index(ledger, folder)
    report.seconds = time.perf_counter() - started
    return report


def _check(recipe: Recipe, folder: Path) -> None:
    check_folder(folder)
    if recipe.suffix not in TABLE_SUFFIXES or recipe.options.preset not in PRESETS:
        raise VehdetError(f"the format must be csv, jsonl or parquet, and the preset {' or '.join(PRESETS)}")
    if not recipe.segment_s >= MIN_SEGMENT_S:
        raise VehdetError(f"--segment must be at least {MIN_SEGMENT_S:g} s")
    if recipe.site and not recipe.track:
        raise VehdetError("--site needs --track")
    if recipe.site:
        recipe.read_site()


def _is_good(entry: dict[str, Any], made_from: str, folder: Path) -> bool:
    output = folder / entry["name"]
    return entry.get("made_from") == made_from and output.is_file() and output.stat().st_size == entry["bytes"]


def _settle(ledger: Ledger, key: str, task: Task, outcome: Summary | VehdetError, folder: Path) -> str:
    """Move a finished result into place. The ledger vouches for nothing while the file may be either one."""
    if isinstance(outcome, VehdetError):
        ledger.record_failure(key, str(outcome))
        with suppress(OSError):  # unless it holds segments, which serve the next attempt
            task.folder.rmdir()
            task.folder.parent.rmdir()
        return "failed"
    output = folder / ledger.entries[key]["name"]
    ledger.record(key)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        size = task.result.replace(output).stat().st_size
    except OSError as error:
        return _settle(ledger, key, task, VehdetError(f"cannot write {output}: {error.strerror}"), folder)
    facts = {"frames": outcome.frames, "problem": outcome.damage, "segments": outcome.segments}
    ledger.record(key, made_from=task.folder.name, bytes=size, **facts)
    shutil.rmtree(task.folder.parent, ignore_errors=True)
    return "done"


def _write_index(ledger: Ledger, folder: Path) -> None:
    results = [
        {
            "source": entry["source"],
            "output": entry["name"] if "made_from" in entry and not entry.get("failure") else None,
            "problem": entry.get("failure") or entry.get("problem"),
        }
        for entry in sorted(ledger.entries.values(), key=lambda entry: entry["name"])
    ]
    index = {"format": "vehdet-batch", "version": VERSION, "results": results}
    draft = folder / STATE / INDEX  # where a kill leaves nothing in sight
    write_text(draft, json.dumps(index, indent=2) + "\n")
    draft.replace(folder / INDEX)
