"""A table's cells as kernels read them: where they lie, and as keys that sort like their values.

Every value has an int64 *key*. An integer is its own key, and a category's is its code. A float's
is its bits, negated if it is negative. So zero has the key 0, and no two values share one.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Floats, Longs
from orebody.data.table import NO_INTEGER, SparseMatrix, Table
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.unsafe import Pointer, at, first, pointer, pointers

MISSING = NO_INTEGER
"""The key of a missing value, below all others."""

UNSTORED = -1
"""Stands for any row that a sparse column leaves out."""

FLOAT64, FLOAT32, INT64, CODE = range(4)
_STORAGE = {"f8": FLOAT64, "f4": FLOAT32, "i8": INT64, "i4": CODE}
_MAGNITUDE = 2**63 - 1


class Cells(NamedTuple):
    """For each of some columns, where its values lie. The table must outlive this."""

    address: Longs
    stride: Longs
    """In bytes."""
    length: Longs
    storage: Longs
    rows: Longs
    """The address of a sparse column's rows; 0 for a dense column."""


def locate(table: Table, positions: Longs) -> Cells:
    """Find the columns at these positions, with no Python loop over those of a matrix."""
    found = np.zeros((len(Cells._fields), len(table.columns)), np.int64)
    cells, matrix = Cells(*found), table.matrix
    if isinstance(matrix, SparseMatrix):
        found.T[:] = _place(matrix.values, matrix.rows)
        cells.address[:] += matrix.starts[:-1] * matrix.values.itemsize
        cells.rows[:] += matrix.starts[:-1] * matrix.rows.itemsize
        cells.length[:] = np.diff(matrix.starts)
    elif matrix is not None:
        found.T[:] = _place(matrix, None)
        cells.address[:] += np.arange(len(table.columns)) * matrix.strides[1]
    for j, column in table.separate.items():
        found[:, j] = _place(column.values, column.rows)
    return Cells(*found.take(positions, axis=1))


def _place(values: NDArray[Any], rows: NDArray[Any] | None) -> tuple[int, ...]:
    storage = _STORAGE[values.dtype.str[1:]]
    rows_address = 0 if rows is None else rows.ctypes.data
    return values.ctypes.data, values.strides[0], len(values), storage, rows_address


def floats_of(keys: Longs) -> Floats:
    """The floats that have these keys."""
    return np.copysign(np.abs(keys).view(np.float64), keys)


@step
def _float_key(value: float) -> int:
    bits = int(np.float64(value).view(np.int64))
    key = -(bits & _MAGNITUDE) if bits < 0 else bits
    return key if value == value else MISSING


@subkernel
def read_keys(cells: Cells, column: int, start: int, stop: int, keys: Pointer) -> None:
    """Write the keys of a column's stored values from `start` to `stop`."""
    stride, storage = cells.stride[column], cells.storage[column]
    address = cells.address[column] + start * stride
    if storage == FLOAT64:
        for i in range(stop - start):
            keys[i] = _float_key(pointer(address + i * stride, np.float64)[0])
    elif storage == FLOAT32:
        for i in range(stop - start):
            keys[i] = _float_key(np.float64(pointer(address + i * stride, np.float32)[0]).real)
    elif storage == INT64:
        for i in range(stop - start):
            keys[i] = pointer(address + i * stride, np.int64)[0]
    else:
        for i in range(stop - start):
            code = pointer(address + i * stride, np.int32)[0]
            keys[i] = code if code >= 0 else MISSING


@step
def row_of(cells: Cells, column: int, i: int) -> int:
    """The row of a column's i-th stored value."""
    return int(pointer(cells.rows[column], np.int32)[i]) if cells.rows[column] else i


@step
def count_below(ascending: Pointer, n: int, limit: float) -> int:
    """How many of n ascending values are below a limit."""
    low = 0
    while n > 0:
        half = n >> 1
        is_below = ascending[low + half] < limit
        low += (n - half) * is_below
        n = half
    return low


@step
def read_key(cells: Cells, column: int, row: int, key: Pointer) -> None:
    """Write the key of one cell, which is stored unless its row is UNSTORED."""
    key[0] = 0
    if row != UNSTORED:
        if cells.rows[column]:
            row = count_below(pointer(cells.rows[column], np.int32), cells.length[column], row)
        read_keys(cells, column, row, row + 1, key)


def keys_at(cells: Cells, columns: Longs, rows: Longs) -> Longs:
    """The key of each cell that `columns` and `rows` name."""
    keys = np.empty(len(rows), np.int64)
    _look_up(cells, columns, rows, keys)
    return keys


@kernel
def _look_up(cells: Cells, columns: Longs, rows: Longs, keys: Longs) -> None:
    for i in range(len(keys)):
        read_key(pointers(cells), columns[i], rows[i], at(first(keys), i))


@subkernel
def sort_pairs(keys: Pointer, loads: Pointer, n: int) -> None:
    """Shell sort by key and then by load: in place, and quick on few pairs or few keys."""
    gap = n
    while gap > 1:
        gap = (gap * 7 >> 4) | 1 if gap > 12 else 1
        for i in range(gap, n):
            key, load, j = keys[i], loads[i], i - gap
            while j >= 0 and (keys[j] > key or (keys[j] == key and loads[j] > load)):
                keys[j + gap], loads[j + gap] = keys[j], loads[j]
                j -= gap
            keys[j + gap], loads[j + gap] = key, load
