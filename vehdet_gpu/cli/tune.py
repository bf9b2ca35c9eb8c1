"""`vehdet tune`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.count import Method
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.errors import VehdetError

if TYPE_CHECKING:
    from vehdet_gpu.tuning.search import Tuning


def tune(
    source: Annotated[Path, typer.Argument(help="A folder of labelled pictures, or a clip that has a truth table.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The settings to write.")] = Path("settings.json"),
    truth: Annotated[Path | None, typer.Option(help="The clip's labels.", show_default="truth.csv beside it")] = None,
    figures: Annotated[Path | None, typer.Option(help="Where to draw.", show_default="OUTPUT.figures.png")] = None,
    false_cost: Annotated[float, typer.Option(metavar="C", help="What a false alarm costs.")] = 0.5,
    miss_cost: Annotated[float, typer.Option(metavar="C", help="What a missed vehicle costs.")] = 0.5,
    method: Annotated[Method | None, typer.Option(help="For pictures.", show_default="boosted")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How much to use.", show_default="24 pictures, 300 frames")
    ] = None,
    gsd: options.Gsd = None,
    fps: options.Fps = None,
    backend: options.Backend = options.BackendName.auto,
    preset: options.Preset = options.PresetName.default,
    model: options.Model = None,
) -> None:
    """Rank the parameters by their effect on your labelled data, and write the best settings."""
    from vehdet_gpu.detecting.run import Options
    from vehdet_gpu.tuned.boundary import Costs
    from vehdet_gpu.tuning.job import tune_to_file

    if not all(0 < cost < math.inf for cost in (false_cost, miss_cost)):
        raise VehdetError("--false-cost and --miss-cost must be above 0")
    figures = figures or output.parent / f"{output.stem}.figures.png"
    with progress_bar("Trying settings") as progress:
        extent, tuning = tune_to_file(
            source,
            output,
            figures,
            truth=truth,
            costs=Costs(false_cost, miss_cost),
            method=method and method.value,
            limit=limit,
            options=Options(gsd, fps, backend.value, preset.value, model),
            progress=progress,
        )
    print(f"Used {extent}. The risk is the expected cost for each labelled vehicle.\n", *_describe(tuning), sep="\n")
    print(f"Wrote {output}, for --settings, and {figures}")


def _describe(tuning: "Tuning") -> Iterator[str]:
    yield f"{'parameter':<15}{'effect':>8}{'default':>9}{'chosen':>9}"
    for sweep in tuning.sweeps:
        default, chosen = tuning.defaults[sweep.name], tuning.chosen[sweep.name]
        yield f"{sweep.name:<15}{sweep.effect:>8.4f}{default:>9g}{chosen:>9g}  " + (
            "sensitive" if tuning.sensitive(sweep) else "insensitive"
        )
    yield ""
    for part, (before, after) in tuning.risks.items():
        yield f"Risk on the part {part}: {before:.4f} with the defaults, {after:.4f} with the best values"
    if "held out" not in tuning.risks:
        yield "There was too little to hold any out, so expect a smaller gain on new data"
    if not tuning.confirmed:
        yield "The held-out part did worse, so the defaults are kept"
    if tuning.boundary:
        yield f"Fitted a boundary for formations to {len(tuning.lines.present)} lines of vehicles"
