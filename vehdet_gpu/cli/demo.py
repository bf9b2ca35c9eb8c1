"""`vehdet demo`."""

from pathlib import Path
from typing import Annotated

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.cli.detect import describe
from vehdet_gpu.cli.progress import progress_bar
from vehdet_gpu.cli.survey import findings

FOLDER = Path("vehdet-demo")


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to leave the files.")
    ] = FOLDER,
    backend: options.Backend = "auto",
    seed: Annotated[int, typer.Option(min=0, help="Another number gives another town and other traffic.")] = 0,
) -> None:
    """Survey a rendered junction, to see what it all does."""
    from vehdet_gpu.demo import FILES, FPS, SECONDS, run
    from vehdet_gpu.scene import Scene

    with progress_bar("Rendering, detecting, drawing") as progress:
        summary, score, figures = run(Scene(seed, fps=FPS, seconds=SECONDS), output, backend, progress)
    print(*describe(summary), sep="\n")
    print(f"Against the rendered truth: precision {score.precision:.3f}, recall {score.recall:.3f}")
    print(*findings(figures), sep="\n")
    print(f"Wrote to {output}:", *(f"  {name:<16}{content}" for name, content in FILES.items()), sep="\n")
