import datetime as dt
import io

import pyarrow.parquet

from orebody import read_table
from orebody.export.table_files import write_table

CELLS = {
    "=name": ["@x", None],
    "number": [0.1, None],
    "whole": [2**62 + 1, None],
    "flag": [True, None],
    "day": [dt.date(2024, 2, 29), None],
    "at": [dt.datetime(2024, 2, 29, 12, tzinfo=dt.UTC), None],
    "code": [7, None],
    "answer": [False, None],
}


def written(form):
    table = read_table(CELLS, categorical=["code", "answer"])
    write_table({name: table.column(name) for name in CELLS}, file := io.BytesIO(), form)
    return file


def test_parquet_keeps_every_kind_of_value():
    assert pyarrow.parquet.read_table(written("parquet")).to_pydict() == CELLS


def test_csv_has_no_formulas_and_leaves_missing_cells_empty():
    header, first, second = written("csv").getvalue().decode().splitlines()
    assert header.startswith('"\'=name",')
    assert first.startswith('"\'@x",0.1,4611686018427387905,true,2024-02-29,2024-02-29 12:00:00')
    assert second == "," * 7
