"""A stored table with shards of any size, made without a reader."""

import numpy as np

from orebody.data.records import StoredRecords
from orebody.data.stored import ArrayWriter
from orebody.data.stored_table import (
    SHARD_CELLS,
    StoredColumn,
    StoredLabels,
    StoredNumbers,
    StoredTable,
    TableShard,
)
from orebody.trees.pieces import column_part


def store_table(table, folder, owner, rows_a_shard=None):
    """Write a table into a folder that lasts as long as `owner`. Sparse columns become dense."""
    columns = [table.column(j) for j in range(len(table.columns))]
    step = rows_a_shard or max(SHARD_CELLS // max(len(columns), 1), 1)
    shards = []
    with ArrayWriter(folder) as file:
        labels = [None if c.labels is None else StoredLabels.of(c.labels, file) for c in columns]
        for start in range(0, max(len(table), 1), step):
            stop = min(start + step, len(table))
            parts = (
                StoredColumn.of(
                    column_part(column, start, stop).dense(stop - start), file
                )._replace(labels=own)
                for column, own in zip(columns, labels, strict=True)
            )
            stored = StoredRecords(parts, file)
            numbers = table.reading.places.numbers_of(np.arange(start, stop))
            shards.append(TableShard(table.columns, stored, StoredNumbers.of(numbers, file)))
    known = tuple(column.labels for column in columns)
    return StoredTable(table.columns, tuple(shards), known, owner, table.reading)
