"""`vehdet train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.progress import phase_bars
from vehdet_gpu.errors import VehdetError


def train(
    folders: Annotated[list[Path], typer.Argument(help="Pictures from above, with DOTA or YOLO-OBB labels.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model to write.")] = Path("model.json"),
    prune_on: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A second set for pruning. Without it, some are held out.")
    ] = None,
    gsd: Annotated[float | None, typer.Option(metavar="M", help="Metres per pixel, where labels state none.")] = None,
    preset: options.Preset = "default",
    stills: Annotated[bool, typer.Option("--stills", help="Make a model for 'vehdet count', not for video.")] = False,
    examples: Annotated[
        int | None, typer.Option(min=10, max=20_000, help="How many to make from the pictures. Fewer train faster.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same model.")] = 0,
) -> None:
    """Train a model on your own labelled pictures."""
    from vehdet_gpu.appearance.model import load_model
    from vehdet_gpu.io.documents import check_replaceable
    from vehdet_gpu.io.pictures.labels import read_stills

    check_replaceable(output, load_model, "train")
    if stills and preset != "default":
        raise VehdetError("--stills has a recipe of its own: leave out --preset")
    labelled = [still for folder in folders for still in read_stills(folder, gsd)]
    second = read_stills(prune_on, gsd) if prune_on else None

    from vehdet_gpu.training import train as training
    from vehdet_gpu.training.recipes import RECIPES

    recipe = RECIPES["stills" if stills else preset]
    recipe = replace(recipe, examples=examples or recipe.examples)
    first, second = (labelled, second) if second else training.split(labelled)
    with phase_bars() as report:
        model = training.train(first, second, recipe, seed, report)
    model.save(output)
    for use, name in (("Trained", "first"), ("Pruned", "second")):
        print(use, "on {vehicles:,} vehicles in {pictures:,} pictures".format_map(model.training["sources"][name]))
    print(f"Wrote {output}")
