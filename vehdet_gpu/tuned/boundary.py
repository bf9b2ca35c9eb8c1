"""The rule that decides on a formation: an ellipse in the plane of the two spectral measures."""

import numpy as np
from pydantic import PositiveFloat

from vehdet_gpu.io.documents import Part


class Boundary(Part):
    """Formations lie inside. Points are (ln K_a, ln K_r)."""

    centre: tuple[float, float]
    radii: tuple[PositiveFloat, PositiveFloat]
    angle_rad: float

    def margin(self, measures: np.ndarray) -> np.ndarray:
        """[N] from [N, 2]: 1 at the centre, 0 on the boundary. A peak above the centre's counts as the centre's.

        Otherwise a formation clearer than any in the training set would fall out at the far side.
        """
        offset = np.minimum(measures - self.centre, 0) @ (1, 1j) * np.exp(-1j * self.angle_rad)
        return 1 - np.hypot(offset.real / self.radii[0], offset.imag / self.radii[1])

    def errors(self, measures: np.ndarray, present: np.ndarray) -> tuple[float, float]:
        """The probabilities of a false alarm and of a miss."""
        accepted = self.margin(measures) >= 0
        return float(accepted[~present].mean()), float(1 - accepted[present].mean())
