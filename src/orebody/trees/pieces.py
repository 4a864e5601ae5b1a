"""A table as pieces of consecutive rows, each in the form that the whole has."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.table import Column, SparseMatrix, Table
from orebody.trees.routing import skip_rows


def pieces_of(table: Table, n_pieces: int) -> Iterator[Table]:
    """Up to so many pieces with equal numbers of rows. Dense cells are not copied."""
    n_pieces = max(min(n_pieces, len(table)), 1)
    for start, stop in pairwise(len(table) * piece // n_pieces for piece in range(n_pieces + 1)):
        columns = {j: column_part(column, start, stop) for j, column in table.separate.items()}
        matrix = table.matrix
        if isinstance(matrix, SparseMatrix):
            matrix = _sparse_part(matrix, start, stop)
        elif matrix is not None:
            matrix = matrix[start:stop]
        yield Table(table.columns, stop - start, columns, matrix, table.matrix_kind, table.reading)


def column_part(column: Column, start: int, stop: int) -> Column:
    if column.rows is None:
        return column._replace(values=column.values[start:stop])
    span = slice(*np.searchsorted(column.rows, [start, stop]))
    return column._replace(values=column.values[span], rows=column.rows[span] - np.int32(start))


def _sparse_part(matrix: SparseMatrix, start: int, stop: int) -> SparseMatrix:
    begins, ends = _places(matrix, start), _places(matrix, stop)
    starts = np.concatenate([[0], np.cumsum(ends - begins)])
    cells = np.arange(starts[-1]) + np.repeat(begins - starts[:-1], ends - begins)
    return SparseMatrix(starts, matrix.rows[cells] - np.int32(start), matrix.values[cells])


def _places(matrix: SparseMatrix, row: int) -> Longs:
    """Where each column's cells reach a row."""
    places = matrix.starts[:-1].copy()
    skip_rows(matrix, places, matrix.starts[1:], row)
    return places
