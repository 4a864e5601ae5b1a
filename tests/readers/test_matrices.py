import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from orebody import InputError, read_baskets, read_table
from tests.naive.reading import contents

FORMS = [
    np.asarray,
    np.asfortranarray,
    sparse.csr_array,
    sparse.csc_matrix,
    sparse.coo_array,
    pd.DataFrame,
]


@given(
    arrays(
        float, array_shapes(min_dims=2, max_dims=2), elements=st.sampled_from([0, 1, 3, -1, np.nan])
    ),
    st.sampled_from(FORMS),
    st.booleans(),
)
def test_a_rows_items_are_its_columns_above_zero(matrix, form, as_flags):
    baskets = read_baskets(form(matrix > 0 if as_flags else matrix), layout="onehot")
    assert contents(baskets) == [np.flatnonzero(row > 0).tolist() for row in matrix]


def test_a_sparse_matrix_is_not_changed_and_its_repeats_are_summed():
    matrix = sparse.csr_array(([1, -1, 0, 2], [1, 1, 0, 2], [0, 4]), shape=(1, 3))
    assert contents(read_baskets(matrix)) == [[2]]
    assert matrix.indices.tolist() == [1, 1, 0, 2]


def test_a_sparse_matrix_that_points_outside_itself_is_refused():
    matrix = sparse.csr_array(np.eye(2))
    matrix.indices[0] = 99
    with pytest.raises(InputError, match="not well formed"):
        read_baskets(matrix)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_columns_can_be_named_chosen_and_filtered_on(form):
    matrix, names = form([[1, 1, 0], [0, 1, 1]]), ["tea", "jam", "bun"]
    assert contents(read_baskets(matrix, names=names, ignore="Jam")) == [["tea"], ["bun"]]
    assert contents(read_baskets(matrix, names=names, where="tea = 0")) == [["bun", "jam"]]


def test_numbers_that_could_be_items_or_quantities_get_a_question():
    matrix = np.array([[4, 7], [7, 9]])
    with pytest.raises(InputError, match='layout="lines"'):
        read_baskets(matrix)
    assert contents(read_baskets(matrix, layout="lines")) == [[4, 7], [7, 9]]
    assert contents(read_baskets(np.array([[3, 0, 0], [2, 0, 5]]))) == [[0], [0, 2]]


def test_a_sparse_frame_is_never_made_dense():
    n_rows, width = 100_000, 2_000
    cells = np.arange(n_rows)
    matrix = sparse.csc_array((np.ones(n_rows), (cells, cells % width)))
    frame = pd.DataFrame.sparse.from_spmatrix(matrix, columns=[f"c{j}" for j in range(width)])
    frame["order"] = cells // 2
    read_baskets(frame[:2], basket="order")
    tracemalloc.start()
    baskets, table = read_baskets(frame, basket="order"), read_table(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n_rows * width / 8
    assert contents(baskets)[:2] == [["c0", "c1"], ["c2", "c3"]]
    assert table.column("c1").rows.tolist() == list(range(1, n_rows, width))


def test_gaps_of_a_sparse_frame_that_are_not_zeros_keep_their_value():
    frame = pd.DataFrame(
        {
            "a": pd.arrays.SparseArray([1, 0, 1], fill_value=1),
            "b": pd.arrays.SparseArray([np.nan, 2, np.nan]),
        }
    )
    assert contents(read_baskets(frame)) == [["a"], ["b"], ["a"]]
    assert read_table(frame).column("b").is_missing().tolist() == [True, False, True]
