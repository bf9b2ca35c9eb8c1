"""`vehdet tune`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.progress import progress_bar

if TYPE_CHECKING:
    from vehdet_gpu.tuning.search import Tuning


@options.shared("method", "gsd", "fps", "backend", "preset", "model", "device")
def tune(
    source: Annotated[Path, typer.Argument(help="A folder of labelled pictures, or a clip that has a truth table.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The settings to write.")] = Path("settings.json"),
    truth: Annotated[Path | None, typer.Option(help="The clip's labels.", show_default="truth.csv beside it")] = None,
    figures: Annotated[Path | None, typer.Option(help="Where to draw.", show_default="OUTPUT.figures.png")] = None,
    false_cost: Annotated[float, typer.Option(metavar="C", help="What a false alarm costs.")] = 0.5,
    miss_cost: Annotated[float, typer.Option(metavar="C", help="What a missed vehicle costs.")] = 0.5,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How much to use.", show_default="24 pictures, 300 frames")
    ] = None,
    **chosen: Any,
) -> None:
    """Find the best settings for your own labelled data."""
    from vehdet_gpu.formations.fitting import Costs
    from vehdet_gpu.tuning.job import tune_to_file

    costs, figures = Costs(false_cost, miss_cost), figures or output.parent / f"{output.stem}.figures.png"
    with progress_bar("Trying settings") as progress:
        extent, tuning = tune_to_file(
            source, output, figures, truth=truth, costs=costs, limit=limit, progress=progress, **chosen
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
