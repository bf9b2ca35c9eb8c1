"""The whole of `vehdet evaluate`."""

from pathlib import Path

import numpy as np

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.detections import MIN_IOU, Evaluation, evaluate, precision_recall_curve
from vehdet_gpu.evaluation.results import read_results
from vehdet_gpu.evaluation.tracks import as_tracked, score_tracks
from vehdet_gpu.evaluation.truth import read_truth
from vehdet_gpu.io.output import check_output
from vehdet_gpu.io.plots import PLOT_SUFFIXES, TEAL, plotting


def evaluate_files(
    table: Path, labels: Path, min_iou: float = MIN_IOU, tracks: bool | None = None, plot: Path | None = None
) -> dict[str, float]:
    """The figures, by name. A table that has ids is judged as tracks, unless `tracks` says otherwise."""
    if not 0 < min_iou <= 1:
        raise VehdetError(f"--iou must be above 0 and at most 1, not {min_iou:g}")
    if plot:
        check_output(plot, PLOT_SUFFIXES, [table, labels])
    results, truth = read_results(table), read_truth(labels)
    if results.id is not None and tracks is not False:
        figures, truth = score_tracks(results, truth, min_iou), as_tracked(results, truth)
    elif tracks:
        raise VehdetError(f"{table} has no ids, so it cannot be scored as tracks: make it with 'vehdet track'")
    else:
        figures = evaluate(results, truth, min_iou).figures()
    if plot:
        curve = precision_recall_curve(results, truth, min_iou).values()
        points = [point for point in curve if len(point.hits) or len(point.false_rows)]
        _plot(plot, points, f"{table.name}: f = {figures['f']:.3f}")
    return figures


def _plot(path: Path, curve: list[Evaluation], title: str) -> None:
    """Over lines of equal f-score. The first point, with every detection kept, is marked."""
    recall, precision = [point.recall for point in curve], [point.precision for point in curve]
    r, p = np.meshgrid(*[np.linspace(0.01, 1, 100)] * 2)
    with plotting(path, (5.5, 5.5), dpi=150) as figure:
        axes = figure.subplots()
        contours = axes.contour(r, p, 2 * r * p / (r + p), [0.3, 0.5, 0.7, 0.9], colors="0.75", linewidths=0.7)
        contours.clabel(fmt="f = %.1f")
        axes.plot(recall, precision, "o-", color=TEAL, linewidth=2, markevery=slice(1), clip_on=False)
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02), aspect="equal")
        axes.set_title(title, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
