"""The vehicles of one picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree

from cpu_reference.formulas import inside, probe_point
from cpu_reference.layout import PROBES, SCORE_ONE
from vehdet_gpu.geometry.boxes import BOX_COLUMNS


@dataclass(frozen=True)
class Vehicles:
    """In pixels of the picture as displayed: origin top left, y down, pixel centres at whole numbers."""

    boxes: np.ndarray  # [N, 5] x, y, length, width, heading_deg (the long axis, 0 to 180)
    score: np.ndarray  # [N]

    @classmethod
    def from_records(cls, boxes: np.ndarray) -> Self:
        """From the BOX records of the stages."""
        sides, heading = (boxes[name] for name in BOX_COLUMNS[:4]), np.degrees(np.arctan2(boxes["uy"], boxes["ux"]))
        return cls(np.column_stack([*sides, heading]), boxes["score"] / SCORE_ONE)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        table = np.vstack([np.empty((0, 6)), *(np.column_stack([part.boxes, part.score]) for part in parts)])
        return cls(table[:, :5], table[:, 5])

    def __len__(self) -> int:
        return len(self.score)

    def __getitem__(self, which: Any) -> Self:
        return type(self)(self.boxes[which], self.score[which])

    @property
    def centres(self) -> np.ndarray:
        """[N, 2]"""
        return self.boxes[:, :2]

    def above(self, threshold: float) -> Self:
        return self[self.score >= threshold]

    def ranked(self) -> Self:
        """Strongest first."""
        return self[np.argsort(-self.score, kind="stable")]

    def enlarged(self, zoom: Any, corner: Any = (0, 0)) -> Self:
        """In a picture larger by `zoom` (x and y, or one for both), in which this one begins at `corner`."""
        angle = np.radians(self.boxes[:, 4])
        ahead = np.column_stack([np.cos(angle), np.sin(angle)])
        along, across = ahead * zoom @ (1, 1j), ahead[:, ::-1] * zoom @ (1, 1j)
        sizes = self.boxes[:, 2] * abs(along), self.boxes[:, 3] * abs(across)
        centres = (self.centres + 0.5) * zoom - 0.5 + corner
        return type(self)(np.column_stack([centres, *sizes, np.angle(along, deg=True) % 180]), self.score)

    def distinct(self, duplicate: float, source: np.ndarray | None = None) -> Self:
        """Strongest first, without those that overlap a stronger one. Boxes of the same `source` are left alone."""
        order = np.argsort(-self.score, kind="stable")
        ranked = self[order]
        pairs = KDTree(ranked.centres).query_pairs(ranked.boxes[:, 2:4].max(initial=0), output_type="ndarray")
        if source is not None:
            pairs = pairs[np.not_equal(*source[order][pairs.T])]
        pairs = pairs[_overlaps(ranked.boxes, pairs) > duplicate]
        kept = np.ones(len(self), bool)
        for stronger, weaker in pairs[np.argsort(pairs[:, 0])].tolist():
            if kept[stronger]:
                kept[weaker] = False
        return ranked[kept]


def _overlaps(boxes: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each of [N, 2] pairs, the share of the smaller box that lies in the larger."""
    x, y, length, width, heading = boxes.T[..., None].astype(np.float32)
    fields = {"x": x, "y": y, "length": length, "width": width}
    fields |= {"ux": np.cos(np.radians(heading)), "uy": np.sin(np.radians(heading))}
    by_size = np.take_along_axis(pairs, (length * width)[pairs, 0].argsort(1), 1)
    small, large = ({name: values[side] for name, values in fields.items()} for side in by_size.T)
    return inside(large, *probe_point(small, np.arange(PROBES, dtype=np.float32)), 0, 0).mean(1)
