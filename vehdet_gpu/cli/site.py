"""`vehdet site`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from vehdet_gpu.cli import options
from vehdet_gpu.errors import VehdetError


def site(
    source: Annotated[Path, typer.Argument(help="A video, a folder of frames or a still; or a site file, to edit it.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The site file to start.", show_default="site.json")
    ] = None,
    gsd: Annotated[float | None, typer.Option(metavar="M", help="Metres per pixel, if you know it.")] = None,
    at: Annotated[float, typer.Option(min=0, metavar="S", help="Draw on the frame this many seconds in.")] = 0,
    fps: options.Fps = None,
    show: Annotated[bool, typer.Option("--open/--no-open", help="Open the page, when run in a terminal.")] = True,
) -> None:
    """Mark gates, zones and the scale on a picture of a place. That serves all later flights over it."""
    from vehdet_gpu.io.output import check_output
    from vehdet_gpu.sites.drawing import page_for, start_site, write_page
    from vehdet_gpu.sites.site import check_scale, load_draft

    if source.suffix.lower() == ".json":
        if output or gsd is not None or at or fps is not None:
            raise VehdetError(f"{source} is a site already: --output, --gsd, --at and --fps are for starting one")
        output, marked = source, load_draft(source)
        try:
            check_scale(marked)
        except VehdetError as error:
            print(f"To put right: {error}", file=sys.stderr)
    else:
        output = output or Path("site.json")
        check_output(output, [".json"])
        if output.exists():
            raise VehdetError(f"{output} exists: give it to 'vehdet site' to edit it, or choose another name with -o")
        page_for(output)
        marked = start_site(source, gsd, at, fps)
        marked.save(output)
        print(f"Wrote {output}, with a reference picture of {marked.reference.shape[1]} by {marked.reference.shape[0]}")
    page = write_page(marked, output)
    print(f"Draw on {page.resolve().as_uri()}", f"Then press Save there, and replace {output.resolve()}", sep="\n")
    if show and sys.stdout.isatty():
        typer.launch(str(page.resolve()))
