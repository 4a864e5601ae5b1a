"""DHP's hash tables: the filter of GenCandidate, and MakeHashT with its second trimming.

Each itemset of one size in each basket adds to a bucket. An itemset's count is no more than its
bucket's, so only those in *large* buckets, which reach the minimum count, can be frequent. An
itemset's hash is the sum of its items' keys, so a subset's is one subtraction away.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Ints, Longs
from orebody.itemsets.database import Database, scrambled
from orebody.itemsets.levelwise.candidates import Filter
from orebody.itemsets.levelwise.level import Level
from orebody.itemsets.levelwise.trimming import keep_hit
from orebody.itemsets.trie import Trie
from orebody.runtime.flag import advance, should_stop
from orebody.runtime.job import STEPS_WORTH_A_THREAD, Job
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.machine import shift_down
from orebody.runtime.unsafe import Pointer, at, first

SPARE_BUCKETS = 8
"""A table has this many buckets for each that could be large."""

LEAST_BITS, MOST_BITS = 10, 24
BUCKET_BYTES = 4
MEMORY_SHARE = 8
"""The tables of all threads take at most one part in this many of the budget."""


class HashTable(NamedTuple):
    """Which of `2**bits` buckets are large, for the itemsets of one size."""

    size: int
    keys: Longs  # by item
    bits: int
    large: Bytes  # a bit for each bucket
    n_large: int


class _Buckets(NamedTuple):
    """A table that is being filled. A bucket stops at `min_count`."""

    counts: Ints
    bits: int
    min_count: int


class _Basket(NamedTuple):
    """A row, and which of its items were hashed. `chosen` holds the keys of the subset at hand."""

    items: Pointer
    weight: int
    hits: Pointer
    chosen: Pointer
    flag: Longs


def table_of_items(n_items: int) -> HashTable:
    """A table that lets every item through, for only frequent ones are ranked."""
    return HashTable(1, scrambled(n_items), 1, np.full(1, 0xFF, np.uint8), n_items)


def hash_subsets(
    database: Database, table: HashTable, n_subsets: int, min_count: int, job: Job
) -> tuple[HashTable, Database]:
    """Fill the next table with the subsets of the baskets whose own subsets all pass this one.

    Returns also the baskets without the items that were in no such subset.
    """
    n_buckets = job.resources.memory // (MEMORY_SHARE * BUCKET_BYTES)
    most_large = min(n_subsets // min_count, SPARE_BUCKETS * comb(database.n_items, table.size + 1))
    bits = min((SPARE_BUCKETS * most_large).bit_length(), n_buckets.bit_length() - 1, MOST_BITS)
    bits = max(bits, LEAST_BITS)
    n_tables = max(min(job.threads, n_buckets >> bits, n_subsets // STEPS_WORTH_A_THREAD), 1)
    counts = np.zeros((n_tables, 1 << bits), np.int32)
    hits = np.zeros(len(database.items), np.int32)

    def hash_slice(j: int) -> None:
        start, stop = database.n_rows * j // n_tables, database.n_rows * (j + 1) // n_tables
        buckets = _Buckets(counts[j], bits, min_count)
        chosen = np.empty(table.size + 32, np.int64)  # Apart from other threads' cache lines.
        _hash_rows(database, start, stop, table, buckets, hits, chosen, job.flag)

    job.begin(f"Hashing itemsets of {table.size + 1}", database.n_rows)
    job.map(hash_slice, range(n_tables), steps=n_subsets)
    total, *others = counts.view(np.uint32)
    for other in others:
        np.minimum(np.add(total, other, out=total), min_count, out=total)
    large = total >= min_count
    packed, n_large = np.packbits(large, bitorder="little"), int(np.count_nonzero(large))
    filled = HashTable(table.size + 1, table.keys, bits, packed, n_large)
    return filled, keep_hit(database, hits, 1, filled.size, job)


@step
def _is_large(table: HashTable, hashed: int) -> int:
    bucket = shift_down(hashed, 64 - table.bits)
    return int(first(table.large)[bucket >> 3] >> (bucket & 7) & 1)


@kernel
def _hash_rows(
    database: Database,
    start: int,
    stop: int,
    table: HashTable,
    buckets: _Buckets,
    hits: Ints,
    chosen: Longs,
    flag: Longs,
) -> None:
    for row in range(start, stop):
        offset, length = database.starts[row], database.starts[row + 1] - database.starts[row]
        items, weight = at(first(database.items), offset), database.weights[row]
        basket = _Basket(items, weight, at(first(hits), offset), first(chosen), flag)
        _choose(basket, table, buckets, 0, 0, length)
        if row % 64 == 0:
            advance(flag, 64)


@subkernel
def _choose(
    basket: _Basket, table: HashTable, buckets: _Buckets, n_chosen: int, hashed: int, n_items: int
) -> bool:
    """Add the basket's first items to the chosen ones in every way. Says if any way was hashed."""
    any_hashed = False
    if should_stop(basket.flag):
        return any_hashed
    for place in range(table.size - n_chosen, n_items):
        key = basket.chosen[n_chosen] = first(table.keys)[basket.items[place]]
        if n_chosen + 1 < table.size:
            was_hashed = _choose(basket, table, buckets, n_chosen + 1, hashed + key, place)
        elif _is_large(table, hashed + key):
            was_hashed = _hash_last(basket, table, buckets, hashed + key, place)
        else:
            continue
        basket.hits[place] |= was_hashed
        any_hashed |= was_hashed
    return any_hashed


@step
def _hash_last(
    basket: _Basket, table: HashTable, buckets: _Buckets, hashed: int, n_items: int
) -> bool:
    """Add each of the first items in turn, and hash the itemset if its other subsets pass too."""
    any_hashed = False
    for place in range(n_items):
        whole, passes = hashed + first(table.keys)[basket.items[place]], 1
        for j in range(table.size):
            passes &= _is_large(table, whole - basket.chosen[j])
        if passes:
            bucket = at(first(buckets.counts), shift_down(whole, 64 - buckets.bits))
            bucket[0] = min(bucket[0] + basket.weight, buckets.min_count)
            basket.hits[place] = any_hashed = True
    return any_hashed


def filter_of(table: HashTable, level: Level) -> Filter:
    """What drops the extensions of a level whose buckets are not large."""
    hashes = np.empty(level.sets.n_itemsets, np.int64)
    _hash_leaves(level.trie, table.keys, np.zeros(level.size + 1, np.int64), hashes)
    return lambda start, n_extensions, items: _filter(table, hashes[start:], n_extensions, items)


@kernel
def _hash_leaves(trie: Trie, keys: Longs, path: Longs, hashes: Longs) -> None:
    n_leaves = 0
    for node in range(len(trie.sizes)):
        size = trie.sizes[node]
        path[size] = hashes[n_leaves] = path[size - 1] + keys[trie.items[node]]
        n_leaves += size == len(path) - 1


@kernel
def _filter(table: HashTable, hashes: Longs, n_extensions: Ints, items: Ints) -> int:
    n_read = n_kept = 0
    for itemset in range(len(n_extensions)):
        n_before = n_kept
        for j in range(n_read, n_read + n_extensions[itemset]):
            item = first(items)[n_kept] = first(items)[j]
            n_kept += _is_large(table, hashes[itemset] + first(table.keys)[item])
        n_read += n_extensions[itemset]
        n_extensions[itemset] = n_kept - n_before
    return n_kept
