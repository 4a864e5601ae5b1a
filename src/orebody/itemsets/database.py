"""Baskets as the classic algorithms read them: ranked, sorted, and with equal ones merged."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.rows import Rows, stacked
from orebody.itemsets.ranking import Census, Ranking
from orebody.itemsets.sorting import sort_distinct
from orebody.runtime.flag import should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.machine import GOLDEN, shift_down
from orebody.runtime.unsafe import Pointer, at, first
from orebody.runtime.vectors import INT_LANES

MOST_SLOT_BITS = 18

_WORD_BITS = 64


class Database(NamedTuple):
    """Row r stands for `weights[r]` baskets, and holds `items[starts[r]:starts[r + 1]]`.

    Items are ranks below `n_items`, and rise along a row. No row is empty.
    """

    starts: Longs
    items: Ints
    weights: Ints
    n_items: int

    @property
    def n_rows(self) -> int:
        return len(self.weights)

    @property
    def rows(self) -> Rows:
        return Rows(self.starts, self.items)

    @property
    def n_baskets(self) -> int:
        return int(self.weights.sum())


class _Merger(NamedTuple):
    """A hash table of the rows written so far. It is not probed: a collision misses a merge."""

    ranks: Ints  # by code
    keys: Longs  # by code; a row's signature is their sum
    slots: Ints
    bits: int
    signatures: Longs
    unsorted: Ints
    marks: Longs


def database_of(census: Census, ranking: Ranking, job: Job) -> Database:
    """The rows of a census, cut down to the ranked items."""
    rows, n_items = census.rows, ranking.n_items
    keys = np.zeros(len(ranking.ranks), np.int64)
    keys[ranking.codes] = _item_keys(n_items)

    def merged_slice(j: int) -> Database:
        start, stop = census.slices[j]
        piece = Rows(rows.starts[start : stop + 1], rows.codes)
        n_entries = int(census.slice_counts[j, ranking.codes].sum())
        weights = census.weights_of(start, stop)
        return _merged(piece, weights, ranking.ranks, keys, blank(piece, n_entries, n_items), job)

    slices = job.map(merged_slice, range(len(census.slices)), steps=len(rows.codes))
    database = _joined(slices)
    if len(slices) == 1 or 2 * database.n_rows > rows.n_rows:
        return database
    # Rows repeat, so the slices will have many in common.
    rows, ranks = database.rows, np.arange(n_items, dtype=np.int32)
    target = blank(rows, len(database.items), n_items)
    return job.run(
        lambda: _merged(rows, database.weights, ranks, keys[ranking.codes], target, job),
        steps=len(database.items),
    )


def blank(rows: Rows | Database, n_entries: int, n_items: int) -> Database:
    """Room for as many rows as these."""
    starts, weights = np.zeros(rows.n_rows + 1, np.int64), np.empty(rows.n_rows, np.int32)
    return Database(starts, np.empty(n_entries, np.int32), weights, n_items)


def head(database: Database, n_rows: int) -> Database:
    """The first rows."""
    starts = database.starts[: n_rows + 1]
    return Database(
        starts, database.items[: starts[-1]], database.weights[:n_rows], database.n_items
    )


def _joined(databases: list[Database]) -> Database:
    """The rows of several databases in one."""
    if len(databases) == 1:
        return databases[0]
    rows = stacked([database.rows for database in databases])
    return Database(
        *rows, np.concatenate([database.weights for database in databases]), databases[0].n_items
    )


def scrambled(n: int) -> Longs:
    """Words that look random and are the same in every run, by the SplitMix64 generator."""
    words = np.arange(1, n + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        words = (words ^ words >> np.uint64(shift)) * np.uint64(factor)
    return words.view(np.int64)


def _item_keys(n_items: int) -> Longs:
    """Where each item can have a bit of its own, equal signatures prove rows equal."""
    return 1 << np.arange(n_items) if n_items <= _WORD_BITS else scrambled(n_items)


def _merged(
    rows: Rows, weights: Ints, ranks: Ints, keys: Longs, target: Database, job: Job
) -> Database:
    bits = min(rows.n_rows.bit_length() + 1, MOST_SLOT_BITS)
    merger = _Merger(
        ranks,
        keys,
        np.zeros(1 << bits, np.int32),
        bits,
        np.empty(rows.n_rows, np.int64),
        np.empty(target.n_items + 1 + INT_LANES, np.int32),
        np.zeros(target.n_items // 64 + 1, np.int64),
    )
    return head(target, _merge(rows, weights, merger, target, job.flag))


@kernel
def _merge(rows: Rows, weights: Ints, merger: _Merger, database: Database, flag: Longs) -> int:
    """Write each row to the database, or add it to its twin there. Returns the number written."""
    signatures, n_written = first(merger.signatures), 0
    for row in range(len(weights)):
        if should_stop(flag):
            break
        codes = at(first(rows.codes), first(rows.starts)[row])
        n_codes, signature = first(rows.starts)[row + 1] - first(rows.starts)[row], 0
        for j in range(n_codes):
            signature += first(merger.keys)[codes[j]]
        slot = at(first(merger.slots), shift_down(signature * GOLDEN, 64 - merger.bits))
        twin = slot[0]
        is_twin = twin < n_written and signatures[twin] == signature
        if not is_twin or database.n_items > _WORD_BITS:
            length = _write_sorted(codes, n_codes, merger, database, n_written)
            if not (is_twin and _are_equal(database, twin, n_written)):
                if length:
                    first(database.weights)[n_written] = first(weights)[row]
                    signatures[n_written], slot[0] = signature, n_written
                    n_written += 1
                continue
        first(database.weights)[twin] += first(weights)[row]
    return n_written


@step
def _write_sorted(
    codes: Pointer, n_codes: int, merger: _Merger, database: Database, row: int
) -> int:
    unsorted, starts, length = first(merger.unsorted), first(database.starts), 0
    for j in range(n_codes):
        rank = unsorted[length] = first(merger.ranks)[codes[j]]
        length += rank < database.n_items
    target = at(first(database.items), starts[row])
    sort_distinct(unsorted, length, database.n_items, target, first(merger.marks))
    starts[row + 1] = starts[row] + length
    return length


@step
def _are_equal(database: Database, row: int, other: int) -> bool:
    starts, items, differences = first(database.starts), first(database.items), 0
    length = starts[row + 1] - starts[row]
    if length != starts[other + 1] - starts[other]:
        return False
    for j in range(length):
        differences |= items[starts[row] + j] ^ items[starts[other] + j]
    return differences == 0
