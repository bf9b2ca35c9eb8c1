"""The paper's four figures, for the user's own data."""

from pathlib import Path
from typing import Any

import numpy as np

from vehdet_gpu.formations.fitting import bundled_boundary
from vehdet_gpu.io.plots import GREY, ORANGE, TEAL, plotting
from vehdet_gpu.tuned.parameters import THRESHOLD
from vehdet_gpu.tuning.search import Sweep, Tuning

RISK = "expected cost for each vehicle"
COLUMNS = 4
SIZE_PANELS = {"vehicles found": "BuGn", "detections that are false": "Oranges"}


def draw_figures(tuning: Tuning, path: Path) -> None:
    with plotting(path, (14, 11), dpi=110) as figure:
        parts = figure.subfigures(2, 2, squeeze=False).flat
        for part, draw in zip(parts, (_parameters, _threshold, _region, _size), strict=True):
            part.suptitle(draw(part, tuning), fontweight="bold")


def _curve(axes: Any, sweep: Sweep, tuning: Tuning, style: str) -> None:
    axes.plot(sweep.values, sweep.risks, style, color=TEAL, markersize=4)
    axes.axvline(tuning.defaults[sweep.name], color=GREY, linewidth=4, alpha=0.3, label="default")
    axes.axvline(tuning.chosen[sweep.name], color=ORANGE, linestyle="--", label="chosen")
    axes.set_xlabel(sweep.name)
    axes.spines[["top", "right"]].set_visible(False)


def _parameters(part: Any, tuning: Tuning) -> str:
    sweeps = [sweep for sweep in tuning.sweeps if sweep.name != THRESHOLD]
    columns = COLUMNS if len(sweeps) > COLUMNS else 2
    panels = part.subplots(-(-len(sweeps) // columns), columns, sharey=True).ravel()
    for axes, sweep in zip(panels, sweeps, strict=False):
        _curve(axes, sweep, tuning, "o-")
    for axes in panels[len(sweeps) :]:
        axes.remove()
    panels[0].set_ylim(bottom=0)
    part.supylabel(RISK, fontsize="medium")
    return "1. Risk against each parameter, largest effect first"


def _threshold(part: Any, tuning: Tuning) -> str:
    axes = part.subplots()
    _curve(axes, next(sweep for sweep in tuning.sweeps if sweep.name == THRESHOLD), tuning, "-")
    axes.set(ylabel=RISK, ylim=(0, None))
    axes.legend(frameon=False)
    return "2. Risk against the threshold"


def _region(part: Any, tuning: Tuning) -> str:
    axes, (measures, present) = part.subplots(), tuning.lines
    boundary = tuning.boundary or bundled_boundary()
    top = np.vstack([measures, boundary.centre]).max(0) + 0.3
    grid = np.stack(np.meshgrid(np.linspace(-0.4, top[0], 200), np.linspace(0, top[1], 200)), axis=-1)
    plane = grid[..., 1], grid[..., 0], boundary.margin(grid)
    axes.contourf(*plane, [0, 2], colors=TEAL, alpha=0.1)
    axes.contour(*plane, [0], colors=TEAL)
    axes.plot(*measures[present].T[::-1], "o", color=TEAL, fillstyle="none", label=f"formation ({present.sum()})")
    axes.plot(*measures[~present].T[::-1], "+", color=ORANGE, label=f"none ({(~present).sum()})")
    axes.set(xlabel="$L_r$: log of the peak over the median", ylabel="$L_a$: log of the peak")
    axes.legend(title="by the labels", frameon=False, loc="lower right")
    return f"3. Decision region for formations ({'fitted here' if tuning.boundary else 'the bundled one'})"


def _size(part: Any, tuning: Tuning) -> str:
    lengths, widths = tuning.sizes_m
    panels = zip(part.subplots(1, 2, sharey=True), tuning.size_effect.T, SIZE_PANELS.items(), strict=True)
    for axes, shares, (title, colours) in panels:
        axes.imshow(shares, colours, vmin=0, vmax=1.6, origin="lower")  # pale enough for black figures
        for (row, column), share in np.ndenumerate(shares):
            axes.text(column, row, f"{share:.0%}", ha="center", va="center")
        axes.set_xticks(range(len(lengths)), [f"{length:.1f}" for length in lengths])
        axes.set_yticks(range(len(widths)), [f"{width:.1f}" for width in widths])
        axes.set(title=title, xlabel="length assumed, m", ylabel="width assumed, m", aspect="auto")
        axes.label_outer()
    return "4. Effect of a wrong vehicle size"
