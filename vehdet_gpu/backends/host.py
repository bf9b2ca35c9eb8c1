"""The `reference` and `cpu` backends: each frame goes through the whole chain on one thread."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Condition
from typing import Any

from vehdet_gpu.backends.base import Chain, Patient
from vehdet_gpu.io.pictures.arrays import kept, to_grey
from vehdet_gpu.schedule import Step

MAX_THREADS = 16  # past this, threads only queue for the interpreter lock


class _Memory:
    """What steps leave for later ones. Steps start in order and wait only for earlier ones, so none waits for ever."""

    def __init__(self) -> None:
        self.values: dict[int, dict[str, Any]] = {}
        self.changed = Condition()
        self.failed: set[int] = set()


class _Work:
    def __init__(self, step: Step, memory: _Memory) -> None:
        self.frames, self.factor, self.limits = kept(step.shot.pixels), step.factor, step.limits
        self._history, self._memory = step.history, memory
        memory.values[step.history[0]] = {}

    def recall(self, name: str, value: Any, hops: int) -> tuple:
        memory, numbers = self._memory, self._history[: hops + 1]
        with memory.changed:
            memory.values[numbers[0]][name] = value
            memory.changed.notify_all()
            memory.changed.wait_for(lambda: all(name in memory.values[n] or n in memory.failed for n in numbers))
            return tuple(memory.values[n][name] for n in numbers)

    def run(self, chain: Chain, stages: Any) -> tuple:
        try:
            return chain(stages, self)
        except BaseException:
            with self._memory.changed:
                self._memory.failed.add(self._history[0])
                self._memory.changed.notify_all()
            raise


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class HostBackend:
    def __init__(self, name: str, stages: Any, batch_size: int | None = None, threads: int | None = None) -> None:
        self.name, self.stages = name, stages
        self.threads = threads or min(usable_cores(), MAX_THREADS)
        self.batch_size = batch_size or 2 * self.threads + 2

    def accept(self, pixels: Any) -> Any:
        return to_grey(pixels)

    def stream(self, chain: Chain, steps: Iterable[Step], at_once: bool = False) -> Iterator[tuple[Step, tuple]]:
        memory, source = _Memory(), Patient(steps)
        running: deque[tuple[Step, Future]] = deque()

        def finish() -> tuple[Step, tuple]:
            step, future = running.popleft()
            result = future.result()
            while (oldest := next(iter(memory.values))) < step.history[-1]:
                del memory.values[oldest]
            return step, result

        with ThreadPoolExecutor(self.threads, "vehdet") as pool:
            for step in source:
                running.append((step, pool.submit(_Work(step, memory).run, chain, self.stages)))
                if at_once or len(running) == self.batch_size:
                    yield finish()
            while running:
                yield finish()
        source.complain()
