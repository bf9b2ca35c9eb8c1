"""The least time that a GPU could take: bytes and operations a frame for each stage. Needs no GPU."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cpu_reference import layout as L
from vehdet_gpu.appearance.model import bundled_model
from vehdet_gpu.backends import select
from vehdet_gpu.backends.selfcheck import EveryStage, steps_for

from .clips import Clip, read_clip
from .options import parser
from .targets import row, table

# Integer operations, counted roughly from the kernels' inner loops.
TRACK_OPS = 64 * (12 + 4 * 25)  # a block's gradients and four iterations of Lucas-Kanade
SEARCH_SHARE, SEARCH_OPS = 0.6, 16 * 4  # of corners; for each offset tried
HARRIS_OPS, DIFFERENCE_OPS, PIXEL_OPS = 64 * 9 * 8, 64 * 14, 150
NEIGHBOURS, PAIR_OPS = 100, 12
TREES_REACHED, NODE_OPS = 25, 12


class Card(NamedTuple):
    bytes_per_s: float
    operations_per_s: float
    bus_bytes_per_s: float


H100 = Card(3.35e12, 132 * 64 * 1.755e9, 64e9)  # as specified: HBM3, 32-bit integer lanes, PCIe 5 x16


class Work(NamedTuple):
    bytes: float  # to and from the card's memory, if each is moved once
    operations: float

    def microseconds(self, card: Card) -> float:
        return 1e6 * max(self.bytes / card.bytes_per_s, self.operations / card.operations_per_s)


def work_by_stage(clip: Clip) -> Mapping[str, Work]:
    """For the lists that the clip's first second gives."""
    model = bundled_model("default")
    steps, chain = steps_for(clip.frames[: int(clip.fps)], clip.gsd, 1 / clip.fps, model), EveryStage(model)
    *_, (step, values) = select("cpu").stream(chain, steps)
    made, limits = dict(zip(chain.names, values, strict=True)), step.limits
    n = {name: len(value) for name, value in made.items() if isinstance(value, np.ndarray)}
    size = {name: made[name].nbytes for name in n}
    frame, picture, patches = step.shot.pixels.size, made["pyramid"][0].size, n["place_patches"]
    searched = SEARCH_SHARE * SEARCH_OPS * (2 * int(limits["radius"]) + 1) ** 2
    nodes = L.ROWS * L.COLUMNS * TREES_REACHED * model.cascade.thresholds.shape[1].bit_length()
    weights = sum(layer.size for layer in model.refiner[:3])
    return {
        "pyramid": Work(frame + picture * 4 / 3, 2 * frame),
        "anchors": Work(n["anchors"] * 144, n["anchors"] * HARRIS_OPS),
        "track_anchors": Work(n["anchors"] * 200 * L.LEVELS, n["anchors"] * TRACK_OPS * L.LEVELS),
        "fit_camera": Work(size["track_anchors"], n["anchors"] * (L.DRAWS * 30 + L.REFITS * 72 * 8)),
        "corners": Work(2 * picture, picture / 64 * DIFFERENCE_OPS + n["corners"] / 2 * HARRIS_OPS),
        "track_corners": Work(picture, n["corners"] * (TRACK_OPS * (2 + int(limits["level"])) + searched)),
        "motion_vectors": Work(size["track_corners"] + n["corners"] * 200, n["motion_vectors"] * TRACK_OPS),
        "cluster": Work(3 * size["motion_vectors"], 3 * n["motion_vectors"] * NEIGHBOURS * PAIR_OPS),
        "place_patches": Work(2 * size["place_patches"], patches * 500),
        "channels": Work(size["channels"] + 3 * picture, patches * L.PATCH_W * L.PATCH_H * PIXEL_OPS),
        "score_windows": Work(size["channels"], 3 * size["channels"] + patches * nodes * NODE_OPS),
        "peak_boxes": Work(n["peak_boxes"] * 2 * len(model.refiner.first), n["peak_boxes"] * weights),
        "suppress": Work(2 * size["peak_boxes"], n["peak_boxes"] * (n["peak_boxes"] + NEIGHBOURS) * PAIR_OPS),
        "confirm": Work((L.HOPS + 2) * size["suppress"], L.HOPS * n["suppress"] ** 2 * PAIR_OPS),
    }


def main() -> None:
    clip = read_clip(parser(__doc__).parse_args().data / "video" / "flyover")
    work = work_by_stage(clip)
    table(f"A frame of {clip.name}", "stage", "kB", "million operations", "floor on an H100, µs")
    for name, part in work.items():
        row(name, f"{part.bytes / 1e3:.0f}", f"{part.operations / 1e6:.1f}", f"{part.microseconds(H100):.2f}")
    total = Work(*np.sum(list(work.values()), 0))
    least = sum(part.microseconds(H100) for part in work.values())
    row("all", f"{total.bytes / 1e3:.0f}", f"{total.operations / 1e6:.0f}", f"{least:.1f}")
    frame_bytes = clip.frames[0].size
    row("copy over PCIe", f"{frame_bytes / 1e3:.0f}", "", f"{1e6 * frame_bytes / H100.bus_bytes_per_s:.1f}")


if __name__ == "__main__":
    main()
