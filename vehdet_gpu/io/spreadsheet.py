"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vehdet_gpu.io.output import whole_file

FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(cell: object) -> object:
    """A string that a spreadsheet would run as a formula gets a leading apostrophe. Numbers pass unchanged."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell


@contextmanager
def csv_writer(path: Path, header: Sequence[str]) -> Iterator[Callable[[Iterable[Sequence[object]]], None]]:
    """A function that appends rows. The file appears when the block ends without an error.

    Pass numbers as numbers, rounded: the string "-1.5" is taken for text. None is an empty cell.
    """
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        # Text is quoted, or a spreadsheet set to split at semicolons would find a formula in "a;=1+1".
        plain, quoted = (csv.writer(file, lineterminator="\n", quoting=q) for q in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL))

        def write(rows: Iterable[Sequence[object]]) -> None:
            for row in rows:
                splittable = any(isinstance(cell, str) and set(cell) & set(";\t\r") for cell in row)
                (quoted if splittable else plain).writerow(map(as_text, row))

        write([header])
        yield write


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with csv_writer(path, header) as write:
        write(rows)
