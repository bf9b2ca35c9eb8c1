"""`vehdet evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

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
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the curve: PNG, SVG or PDF.")] = None,
) -> None:
    """Score detections or tracks against labelled vehicles."""
    from vehdet_gpu.evaluation.job import evaluate_files

    figures = evaluate_files(detections, truth, iou, tracks, plot)
    if as_json:
        print(json.dumps(figures))
    else:
        for name, value in figures.items():
            print(f"{LABELS[name]:<16}{value:>9{',' if isinstance(value, int) else '.4f'}}")
