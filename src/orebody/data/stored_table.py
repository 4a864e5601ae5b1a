"""A table that is kept in scratch files, a shard of rows at a time."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Longs
from orebody.data.errors import LimitError
from orebody.data.reading import Reading, quoted
from orebody.data.records import StoredRecords
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.data.table import NO_INTEGER, Column, Columns, Kind, Table

SHARD_CELLS = 1 << 21
"""About the most cells that a shard has."""


class StoredLabels(NamedTuple):
    """A category column's labels, as JSON text."""

    text: StoredArray
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, labels: NDArray[Any], file: ArrayWriter) -> "StoredLabels":
        text = json.dumps(labels.tolist()).encode()
        return cls(file.write(np.frombuffer(text, np.uint8)), labels.dtype)

    @property
    def is_empty(self) -> bool:
        return self.text.length == len("[]")

    def read(self) -> NDArray[Any]:
        return np.array(json.loads(self.text.read().tobytes()), self.dtype)


class StoredColumn(NamedTuple):
    """One shard's cells of a column.

    Whole numbers are kept in the narrowest type that holds them, whose least value means missing.
    A reader writes a shard before it knows all of a column's labels. Its codes are then the
    shard's own, and `recode` has what each stands for, with NO_CODE last.
    """

    kind: Kind
    values: StoredArray
    n_missing: int
    zoned: bool = False
    labels: StoredLabels | None = None
    recode: StoredArray | None = None

    @classmethod
    def of(cls, column: Column, file: ArrayWriter) -> "StoredColumn":
        """Write a dense column's values, but not its labels."""
        values, missing = column.values, column.is_missing()
        n_missing = int(np.count_nonzero(missing))
        if values.dtype.kind == "i":
            present = values[~missing] if n_missing else values
            reach = max(-int(present.min(initial=0)), int(present.max(initial=0)))
            values = values.astype(np.min_scalar_type(-reach - 1))
            if n_missing and column.kind != "category":
                values[missing] = np.iinfo(values.dtype).min
        return cls(column.kind, file.write(values, checked=True), n_missing, column.zoned)

    def read(self) -> NDArray[Any]:
        """The values, as a `Column` holds them."""
        stored = self.values.read()
        if self.recode is not None:
            return self.recode.read().take(stored)
        if stored.dtype.kind == "f":
            return stored
        if self.kind == "category":
            return stored.astype(np.int32, copy=False)
        dtype, missing = (np.float64, np.nan) if self.kind == "number" else (np.int64, NO_INTEGER)
        values = stored.astype(dtype, copy=False)
        if self.n_missing:
            values[stored == np.iinfo(stored.dtype).min] = missing
        return values


class StoredNumbers(NamedTuple):
    """The lines of some rows: `first` plus their `offsets`, which are mostly 0, 1, 2 and unsaid."""

    n_rows: int
    first: int
    offsets: StoredArray | None = None

    @classmethod
    def of(cls, numbers: Longs, file: ArrayWriter) -> "StoredNumbers":
        """Write numbers, unless each is one more than the last."""
        first = int(numbers[0]) if len(numbers) else 0
        if (numbers[1:] - numbers[:-1] == 1).all():
            return cls(len(numbers), first)
        return cls(len(numbers), first, file.write(numbers - first))

    def read(self) -> Longs:
        return self.first + (
            np.arange(self.n_rows) if self.offsets is None else self.offsets.read()
        )


class ShardedNumbers:
    """The lines of a stored table's rows, for `Places`. They are read as they are asked for."""

    def __init__(self, parts: Sequence[StoredNumbers]) -> None:
        self._parts, self._firsts = parts, np.cumsum([0, *(part.n_rows for part in parts)])

    def __getitem__(self, rows: Any) -> Any:
        rows = np.asarray(rows)
        parts, numbers = np.searchsorted(self._firsts, rows, "right") - 1, np.empty_like(rows)
        for part in np.unique(parts).tolist():
            inside = parts == part
            numbers[inside] = self._parts[part].read()[rows[inside] - self._firsts[part]]
        return numbers


class TableShard(NamedTuple):
    """Some rows of a stored table. It is small, so a task can take it to any worker."""

    names: tuple[str, ...]
    stored: StoredRecords[StoredColumn]
    numbers: StoredNumbers

    @property
    def n_rows(self) -> int:
        return self.numbers.n_rows

    def values(self, position: int) -> NDArray[Any]:
        """A column's values. Codes are positions in the whole table's labels."""
        return self.stored[position].read()

    def load(self, positions: Iterable[int] | None = None) -> Table:
        """Some columns, or all, with the whole table's kinds and labels."""
        chosen = range(len(self.names)) if positions is None else list(positions)
        columns = (
            Column(one.kind, one.read(), one.labels and one.labels.read(), zoned=one.zoned)
            for one in (self.stored[position] for position in chosen)
        )
        return Table(tuple(self.names[j] for j in chosen), self.n_rows, dict(enumerate(columns)))


@dataclass(frozen=True, eq=False, repr=False)
class StoredTable(Columns):
    """What `read_table` returns for a table that is not to be held in memory.

    There is at least one shard. `labels` has those of each category column, ascending, and None
    for the others. A column that `types=` had no use for may have too many for that: each shard
    then has its own. The files last as long as `owner`, which a task must not be handed.
    """

    columns: tuple[str, ...]
    shards: tuple[TableShard, ...]
    labels: tuple[NDArray[Any] | None, ...]
    owner: object
    reading: Reading = field(default_factory=Reading)

    def __len__(self) -> int:
        return self.n_rows

    @cached_property
    def n_rows(self) -> int:
        return sum(shard.n_rows for shard in self.shards)

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        """Each column's kind."""
        return tuple(column.kind for column in self.shards[0].stored)

    def n_missing(self, position: int) -> int:
        """How many of a column's values are missing."""
        return sum(shard.stored[position].n_missing for shard in self.shards)

    def outline(self, position: int) -> Column:
        """A column's kind, labels and zone, without any values."""
        stored = self.shards[0].stored[position]
        values = stored._replace(values=stored.values.part(0, 0)).read()
        return Column(stored.kind, values, self.labels[position], zoned=stored.zoned)

    def column(self, which: int | str) -> Column:
        """The whole column at a position, or of a name, in memory."""
        j = self.position(which) if isinstance(which, str) else which
        if self.kinds[j] == "category" and self.labels[j] is None:
            raise LimitError(f"The column {quoted(self.columns[j])} has too many values to hold.")
        values = np.concatenate([shard.values(j) for shard in self.shards])
        return self.outline(j)._replace(values=values)

    def only(self, positions: Sequence[int]) -> "StoredTable":
        """The table of some columns."""
        names = tuple(self.columns[j] for j in positions)
        shards = tuple(
            TableShard(names, shard.stored.only(positions), shard.numbers) for shard in self.shards
        )
        labels = tuple(self.labels[j] for j in positions)
        return replace(self, columns=names, shards=shards, labels=labels)

    def load(self) -> Table:
        """The whole table in memory, whatever room that takes."""
        columns = {j: self.column(j) for j in range(len(self.columns))}
        places = self.reading.places._replace(
            numbers=np.concatenate([shard.numbers.read() for shard in self.shards])
        )
        return Table(self.columns, len(self), columns, reading=replace(self.reading, places=places))


def with_places_of(reading: Reading, shards: Sequence[TableShard]) -> Reading:
    """A reading whose places are those of the rows of some shards."""
    numbers: Any = ShardedNumbers([shard.numbers for shard in shards])
    return replace(reading, places=reading.places._replace(numbers=numbers))
