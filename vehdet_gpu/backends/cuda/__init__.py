"""The `cuda` backend: frames go up in batches, the whole chain runs as one graph, and detections come down."""

import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from typing import Any

from cpu_reference.layout import CELLS_H, CELLS_W, CHANNELS, MAX_ANCHORS
from cuda_kernels.stages import load_kernels
from vehdet_gpu.backends.base import Chain, Patient
from vehdet_gpu.backends.cuda.frames import device_frame
from vehdet_gpu.backends.cuda.pipeline import LANES, Card, Format, Lane, Past, Pipeline, Sizes
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.arrays import on_gpu, to_grey
from vehdet_gpu.schedule import Step

MAX_BATCH, BATCH_PIXELS = 64, 64 << 20
MEMORY_SHARE = 0.5  # of what is free, for a batch whose size was not given
SPARE_PIPELINES = 4
REACH = 32  # steps, until a history goes further back
LEAST_ITEMS = 64
# Room at the start: an item for this many reduced pixels, which is about twice a city's traffic.
PIXELS_PER_ITEM = {
    **{"corners": 128, "vectors": 256, "clusters": 1024, "patches": 640, "peaks": 768},
    **{"boxes": 2048, "detections": 2048},
}


class CudaBackend:
    name = "cuda"

    def __init__(self, batch_size: int | None = None, device: int = 0) -> None:
        import cupy

        self.batch_size, self.device = batch_size, cupy.cuda.Device(device)
        with self.device:
            self._card = Card(load_kernels(), cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True))
        self.spare: deque[Pipeline] = deque(maxlen=SPARE_PIPELINES)  # from finished runs, so the next starts warm

    def accept(self, pixels: Any) -> Any:
        return device_frame(pixels, self.device.id) if on_gpu(pixels) else to_grey(pixels)

    def stream(self, chain: Chain, steps: Iterable[Step], at_once: bool = False) -> Iterator[tuple[Step, tuple]]:
        source, again = Patient(steps), deque[Step]()
        fresh, batch_size = iter(source), 1 if at_once else self.batch_size

        def next_step() -> Step | None:
            return again.popleft() if again else next(fresh, None)

        past: Past | None = None
        grown: dict[Format, Sizes] = {}
        while step := next_step():
            with self.device:
                pipeline = self._pipeline(chain, step, grown.get(Format.of(step)), batch_size)
                if past:
                    pipeline.inherit(past, step)
            again.appendleft(step)
            try:
                needs, left = yield from self._run(pipeline, iter(next_step, None))
            finally:
                unfinished = pipeline.abandon()
            again.extendleft(reversed(unfinished + left))
            past, sizes = pipeline.past, pipeline.sizes
            capacities = sizes.capacities | {name: need * 3 // 2 for name, need in needs.items()}
            grown[pipeline.format] = replace(sizes, capacities=capacities)
            if not again:
                self.spare.append(pipeline)
                break
            del pipeline  # all but its past is freed before the next is made
        source.complain()

    def _run(self, pipeline: Pipeline, feed: Iterator[Step]) -> Generator[Any, None, tuple[dict[str, int], list[Step]]]:
        """Until the steps end, a list overflows, or a step does not suit. Returns what was needed, and that step."""
        import nvtx

        free, running = deque(pipeline.lanes), deque[Lane]()
        batch, left, ended = pipeline.sizes.batch, [], False
        while running or not ended:
            if not ended:
                lane = free.popleft()
                for step in feed:
                    if not pipeline.suits(step):
                        left = [step]
                        break
                    pipeline.add(lane, step)
                    if len(lane.steps) == batch:
                        break
                ended = len(lane.steps) < batch
                if lane.steps:
                    with self.device, nvtx.annotate("start batch", domain="vehdet"):
                        pipeline.start(lane)
                    running.append(lane)
            if running and (ended or batch == 1 or len(running) == LANES):
                with nvtx.annotate("wait for batch", domain="vehdet"):
                    if needs := pipeline.wait(running[0]):
                        return needs, left
                free.append(running.popleft())
                yield from pipeline.unpack(free[-1])
        return {}, left

    def _pipeline(self, chain: Chain, step: Step, sizes: Sizes | None, batch_size: int | None) -> Pipeline:
        import cupy

        if sizes is None:
            for spare in self.spare:
                if spare.chain == chain and spare.suits(step) and (spare.sizes.batch == 1) == (batch_size == 1):
                    self.spare.remove(spare)
                    return spare
        form = Format.of(step)
        if sizes is None:
            capacities = {
                name: math.prod(form.reduced) // pixels + LEAST_ITEMS for name, pixels in PIXELS_PER_ITEM.items()
            }
            sizes = Sizes(MAX_BATCH, REACH, {"anchors": MAX_ANCHORS, **capacities})
        reach = max(sizes.reach, 2 * (step.history[0] - step.history[-1]))
        sizes = replace(sizes, reach=reach, batch=batch_size or self._batch_that_fits(form, sizes))
        while True:
            try:
                return Pipeline(self._card, chain, form, sizes)
            except cupy.cuda.memory.OutOfMemoryError:
                if sizes.batch == 1 and not self.spare:
                    height, width = form.shape
                    raise VehdetError(f"the GPU has too little free memory for one {width}x{height} frame") from None
            sizes = replace(sizes, batch=sizes.batch if self.spare else sizes.batch // 2)
            self.spare.clear()

    def _batch_that_fits(self, form: Format, sizes: Sizes) -> int:
        import cupy

        cupy.get_default_memory_pool().free_all_blocks()  # or what earlier runs gave back would count as taken
        pixels, cells = math.prod(form.shape), sizes.capacities["patches"] * CHANNELS * CELLS_H * CELLS_W
        frame_bytes = LANES * pixels + 6 * math.prod(form.reduced) + cells * 5 // 4
        affordable = int(self.device.mem_info[0] * MEMORY_SHARE) // frame_bytes
        return max(1, min(sizes.batch, BATCH_PIXELS // pixels, affordable))
