"""A table's rows within the memory budget: a piece at a time, and its files removed afterwards."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from orebody.data.stored_table import StoredTable, TableShard
from orebody.data.table import Column, Table
from orebody.runtime.resources import Resources
from orebody.runtime.scratch import Scratch
from orebody.trees.pieces import pieces_of

LEAST_CELLS = 2**16
BYTES_PER_CELL = 64
"""What predicting takes for each tested cell, with room to spare for what is made of it."""


def borrowed(table: Table | StoredTable, source: Any) -> AbstractContextManager[Any]:
    """A block after which a table's files are removed, if it was read from the source for it."""
    owner = None if table is source else getattr(table, "owner", None)
    return owner if isinstance(owner, Scratch) else nullcontext()


def is_small(table: Table, width: int) -> bool:
    """Whether so many of a table's columns can be converted within any budget."""
    return table.n_rows * (width + 1) <= LEAST_CELLS


def pieces(table: Table | StoredTable, width: int, resources: Resources) -> Iterator[Table]:
    """A table's rows in order, as many at a time as leave room to convert `width` columns."""
    if isinstance(table, Table):
        if is_small(table, width):
            yield table
            return
        is_as_is = (
            not table.separate and getattr(table.matrix, "dtype", np.dtype(float)).kind == "f"
        )
        needed = BYTES_PER_CELL * len(table) * (1 if is_as_is else width + 1)
        n_pieces = -(-needed // max(resources.memory, BYTES_PER_CELL * LEAST_CELLS))
        yield from pieces_of(table, n_pieces) if n_pieces > 1 else [table]
        return
    for shard in table.shards:
        yield Table(table.columns, shard.n_rows, _OnDemand(table, shard), reading=table.reading)


class _OnDemand(Mapping[int, Column]):
    """A shard's columns, each read when it is asked for, with the table's labels if it has any."""

    def __init__(self, table: StoredTable, shard: TableShard) -> None:
        self._labels, self._stored = table.labels, shard.stored

    def __len__(self) -> int:
        return len(self._stored)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __getitem__(self, position: int) -> Column:
        own, labels = self._stored[position], self._labels[position]
        if labels is None and own.labels is not None:
            labels = own.labels.read()
        return Column(own.kind, own.read(), labels, zoned=own.zoned)
