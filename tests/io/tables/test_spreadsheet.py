import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.io.tables.spreadsheet import as_text, write_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["@name", "value"], [("=1+1", -1.5), ('Süd, "alt"', None), ("a;=1+1", 2)])
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [["'@name", "value"], ["'=1+1", "-1.5"], ['Süd, "alt"', ""], ["a;'=1+1", "2"]]


@given(st.text("=+-@; \ta"))
def test_no_cell_starts_a_formula_whatever_the_separator(text):
    safe = as_text(text)
    assert safe.replace("'", "") == text
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in safe.replace("\t", ";").split(";"))


def test_a_failure_leaves_the_earlier_file(tmp_path):
    (file := tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(ZeroDivisionError):
        write_csv(file, ["a"], ([1 / k] for k in (1, 0)))
    assert file.read_text() == "earlier"
