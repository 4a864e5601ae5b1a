import datetime as dt
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from orebody import InputError
from orebody.data.reading import Reading
from orebody.data.table import NO_INTEGER
from orebody.readers.columns import column_from_arrow, table_from_columns, table_from_matrix


def table_of(arrow, **options):
    columns = {name: column_from_arrow(arrow[name], name) for name in arrow.column_names}
    return table_from_columns(columns, len(arrow), Reading(), **options)


def labels_of(column):
    return [None if code < 0 else column.labels.tolist()[code] for code in column.values]


@pytest.mark.parametrize(
    ("array", "kind", "values"),
    [
        (pa.array([1.5, None]), "number", [1.5, np.nan]),
        (pa.array([2**62 + 1, None]), "integer", [2**62 + 1, NO_INTEGER]),
        (pa.array([7, None], pa.uint8()), "integer", [7, NO_INTEGER]),
        (pa.array([True, None]), "boolean", [1, np.nan]),
        (pa.array([Decimal("0.3"), None]), "number", [0.3, np.nan]),
        (pa.array([dt.date(1970, 1, 3), None]), "date", [2, NO_INTEGER]),
        (pa.array([dt.datetime(1970, 1, 1, 0, 0, 1), None]), "timestamp", [10**6, NO_INTEGER]),
        (pa.array([dt.timedelta(minutes=1), None]), "number", [60, np.nan]),
        (pa.array([dt.time(0, 2), None]), "number", [120, np.nan]),
        (pa.array([None, None]), "number", [np.nan, np.nan]),
    ],
)
def test_arrow_values_keep_their_worth(array, kind, values):
    column = column_from_arrow(pa.chunked_array([array[:1], array[1:]]), "x")
    assert column.kind == kind
    np.testing.assert_array_equal(column.values, values)
    np.testing.assert_array_equal(column_from_arrow(array[1:], "x").values, values[1:])
    assert len(column_from_arrow(array[:0], "x").values) == 0


@pytest.mark.parametrize("of", [pa.string(), pa.large_string(), pa.string_view()])
def test_text_becomes_codes_of_ascending_labels(of):
    column = column_from_arrow(pa.chunked_array([["b", None], ["é", "a", "b"]], of), "x")
    assert column.labels.tolist() == ["a", "b", "é"]
    assert column.values.tolist() == [1, -1, 2, 0, 1]


def test_chunks_may_have_dictionaries_of_their_own():
    chunks = [pa.array(part).dictionary_encode() for part in ([30, None, 4], [4, 7])]
    assert labels_of(column_from_arrow(pa.chunked_array(chunks), "x")) == [30, None, 4, 4, 7]


def test_numbers_named_as_categorical_become_labels():
    arrow = pa.table({"Zip": [9.0, None, 2.0], "dose": [0.5, 0.25, 0.5], "far": [10**12, 1, 1]})
    table = table_of(arrow, categorical=["zip", 1, "far"])
    assert [labels_of(table.column(j)) for j in range(3)] == list(arrow.to_pydict().values())
    assert table.column("Zip").labels.dtype == np.int64


def test_a_float_matrix_is_not_copied():
    matrix = np.ones((3, 2), np.float32)
    table = table_from_matrix(matrix, Reading())
    assert table.columns == ("column1", "column2")
    assert np.shares_memory(table.column(1).values, matrix)


def test_a_sparse_matrix_stays_sparse_and_its_repeated_cells_are_summed():
    cells = ([1.0, 2.0, 5.0], ([99_999, 99_999, 3], [7, 7, 7]))
    table = table_from_matrix(sparse.coo_array(cells, shape=(100_000, 50_000)), Reading())
    assert table.column(7).rows.tolist() == [3, 99_999]
    assert table.column(7).values.tolist() == [5, 3]


def test_taking_rows_of_a_sparse_matrix_renumbers_them():
    matrix = np.array([[1, 0], [0, 2], [3, 0], [0, 4]])
    wanted = np.array([False, True, True, True])
    table = table_from_matrix(sparse.csr_array(matrix), Reading()).take(wanted)
    assert [table.column(j).dense(3).values.tolist() for j in (0, 1)] == matrix[1:].T.tolist()


def test_an_object_matrix_is_typed_by_column():
    table = table_from_matrix(np.array([[1.5, "a"], [None, None]], object), Reading())
    assert repr(table).splitlines() == [
        "2 rows of 2 columns",
        "  column1  number, 1 missing",
        "  column2  category, 1 value, 1 missing",
    ]


@pytest.mark.parametrize(
    ("arrow", "message"),
    [
        (pa.table({"tags": [[1], [2]]}), 'column "tags" holds list'),
        (pa.table({"id": pa.array([2**63], pa.uint64())}), "holds 9223372036854775808"),
        (pa.table({"id": [-(2**63)]}), "holds -9223372036854775808"),
    ],
)
def test_a_column_that_cannot_be_held_is_named(arrow, message):
    with pytest.raises(InputError, match=message):
        table_of(arrow)


def test_an_unknown_column_names_the_nearest():
    with pytest.raises(InputError, match='Did you mean "income"'):
        table_of(pa.table({"income": [1]})).column("incme")


def test_two_columns_of_a_matrix_may_not_share_a_name():
    with pytest.raises(InputError, match='Two columns are named "a"'):
        table_from_matrix(np.eye(2), Reading(), names=["a", "a"])
