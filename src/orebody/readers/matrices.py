"""Baskets from NumPy arrays and sparse matrices: a row is a basket, and a column an item."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from orebody.data.errors import InputError
from orebody.readers.cells import Cells, starts_of
from orebody.readers.names import chosen_columns
from orebody.readers.options import Options

_BATCH_CELLS = 1 << 22


def is_sparse(source: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(source)


def is_pandas(source: object, kind: str = "DataFrame") -> bool:
    return "pandas" in sys.modules and isinstance(source, getattr(sys.modules["pandas"], kind))


def _as_matrix(source: Any) -> tuple[Any, Sequence[Any] | None]:
    """A source's matrix of numbers or flags, if it has one, and its own column names."""
    if is_sparse(source) or (isinstance(source, np.ndarray) and source.dtype.kind in "biuf"):
        return source, None
    if is_pandas(source) and set(source.dtypes) == {np.dtype(bool)}:
        names = source.columns.tolist()
        if set(map(type, names)) in ({str}, {int}):
            return source.to_numpy(), names
    return None, None


def onehot_cells(source: Any, options: Options) -> Cells | None:
    """The columns above 0 in each row of a matrix, or None if the source is no matrix.

    Without names, an item is its column's position.
    """
    matrix, own_names = _as_matrix(source)
    if matrix is None:
        return None
    if matrix.ndim != 2:
        raise InputError(f"An array needs rows and columns, not the shape {matrix.shape}.")
    labels: Sequence[Any] = options.names or own_names or range(matrix.shape[1])
    if len(labels) != matrix.shape[1]:
        raise InputError(f"`names=` gives {len(labels):,} names for {matrix.shape[1]:,} columns.")
    if is_sparse(matrix):
        starts, codes = _sparse_positives(matrix)
    else:
        if options.layout is None:
            _refuse_item_numbers(matrix)
        starts, codes = _dense_positives(matrix)
    if options.columns is not None or options.ignore is not None:
        kept = set(chosen_columns(list(map(str, labels)), options, "the matrix"))
        labels = [label if str(label) in kept else None for label in labels]
    return Cells(starts, codes, labels)


def _sparse_positives(matrix: Any) -> tuple[Any, Any]:
    rows = matrix.tocsr(copy=True)
    try:
        rows.check_format(full_check=True)
    except ValueError as error:
        raise InputError(f"The sparse matrix is not well formed: {error}.") from None
    rows.sum_duplicates()
    present = rows.data > 0
    if present.all():
        return rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
    return starts_of(present)[rows.indptr], rows.indices[present].astype(np.int32, copy=False)


def _dense_positives(matrix: Any) -> tuple[Any, Any]:
    n_rows, n_columns = matrix.shape
    step = max(1, _BATCH_CELLS // max(n_columns, 1))
    sizes, codes = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
    for begin in range(0, n_rows, step):
        batch = matrix[begin : begin + step]
        present = np.asarray(np.ma.filled(batch if batch.dtype == bool else batch > 0, False))
        cells = np.flatnonzero(present)
        row_starts = np.arange(len(batch) + 1) * n_columns
        sizes.append(np.diff(np.searchsorted(cells, row_starts)))
        codes.append((cells - np.repeat(row_starts[:-1], sizes[-1])).astype(np.int32))
    return starts_of(np.concatenate(sizes)), np.concatenate(codes)


def _refuse_item_numbers(matrix: Any) -> None:
    """Whole numbers with zeros among them are quantities. Without, they may as well be items."""
    head = np.asarray(matrix[:1000])
    if head.dtype == bool or not head.size or not (head > 1).any():
        return
    if (head[:, 1:-1] == 0)[head[:, 2:] > 0].any() or (head == 0).all(axis=1).any():
        return
    raise InputError(
        "The array's numbers could be quantities of one item a column, or the items themselves. "
        'Pass `layout="onehot"` or `layout="lines"`; for ranges of values, `layout="table"`.'
    )
