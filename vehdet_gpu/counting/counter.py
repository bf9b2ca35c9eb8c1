"""Pictures in, vehicles out."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from cpu_reference.layout import CHANNELS, MIN_SIDE
from vehdet_gpu import backends
from vehdet_gpu.appearance.model import Model, model_or_bundled
from vehdet_gpu.backends.host import HostBackend
from vehdet_gpu.chain import Work, find_standing
from vehdet_gpu.counting import hough
from vehdet_gpu.counting.company import in_company
from vehdet_gpu.counting.settings import CountSettings
from vehdet_gpu.counting.tiles import Tile, merged, own, plan_tiles
from vehdet_gpu.counting.vehicles import Vehicles
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.pictures.rasters import InMemory, Raster, with_contrast
from vehdet_gpu.schedule import Step, still_step
from vehdet_gpu.settings import check_gsd, grid_limits

COARSEST_GSD = 0.22  # finer pictures are reduced by the largest whole factor that stays within this
MAX_FACTOR = 2  # beyond it they are reduced as they are read, so that a tile is never large
REDUCED_GSD = 0.18
MAX_STRETCH = 0.01  # of a pixel that counts as square

Tag = TypeVar("Tag")


@dataclass
class _Job(Generic[Tag]):
    tag: Tag
    waiting: deque[tuple[Tile, np.ndarray]] = field(default_factory=deque)  # tiles in flight, and their zoom
    parts: list[Vehicles] = field(default_factory=list)
    gsds: tuple[float, float] = (1, 1)  # of a pixel's width and height
    read: bool = False
    error: VehdetError | None = None


class Counter:
    """Finds vehicles, standing or moving, in pictures taken from straight above.

    Args:
        settings: the method and its parameters.
        backend: "auto", "cuda", "cpu" or "reference", for `boosted`. All give the same vehicles.
        model: a file made by `vehdet train --stills`, in place of the bundled one.
        threads: cores to use; all by default.
        device: the card for the `cuda` backend.
    """

    def __init__(
        self,
        settings: CountSettings | None = None,
        backend: str = "auto",
        model: Model | Path | str | None = None,
        threads: int | None = None,
        device: int = 0,
    ) -> None:
        self.settings = settings = settings or CountSettings()
        self.model: Model | None = None
        self._chain: Any
        if settings.method == "hough":
            if model or backend == "cuda":
                raise VehdetError("the hough method takes no model, and does not run on the cuda backend")
            self.backend: Any = HostBackend("cpu", None, threads=threads)
            self._chain, usual, self.floor = partial(_outlines, settings=settings), hough.THRESHOLD, hough.CANDIDATE
        else:
            self.model = model_or_bundled(model, "stills")
            if self.model.channels == CHANNELS:
                raise VehdetError("that model needs motion, which a still has not: use 'vehdet train --stills'")
            self.backend = backends.select(backend, None, threads, device, stills=True)
            self._chain = partial(find_standing, model=self.model, orientations=settings.orientations)
            self._window = self.model.window.for_cars(*settings.size_m)
            usual, self.floor = self._window.threshold, self._window.candidate
        self.threshold = usual if settings.threshold is None else settings.threshold

    def find(self, picture: np.ndarray | Raster, gsd: float) -> Vehicles:
        """The vehicles in a grey or RGB picture with `gsd` metres to a pixel, strongest first."""
        return self.candidates(picture, gsd).above(self.threshold)

    def candidates(self, picture: np.ndarray | Raster, gsd: float) -> Vehicles:
        """All that score at least `floor`. Those above a threshold are just what that threshold would find."""
        ((_, found),) = self.search([(None, picture, gsd)])
        if isinstance(found, VehdetError):
            raise found
        return found

    def search(
        self, pictures: Iterable[tuple[Tag, np.ndarray | Raster, float]]
    ) -> Iterator[tuple[Tag, Vehicles | VehdetError]]:
        """For each tag, picture and GSD in turn: the tag, and the candidates or what went wrong.

        The tiles of all the pictures form one stream, so small pictures too fill the cores or the GPU's batches.
        """
        jobs, numbers = deque[_Job[Tag]](), count()

        def steps() -> Iterator[Step]:
            for tag, picture, gsd in pictures:
                jobs.append(job := _Job(tag))
                try:
                    raster = InMemory(picture) if isinstance(picture, np.ndarray) else picture
                    job.gsds = check_gsd(gsd), check_gsd(gsd * raster.aspect)
                    for tile in plan_tiles(raster.size, job.gsds):
                        step, zoom = self._step(raster, gsd, tile, next(numbers))
                        job.waiting.append((tile, zoom))
                        yield step
                except VehdetError as error:
                    job.error = error
                job.read = True

        def finished() -> Iterator[tuple[Tag, Vehicles | VehdetError]]:
            while jobs and jobs[0].read and not jobs[0].waiting:
                job = jobs.popleft()
                yield job.tag, job.error or self._whole(job)

        for _, (found,) in self.backend.stream(self._chain, steps()):
            yield from finished()
            tile, zoom = jobs[0].waiting.popleft()
            jobs[0].parts.append(own(tile, Vehicles.from_records(found) if self.model else found, zoom))
        yield from finished()

    def _whole(self, job: _Job) -> Vehicles:
        found = merged(job.parts, self.settings.duplicate)
        return in_company(found, job.gsds).above(self.floor) if self.model else found

    def _step(self, raster: Raster, gsd: float, tile: Tile, number: int) -> tuple[Step, np.ndarray]:
        """The work on a tile, and by how much the picture is larger than what will be searched."""
        factor, size = max(1, int(COARSEST_GSD / gsd)), tile.size
        if not self.model or factor > MAX_FACTOR or abs(raster.aspect - 1) > MAX_STRETCH:
            factor, working = 1, max(REDUCED_GSD, gsd) if self.model else hough.GSD
            size = max(round(size[0] * gsd / working), 1), max(round(size[1] * gsd * raster.aspect / working), 1)
            gsd = working
        pixels = with_contrast(raster.grey(tile, size))
        if min(size) < MIN_SIDE * factor:
            pixels = np.pad(pixels, [(0, max(MIN_SIDE * factor - side, 0)) for side in pixels.shape], "edge")
        shape = pixels.shape[0] // factor, pixels.shape[1] // factor
        limits = grid_limits(self._window, shape, gsd * factor, self.settings.duplicate) if self.model else None
        return still_step(number, np.ascontiguousarray(pixels), factor, limits), np.divide(tile.size, size) * factor


def _outlines(stages: Any, work: Work, settings: CountSettings) -> tuple[Vehicles]:
    return (hough.find_outlines(work.frames, settings),)
