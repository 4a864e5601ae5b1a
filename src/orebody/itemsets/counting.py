"""Counting given itemsets in the baskets.

Only the rows that hold an itemset's rarest item can hold the itemset. So each class of a trie is
counted in its own rows, a *tile* of them at a time. The tile gets a bitmap for each item of the
class, and an itemset's *cover* is its prefix's cover ANDed with its last item's bitmap.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from orebody.data.arrays import Ints, Longs
from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.database import database_of
from orebody.itemsets.occurrences import Occurrences, occurrences_of, power_of, read_span
from orebody.itemsets.ranking import Census, ranking_of
from orebody.itemsets.trie import Trie, trie_of
from orebody.runtime.flag import advance, should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.machine import low_bits
from orebody.runtime.unsafe import Pointer, at, atomic_add, first, load, store
from orebody.runtime.vectors import (
    WORD_LANES,
    add,
    bit_and,
    filled,
    lane_sum,
    popcounts,
    shift_left,
)

TILE_WORDS = 1 << 16
"""The words in all of a tile's bitmaps, which then stay in the second-level cache."""

MOST_BITMAP_WORDS = 128
"""Covers of this length stay in the first-level cache."""


class _Scratch(NamedTuple):
    """One thread's memory. The items of the class at hand are its *members*."""

    members: Ints
    offsets: Ints  # by item: where its bitmap starts, or 0 if it is no member
    column: Longs  # by item: the word that is being filled
    words: Longs


class _Tile(NamedTuple):
    """Each bitmap and cover has room for `width` words. Word w's rows weigh `2**powers[w]`."""

    n_members: int
    width: int
    powers: Pointer
    covers: Pointer  # one for each size, from 1


class Wanted(NamedTuple):
    """Itemsets to count, whose item j is `codes[j]` in the baskets."""

    trie: Trie
    codes: Ints


def wanted_in(tree: PrefixTree, codes: Ints, job: Job) -> tuple[Wanted, Ints]:
    """An ordered tree's nodes but the empty set, and where each is among the wanted."""
    trie, places = job.run(lambda: trie_of(tree), steps=tree.n_nodes)
    used = np.zeros(len(codes), np.bool_)
    used[trie.items] = True
    trie = trie._replace(items=(np.cumsum(used, dtype=np.int32) - np.int32(1))[trie.items])
    return Wanted(trie, codes[used]), places


def count_wanted(census: Census, wanted: Wanted, job: Job) -> Ints:
    """The number of rows that hold each."""
    database = database_of(census, ranking_of(wanted.codes, census.counts), job)
    return count_trie(occurrences_of(database, job), wanted.trie, job)


def count_trie(occurrences: Occurrences, trie: Trie, job: Job) -> Ints:
    """The number of baskets that hold each node. The job advances by one for each node."""
    counts, n_taken = np.zeros(trie.n_nodes, np.int32), np.zeros(1, np.int64)
    bounds = np.append(np.flatnonzero(trie.sizes == 1), trie.n_nodes)
    classes, n_items = trie.items[bounds[:-1]], len(occurrences.lengths)
    n_spans = occurrences.starts[classes + 1] - occurrences.starts[classes]
    steps = (n_spans + occurrences.lengths[classes] + np.diff(bounds) * (4 + n_spans // 512)).sum()

    def count_classes(_: int) -> None:
        words = np.empty(2 * max(TILE_WORDS, WORD_LANES * (n_items + 1)) + WORD_LANES, np.int64)
        words = words[-words.ctypes.data // 8 % WORD_LANES :]  # No vector straddles cache lines.
        members, offsets = np.zeros((2, n_items + 1), np.int32)
        scratch = _Scratch(members, offsets, np.empty(n_items, np.int64), words)
        _count_classes(occurrences, trie, bounds, n_taken, counts, scratch, job.flag)

    job.map(count_classes, range(min(job.threads, len(classes))), steps=int(steps))
    return counts


@kernel
def _count_classes(
    occurrences: Occurrences,
    trie: Trie,
    bounds: Longs,
    n_taken: Longs,
    counts: Ints,
    scratch: _Scratch,
    flag: Longs,
) -> None:
    """Take classes until none is left. The rarest go first, for they tend to be the largest."""
    while True:
        task = len(bounds) - 2 - atomic_add(first(n_taken), 1)
        if task < 0:
            return
        start, stop = bounds[task], bounds[task + 1]
        span, end = occurrences.starts[trie.items[start]], occurrences.starts[trie.items[start] + 1]
        tile = _lay_out(trie, start, stop, end - span, scratch)
        while span < end:
            if should_stop(flag):
                return
            span, n_words, n_baskets = _fill(occurrences, span, end, tile, scratch)
            counts[start] += n_baskets
            for node in range(start + 1, stop):
                if should_stop(flag):
                    return
                bitmap = at(first(scratch.words), first(scratch.offsets)[first(trie.items)[node]])
                first(counts)[node] += _intersect(tile, first(trie.sizes)[node], bitmap, n_words)
        for j in range(tile.n_members):
            first(scratch.offsets)[first(scratch.members)[j]] = 0
        advance(flag, stop - start)


@step
def _lay_out(trie: Trie, start: int, stop: int, n_spans: int, scratch: _Scratch) -> _Tile:
    """Find a class's members, and share out the words: the powers, the bitmaps, the covers."""
    members, offsets, n_members = first(scratch.members), first(scratch.offsets), 0
    for node in range(start + 1, stop):
        item = members[n_members] = first(trie.items)[node]
        n_members += offsets[item] == 0
        offsets[item] = 1
    width = min(TILE_WORDS // (n_members + 1), MOST_BITMAP_WORDS, n_spans // 64 + 3 * WORD_LANES)
    width = max(width & -WORD_LANES, WORD_LANES)
    for j in range(n_members):
        offsets[members[j]], first(scratch.column)[members[j]] = (j + 1) * width, 0
    words = first(scratch.words)
    return _Tile(n_members, width, words, at(words, (n_members + 1) * width))


@step
def _fill(
    occurrences: Occurrences, span: int, end: int, tile: _Tile, scratch: _Scratch
) -> tuple[int, int, int]:
    """Fill a tile from `span` on. Returns the next span, the words used and the baskets taken."""
    column, members, n_words, n_baskets = first(scratch.column), first(scratch.members), 0, 0
    while span < end and n_words < tile.width:
        power, n_rows = power_of(occurrences, span), 0
        while span < end and n_rows < 64 and power_of(occurrences, span) == power:
            items, length = read_span(occurrences, span)
            for j in range(length):
                column[items[j]] |= 1 << n_rows
            span, n_rows = span + 1, n_rows + 1
        for j in range(tile.n_members):
            first(scratch.words)[(j + 1) * tile.width + n_words] = column[members[j]]
            column[members[j]] = 0
        tile.powers[n_words], tile.covers[n_words] = power, low_bits(n_rows)
        n_words, n_baskets = n_words + 1, n_baskets + (n_rows << power)
    while n_words % WORD_LANES:
        tile.powers[n_words] = tile.covers[n_words] = 0
        n_words += 1
    return span, n_words, n_baskets


@step
def _intersect(tile: _Tile, size: int, bitmap: Pointer, n_words: int) -> int:
    """Make the cover of this size from the one before it, and count its baskets."""
    prefix, total = at(tile.covers, (size - 2) * tile.width), filled(int64, 0)
    for w in range(0, n_words, WORD_LANES):
        cover = bit_and(load(at(prefix, w)), load(at(bitmap, w)))
        store(at(prefix, tile.width + w), cover)
        total = add(total, shift_left(popcounts(cover), load(at(tile.powers, w))))
    return int(lane_sum(total))
