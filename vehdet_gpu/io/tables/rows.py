"""Structured arrays, written as they come, in the format that the extension names."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from vehdet_gpu.io.output import check_output, whole_file, whole_text

TABLE_SUFFIXES = (".csv", ".jsonl", ".parquet")
STANDARD_OUTPUT = Path("-")  # takes JSON Lines
ROW_GROUP = 1 << 16
VERSION = 1
DECIMALS, FINER = 2, {"time_s": 4, "score": 4}

WriteRows = Callable[[np.ndarray], object]


def check_table(path: Path, inputs: Iterable[Path | None] = (), suffixes: tuple[str, ...] = TABLE_SUFFIXES) -> None:
    if path != STANDARD_OUTPUT:
        check_output(path, suffixes, inputs)


@contextmanager
def row_writer(path: Path, row: np.dtype) -> Iterator[WriteRows]:
    """A function that appends rows. The file appears when the block ends without an error.

    Text in the rows is not escaped, so it must be our own words.
    """
    check_table(path)
    if path == STANDARD_OUTPUT:
        yield lambda rows: print(json_lines(rows), end="", flush=True)
    elif path.suffix.lower() == ".parquet":
        with whole_file(path) as partial, _parquet(partial, row) as write:
            yield write
    elif path.suffix.lower() == ".jsonl":
        with whole_text(path) as file:
            yield lambda rows: file.write(json_lines(rows))
    else:
        with whole_text(path) as file:
            file.write(",".join(row.names or ()) + "\n")
            line = ",".join(_forms(row).values()) + "\n"
            yield lambda rows: file.write(_filled(line, rows))


def json_lines(rows: np.ndarray) -> str:
    fields = (f'"{name}":"%s"' if form == "%s" else f'"{name}":{form}' for name, form in _forms(rows.dtype).items())
    return _filled("{" + ",".join(fields) + "}\n", rows)


def rounded(rows: np.ndarray, name: str) -> np.ndarray:
    """A column as every format holds it."""
    if rows.dtype[name].kind != "f":
        return rows[name]
    values = rows[name].round(FINER.get(name, DECIMALS))
    return values % 360 if name == "heading_deg" else values


@cache
def _forms(row: np.dtype) -> dict[str, str]:
    plain = {"i": "%d", "U": "%s"}
    return {name: plain.get(row[name].kind, f"%.{FINER.get(name, DECIMALS)}f") for name in row.names or ()}


def _filled(line: str, rows: np.ndarray) -> str:
    columns = [rounded(rows, name).tolist() for name in rows.dtype.names or ()]
    return "".join([line % values for values in zip(*columns, strict=True)])


@contextmanager
def _parquet(path: Path, row: np.dtype) -> Iterator[WriteRows]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    def table(rows: np.ndarray) -> pa.Table:
        columns = {name: rounded(rows, name) for name in row.names or ()}
        return pa.table(columns, metadata={"vehdet": json.dumps({"version": VERSION})})

    held = bytearray()

    def write(rows: np.ndarray, least: int = ROW_GROUP) -> None:
        held.extend(rows.tobytes())
        if len(held) >= least * row.itemsize:
            writer.write_table(table(np.frombuffer(bytes(held), row)))
            held.clear()

    with path.open("wb") as file, ParquetWriter(file, table(np.empty(0, row)).schema) as writer:
        yield write
        write(np.empty(0, row), least=1)
