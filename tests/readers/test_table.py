from collections import namedtuple
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse

from orebody import InputError, read_baskets, read_table
from tests.naive.reading import columns, values

COLUMNS = {
    "x": [1.5, None, 1e-12],
    "n": [1, 2, 2**53 + 1],
    "ok": [True, False, None],
    "day": [date(2024, 1, 2), None, date(1999, 12, 31)],
    "id": ["007", "7", None],
}
KINDS = ("number", "integer", "boolean", "date", "category")
ARROW = pa.table(COLUMNS)


@pytest.mark.parametrize(
    "form",
    [
        lambda path: COLUMNS,
        lambda path: ARROW,
        lambda path: ARROW.to_pylist(),
        lambda path: pd.DataFrame(COLUMNS),
        lambda path: pl.DataFrame(COLUMNS),
        lambda path: dict(pl.DataFrame(COLUMNS).to_dict()),
        lambda path: duckdb.from_arrow(ARROW),
        lambda path: [namedtuple("Row", COLUMNS)(**row) for row in ARROW.to_pylist()],
        lambda path: parquet.write_table(ARROW, path, row_group_size=2) or path,
        lambda path: pd.DataFrame(COLUMNS, index=[5, 3, 9]).to_parquet(path) or path,
        lambda path: pl.DataFrame(COLUMNS).write_csv(path) or path,
        lambda path: pl.DataFrame(COLUMNS).write_ndjson(path) or path,
        lambda path: pl.DataFrame(COLUMNS).write_json(path) or path,
    ],
)
def test_every_source_gives_the_same_typed_columns(tmp_path, form):
    table = read_table(form(tmp_path / "data"))
    assert (table.kinds, columns(table)) == (KINDS, COLUMNS)


def test_text_in_memory_is_taken_as_it_is_unless_missing_says_otherwise():
    frame = {"a": ["1", "NA", "?"], "b": [1, -999, 3]}
    assert columns(read_table(frame)) == frame
    assert columns(read_table(frame, missing=["?", -999])) == {
        "a": ["1", "NA", None],
        "b": [1, None, 3],
    }


def test_a_column_of_numbers_and_marks_in_memory_is_read_as_a_file_would_be():
    assert values(read_table(pd.DataFrame({"a": [1.5, "?", 3]})), "a") == [1.5, None, 3]


def test_a_float_matrix_is_not_copied_and_a_sparse_one_stays_sparse():
    matrix = np.eye(3)
    assert np.shares_memory(read_table(matrix).column(0).values, matrix)
    for options in ({}, {"ignore": "column1"}):
        assert read_table(sparse.csr_array(matrix), **options).column("column3").rows.tolist() == [
            2
        ]


def test_rows_take_names_or_a_header():
    expected = {"a": [1, 2], "b": ["x", "y"]}
    assert columns(read_table([(1, "x"), (2, "y")], names=["a", "b"])) == expected
    assert columns(read_table([["a", "b"], [1, "x"], [2, "y"]], header=True)) == expected
    assert (
        columns(read_table(np.array([(1, "x"), (2, "y")], [("a", int), ("b", "U1")]))) == expected
    )


def test_columns_are_chosen_by_name_whatever_its_case_and_spacing(table_of):
    text = "Unit Price,QTY,qty2\n1,2,3\n"
    assert table_of(text, columns=["qty", "unit_price"]).columns == ("QTY", "Unit Price")
    assert table_of(text, ignore="UNITPRICE").columns == ("QTY", "qty2")
    with pytest.raises(InputError, match="no column"):
        table_of("ab,AB\n1,2\n", columns="Ab")


@pytest.mark.parametrize("which", ["ZIP", ["zip"], [0]])
def test_categorical_gives_the_labels_that_a_frame_would(table_of, which):
    table = table_of("zip,n\n10,1\n9,2\n,3\n", categorical=which)
    assert (table.kinds[0], values(table, "zip")) == ("category", [10, 9, None])
    assert table.column("zip").labels.tolist() == [9, 10]


def test_types_reads_new_data_as_the_old_was_read(table_of):
    types = {"code": "category", "size": "number", "ok": "boolean", "day": "date", "gone": "number"}
    table = table_of(
        "CODE,size,ok,day,other\n12,007,1,,01/02/2024\n7,2.5,0,,01/03/2024\n", types=types
    )
    assert table.kinds[:4] == ("category", "number", "boolean", "date")
    assert columns(table)["CODE"] == ["12", "7"]
    assert columns(table)["size"] == [7, 2.5]
    assert values(read_table({"size": ["1.5"]}, types=types), "size") == [1.5]


def test_a_cell_that_does_not_fit_its_type_is_an_error_with_its_line(table_of):
    for kind in ("number", "date"):
        with pytest.raises(InputError, match=f'"big" at line 3.*not a {kind}'):
            table_of("size,n\n,1\nbig,2\n", types={"size": kind})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"a": [1, 2], "b": [1]}, '"b" has 1 value'),
        ({"a": 1}, "single value"),
        ([[1, 2], [3]], "Row 2 has 1 value"),
        ([1, 2], "Row 1"),
        ({"a": [[1], [2]]}, "holds lists"),
        ({}, "no columns"),
        (np.zeros(3), "shape"),
        (3.5, "Cannot read data"),
    ],
)
def test_what_is_no_table_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read_table(source)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (pd.cut([1, 7, 11], [0, 5, 10]), ["(0, 5]", "(5, 10]"]),
        (pd.Series(pd.cut([1, 7, 11], [0, 5, 10])), ["(0, 5]", "(5, 10]"]),
        (pd.PeriodIndex(["2024-01", "2024-02", None], freq="M"), ["2024-01", "2024-02"]),
    ],
)
def test_ranges_and_periods_of_pandas_are_labels(values, labels):
    for source in ({"x": values}, pd.DataFrame({"x": values})):
        column = read_table(source).column("x")
        assert (column.labels.tolist(), column.values.tolist()) == (labels, [0, 1, -1])
        assert read_baskets(source, layout="table").items == tuple(f"x={it}" for it in labels)


def test_the_row_labels_that_arrow_keeps_of_a_pandas_frame_are_no_column():
    frame = pd.DataFrame({"age": [23, 17, 40]}, index=[5, 0, 9])
    assert read_table(pa.Table.from_pandas(frame)).columns == ("age",)


def test_a_padded_footnote_does_not_turn_numbers_into_labels(table_of):
    rows = "".join(f"{2000 + n},{n},x\n" for n in range(8))
    table = table_of(f"year,sales,shop\n{rows}2008,,\n,,\nSource: our tills,,\n* in pounds,,\n")
    assert (len(table), table.kinds) == (9, ("integer", "integer", "category"))
    assert "Left out 2 rows with only a remark (lines 12, 13)." in table.reading.describe()


def test_a_lone_label_in_a_column_of_labels_is_no_remark(table_of):
    assert len(table_of("name,age\nAnn Lee,3\nBo Li,4\nCy Po,5\nDi Wu,\n")) == 4


def test_a_wide_frame_of_mixed_types_keeps_each_column_in_its_place():
    frame = pd.DataFrame(np.arange(240.0).reshape(3, 80))
    frame[5], frame[70] = ["a", "b", "a"], [1, 2, 3]
    table = read_table(frame)
    assert (table.kinds[5], table.kinds[70]) == ("category", "integer")
    assert [table.column(j).values[1] for j in (4, 6, 70, 79)] == [84, 86, 2, 159]
