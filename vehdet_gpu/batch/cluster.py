"""Workers on a Ray cluster. Ray places the steps, and repeats those whose worker or node dies."""

import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from vehdet_gpu.batch.steps import perform
from vehdet_gpu.batch.workers import ATTEMPTS, CORES_PER_WORKER, Workers, machine_options
from vehdet_gpu.errors import VehdetError

CONNECT_S = 10


@contextmanager
def ray_workers(address: str, backend: str) -> Iterator[Workers]:
    """One worker a GPU, or workers of a few cores each if the cluster has no GPU. It never starts a cluster."""
    if not find_spec("ray"):
        raise VehdetError("--ray needs Ray: pip install 'vehdet-gpu[ray]'")
    _check(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray

    with ExitStack() as stack:
        if not ray.is_initialized():
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
            except (OSError, RuntimeError, ValueError) as error:
                raise VehdetError(f"cannot join the Ray cluster at {address}: {error}") from error
            stack.callback(ray.shutdown)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = int(sum(node.get("GPU", 0) for node in nodes)) if backend in ("auto", "cuda") else 0
        if backend == "cuda" and not gpus:
            raise VehdetError(f"the Ray cluster at {address} has no GPU")
        cores = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
        share = 1 if gpus else min([CORES_PER_WORKER, *cores])
        machine = machine_options(backend, gpus, share)
        # Without max_calls, Ray would start a new process for each step that uses a GPU.
        remote = ray.remote(num_cpus=share, num_gpus=min(gpus, 1), max_calls=0, max_retries=ATTEMPTS)(perform).remote
        size = gpus or max(sum(count // share for count in cores), 1)
        yield Workers(lambda *arguments: remote(machine, *arguments).future(), size)


def _check(address: str) -> None:
    """Ray itself would wait for minutes on a wrong address."""
    if address == "auto":
        return
    found = re.fullmatch(r"\[?([\w.:-]+?)\]?:(\d{1,5})", address)
    if not found or int(found[2]) > 65535:
        raise VehdetError("--ray takes HOST:PORT of the cluster's head, or auto on one of its nodes")
    try:
        socket.create_connection((found[1], int(found[2])), CONNECT_S).close()
    except (OSError, UnicodeError) as error:
        raise VehdetError(f"no Ray cluster answers at {address}: {error}") from error
