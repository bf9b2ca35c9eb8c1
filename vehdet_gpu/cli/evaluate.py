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
    "idf1": "IDF1",
    "stopped_recall": "stopped recall",
    "id_switches": "id switches",
    "speed_error": "speed error",
}


def evaluate(
    detections: Annotated[Path, typer.Argument(help="A table from 'vehdet detect' or 'vehdet track'.")],
    truth: Annotated[Path, typer.Argument(help="A truth table, MOTChallenge or VisDrone text, or their folder.")],
    iou: Annotated[float, typer.Option(help="The least overlap that counts as a match.")] = 0.3,
    tracks: Annotated[
        bool | None,
        typer.Option("--tracks/--no-tracks", help="Judge ids and stopped vehicles. Default: if it has ids."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw precision against recall.")] = None,
) -> None:
    """Score detections or tracks against labelled vehicles."""
    from vehdet_gpu import evaluation
    from vehdet_gpu.io.output import check_output
    from vehdet_gpu.io.plots import PLOT_SUFFIXES, plot_precision_recall
    from vehdet_gpu.io.results import TrackResults, read_any
    from vehdet_gpu.io.truth import read_truth
    from vehdet_gpu.tracking.scoring import as_tracked, score_tracks

    if not 0 < iou <= 1:
        raise VehdetError(f"--iou must be above 0 and at most 1, not {iou:g}")
    if plot:
        check_output(plot, PLOT_SUFFIXES, [detections, truth])
    results, labels = read_any(detections), read_truth(truth)
    if isinstance(results, TrackResults) and tracks is not False:
        figures, labels = score_tracks(results, labels, iou), as_tracked(results, labels)
    elif tracks:
        raise VehdetError(f"{detections} has no ids, so it cannot be scored as tracks: make it with 'vehdet track'")
    else:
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
