"""The baskets by row and by item, and the count of any one itemset in them."""

from typing import NamedTuple

import numpy as np
from numba import int64

from orebody.data.arrays import Ints, Longs
from orebody.data.rows import Rows
from orebody.itemsets.ranking import Ranking
from orebody.rules.best.answers import NO_ANSWERS, UNKNOWN, Answers, ask, is_asking
from orebody.rules.subsets import place_of
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.unsafe import Pointer, at, first, load, prefetch
from orebody.runtime.vectors import WORD_LANES, add, bit_and, filled, lane_sum, popcounts

SPARSEST_BITMAP = 1024
"""An item in fewer baskets than one in this many is counted sooner through its list."""

_VECTOR_BITS = 64 * WORD_LANES
_LOOK_AHEAD = 8


class Index(NamedTuple):
    """Items are ranks, and every list rises."""

    rows: Rows  # by basket: its items
    holders: Rows  # by item: its baskets
    counts: Longs  # by item
    n_baskets: int
    answers: Answers = NO_ANSWERS  # in place of the rows and holders


class Bitmaps(NamedTuple):
    """A bit for each basket, for each of the `n_items` commonest items."""

    words: Longs
    width: int
    n_items: int


def index_of(rows: Rows, ranking: Ranking, job: Job) -> Index:
    """Transposing twice leaves each row sorted."""
    holders = _transposed(rows, ranking.ranks, ranking.counts, job)
    lengths = np.bincount(holders.codes, minlength=rows.n_rows)
    by_basket = _transposed(holders, np.arange(rows.n_rows, dtype=np.int32), lengths, job)
    return Index(by_basket, holders, ranking.counts, rows.n_rows)


def _transposed(rows: Rows, columns: Ints, lengths: Longs, job: Job) -> Rows:
    """Code c goes to row `columns[c]`, or nowhere if that is past the last."""
    starts = np.concatenate([[0], np.cumsum(lengths)])
    cursors, codes = starts[:-1].copy(), np.empty(starts[-1], np.int32)
    job.run(lambda: _deliver(rows, columns, cursors, codes), steps=len(rows.codes))
    return Rows(starts, codes)


@kernel
def _deliver(rows: Rows, columns: Ints, cursors: Longs, codes: Ints) -> None:
    starts = first(rows.starts)
    for row in range(len(rows.starts) - 1):
        for j in range(starts[row], starts[row + 1]):
            column = first(columns)[first(rows.codes)[j]]
            if column < len(cursors):
                first(codes)[first(cursors)[column]] = row
                first(cursors)[column] += 1


def aligned_words(n_words: int) -> Longs:
    """Zeros in which no vector straddles two cache lines."""
    words = np.zeros(n_words + WORD_LANES, np.int64)
    return words[-words.ctypes.data // 8 % WORD_LANES :]


def bitmaps_of(index: Index, least: int, room: int, job: Job) -> Bitmaps:
    """Bitmaps for the items in `least` baskets or more, as far as they pay and fit in `room`."""
    width = -(-index.n_baskets // _VECTOR_BITS) * WORD_LANES
    n_worthy = np.count_nonzero(index.counts >= max(least, index.n_baskets // SPARSEST_BITMAP))
    n_items = min(int(n_worthy), room // (8 * width))
    bitmaps = Bitmaps(aligned_words(n_items * width), width, n_items)
    job.run(lambda: _set_bits(index.holders, bitmaps), steps=len(index.holders.codes))
    return bitmaps


@kernel
def _set_bits(holders: Rows, bitmaps: Bitmaps) -> None:
    for item in range(bitmaps.n_items):
        words = at(first(bitmaps.words), item * bitmaps.width)
        for j in range(holders.starts[item], holders.starts[item + 1]):
            basket = first(holders.codes)[j]
            words[basket >> 6] |= 1 << (basket & 63)


@step
def row_at(index: Index, place: int) -> Pointer:
    """The items of the basket at a place among the holders. A later basket is sent for."""
    starts, items = first(index.rows.starts), first(index.rows.codes)
    baskets, last = first(index.holders.codes), len(index.holders.codes) - 1
    prefetch(at(starts, baskets[min(place + 2 * _LOOK_AHEAD, last)]))
    prefetch(at(items, starts[baskets[min(place + _LOOK_AHEAD, last)]]))
    row: Pointer = at(items, starts[baskets[place]])
    return row


@step
def width_for(n_bits: int) -> int:
    """The words in a bitmap of whole vectors."""
    return (n_bits + _VECTOR_BITS - 1) // _VECTOR_BITS * WORD_LANES


@subkernel
def count_with_and_without(
    index: Index, bitmaps: Bitmaps, items: Pointer, size: int, y: int
) -> tuple[int, int]:
    """The numbers of baskets that hold some items and y, and that hold the items.

    Both are UNKNOWN if either has had to be asked for.
    """
    if is_asking(index.answers):
        n_both = ask(index.answers, items, size, y)
        n_holding = ask(index.answers, items, size, int64(UNKNOWN))
        return (UNKNOWN, UNKNOWN) if min(n_both, n_holding) == UNKNOWN else (n_both, n_holding)
    rarest = 0
    for j in range(size):
        rarest = max(rarest, items[j])
    if max(rarest, y) < bitmaps.n_items:
        return _count_in_bitmaps(bitmaps, items, size, y)
    n_both = n_holding = 0
    for place in range(index.holders.starts[rarest], index.holders.starts[rarest + 1]):
        basket, j = first(index.holders.codes)[place], 0
        while j < size and (items[j] == rarest or _holds(index, bitmaps, basket, items[j])):
            j += 1
        if j == size:
            n_both, n_holding = n_both + _holds(index, bitmaps, basket, y), n_holding + 1
    return n_both, n_holding


@step
def _count_in_bitmaps(bitmaps: Bitmaps, items: Pointer, size: int, y: int) -> tuple[int, int]:
    both = holding = filled(int64, 0)
    for w in range(0, bitmaps.width, WORD_LANES):
        words = at(first(bitmaps.words), w)
        cover = load(at(words, items[0] * bitmaps.width))
        for j in range(1, size):
            cover = bit_and(cover, load(at(words, items[j] * bitmaps.width)))
        holding = add(holding, popcounts(cover))
        both = add(both, popcounts(bit_and(cover, load(at(words, y * bitmaps.width)))))
    return lane_sum(both), lane_sum(holding)


@step
def _holds(index: Index, bitmaps: Bitmaps, basket: int, item: int) -> bool:
    if item < bitmaps.n_items:
        return bool(first(bitmaps.words)[item * bitmaps.width + (basket >> 6)] >> (basket & 63) & 1)
    return place_of(index.rows, basket, item) >= 0
