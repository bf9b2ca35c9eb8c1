"""The launches of each stage. Calling a stage only allocates its output and adds to a plan, which is run many times."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from cpu_reference.layout import (
    BLOCK,
    BOX,
    CAMERA,
    CELLS_H,
    CELLS_W,
    CLUSTER,
    COLUMNS,
    CORNER,
    CORNER_CELL,
    DRAWS,
    HIDDEN,
    LENGTHS,
    LEVELS,
    MATCH,
    MAX_ANCHORS,
    PATCH,
    ROWS,
    VECTOR,
    Cascade,
    Refiner,
)
from cpu_reference.windows import feature_corners

from .rows import Rows
from .source import GROUP, JOB, NODE, OPTIONS, THREADS, TILE, WARPS, WIDE, program

LISTS = ("anchors", "corners", "vectors", "clusters", "patches", "peaks", "boxes", "detections")
BLOCKS_PER_PROCESSOR = 32  # of a grid; two rounds of what a multiprocessor holds


class Launch(NamedTuple):
    stage: str
    kernel: Any
    grid: tuple[int, int]
    block: tuple[int]
    args: tuple

    def __call__(self) -> None:
        self.kernel(self.grid, self.block, self.args)


@cache
def _kernel_names() -> tuple[str, ...]:
    return tuple(line.split(") ")[1].split("(")[0] for line in program().splitlines() if line.startswith("KERNEL("))


def load_kernels() -> dict[str, Any]:
    """For the current device. CuPy keeps what NVRTC compiled on disk."""
    import cupy

    module = cupy.RawModule(code=program(), options=OPTIONS)
    return {name: module.get_function(name) for name in _kernel_names()}


class Stages:
    """Takes and returns `Rows` where the reference has arrays. The frames and their limits are in `jobs`.

    Args:
        batch: frames that run together.
        ring: rows of what later frames recall.
        shape: of a reduced picture.
        capacities: for each of LISTS. `needs` will say if one was too small.
    """

    def __init__(
        self, kernels: Mapping[str, Any], batch: int, ring: int, shape: tuple[int, int], capacities: Mapping[str, int]
    ) -> None:
        import cupy

        self._kernels, self._batch, self._ring, self._shape, self._capacities = kernels, batch, ring, shape, capacities
        self._blocks = -(-cupy.cuda.Device().attributes["MultiProcessorCount"] * BLOCKS_PER_PROCESSOR // batch)
        self._upload, self._stage = cupy.asarray, ""
        self._memory: list[Rows] = []  # launches hold only addresses
        self.jobs = cupy.empty((batch, JOB.itemsize), np.uint8)
        self.needs = cupy.zeros(len(LISTS), np.int32)
        self.plan: list[Launch] = []

    def pyramid(self, frames: Any, factor: Any) -> Rows:
        height, width = self._shape
        levels: Any = {"names": [f"level{k}" for k in range(LEVELS)]}
        levels["formats"] = [("u1", (height >> k, width >> k)) for k in range(LEVELS)]
        padded = np.dtype(levels | {"itemsize": -(-np.dtype(levels).itemsize // 16) * 16})
        out = self._begin("pyramid", None, padded, ring=True)
        self._launch("pyramid", height * width, TILE * TILE, out, threads=TILE * TILE // 4)
        return out

    def anchors(self, now: Rows, limits: Any) -> Rows:
        found = self._begin("anchors", MAX_ANCHORS, CORNER)
        self._launch("anchors", found.capacity, WARPS, now, found)
        return self._pack(found, "anchors")

    def track_anchors(self, now: Rows, earlier: Rows, anchors: Rows, limits: Any) -> Rows:
        out = self._begin("track_anchors", anchors.capacity, MATCH)
        self._launch("track_anchors", out.capacity, WARPS, now, earlier, anchors, out)
        return out

    def fit_camera(self, matches: Rows, limits: Any) -> Rows:
        out = self._begin("fit_camera", None, CAMERA, ring=True)
        self._launch("fit_camera", 1, 1, matches, out, threads=DRAWS)
        return out

    def corners(self, now: Rows, earlier: Rows, earliest: Rows, camera: Rows, camera_before: Rows, limits: Any) -> Rows:
        blocks = (self._shape[0] // BLOCK) * (self._shape[1] // BLOCK)
        found = self._begin("corners", blocks * (BLOCK // CORNER_CELL) ** 2, CORNER)
        self._launch("corners", blocks, WARPS, now, earlier, earliest, camera, camera_before, found)
        return self._pack(found, "corners")

    def track_corners(self, now: Rows, earlier: Rows, corners: Rows, camera: Rows, limits: Any) -> Rows:
        out = self._begin("track_corners", corners.capacity, MATCH)
        self._launch("track_corners", out.capacity, WARPS, now, earlier, corners, camera, out)
        return out

    def motion_vectors(
        self, now: Rows, earliest: Rows, matches: Rows, camera: Rows, camera_before: Rows, limits: Any
    ) -> Rows:
        found = self._begin("motion_vectors", matches.capacity, VECTOR)
        self._launch("motion_vectors", found.capacity, WARPS, now, earliest, matches, camera, camera_before, found)
        return self._pack(found, "vectors")

    def cluster(self, vectors: Rows, limits: Any) -> Rows:
        means = self._begin("cluster", vectors.capacity, VECTOR)
        self._launch("local_means", means.capacity, THREADS, vectors, means)
        self._launch("choose_leaders", 1, 1, vectors, means, threads=WIDE)
        leaders = self._pack(means, "clusters")
        out = self._rows(leaders.capacity, CLUSTER)
        self._launch("measure_spans", out.capacity, WARPS, vectors, leaders, out)
        return out

    def lay_grid(self, headings: np.ndarray, limits: Any) -> tuple[Rows, Rows, Rows]:
        out, k = self._begin("lay_grid", self._capacities["clusters"], CLUSTER), LISTS.index("clusters")
        camera = self._rows(None, CAMERA)
        args = self._upload(headings), len(headings), out, camera, self.needs[k : k + 1]
        self._launch("lay_grid", 1, 1, *args, threads=WIDE)
        return out, camera, self._rows(1, VECTOR)

    def place_patches(self, clusters: Rows, camera: Rows, camera_before: Rows, limits: Any) -> Rows:
        found = self._begin("place_patches", clusters.capacity * LENGTHS, PATCH)
        self._launch("place_patches", found.capacity, THREADS, clusters, camera, camera_before, found)
        return self._pack(found, "patches")

    def channels(
        self, now: Rows, earlier: Rows, earliest: Rows, camera_before: Rows, patches: Rows, count: int
    ) -> Rows:
        out = self._begin("channels", patches.capacity, np.dtype(("u1", (count, CELLS_H, CELLS_W))))
        args = now, earlier, earliest, camera_before, patches, out
        self._launch("channels", out.capacity, 1, *args, threads=CELLS_H * CELLS_W)
        return out

    def score_windows(self, cells: Rows, cascade: Cascade) -> Rows:
        out = self._begin("score_windows", cells.capacity, np.dtype(("i4", (ROWS, COLUMNS))))
        nodes = np.empty(cascade.thresholds.shape, NODE)
        nodes["corners"], nodes["threshold"] = feature_corners(cascade.features), cascade.thresholds
        trees = map(self._upload, (nodes[..., None].view(np.uint8), cascade.leaves, cascade.rejections))
        self._launch("score_windows", out.capacity, 1, cells, *trees, *nodes.shape, out)
        return out

    def peak_boxes(self, cells: Rows, scores: Rows, patches: Rows, refiner: Refiner, limits: Any) -> Rows:
        found = self._begin("peak_boxes", scores.capacity * ROWS * COLUMNS, np.dtype("i4"))
        self._launch("find_peaks", found.capacity, THREADS, scores, found)
        peaks = self._pack(found, "peaks")
        out = self._rows(peaks.capacity, BOX)
        net = self._upload(np.concatenate(refiner[:3])), self._upload(refiner.biases), 2 * len(refiner.first)
        self._launch("refine_boxes", out.capacity, GROUP, peaks, cells, scores, patches, *net, out, threads=HIDDEN)
        return out

    def suppress(self, boxes: Rows, vectors: Rows, limits: Any) -> Rows:
        self._stage = "suppress"
        self._launch("screen_boxes", boxes.capacity, WARPS, boxes, vectors)
        self._launch("choose_boxes", 1, 1, boxes, threads=WIDE)
        return self._pack(boxes, "boxes", ring=True)

    def confirm(self, boxes: tuple[Rows, ...], cameras: tuple[Rows, ...], limits: Any) -> Rows:
        found = self._begin("confirm", boxes[0].capacity, BOX)
        self._launch("confirm", found.capacity, WARPS, boxes[0], cameras[0], found)
        return self._pack(found, "detections")

    def gather(self, rows: Rows, counts: Any, words: Any) -> None:
        """Copy the batch's lists to [batch] counts and [batch, capacity] items, both as int32."""
        self._stage = "gather"
        self._launch("gather", rows.capacity * rows.dtype.itemsize // 4, THREADS, rows, counts, words)

    def _begin(self, stage: str, capacity: int | None, dtype: np.dtype, ring: bool = False) -> Rows:
        self._stage = stage
        return self._rows(capacity, dtype, ring)

    def _rows(self, capacity: int | None, dtype: np.dtype, ring: bool = False) -> Rows:
        self._memory.append(Rows.make(self._ring if ring else self._batch, capacity, dtype, ring))
        return self._memory[-1]

    def _pack(self, marked: Rows, name: str, ring: bool = False) -> Rows:
        out, k = self._rows(self._capacities[name], marked.dtype, ring), LISTS.index(name)
        self._launch("pack", 1, 1, marked, out, self.needs[k : k + 1], threads=WIDE)
        return out

    def _launch(self, kernel: str, items: int, per_block: int, *args: Any, threads: int = THREADS) -> None:
        grid = min(-(-items // per_block), self._blocks), self._batch
        typed = (a.argument() if isinstance(a, Rows) else np.int32(a) if isinstance(a, int) else a for a in args)
        self.plan.append(Launch(self._stage, self._kernels[kernel], grid, (threads,), (self.jobs, *typed)))
