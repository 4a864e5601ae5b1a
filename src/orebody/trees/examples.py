"""Rows to learn from, in memory."""

from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.table import SparseMatrix, Table
from orebody.runtime.resources import Resources

BYTES_PER_ROW = 48
"""What growth, or dealing rows into folds, needs for each row whatever its columns."""

ALWAYS_FITS = 2**20


class Examples(NamedTuple):
    """Some of a table's columns, and each row's class."""

    table: Table
    positions: Longs
    y: Ints
    n_classes: int
    held: int = 0
    """The bytes of the budget that tables take up: those that were read or copied for the job."""

    @property
    def counts(self) -> Longs:
        """The rows of each class."""
        return np.bincount(self.y, minlength=self.n_classes)

    def take(self, wanted: Bools) -> "Examples":
        held = self.held + size_of(self.table) + self.y.nbytes
        return self._replace(table=self.table.take(wanted), y=self.y[wanted], held=held)


def fits(n_bytes: int, resources: Resources) -> bool:
    """A small job does not ask the system for the default budget."""
    return n_bytes <= ALWAYS_FITS or n_bytes <= resources.memory


def size_of(table: Table) -> int:
    """The bytes of a table's cells."""
    matrix = table.matrix
    arrays: list[Any] = [*matrix] if isinstance(matrix, SparseMatrix) else [matrix]
    for column in table.separate.values():
        arrays += column.values, column.rows
    return sum(array.nbytes for array in arrays if array is not None)
