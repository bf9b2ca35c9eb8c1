"""How each preset's model is trained."""

from dataclasses import dataclass
from typing import Literal

from cpu_reference.layout import CHANNELS, ORIENTATIONS, STILL_CHANNELS
from vehdet_gpu.settings import Window


@dataclass(frozen=True)
class Recipe:
    window: Window
    source: Literal["clips", "views", "stills"]  # rendered ones, for gradient boosting; or the stills, for AdaBoost
    examples: int  # of those
    rounds: tuple[int, ...]  # trees fitted in each round of hard negatives
    depth: int
    windows: int  # drawn in each round
    selection: float  # pruning keeps the vehicles of the second set that score above this
    loss: float = 0.0  # but for this share of them
    pool: int = 2000
    rate: float = 0.35
    background: float = 0.1
    refiner_windows: int = 0
    refiner_epochs: int = 0
    search_after: int = 0  # rounds; the later ones and the refiner learn from what a full search turns up

    @property
    def channels(self) -> int:
        return {"clips": CHANNELS, "views": STILL_CHANNELS, "stills": ORIENTATIONS}[self.source]


RECIPES = {
    "default": Recipe(
        Window(),
        source="clips",
        examples=3000,
        rounds=(16, 24, 24),
        depth=4,
        windows=200_000,
        selection=-2.5,
        loss=0.004,
        refiner_windows=800_000,
        refiner_epochs=10,
    ),
    "paper": Recipe(
        Window(pixel_m=0.19, lengths_m=(4.5, 7.5, 13.0), candidate=0.0, threshold=0.5),
        source="stills",
        examples=600,
        rounds=(32, 64, 200),
        depth=2,
        windows=8000,
        selection=0.0,
    ),
    "stills": Recipe(
        Window(pixel_m=0.22, lengths_m=(5.0, 8.8, 14.5), candidate=-3.0, threshold=-0.75),
        source="views",
        examples=2100,
        rounds=(16, 32, 40, 40),
        depth=4,
        windows=150_000,
        selection=-2.5,
        loss=0.004,
        refiner_windows=1_500_000,
        refiner_epochs=10,
        search_after=2,
    ),
}
