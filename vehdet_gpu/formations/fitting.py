"""Fitting the decision boundary to the Bayes risk, and the one that is bundled."""

from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from vehdet_gpu.appearance import BUNDLED
from vehdet_gpu.io.documents import Part, load_document
from vehdet_gpu.tuned.boundary import Boundary

BUNDLED_FILE = BUNDLED / "boundary.json"
SOFTNESS = (0.3, 0.1)  # of the ellipse's edge, in turn: a count of errors is flat between samples, and stalls a simplex


class Costs(NamedTuple):
    false_alarm: float = 0.45  # the paper's values, for formations
    miss: float = 0.55


class BoundaryFile(Part):
    format: Literal["vehdet-boundary"] = "vehdet-boundary"
    version: Literal[1] = 1
    boundary: Boundary
    training: dict[str, Any]


@cache
def bundled_boundary() -> Boundary:
    return load_document(BUNDLED_FILE, BoundaryFile, "boundary", 1).boundary


def fit_boundary(measures: np.ndarray, present: np.ndarray, costs: Costs) -> Boundary:
    """Nelder-Mead on the risk with equal priors, from several starts, since the risk has many minima."""
    from scipy.optimize import minimize
    from scipy.special import expit

    middle, spread = measures[present].mean(0), measures.std(0) + 1e-3

    def ellipse(v: np.ndarray) -> Boundary:
        return Boundary(centre=middle + v[:2] * spread, radii=np.exp(v[2:4]) * spread, angle_rad=v[4])

    def risk(v: np.ndarray, softness: float) -> float:
        accepted = expit(ellipse(v).margin(measures) * np.exp(v[2:4].min()) / softness)
        return costs.false_alarm * accepted[~present].mean() + costs.miss * (1 - accepted[present].mean())

    fits = []
    for ahead in (0.0, 1.0, 2.0):
        v = np.array([ahead, ahead, np.log(1 + 1.4 * ahead), np.log(1 + 1.4 * ahead), 0])
        for softness in SOFTNESS:
            simplex = np.vstack([v, v + 0.3 * np.eye(5)])
            bounds = [(-2, 4), (-2, 4), (-1, 1.8), (-1, 1.8), (-0.7, 0.7)]
            v = minimize(risk, v, (softness,), "Nelder-Mead", bounds=bounds, options={"initial_simplex": simplex}).x
        fits.append(v)
    return ellipse(min(fits, key=lambda v: risk(v, SOFTNESS[-1])))
