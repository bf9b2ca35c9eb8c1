"""The steps that each input goes through: `begin`, and for a long one `search` in each segment, then `join`."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

from vehdet_gpu.batch import steps
from vehdet_gpu.batch.steps import CannotWork, Missing, Step, Task
from vehdet_gpu.batch.workers import Workers
from vehdet_gpu.detecting.run import Summary
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.progress import Progress

INPUTS_PER_WORKER = 2  # in hand at once; more would only pile up segments that wait to be joined


@dataclass
class _InHand:
    task: Task
    pending: set[Future] = field(default_factory=set)
    straight: bool = False  # a segment has failed, so it will be read in one go


def work_through(
    tasks: Sequence[Task], workers: Workers, progress: Progress
) -> Iterator[tuple[Task, Summary | VehdetError]]:
    """Each task with its outcome, as they finish. `progress` counts inputs and segments."""
    finished: SimpleQueue[tuple[_InHand, Step, Future]] = SimpleQueue()
    waiting, in_hand, done, total = list(reversed(tasks)), 0, 0, len(tasks)

    def submit(item: _InHand, step: Step, *arguments: Any) -> None:
        item.pending.add(future := workers.submit(step, item.task, *arguments))
        future.add_done_callback(lambda future: finished.put((item, step, future)))

    while waiting or in_hand:
        while waiting and in_hand < INPUTS_PER_WORKER * workers.size:
            (task := waiting.pop()).folder.mkdir(parents=True, exist_ok=True)
            submit(_InHand(task), steps.begin)
            in_hand += 1
        progress(done, total)
        item, step, future = finished.get()
        item.pending.remove(future)
        outcome = _outcome(future, item.task)
        if isinstance(outcome, Missing):
            total += len(outcome.numbers)
            for number in outcome.numbers:
                submit(item, steps.search, number)
        elif step is steps.search:
            done += 1
            item.straight |= outcome is not None
        elif step is steps.join and isinstance(outcome, VehdetError):
            item.straight = True
        else:
            in_hand, done = in_hand - 1, done + 1
            yield item.task, outcome
            continue
        if not item.pending:
            submit(item, steps.whole if item.straight else steps.join)


def _outcome(future: Future, task: Task) -> Any:
    """`perform` returns its errors, so one that is raised comes from the cluster."""
    if error := future.exception():
        return VehdetError(f"{task.source}: {type(error).__name__}: {' '.join(str(error).split())[-300:]}")
    if isinstance(outcome := future.result(), CannotWork):
        raise outcome
    return outcome
