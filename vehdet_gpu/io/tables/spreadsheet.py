"""CSV files that are safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vehdet_gpu.io.output import whole_text

# Where the decimal mark is a comma, a spreadsheet starts a new cell at each semicolon.
FORMULA_START = re.compile(r"(^|(?<=[;\t\r\n]))(?=[\s\"]*[-=+@])")


def as_text(cell: object) -> object:
    """A string that a spreadsheet would run as a formula gets a leading apostrophe. Numbers pass unchanged."""
    return FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell


@contextmanager
def csv_writer(path: Path, header: Sequence[str]) -> Iterator[Callable[[Iterable[Sequence[object]]], None]]:
    """A function that appends rows. The file appears when the block ends without an error.

    Pass numbers as numbers, rounded: the string "-1.5" is taken for text. None is an empty cell.
    """
    with whole_text(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, header))
        yield lambda rows: writer.writerows(map(as_text, row) for row in rows)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with csv_writer(path, header) as write:
        write(rows)
