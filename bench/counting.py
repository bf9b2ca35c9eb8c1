"""Counting in stills against its targets. The part `memory` writes and counts a 20,000 x 20,000 GeoTIFF."""

import json
import subprocess
import sys
import tempfile
from argparse import Namespace
from functools import cache
from pathlib import Path

import numpy as np

from vehdet_gpu.counting import Counter
from vehdet_gpu.counting.settings import METHODS
from vehdet_gpu.detecting.run import Options
from vehdet_gpu.io.pictures.labels import read_stills
from vehdet_gpu.tuning.stills import StillsTrial

from . import lighting, timing
from .options import TRAINING, parser, run_parts
from .stalls import CAR_PARKS
from .targets import Targets, row, table

GSD, SIDE, LARGE_SIDE = 0.093, 640, 20_000


@cache
def tile() -> np.ndarray:
    """A rendered street, with its traffic and parked cars."""
    from vehdet_gpu.scene import Scene

    return Scene(0, (SIDE, SIDE), GSD, fps=1, seconds=1).frame(0, colour=False)


def tile_ms(backend: str) -> float:
    """From decoded 640x640 tiles to vehicles, in a stream of them, once warm."""
    counter = Counter(backend=backend)
    tiles = [(None, tile(), GSD)] * (256 if backend == "cuda" else 24)
    list(counter.search(tiles))
    return timing.seconds(lambda: list(counter.search(tiles)), 3) * 1000 / len(tiles)


def accuracy(given: Namespace, targets: Targets) -> None:
    lots, scorer = given.data / CAR_PARKS, given.data.parent / "score_lots.py"
    table("Car parks", "method", "found", "false", "missed", "f", "count error", "elsewhere")
    for method in METHODS:
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder, "vehicles.csv")
            timing.vehdet("count", lots / "images", "--gsd", GSD, "--method", method, "-o", result)
            scored = json.loads(subprocess.check_output([sys.executable, scorer, lots, result]))
        f, error, elsewhere = scored["f"], scored["count_error"], scored["elsewhere"]
        if method == "boosted":
            f, error = targets.at_least(f, 0.94), targets.at_most(error, 0.05)
            elsewhere = targets.at_most(elsewhere, (scored["tp"] + scored["fn"]) // 4, "d")
        row(method, scored["tp"], scored["fp"], scored["fn"], f, error, elsewhere)


def streets(given: Namespace, targets: Targets) -> None:
    table("Whole pictures, which the model has learnt from", "set", "precision", "recall", "f")
    for folder in TRAINING:
        trial = StillsTrial(given.data / folder, "boosted", Options(), sys.maxsize)
        outcome = trial.run({})
        parts = outcome.tuning, outcome.held_out
        hits, false = np.sum([part.counts(trial.defaults["threshold"]) for part in parts], axis=0)
        vehicles = sum(part.vehicles for part in parts)
        shares = hits / (hits + false), hits / vehicles, 2 * hits / (hits + false + vehicles)
        row(folder.name, *(f"{share:.2f}" for share in shares))


def calibration(given: Namespace, targets: Targets) -> None:
    table("Count error outside the control patches", "method", "pictures", "fixed", "calibrated")
    stills = read_stills(given.data / CAR_PARKS)
    for method in METHODS:
        errors = [lighting.count_errors(stills, method, spoil) for spoil in lighting.CONDITIONS.values()]
        for name, pair in zip(lighting.CONDITIONS, errors, strict=True):
            row(method, name, *(f"{error:.3f}" for error in pair))
        fixed, calibrated = np.mean(errors[1:], axis=0)
        row(method, "mean of the spoilt ones", f"{fixed:.3f}", targets.at_most(calibrated, fixed - 0.001))


def speed(given: Namespace, targets: Targets) -> None:
    counter = Counter(backend="cpu")
    table("Speed of the cpu backend", "picture", "ms for 640x640 pixels")
    row("a stream of tiles", targets.at_most(tile_ms("cpu"), 50, ".1f"))
    row("one tile alone", targets.at_most(timing.seconds(lambda: counter.find(tile(), GSD), 9) * 1000, 50, ".1f"))
    small, large = (timing.seconds(lambda: counter.find(np.tile(tile(), (n, n)), GSD)) * 1000 / n**2 for n in (8, 16))  # noqa: B023
    row("5,120 x 5,120", f"{small:.1f}")
    row("10,240 x 10,240", targets.at_most(large, 1.2 * small, ".1f"))


def memory(given: Namespace, targets: Targets) -> None:
    import rasterio
    from rasterio.windows import Window

    band = np.broadcast_to(np.tile(tile(), LARGE_SIDE // SIDE + 1)[:, :LARGE_SIDE], (3, SIDE, LARGE_SIDE))
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(GSD, 0, 500_000, 0, -GSD, 5_400_000)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.tif")
        with rasterio.open(path, "w", "GTiff", LARGE_SIDE, LARGE_SIDE, 3, dtype="uint8", **place) as file:
            for top in range(0, LARGE_SIDE, SIDE):
                rows = min(SIDE, LARGE_SIDE - top)
                file.write(band[:, :rows], window=Window(0, top, LARGE_SIDE, rows))
        outputs = "-o", Path(folder, "vehicles.geojson"), "--annotated", Path(folder, "annotated")
        cost = timing.vehdet("count", path, "--backend", "cpu", *outputs)
    table("A 20,000 x 20,000 GeoTIFF", "seconds", "MB")
    row(f"{cost.seconds:.0f}", targets.at_most(cost.megabytes, 2000, ".0f"))


if __name__ == "__main__":
    run_parts(parser(__doc__), (accuracy, streets, calibration, speed), (memory,))
