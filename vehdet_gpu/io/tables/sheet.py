"""CSV files as spreadsheets save them: any usual separator, titles above the header, blank rows, decimal commas."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vehdet_gpu.errors import VehdetError

DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?")
THOUSANDS_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
MAX_NUMBER = 1e9


class Sheet:
    """The rows below the first line that names every `required` column. Names and cells are in lower case.

    A file that is not `headed` has no such line, and its columns are the `required` ones in order.
    """

    def __init__(self, path: Path, required: Sequence[str], headed: bool = True) -> None:
        self.path = path
        lines = path.read_text(encoding="utf-8-sig", errors="replace").lower().split("\n")
        if headed:
            start, separator, self._names = self._find_header(lines, required)
        else:
            start, separator, self._names = 0, max(";\t,", key="".join(lines[:50]).count), tuple(required)
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        try:
            # Tuples, since the garbage collector would go through lists again and again.
            rows = [(start + reader.line_num, tuple(map(str.strip, row))) for row in reader]
        except csv.Error as error:
            raise VehdetError(f"{path}, line {start + reader.line_num}: {error}") from error
        self._rows = {line: row for line, row in rows if any(row) and row[0][:1] != "#" and row != self._names}
        self._lines = list(self._rows)
        for index, row in enumerate(self._rows.values()):
            if any(row[len(self._names) :]):
                raise self.error(index, f"{len(row)} values under {len(self._names)} column names")
        # "1,234" alone could be either; the separator or any "12,5" settles it.
        commas = [cell for row in self._rows.values() for cell in row if "," in cell and DECIMAL_COMMA.fullmatch(cell)]
        self._decimal_comma = any(separator == ";" or not THOUSANDS_COMMA.fullmatch(cell) for cell in commas)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __len__(self) -> int:
        return len(self._rows)

    def text(self, name: str) -> list[str]:
        if self._names.count(name) > 1:
            raise VehdetError(f"{self.path} has more than one column named {name}")
        column = self._names.index(name)
        return [row[column] if column < len(row) else "" for row in self._rows.values()]

    def labels(self, name: str) -> np.ndarray:
        """Cells that only need telling apart. 7 and 7.0 are the same."""
        return np.array([re.sub(r"[.,]0+$", "", cell) for cell in self.text(name)], str)

    def loose_numbers(self, name: str) -> np.ndarray:
        """NaN for a cell that holds no number."""
        return np.array([self._number(cell) for cell in self.text(name)])

    def numbers(self, name: str) -> np.ndarray:
        values = self.loose_numbers(name)
        example = "1234,5" if self._decimal_comma else "1234.5"
        self.require(name, abs(values) < MAX_NUMBER, f"a number written like {example}")
        return values

    def sizes(self, name: str) -> np.ndarray:
        values = self.numbers(name)
        self.require(name, values >= 0, "zero or more")
        return values

    def counts(self, name: str) -> np.ndarray:
        values = self.sizes(name)
        self.require(name, values % 1 == 0, "a whole number")
        return values.astype(int)

    def require(self, name: str, holds: np.ndarray, expected: str) -> None:
        """Refuse the first row for which `holds` is false."""
        if not holds.all():
            index = int(holds.argmin())
            raise self.error(index, f"{name} must be {expected}, not {self.text(name)[index][:40]!r}")

    def error(self, index: int, problem: str) -> VehdetError:
        return VehdetError(f"{self.path}, line {self._lines[index]}: {problem}")

    def _number(self, cell: str) -> float:
        if self._decimal_comma and "." in cell:
            return np.nan
        try:
            return float(cell.replace(",", ".") if self._decimal_comma else cell)
        except ValueError:
            return np.nan

    def _find_header(self, lines: list[str], required: Sequence[str]) -> tuple[int, str, tuple[str, ...]]:
        fewest = list(required)
        for number, line in enumerate(lines[:50], 1):
            for separator in ",;\t|":
                names = [re.sub(r"[\s-]+", "_", cell.strip().strip('"# ')) for cell in line.split(separator)]
                missing = [name for name in required if name not in names]
                if not missing:
                    return number, separator, tuple(names)
                fewest = min(fewest, missing, key=len)
        if len(fewest) < len(required):
            raise VehdetError(f"{self.path} has no column {', '.join(fewest)}: it needs {', '.join(required)}")
        raise VehdetError(f"{self.path} is not a UTF-8 CSV table with the columns {', '.join(required)}")
