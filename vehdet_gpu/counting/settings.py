"""Every parameter of counting, for both methods."""

import math
from dataclasses import astuple, dataclass

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.settings import USUAL_LENGTH_M, USUAL_WIDTH_M

METHODS = ("boosted", "hough")


@dataclass(frozen=True)
class CountSettings:
    method: str = "boosted"
    threshold: float | None = None  # lowest score of a vehicle; None is the method's own. For hough, the overlap
    length_m: float = USUAL_LENGTH_M  # of a usual car: hough's outline, and in proportion boosted's windows
    width_m: float = USUAL_WIDTH_M
    orientations: int = 12  # searched, over half a turn
    duplicate: float = 0.25  # two boxes are one vehicle if more than this share of the smaller lies in the larger
    # hough
    canny_mask: int = 5  # 3, 5 or 7
    canny_low: float = 800.0  # gradients as a mask of 5 measures them, whatever the mask
    canny_high: float = 1600.0
    tolerance_m: float = 0.3  # how far an edge may lie from the outline
    # Calibration from control patches
    false_alarms: float = 0.05  # bound on the share of empty places that are taken for vehicles
    slope: float = 1.0  # least share of vehicles gained for each share of false alarms

    def __post_init__(self) -> None:
        demands = {
            f"method must be {' or '.join(METHODS)}": self.method in METHODS,
            "every value must be a finite number": all(math.isfinite(value or 0) for value in astuple(self)[1:]),
            "length_m and width_m must be from 0.5 to 20": 0.5 <= min(self.size_m) <= max(self.size_m) <= 20,
            "orientations must be from 1 to 36": 1 <= self.orientations <= 36,
            "duplicate must be from 0 to 0.9": 0 <= self.duplicate <= 0.9,
            "canny_mask must be 3, 5 or 7": self.canny_mask in (3, 5, 7),
            "tolerance_m must be from 0 to 1": 0 <= self.tolerance_m <= 1,
            "false_alarms must be between 0 and 1": 0 < self.false_alarms < 1,
            "slope and the Canny limits must not be negative": min(self.slope, self.canny_low, self.canny_high) >= 0,
        }
        for demand, met in demands.items():
            if not met:
                raise VehdetError(f"these settings cannot be used: {demand}")

    @property
    def size_m(self) -> tuple[float, float]:
        return self.length_m, self.width_m
