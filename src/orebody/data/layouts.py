"""The four layouts of a basket-by-item matrix: by rows or by columns, as lists or as bit vectors.

A basket's *tid* is its position. Every conversion goes through the matrix's *entries*: a tid and
an item's code for each item of each basket.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import InputError
from orebody.data.ordering import stable_order


class Entries(NamedTuple):
    """The cells of a matrix that are set: entry j is in row `rows[j]` and column `columns[j]`."""

    rows: NDArray[Any]
    columns: NDArray[Any]
    shape: tuple[int, int]

    def transposed(self) -> "Entries":
        return Entries(self.columns, self.rows, (self.shape[1], self.shape[0]))


def from_sparse_rows(starts: Longs, columns: NDArray[Any], n_columns: int) -> Entries:
    rows = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return Entries(rows, columns[starts[0] : starts[-1]], (len(starts) - 1, n_columns))


def to_sparse_rows(entries: Entries) -> tuple[Longs, Ints]:
    """Where each row starts, and the rows' columns end to end, rising and without repeats."""
    keys = entries.rows.astype(np.int64) << 32 | entries.columns
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) != 0]
    return np.searchsorted(keys, np.arange(entries.shape[0] + 1) << 32), keys.astype(np.int32)


def split(starts: Longs, values: Any) -> list[Any]:
    """A list or an array, cut into rows."""
    return [values[start:stop] for start, stop in pairwise(starts.tolist())]


def to_vectors(entries: Entries, packed: bool) -> NDArray[Any]:
    """A matrix of booleans, or of bytes that hold eight of them from the lowest bit up."""
    n_rows, n_columns = entries.shape
    vectors = np.zeros((n_rows, -(-n_columns // 8)), np.uint8)
    bits = (1 << entries.columns % 8).astype(np.uint8)
    np.bitwise_or.at(
        vectors.ravel(), entries.rows * np.int64(vectors.shape[1]) + entries.columns // 8, bits
    )
    if packed:
        return vectors
    return np.unpackbits(vectors, axis=1, count=n_columns, bitorder="little").view(np.bool_)


def from_vectors(vectors: ArrayLike, n_packed: int | None) -> Entries:
    """The entries of a matrix of 0 and 1, or of bytes that hold `n_packed` bits for each row."""
    try:
        matrix = np.asarray(vectors)
    except ValueError as error:
        raise InputError("Bit vectors must be the rows of a matrix, all equally long.") from error
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError("Bit vectors must be the rows of a matrix of numbers or booleans.")
    rows, columns = np.nonzero(matrix)
    if n_packed is None:
        if (matrix[rows, columns] != 1).any():
            raise InputError("Bit vectors must hold only 0 and 1, unless `packed=True`.")
        return Entries(rows, columns, (matrix.shape[0], matrix.shape[1]))
    n_bytes = -(-n_packed // 8)
    if matrix.dtype != np.uint8 or matrix.shape[1] != n_bytes:
        raise InputError(f"Packed vectors of {n_packed:,} bits must be rows of {n_bytes:,} uint8.")
    places, bits = np.nonzero(np.unpackbits(matrix[rows, columns, None], axis=1, bitorder="little"))
    columns = 8 * columns[places] + bits
    if columns.max(initial=-1) >= n_packed:
        raise InputError(f"These packed vectors have a bit set past their first {n_packed:,}.")
    return Entries(rows[places], columns, (len(matrix), n_packed))


def from_item_lists(lists: Iterable[Iterable[Any]]) -> tuple[Entries, list[Any]]:
    """The entries of lists of labels, and each column's label."""
    labels: list[Any] = []
    starts = [0]
    for items in lists:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise InputError(f"Each basket must be a list of items, not {items!r}.")
        labels += items
        starts.append(len(labels))
    _check_labels(labels)
    columns = {label: column for column, label in enumerate(set(labels))}
    codes = np.fromiter(map(columns.get, labels), np.int64, len(labels))
    return from_sparse_rows(np.array(starts), codes, len(columns)), list(columns)


def from_tid_lists(lists: Iterable[Iterable[int]], n_baskets: int | None) -> Entries:
    """The entries, by basket, of one list of tids for each item."""
    arrays = [np.asarray(tids if isinstance(tids, np.ndarray) else list(tids)) for tids in lists]
    if any(tids.ndim != 1 or (len(tids) and tids.dtype.kind not in "iu") for tids in arrays):
        raise InputError("A tid list must hold whole numbers: the positions of baskets.")
    tids = np.concatenate([np.zeros(0), *arrays], dtype=np.int64, casting="unsafe")
    n_baskets = int(tids.max(initial=-1)) + 1 if n_baskets is None else n_baskets
    if n_baskets >= 2**31:
        raise InputError("Tids are positions from 0, and there can be at most 2^31 - 1 baskets.")
    if len(outside := tids[(tids < 0) | (tids >= n_baskets)]):
        raise InputError(f"Tids are positions from 0 to {n_baskets - 1:,}, not {outside[0]:,}.")
    return from_sparse_rows(np.cumsum([0, *map(len, arrays)]), tids, n_baskets).transposed()


def in_label_order(entries: Entries, labels: Sequence[Any]) -> tuple[Entries, tuple[Any, ...]]:
    """The entries with their columns in the order of their labels, and the labels in order."""
    kind = _check_labels(labels)
    labels = list(map(kind, labels))
    if not len(labels) == len(set(labels)) == entries.shape[1]:
        raise InputError(f"These vectors need {entries.shape[1]:,} distinct labels in `items=`.")
    order = np.array(sorted(range(len(labels)), key=labels.__getitem__), np.int64)
    codes = stable_order(order)
    return entries._replace(columns=codes[entries.columns]), tuple(sorted(labels))


def _check_labels(labels: Sequence[Any]) -> type:
    kinds = set(map(type, labels))
    if all(issubclass(kind, str) for kind in kinds):
        return str
    if all(issubclass(kind, int | np.integer) and kind is not bool for kind in kinds):
        return int
    names = " and ".join(sorted(kind.__name__ for kind in kinds))
    raise InputError(f"Items must be all strings or all integers, not {names}.")
