"""Databases on disk for the search by class: sorted rows of ranks, with equal ones merged.

The *class* of an item is the itemsets whose rarest item it is. To search a range of classes takes
only the rows that hold one of their items. Where no witnesses are needed, those rows can also end
at the last such item.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.ordering import stable_order
from orebody.data.shards import StoredRows, load_rows, store_rows
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.itemsets.database import Database
from orebody.itemsets.dealing import gather
from orebody.itemsets.ranking import Census, take_census
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first

NO_GROUP = -1
MERGED, UNMERGED, BASKETS = range(3)
"""A size: in entries as it is stored, in entries with a row for each basket, and in baskets."""


class Section(NamedTuple):
    """Some rows of a database, each of which stands for as many baskets as it weighs."""

    rows: StoredRows
    weights: StoredArray

    @property
    def n_rows(self) -> int:
        return self.rows.n_rows

    @property
    def n_entries(self) -> int:
        return self.rows.n_entries


def store_section(database: Database, file: ArrayWriter) -> Section:
    weights = database.weights.astype(np.min_scalar_type(database.weights.max(initial=0)))
    return Section(
        store_rows(database.rows, database.n_items, file), file.write(weights, checked=True)
    )


def load_sections(sections: Sequence[Section], n_items: int) -> Database:
    rows = load_rows([section.rows for section in sections])
    weights = [np.zeros(0, np.int32), *(section.weights.read() for section in sections)]
    return Database(*rows, np.concatenate(weights, dtype=np.int32, casting="unsafe"), n_items)


def census_of_database(database: Database, job: Job) -> Census:
    return take_census(database.rows, database.n_items, job, database.weights)


def class_sizes(database: Database, whole_rows: bool) -> Longs:
    """The size of each class's rows, and last that of all rows, by [class, kind of size]."""
    sizes = np.zeros((database.n_items + 1, BASKETS + 1), np.int64)
    _measure(database, whole_rows, sizes)
    return sizes


@kernel
def _measure(database: Database, whole_rows: bool, sizes: Longs) -> None:
    starts, items = first(database.starts), first(database.items)
    for row in range(len(database.weights)):
        start, end, weight = starts[row], starts[row + 1], first(database.weights)[row]
        for j in range(start, end + 1):
            item = items[j] if j < end else database.n_items
            size = (end if whole_rows else min(j + 1, end)) - start + 1
            sizes[item, MERGED] += size
            sizes[item, UNMERGED] += size * weight
            sizes[item, BASKETS] += weight


def project(
    database: Database, groups: Sequence[range], whole_rows: bool, file: ArrayWriter
) -> list[Section]:
    """Write the rows that each of some rising ranges of classes needs."""
    group_of = np.full(database.n_items, NO_GROUP, np.int32)
    for group, classes in enumerate(groups):
        group_of[classes.start : classes.stop] = group
    owners, rows, lengths = np.empty((3, len(database.items) + 1), np.int32)
    n_found = _find_spans(database, group_of, whole_rows, owners, rows, lengths)
    order, same = stable_order(owners[:n_found]), np.arange(database.n_items, dtype=np.int32)
    bounds = np.cumsum(np.bincount(owners[:n_found], minlength=len(groups))).tolist()
    sections = []
    for start, stop in pairwise([0, *bounds]):
        chosen = rows.take(order[start:stop])
        begins = database.starts.take(chosen)
        ends = begins + lengths.take(order[start:stop])
        copied = gather(database.items, begins, ends, same, database.n_items)
        sections.append(
            store_section(Database(*copied, database.weights[chosen], database.n_items), file)
        )
    return sections


@kernel
def _find_spans(
    database: Database, group_of: Ints, whole_rows: bool, owners: Ints, rows: Ints, lengths: Ints
) -> int:
    """List each row once for each group that it has an item of. Returns the list's length."""
    starts, items, n_found = first(database.starts), first(database.items), 0
    for row in range(len(database.weights)):
        start, end, later = starts[row], starts[row + 1], NO_GROUP
        for j in range(end - 1, start - 1, -1):
            group = first(owners)[n_found] = first(group_of)[items[j]]
            first(rows)[n_found] = row
            first(lengths)[n_found] = (end if whole_rows else j + 1) - start
            n_found += (group != later) & (group != NO_GROUP)
            later = group
    return n_found
