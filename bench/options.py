"""The command line that the benchmarks share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from .targets import Targets

DATA = Path(__file__).parents[2] / "shared" / "data"
TRAINING = [Path("stills/train", name) for name in ("kit_ais", "minsk", "songdo")]  # of the bundled models

Part = Callable[[argparse.Namespace, Targets], None]


def parser(description: str | None) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument("--data", type=Path, default=DATA, help="holds video/ and stills/, as docs/figures.md describes")
    return found


def run_parts(options: argparse.ArgumentParser, usual: Sequence[Part], slow: Sequence[Part] = ()) -> None:
    """Run the parts that the command line names, or else the usual ones, and exit."""
    parts, names = {part.__name__: part for part in (*usual, *slow)}, [part.__name__ for part in usual]
    options.add_argument("parts", nargs="*", default=names, help=f"{', '.join(parts)}; by default {', '.join(names)}")
    arguments, targets = options.parse_args(), Targets()
    if unknown := set(arguments.parts) - set(parts):
        options.error(f"there is no part {unknown.pop()}")
    for name in arguments.parts:
        parts[name](arguments, targets)
    targets.finish()
