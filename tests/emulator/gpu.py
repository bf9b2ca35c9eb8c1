"""The state of the emulated machine: its settings, its counters and the work that is still queued."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import ClassVar

from .errors import CUDARuntimeError

ORDERS = ("forward", "reverse", "shuffle")


@dataclass
class Counters:
    """What the host has asked for. Launching a graph adds the launches that it holds."""

    uploads: int = 0
    downloads: int = 0
    host_waits: int = 0
    launches: int = 0  # kernels, fills and copies within the device
    graph_launches: int = 0
    allocations: int = 0  # of device or pinned memory

    def reset(self) -> None:
        for counter in fields(self):
            setattr(self, counter.name, 0)


class Work:
    """One operation on a stream, and the operations that must finish before it."""

    _serials = itertools.count()

    def __init__(self, action: Callable[[], object] | None, after: Iterable[Work | None]):
        self.action = action
        self.after = [work for work in after if work]
        self.serial = next(self._serials)

    def schedule(self) -> list[Work]:
        """This work and all that it depends on, in an order that streams allow.

        Where there is a choice, what was queued last goes first: the order that careless code least expects.
        """
        ordered, seen, stack = [], set(), [(self, False)]
        while stack:
            work, expanded = stack.pop()
            if expanded:
                ordered.append(work)
            elif work not in seen:
                seen.add(work)
                stack.append((work, True))
                stack.extend((earlier, False) for earlier in sorted(work.after, key=lambda w: w.serial))
        return ordered


@dataclass
class Gpu:
    """The emulated machine. A test may change `order`, `seed` and `memory_bytes` at any time."""

    order: str = "shuffle"
    seed: int = 0
    memory_bytes: int = 4 << 30
    device_count: int = 1
    counters: Counters = field(default_factory=Counters)
    allocations: weakref.WeakSet = field(default_factory=weakref.WeakSet, repr=False)
    queued: set[Work] = field(default_factory=set, repr=False)

    installed: ClassVar[Gpu | None] = None
    lock: ClassVar = threading.RLock()  # the runtime runs one kernel at a time

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise ValueError(f"order must be one of {ORDERS}, not {self.order!r}")

    @property
    def bytes_in_use(self) -> int:
        return sum(allocation.nbytes for allocation in self.allocations)

    def finish(self, work: Work | None = None) -> None:
        """Run some queued work with all that it depends on, or else everything."""
        with self.lock:
            for step in (work or Work(None, self.queued)).schedule():
                action, step.action, step.after = step.action, None, []
                self.queued.discard(step)
                if action:
                    action()

    def wait(self, work: Work | None = None) -> None:
        self.counters.host_waits += 1
        self.finish(work)

    def discard_queue(self) -> None:
        while self.queued:
            work = self.queued.pop()
            work.action, work.after = None, []


def gpu() -> Gpu:
    if Gpu.installed is None:
        raise CUDARuntimeError("the stand-in for CuPy was used outside `emulated_cupy`")
    return Gpu.installed
