"""A table: named, typed columns of equal length."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.errors import InputError, did_you_mean
from orebody.data.reading import Reading
from orebody.data.text import counted, printable
from orebody.data.widths import WIDTH, aligned

Kind = Literal["number", "integer", "boolean", "date", "timestamp", "category"]

NO_INTEGER = -(2**63)
"""What an int64 column holds where a value is missing. NumPy's NaT is the same number."""

NO_CODE = -1
"""What a category column holds where a value is missing."""

COLUMNS_SHOWN = 20


class Column(NamedTuple):
    """One column's cells. `values` is aligned, but need not be contiguous.

    | kind      | values                                       | missing    |
    |-----------|----------------------------------------------|------------|
    | number    | float32 or float64                           | NaN        |
    | boolean   | float32 or float64, 0 or 1                   | NaN        |
    | integer   | int64                                        | NO_INTEGER |
    | date      | int64, days since 1970                       | NO_INTEGER |
    | timestamp | int64, microseconds since 1970; UTC if zoned | NO_INTEGER |
    | category  | int32, positions in `labels`, which ascend   | NO_CODE    |

    A sparse column has `values` only for the ascending `rows`, and is zero elsewhere. A category
    column is never sparse.
    """

    kind: Kind
    values: NDArray[Any]
    labels: NDArray[Any] | None = None
    rows: Ints | None = None
    zoned: bool = False

    def dense(self, n_rows: int) -> "Column":
        """The same column with a value for every row."""
        if self.rows is None:
            return self
        values = np.zeros(n_rows, self.values.dtype)
        values[self.rows] = self.values
        return self._replace(values=values, rows=None)

    def is_missing(self) -> Bools:
        """Which of `values` are missing."""
        mark = NO_CODE if self.kind == "category" else NO_INTEGER
        is_float = self.values.dtype.kind == "f"
        missing: Bools = np.isnan(self.values) if is_float else self.values == mark
        return missing

    def take(self, wanted: Bools) -> "Column":
        """The cells of the rows that are wanted."""
        if self.rows is None:
            return self._replace(values=self.values[wanted])
        kept, rows = _renumber(self.rows, wanted)
        return self._replace(values=self.values[kept], rows=rows)


class SparseMatrix(NamedTuple):
    """Compressed sparse columns: column j has `rows` and `values` from `starts[j]` on."""

    starts: Longs
    rows: Ints
    values: NDArray[Any]

    def take(self, wanted: Bools) -> "SparseMatrix":
        """The cells of the rows that are wanted."""
        kept, rows = _renumber(self.rows, wanted)
        starts = np.concatenate([[0], np.cumsum(kept)])[self.starts]
        return SparseMatrix(starts, rows, self.values[kept])


def _renumber(rows: Ints, wanted: Bools) -> tuple[Bools, Ints]:
    """Which of `rows` are wanted, and their positions among the wanted rows."""
    kept = wanted[rows]
    return kept, np.searchsorted(np.flatnonzero(wanted), rows[kept]).astype(np.int32)


class Columns(ABC):
    """What a table shows of its columns, whether it is in memory or on disk."""

    columns: tuple[str, ...]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def n_missing(self, position: int) -> int: ...

    @abstractmethod
    def outline(self, position: int) -> Column: ...

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each name's position."""
        return {name: position for position, name in enumerate(self.columns)}

    def position(self, name: str) -> int:
        """Where the column of this name is. Letter case matters only if it tells two apart."""
        if name in self.positions:
            return self.positions[name]
        alike = [j for j, known in enumerate(self.columns) if known.casefold() == name.casefold()]
        if len(alike) == 1:
            return alike[0]
        hint = did_you_mean(name, self.columns) or f" Its columns are {self._some_names()}."
        raise InputError(f'The table has no column "{name}".{hint}')

    def describe(self, position: int) -> str:
        """A column's kind, and how many labels and missing values it has."""
        column = self.outline(position)
        facts = [str(column.kind)]
        if column.labels is not None:
            facts.append(counted(len(column.labels), "value"))
        if missing := self.n_missing(position):
            facts.append(f"{missing:,} missing")
        return ", ".join(facts)

    def __repr__(self) -> str:
        lines = [f"{counted(len(self), 'row')} of {counted(len(self.columns), 'column')}"]
        names = [printable(name) for name in self.columns[:COLUMNS_SHOWN]]
        rows = [(name, self.describe(j)) for j, name in enumerate(names)]
        lines += ["  " + line for line in aligned(rows, "<<", WIDTH - 2)]
        if len(self.columns) > COLUMNS_SHOWN:
            lines.append(f"  and {len(self.columns) - COLUMNS_SHOWN:,} more")
        return "\n".join(lines)

    def _some_names(self) -> str:
        names = ", ".join(f'"{name}"' for name in self.columns[:COLUMNS_SHOWN])
        return names + (" and more" if len(self.columns) > COLUMNS_SHOWN else "")


@dataclass(frozen=True, eq=False, repr=False)
class Table(Columns):
    """Typed columns, as `read_table` returns them.

    `columns` are the names, which are distinct. The column at position j is `separate[j]` if
    there is one, and otherwise column j of `matrix`. A matrix stays whole, so that twenty
    thousand columns cost no more to hand over than two.
    """

    columns: tuple[str, ...]
    n_rows: int
    separate: Mapping[int, Column]
    matrix: NDArray[Any] | SparseMatrix | None = None
    matrix_kind: Kind = "number"
    reading: Reading = field(default_factory=Reading)

    def __len__(self) -> int:
        return self.n_rows

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        """Each column's kind."""
        kinds = [self.matrix_kind] * len(self.columns)
        for position, column in self.separate.items():
            kinds[position] = column.kind
        return tuple(kinds)

    def column(self, which: int | str) -> Column:
        """The column at a position, or of a name."""
        j = self.position(which) if isinstance(which, str) else which
        if self.matrix is None or j in self.separate:
            return self.separate[j]
        if isinstance(self.matrix, SparseMatrix):
            span = slice(self.matrix.starts[j], self.matrix.starts[j + 1])
            return Column(self.matrix_kind, self.matrix.values[span], rows=self.matrix.rows[span])
        return Column(self.matrix_kind, self.matrix[:, j])

    def take(self, wanted: Bools) -> "Table":
        """The rows that are wanted."""
        matrix = self.matrix
        if matrix is not None:
            matrix = matrix.take(wanted) if isinstance(matrix, SparseMatrix) else matrix[wanted]
        separate = {j: column.take(wanted) for j, column in self.separate.items()}
        n_rows = int(np.count_nonzero(wanted))
        return Table(self.columns, n_rows, separate, matrix, self.matrix_kind, self.reading)

    def n_missing(self, position: int) -> int:
        """How many of a column's values are missing."""
        return int(np.count_nonzero(self.column(position).is_missing()))

    def outline(self, position: int) -> Column:
        """A column's kind, labels and zone. Its values are not to be used."""
        return self.column(position)
