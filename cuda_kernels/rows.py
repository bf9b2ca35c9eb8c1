"""Lists on the device, one for each frame. `rows.cuh` is the kernels' side of them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

ARGUMENT = np.dtype(
    [("items", "u8"), ("marks", "u8"), ("counts", "u8"), ("capacity", "i4"), ("item_bytes", "i4"), ("place", "i4")],
    align=True,
)


@dataclass(frozen=True)
class Rows:
    items: Any  # [rows, capacity, item bytes] uint8
    marks: Any  # [rows, capacity] uint8
    counts: Any  # [rows] int32
    dtype: np.dtype  # of an item
    place: int  # 0: a row for each frame of the batch. 1 + n: a ring that outlasts batches, seen n hops back
    single: bool  # each row is one item, not a list

    @classmethod
    def make(cls, rows: int, capacity: int | None, dtype: np.dtype, ring: bool) -> Self:
        """Empty lists, or with no capacity a zeroed item in each row."""
        import cupy

        items = (cupy.empty if capacity else cupy.zeros)((rows, capacity or 1, dtype.itemsize), np.uint8)
        counts = cupy.empty(rows, np.int32)
        counts.fill(capacity is None)
        return cls(items, cupy.empty(items.shape[:2], np.uint8), counts, dtype, int(ring), capacity is None)

    @property
    def capacity(self) -> int:
        return self.items.shape[1]

    def back(self, hops: int) -> Self:
        return replace(self, place=self.place + hops)

    def argument(self) -> np.ndarray:
        """The struct that a kernel takes by value."""
        addresses = (array.data.ptr for array in (self.items, self.marks, self.counts))
        return np.array([(*addresses, self.capacity, self.dtype.itemsize, self.place)], ARGUMENT)

    def copy_row(self, row: int, source: "Rows", its_row: int) -> None:
        self.items[row, : source.capacity] = source.items[its_row]
        self.counts[row : row + 1] = source.counts[its_row : its_row + 1]
