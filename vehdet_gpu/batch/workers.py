"""Worker processes on this machine. A file that crashes its decoder takes only its own worker with it."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from itertools import count
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from vehdet_gpu.backends.host import usable_cores
from vehdet_gpu.batch.steps import Step, Task, perform
from vehdet_gpu.errors import VehdetError

CORES_PER_WORKER = 4
WORKERS_PER_GPU = 2  # so that one decodes while the other opens its next file
ATTEMPTS = 3


class Workers(NamedTuple):
    submit: Callable[..., Future]  # takes a step, its task and its further arguments
    size: int  # how many steps run at once


def machine_options(backend: str, gpus: int, threads: int) -> dict[str, Any]:
    """Where there is no GPU, each worker need not find that out again."""
    return {"backend": "cpu" if backend == "auto" and not gpus else backend, "threads": threads}


@contextmanager
def local_workers(backend: str, size: int | None) -> Iterator[Workers]:
    gpus, cores = _gpus() if backend in ("auto", "cuda") else 0, usable_cores()
    size = size or (WORKERS_PER_GPU * gpus if gpus else max(cores // CORES_PER_WORKER, min(cores, 2)))
    # Twice their share of threads keeps the cores busy while a neighbour is between files, or has none left.
    machine = machine_options(backend, gpus, min(2 * cores // size, cores) or 1)
    context, numbers, mine = multiprocessing.get_context("spawn"), count(), threading.local()
    lifeline, held = context.Pipe(duplex=False)
    start = partial(ProcessPoolExecutor, 1, context, _attend, (lifeline,))
    processes: dict[int, ProcessPoolExecutor] = {}

    def call(step: Step, task: Task, *arguments: Any) -> Any:
        """Each thread drives one process, so a crash is laid at the right input's door."""
        number = mine.number = mine.number if hasattr(mine, "number") else next(numbers)
        own = machine | {"device": number % (gpus or 1)}
        for _ in range(ATTEMPTS):
            if held.closed:
                break
            processes[number] = processes.get(number) or start()
            if hasattr(signal, "pthread_sigmask"):  # inherited, so that Ctrl-C spares a worker that is still starting
                signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                return processes[number].submit(perform, own, step, task, *arguments).result()
            except BrokenProcessPool:
                processes.pop(number).shutdown()
        return VehdetError(f"{task.source} ended its worker {ATTEMPTS} times: it is damaged, or memory ran out")

    threads = ThreadPoolExecutor(size)
    try:
        yield Workers(lambda *arguments: threads.submit(call, *arguments), size)
    finally:
        held.close()
        threads.shutdown(cancel_futures=True)
        for process in processes.values():
            process.shutdown()
        lifeline.close()


def _attend(lifeline: Connection) -> None:
    """End this worker the moment that the batch does, even if the batch is killed."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    gc.set_threshold(100_000)  # as the command does, to start faster
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _gpus() -> int:
    if not find_spec("cupy"):
        return 0
    try:
        import cupy

        return cupy.cuda.runtime.getDeviceCount()
    except Exception:  # whatever a driver throws, there is no GPU to use
        return 0
