"""Charts as picture files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from vehdet_gpu.io.output import whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
TEAL, ORANGE, GREY = "#0b7a75", "#d9622b", "#707880"


@contextmanager
def plotting(path: Path, inches: tuple[float, float], dpi: int) -> Iterator["Figure"]:
    """A figure to draw on, which is then saved in the format that the name ends in."""
    from matplotlib.figure import Figure

    yield (figure := Figure(inches, dpi, layout="constrained"))
    with whole_file(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower())
