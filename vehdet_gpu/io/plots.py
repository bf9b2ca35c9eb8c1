"""Charts as picture files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vehdet_gpu.io.output import whole_file

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def plot_precision_recall(path: Path, precision: Sequence[float], recall: Sequence[float], title: str) -> None:
    """The curve over lines of equal f-score. Its first point, with every detection kept, is marked."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 5.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    r, p = np.meshgrid(*[np.linspace(0.01, 1, 100)] * 2)
    axes.contour(r, p, 2 * r * p / (r + p), [0.3, 0.5, 0.7, 0.9], colors="0.75", linewidths=0.7).clabel(fmt="f = %.1f")
    axes.plot(recall, precision, "o-", color="#0b7a75", linewidth=2, markevery=slice(1), clip_on=False)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02), aspect="equal")
    axes.set_title(title, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    with whole_file(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower())
