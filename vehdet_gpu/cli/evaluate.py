"""`vehdet evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from vehdet_gpu.errors import VehdetError

LABELS = {
    "tp": "true positives",
    "fp": "false positives",
    "fn": "false negatives",
    "excused": "excused",
    "precision": "precision",
    "recall": "recall",
    "f": "f-score",
    "n_modp": "N-MODP",
}


def evaluate(
    detections: Annotated[Path, typer.Argument(help="A table from 'vehdet detect'.")],
    truth: Annotated[Path, typer.Argument(help="A truth table, or the folder that holds truth.csv.")],
    iou: Annotated[float, typer.Option(help="The least overlap that counts as a match.")] = 0.3,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw precision against recall.")] = None,
) -> None:
    """Score detections against labelled vehicles."""
    from vehdet_gpu import evaluation
    from vehdet_gpu.io.output import check_output
    from vehdet_gpu.io.plots import PLOT_SUFFIXES, plot_precision_recall
    from vehdet_gpu.io.tables import read_results
    from vehdet_gpu.io.truth import read_truth

    if not 0 < iou <= 1:
        raise VehdetError(f"--iou must be above 0 and at most 1, not {iou:g}")
    if plot:
        check_output(plot, PLOT_SUFFIXES, [detections, truth])
    results, labels = read_results(detections), read_truth(truth)
    figures = evaluation.evaluate(results, labels, iou).figures()
    if as_json:
        print(json.dumps(figures))
    else:
        for name, value in figures.items():
            print(f"{LABELS[name]:<16}{value:>9{',' if isinstance(value, int) else '.4f'}}")
    if plot:
        curve = evaluation.precision_recall_curve(results, labels, iou).values()
        points = [point for point in curve if len(point.hits) or len(point.false_rows)]
        title = f"{detections.name}: f = {figures['f']:.3f}"
        plot_precision_recall(plot, [point.precision for point in points], [point.recall for point in points], title)
