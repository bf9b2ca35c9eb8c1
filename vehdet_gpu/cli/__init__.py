"""The `vehdet` command. Each subcommand is a module that parses, calls and prints, and imports late to start fast."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from vehdet_gpu.cli import batch, count, demo, detect, doctor, evaluate, formations, site, survey, track, train, tune
from vehdet_gpu.errors import VehdetError
from vehdet_gpu.io.addresses import is_address, without_secrets

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _module in (demo, detect, track, site, survey, count, formations, batch, train, tune, evaluate, doctor):
    app.command()(getattr(_module, _module.__name__.rpartition(".")[2]))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"vehdet {version('vehdet-gpu')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
def _vehdet(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find moving vehicles in drone and aircraft video, and count vehicles in overhead stills."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. What the user can put right is told in one line."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return app(list(arguments) or ["--help"], prog_name="vehdet", standalone_mode=False) or 0
    except typer.TyperException as error:
        message, status = error.format_message(), error.exit_code
    except VehdetError as error:
        message, status = str(error), 1
    except OSError as error:
        message, status = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error), 1
    for address in filter(is_address, arguments):  # the parser's complaints quote what was typed
        message = message.replace(address, without_secrets(address))
    print("vehdet:", *message.splitlines(), file=sys.stderr)
    return status


def run() -> int:
    """`main` in a process of its own. Collecting the objects that imports make would be a fifth of start-up."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # it would list every tag of a TIFF that it does not know
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    return main()
