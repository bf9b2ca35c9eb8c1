"""Tables of numbers, written as they come, in the format that the extension names."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from vehdet_gpu.io.output import check_output, whole_file

TABLE_SUFFIXES = (".csv", ".jsonl", ".parquet")
STANDARD_OUTPUT = Path("-")  # takes JSON Lines
ROW_GROUP = 1 << 16
VERSION = 1

Columns = Mapping[str, int]  # the decimals of each, by name; 0 makes whole numbers
WriteRows = Callable[[np.ndarray], object]  # takes [N, columns]


def check_table(path: Path, inputs: list[Path]) -> None:
    if path != STANDARD_OUTPUT:
        check_output(path, TABLE_SUFFIXES, inputs)


@contextmanager
def row_writer(path: Path, columns: Columns) -> Iterator[WriteRows]:
    """The file appears when the block ends without an error. Every format holds the same rounded values."""
    check_table(path, [])
    suffix = path.suffix.lower()
    if path == STANDARD_OUTPUT:
        yield lambda rows: print(json_lines(rows, columns), end="", file=sys.stdout, flush=True)
    elif suffix == ".parquet":
        with whole_file(path) as partial, _parquet(partial, columns) as write:
            yield write
    else:
        with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            if suffix == ".csv":
                file.write(",".join(columns) + "\n")
            lines = _csv_lines if suffix == ".csv" else json_lines
            yield lambda rows: file.write(lines(rows, columns))


def json_lines(rows: np.ndarray, columns: Columns) -> str:
    line = ",".join(f'"{name}":%.{decimals}f' for name, decimals in columns.items())
    return _filled("{" + line + "}\n", rows).replace(":nan", ":null")


def _csv_lines(rows: np.ndarray, columns: Columns) -> str:
    return _filled(",".join(f"%.{decimals}f" for decimals in columns.values()) + "\n", rows).replace("nan", "")


def _filled(line: str, rows: np.ndarray) -> str:
    return line * len(rows) % tuple(rows.ravel().tolist())  # one formatting call for all, not one a value


@contextmanager
def _parquet(path: Path, columns: Columns) -> Iterator[WriteRows]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    fields = [(name, pa.float64() if decimals else pa.int64()) for name, decimals in columns.items()]
    schema = pa.schema(fields, {"vehdet": json.dumps({"version": VERSION})})
    held: list[np.ndarray] = []
    count = 0

    def flush() -> None:
        values = np.concatenate([np.empty((0, len(columns))), *held]).T
        # Python's own rounding, as in the text formats: NumPy's settles near-ties the other way.
        rounded = [
            pa.array([round(value, decimals) for value in column.tolist()], from_pandas=True)
            for column, decimals in zip(values, columns.values(), strict=True)
        ]
        writer.write_table(pa.table(rounded, list(columns)).cast(schema))
        held.clear()

    def write(rows: np.ndarray) -> None:
        nonlocal count
        if len(rows):
            held.append(rows)
            count += len(rows)
        if count >= ROW_GROUP:
            flush()
            count = 0

    with path.open("wb") as file, ParquetWriter(file, schema) as writer:
        yield write
        if held:
            flush()
