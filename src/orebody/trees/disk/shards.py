"""Rows to learn from, on disk: shards of a table's rows, each with a file of their classes."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Ints, Longs
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.data.stored_table import SHARD_CELLS, StoredTable, TableShard
from orebody.data.table import NO_CODE, Column, Table
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.runtime.scratch import Scratch
from orebody.runtime.spread import spread
from orebody.trees.disk.room import Room
from orebody.trees.examples import Examples, size_of
from orebody.trees.pieces import pieces_of

Outcome = TypeVar("Outcome")


class Parcel(NamedTuple):
    """Some rows of a table that was in memory, in the form that it had there, less its labels."""

    pickled: StoredArray
    n_rows: int

    @classmethod
    def of(cls, table: Table, file: ArrayWriter) -> "Parcel":
        columns = {j: column._replace(labels=None) for j, column in table.separate.items()}
        bare = Table(table.columns, len(table), columns, table.matrix, table.matrix_kind)
        return cls(
            file.write(np.frombuffer(pickle.dumps(bare, 5), np.uint8), checked=True), len(table)
        )

    def read(self) -> Table:
        table: Table = pickle.loads(self.pickled.read().data)
        return table


Source = TableShard | Parcel


class Shard(NamedTuple):
    """Some consecutive examples, numbered from `first_row`."""

    source: Source
    y: StoredArray
    """The class of each of the source's rows, or NO_CODE if it is no example."""
    first_row: int
    n_rows: int

    def read(self, positions: Longs) -> tuple[Table, Longs, Ints]:
        """The examples' table, where it has the columns at these positions, and their classes."""
        y, source = self.y.read().astype(np.int32), self.source
        if isinstance(source, Parcel):
            table = source.read()
        else:
            own = positions.tolist()
            columns = (Column(source.stored[j].kind, source.values(j)) for j in own)
            table = Table(tuple(source.names[j] for j in own), len(y), dict(enumerate(columns)))
            positions = np.arange(len(own))
        if self.n_rows == len(y):
            return table, positions, y
        return table.take(y != NO_CODE), positions, y[y != NO_CODE]


class Labelling(NamedTuple):
    """A source, its rows' classes, and how many rows each class has."""

    source: Source
    y: StoredArray
    counts: Longs

    @classmethod
    def of(cls, source: Source, y: NDArray[Any], n_classes: int, file: ArrayWriter) -> "Labelling":
        stored = file.write(y.astype(np.min_scalar_type(-n_classes)), checked=True)
        return cls(source, stored, np.bincount(y + 1, minlength=n_classes + 1)[1:])


class StoredExamples(NamedTuple):
    """What `Examples` is in memory. `table` serves only for its names, kinds and labels."""

    table: Table | StoredTable
    positions: Longs
    shards: Sequence[Shard]
    counts: Longs
    held: int

    @classmethod
    def of(
        cls, table: Table | StoredTable, positions: Longs, parts: Sequence[Labelling], held: int
    ) -> "StoredExamples":
        sizes = [int(part.counts.sum()) for part in parts]
        shards = [
            Shard(part.source, part.y, first_row, n_rows)
            for part, n_rows, first_row in zip(parts, sizes, accumulate([0, *sizes]), strict=False)
            if n_rows
        ]
        return cls(table, positions, shards, np.sum([part.counts for part in parts], 0), held)

    @property
    def n_classes(self) -> int:
        return len(self.counts)

    @property
    def n_rows(self) -> int:
        return int(self.counts.sum())


class Site(NamedTuple):
    """A scratch folder, and the workers that share it."""

    resources: Resources
    room: Room
    job: Job | None = None
    """One that shows a single bar for many rounds of tasks."""

    def spread(
        self,
        description: str,
        work: Callable[[Any, Job], Outcome],
        tasks: Iterable[Any],
        take: Callable[[Outcome], Any] = lambda outcome: outcome,
    ) -> list[Any]:
        """See `runtime.spread.spread`."""
        with nullcontext(self.job) if self.job else Job(self.resources, description) as job:
            return spread(job, description, work, tasks, take)

    def over(
        self, description: str, work: Callable[[Sequence[Any], Job], Outcome], items: Sequence[Any]
    ) -> list[Outcome]:
        """Do some work on all items, with a task for each stretch of them."""
        return self.spread(description, work, self.room.shared(items))

    def each(
        self, description: str, work: Callable[[Any, ArrayWriter], Outcome], items: Sequence[Any]
    ) -> list[Outcome]:
        """Do some work on each item, with a file to write to."""
        stretches = self.over(description, partial(_each, work, self.room.folder), items)
        return [outcome for stretch in stretches for outcome in stretch]


def _each(
    work: Callable[[Any, ArrayWriter], Outcome], folder: str, items: Sequence[Any], job: Job
) -> list[Outcome]:
    with ArrayWriter(folder) as file:
        return [work(item, file) for item in checking(job, items)]


def checking(job: Job, items: Iterable[Outcome]) -> Iterator[Outcome]:
    """The items, for as long as the job is wanted."""
    for item in items:
        job.check()
        yield item


@contextmanager
def site(resources: Resources, held: int) -> Iterator[Site]:
    """A site whose files last for the block."""
    with Scratch(resources.scratch) as scratch:
        yield Site(resources, Room.of(scratch.path, resources, held))


def sources_of(table: Table | StoredTable, room: Room) -> Sequence[Source]:
    """A table's rows in files, which are written if it is in memory."""
    if isinstance(table, StoredTable):
        return table.shards
    largest = min(8 * SHARD_CELLS, room.memory // 12)
    n_pieces = max(-(-size_of(table) // largest), len(table) * 8 // largest, room.n_workers)
    with ArrayWriter(room.folder) as file:
        return [Parcel.of(piece, file) for piece in pieces_of(table, n_pieces)]


def spans_of(sources: Sequence[Source]) -> list[slice]:
    """Each source's rows."""
    return [slice(*span) for span in pairwise(accumulate([0, *(s.n_rows for s in sources)]))]


def labelled(
    table: Table | StoredTable, positions: Longs, y: Ints, n_classes: int, room: Room, held: int
) -> StoredExamples:
    """A table's rows, with classes that are in memory, as examples on disk."""
    sources = sources_of(table, room)
    with ArrayWriter(room.folder) as file:
        pairs = zip(sources, spans_of(sources), strict=True)
        parts = [Labelling.of(source, y[span], n_classes, file) for source, span in pairs]
    return StoredExamples.of(table, positions, parts, held)


@contextmanager
def on_disk(examples: Examples | StoredExamples, resources: Resources) -> Iterator[StoredExamples]:
    """Examples in files. Those that have to be written last for the block."""
    if isinstance(examples, StoredExamples):
        yield examples
        return
    table, positions, y, n_classes, held = examples
    with site(resources, held) as here:
        yield labelled(table, positions, y, n_classes, here.room, held)
