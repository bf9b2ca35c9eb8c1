"""How each preset's model is trained."""

from dataclasses import dataclass

from cpu_reference.layout import CHANNELS, ORIENTATIONS, STILL_CHANNELS
from vehdet_gpu.settings import Window


@dataclass(frozen=True)
class Recipe:
    window: Window
    motion: bool  # learn from rendered clips by gradient boosting, and refine boxes; or from the stills by AdaBoost
    examples: int  # clips, or augmented stills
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

    @property
    def channels(self) -> int:
        return CHANNELS if self.motion else ORIENTATIONS


@dataclass(frozen=True)
class StillsRecipe(Recipe):
    """For `vehdet count`: gradient boosting and a refiner as for video, on single views."""

    search_after: int = 2  # rounds; the later ones and the refiner learn from what a search of the views turns up

    @property
    def channels(self) -> int:
        return STILL_CHANNELS


RECIPES = {
    "default": Recipe(
        Window(),
        motion=True,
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
        motion=False,
        examples=600,
        rounds=(32, 64, 200),
        depth=2,
        windows=8000,
        selection=0.0,
    ),
    "stills": StillsRecipe(
        Window(pixel_m=0.22, lengths_m=(5.0, 8.8, 14.5), candidate=-3.0, threshold=-0.5),
        motion=False,
        examples=2100,
        rounds=(16, 32, 40, 40),
        depth=4,
        windows=150_000,
        selection=-2.5,
        loss=0.004,
        refiner_windows=1_500_000,
        refiner_epochs=10,
    ),
}
