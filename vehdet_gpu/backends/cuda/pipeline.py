"""The buffers and the captured launches for frames of one size."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np

from cpu_reference.layout import HOPS
from cuda_kernels.rows import Rows
from cuda_kernels.source import JOB
from cuda_kernels.stages import LISTS, Stages
from vehdet_gpu.backends.base import Chain
from vehdet_gpu.backends.cuda.frames import DeviceFrame
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.schedule import Step

LANES = 2  # one batch is copied while the other runs
COPY_BYTES, COPY_THREADS = 2 << 20, 4  # a thread for this much of a frame: one core cannot fill the bus


class Card(NamedTuple):
    """What all pipelines share. CuPy reuses freed memory only on the stream that it was allocated on."""

    kernels: dict[str, Any]
    compute: Any
    copy: Any


class Format(NamedTuple):
    """What the frames of a batch must share."""

    shape: tuple[int, int]
    factor: int
    on_device: bool

    @classmethod
    def of(cls, step: Step) -> "Format":
        return cls(step.shot.pixels.shape, step.factor, isinstance(step.shot.pixels, DeviceFrame))

    @property
    def reduced(self) -> tuple[int, int]:
        return self.shape[0] // self.factor, self.shape[1] // self.factor


@dataclass(frozen=True)
class Sizes:
    batch: int
    reach: int  # how many steps back a history may go
    capacities: dict[str, int]

    @property
    def ring(self) -> int:
        """Enough that a batch can be redone after the next one has run."""
        return LANES * self.batch + self.reach + 1


class Past(NamedTuple):
    """What steps have left for later ones. Step n has row n % ring."""

    rows: dict[str, Rows]
    ring: int


class _Work:
    frames = factor = limits = None  # the kernels find these in each frame's job

    def __init__(self, past: Past) -> None:
        self._past = past

    def recall(self, name: str, value: Rows, hops: int) -> tuple:
        self._past.rows[name] = value
        return tuple(value.back(hop) for hop in range(hops + 1))


class Lane:
    """A batch on its way: one buffer goes up, with the jobs and then the frames, and one comes down."""

    def __init__(self, batch: int, form: Format, result_words: int) -> None:
        import cupy
        import cupyx

        self.head = -(-batch * JOB.itemsize // 512) * 512
        self.frame_bytes = 0 if form.on_device else math.prod(form.shape)
        self.device = cupy.empty(self.head + batch * self.frame_bytes, np.uint8)
        self.host = cupyx.empty_pinned(self.device.shape, np.uint8)
        self.jobs = self.host[: batch * JOB.itemsize].view(JOB)
        self.results = cupyx.empty_pinned(result_words, np.int32)
        self.uploaded, self.done = cupy.cuda.Event(disable_timing=True), cupy.cuda.Event(disable_timing=True)
        self.steps: list[Step] = []


class Pipeline:
    """Make and use it with its device current."""

    def __init__(self, card: Card, chain: Chain, form: Format, sizes: Sizes) -> None:
        import cupy

        self.chain, self.format, self.sizes, self.past = chain, form, sizes, Past({}, sizes.ring)
        self._borrowed: set[int] = set()  # addresses of the frames on the card that are not yet done with
        kernels, self.compute, self._copy = card
        with self.compute:
            self.stages = Stages(kernels, sizes.batch, sizes.ring + 1, form.reduced, sizes.capacities)
            self._outputs: tuple[Rows, ...] = chain(self.stages, _Work(self.past))
            words = [len(LISTS)]
            for rows in self._outputs:
                words += [sizes.batch, sizes.batch * rows.capacity * rows.dtype.itemsize // 4]
            starts = [0, *accumulate(count + count % 2 for count in words)]  # doubles start on even words
            self._parts = [slice(start, start + count) for start, count in zip(starts, words, strict=False)]
            self._results = cupy.empty(starts[-1], np.int32)
            for rows, counts, items in zip(self._outputs, self._parts[1::2], self._parts[2::2], strict=True):
                self.stages.gather(rows, self._results[counts], self._results[items])
            self.lanes = [Lane(sizes.batch, form, starts[-1]) for _ in range(LANES)]
            self._graph = self._capture()

    def _capture(self) -> Any:
        import cupy
        import nvtx

        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            try:
                for stage, launches in groupby(self.stages.plan, lambda launch: launch.stage):
                    with nvtx.annotate(stage, domain="vehdet"):
                        for launch in launches:
                            launch()
            finally:
                graph = stream.end_capture()
        return graph

    def inherit(self, past: Past, step: Step) -> None:
        """Take over what this step and later ones will recall."""
        with self.compute:
            for name, rows in self.past.rows.items():
                for number in range(step.history[-1], step.history[0]):
                    rows.copy_row(number % self.past.ring, past.rows[name], number % past.ring)
        self.compute.synchronize()

    def suits(self, step: Step) -> bool:
        return Format.of(step) == self.format and step.history[0] - step.history[-1] <= self.sizes.reach

    def add(self, lane: Lane, step: Step) -> None:
        """A frame on the host is copied at once, so its owner may reuse it."""
        place, pixels = len(lane.steps), step.shot.pixels
        if self.format.on_device:
            source = (*pixels.layout(), pixels.video_range)
            # It is read only when its batch runs, by which time a reused buffer would show a later frame.
            if not pixels.owned and source[0] in self._borrowed:
                raise VehdetError(
                    f"frame {step.shot.frame} is in the GPU buffer of an earlier one that is still in use: "
                    "give each frame an array of its own, or pass batch_size=1"
                )
            self._borrowed.add(source[0])
        else:
            start = lane.head + place * lane.frame_bytes
            staged = lane.host[start : start + lane.frame_bytes].reshape(pixels.shape)
            _copy(staged, pixels)
            step = replace(step, shot=step.shot._replace(pixels=staged))
            source = (lane.device.data.ptr + start, pixels.shape[1], 1, 0, False)
        rows = (place, *(number % self.past.ring for number in step.history))
        lane.jobs[place] = (*source, step.factor, *self.format.reduced[::-1], rows, step.limits)
        lane.steps.append(step)

    def start(self, lane: Lane) -> None:
        import cupy

        count = len(lane.steps)
        if count < self.sizes.batch:
            idle = lane.jobs[count:]
            idle[:], idle["width"], idle["height"] = lane.jobs[0], 0, 0
            idle["rows"] = [(place, *[self.past.ring] * (HOPS + 1)) for place in range(count, self.sizes.batch)]
        if self.format.on_device:
            for producer in (cupy.cuda.get_current_stream(), cupy.cuda.Stream.null):
                self.compute.wait_event(producer.record())
        used = lane.head + count * lane.frame_bytes
        lane.device[:used].set(lane.host[:used], stream=self._copy)
        lane.uploaded.record(self._copy)
        self.compute.wait_event(lane.uploaded)
        with self.compute:
            self.stages.jobs[...] = lane.device[: lane.jobs.nbytes].reshape(self.stages.jobs.shape)
            self._graph.launch()
            self._results[self._parts[0]] = self.stages.needs
            self._results.get(out=lane.results, blocking=False)
            lane.done.record()

    def wait(self, lane: Lane) -> dict[str, int]:
        """The lists that proved too short for the batch, with the lengths that they need."""
        lane.done.synchronize()
        needs = zip(LISTS, lane.results[self._parts[0]].tolist(), strict=True)
        return {name: need for name, need in needs if need > self.sizes.capacities[name]}

    def unpack(self, lane: Lane) -> list[tuple[Step, tuple]]:
        """Empty a finished lane."""
        columns = []
        for rows, counts, words in zip(self._outputs, self._parts[1::2], self._parts[2::2], strict=True):
            lengths = lane.results[counts][: len(lane.steps)].tolist()
            items = np.ndarray((self.sizes.batch, rows.capacity), rows.dtype, lane.results[words])
            lists = [row[:length].copy() for row, length in zip(items, lengths, strict=False)]
            columns.append([items[0] for items in lists] if rows.single else lists)
        self._borrowed.difference_update(lane.jobs["pixels"].tolist())
        steps, lane.steps = lane.steps, []
        return list(zip(steps, zip(*columns, strict=True), strict=True))

    def abandon(self) -> list[Step]:
        """Let the card finish, and empty all lanes. Returns their steps in order."""
        steps = sorted((step for lane in self.lanes for step in lane.steps), key=lambda step: step.history[0])
        if steps:
            self.compute.synchronize()
        for lane in self.lanes:
            lane.steps = []
        self._borrowed.clear()
        return steps


@cache
def _copiers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(COPY_THREADS, "vehdet-copy")


def _copy(target: np.ndarray, source: np.ndarray) -> None:
    if (parts := min(target.nbytes // COPY_BYTES, COPY_THREADS)) > 1:
        list(_copiers().map(np.copyto, np.array_split(target, parts), np.array_split(source, parts)))
    else:
        np.copyto(target, source)
