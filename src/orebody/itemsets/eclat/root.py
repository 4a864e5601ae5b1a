"""The root's database: the baskets themselves, in the forms that suit their items.

With at most 64 items, rows become masks, and stay so if they merge well or the search will be
deep. Otherwise the commonest items, the *head*, get bitmaps, and the *tail* gets lists.
"""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.baskets import Rows
from orebody.itemsets.eclat import masks
from orebody.itemsets.eclat.bitmaps import Bitmaps, bitmap_of, is_deep
from orebody.itemsets.eclat.lists import LENGTH_BITS, LIST_COST
from orebody.itemsets.eclat.masks import merge_rows
from orebody.itemsets.eclat.node import Node
from orebody.itemsets.eclat.search import CLOSED
from orebody.itemsets.eclat.table import Masks
from orebody.itemsets.query import KINDS, Query
from orebody.itemsets.ranking import Census, Ranking
from orebody.itemsets.sorting import sort_distinct
from orebody.runtime.flag import should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import at, first
from orebody.runtime.vectors import INT_LANES, WORD_LANES

WELL_MERGED = 16
"""Rows that merge to one in this many are cheaper as masks than as bitmaps."""

MOST_SLOT_BITS = 20
_NO_INTS, _NO_LONGS = np.zeros(0, np.int32), np.zeros(0, np.int64)


class Root(NamedTuple):
    """The arrays behind the root's `Masks`, or else behind its `Bitmaps` and `Lists`."""

    n_rows: int
    longest: int  # no row has more of the items
    keys: Longs
    masks: Longs = _NO_LONGS
    weights: Ints = _NO_INTS
    n_head: int = 0
    words: Longs = _NO_LONGS
    entries: Ints = _NO_INTS
    spans: Longs = _NO_LONGS
    starts: Longs = _NO_LONGS


@step
def root_node(root: Root) -> Node:
    return Node(0, 0, root.n_rows, first(root.keys), len(root.keys), len(root.keys))


@step
def root_bitmaps(root: Root) -> Bitmaps:
    return Bitmaps(first(root.words), (root.n_rows + 63) >> 6)


def build_root(census: Census, ranking: Ranking, query: Query, job: Job) -> Root:
    """Index the rows by their ranked items."""
    longest, witnesses = min(census.longest, ranking.n_items), KINDS.index(query.kind) >= CLOSED
    root = Root(census.rows.n_rows, longest, ranking.counts << 32 | np.arange(ranking.n_items))
    if ranking.n_items <= masks.MOST_ITEMS:
        merged = _with_masks(root, census, ranking, job)
        if len(merged.masks) * WELL_MERGED <= root.n_rows or _is_deep(root, query.min_count):
            return merged
    return _with_bitmaps_and_lists(root, census, ranking, witnesses, job)


def _with_masks(root: Root, census: Census, ranking: Ranking, job: Job) -> Root:
    bit_of = np.zeros(len(ranking.ranks), np.int64)
    bit_of[ranking.codes] = 1 << np.arange(ranking.n_items)

    def merged_slice(bounds: tuple[int, int]) -> tuple[Longs, Ints]:
        start, stop = bounds
        words, weights = np.empty(stop - start, np.int64), np.empty(stop - start, np.int32)
        bits = min((stop - start).bit_length() + 1, ranking.n_items + 2, MOST_SLOT_BITS)
        slots = np.zeros(1 << bits, np.int32)
        n_merged = _fill_masks(census.rows, start, bit_of, words, weights, slots, bits, job.flag)
        return words[:n_merged], weights[:n_merged]

    words, weights = zip(
        *job.map(merged_slice, census.slices, steps=len(census.rows.codes)), strict=True
    )
    return root._replace(masks=np.concatenate(words), weights=np.concatenate(weights))


@kernel
def _fill_masks(
    rows: Rows,
    start: int,
    bit_of: Longs,
    words: Longs,
    weights: Ints,
    slots: Ints,
    bits: int,
    flag: Longs,
) -> int:
    """Turn the rows from `start` into masks, merge them, and return how many are left."""
    starts, codes = at(first(rows.starts), start), first(rows.codes)
    filled = Masks(first(words), first(weights), len(words))
    for row in range(filled.n_rows):
        if should_stop(flag):
            return 0
        mask = 0
        for j in range(starts[row], starts[row + 1]):
            mask |= first(bit_of)[codes[j]]
        filled.masks[row], filled.weights[row] = mask, 1
    return merge_rows(filled, filled, -1, first(slots), bits)


@kernel
def _is_deep(root: Root, min_count: int) -> bool:
    return is_deep(root_node(root), min_count)


def _with_bitmaps_and_lists(
    root: Root, census: Census, ranking: Ranking, witnesses: bool, job: Job
) -> Root:
    n_head = _head_size(ranking.counts, root.n_rows, witnesses)
    slice_counts = census.slice_counts[:, ranking.codes]
    slice_entries = slice_counts.sum(axis=1) + INT_LANES if n_head < ranking.n_items else None
    slice_counts[:, :n_head] = 0
    tail_counts = slice_counts.sum(axis=0)
    starts = np.cumsum(tail_counts) - tail_counts
    cursors = np.ascontiguousarray(starts + np.cumsum(slice_counts, axis=0) - slice_counts)
    offsets = (
        [0] * len(census.bounds)
        if slice_entries is None
        else [0, *np.cumsum(slice_entries).tolist()]
    )
    n_blocks = n_head // WORD_LANES + 1  # The bitmap past the head takes every other item.
    root = root._replace(
        n_head=n_head,
        words=np.zeros(n_blocks * WORD_LANES * ((root.n_rows + 63) >> 6), np.int64),
        entries=np.empty(offsets[-1], np.int32),
        spans=np.empty(tail_counts.sum(), np.int64),
        starts=starts,
    )

    def index_slice(j: int) -> None:
        scratch = np.empty(census.longest + INT_LANES, np.int32)
        marks = np.zeros(ranking.n_items // 64 + 1, np.int64)
        part = _Slice(*census.slices[j], offsets[j], cursors[j], scratch, marks)
        _index_rows(census.rows, ranking.ranks, part, root, witnesses, job.flag)

    job.map(index_slice, range(len(cursors)), steps=len(census.rows.codes))
    return root


def _head_size(counts: Longs, n_rows: int, witnesses: bool) -> int:
    """The number of items for which bitmaps save the most over lists."""
    seen = np.full(len(counts), len(counts)) if witnesses else np.arange(len(counts))
    row_length = np.concatenate([[0], np.cumsum(counts)])[seen] / n_rows
    savings = np.cumsum(LIST_COST * counts * (row_length + 4) - seen * (n_rows / 64 + 1))
    if witnesses:  # A head item's witnesses would lie in the tail, so there is one form for all.
        return len(counts) if savings[-1] > 0 else 0
    return int(savings.argmax()) + 1


class _Slice(NamedTuple):
    """One thread's rows, where their entries and each item's spans go, and its scratch."""

    start: int
    stop: int
    offset: int
    cursors: Longs
    ranks: Ints
    marks: Longs


@kernel
def _index_rows(
    rows: Rows, rank_of: Ints, part: _Slice, root: Root, whole_rows: bool, flag: Longs
) -> None:
    """Set each row's bit for its head items, and list it if it has a tail item."""
    starts, codes, ranks = first(rows.starts), first(rows.codes), first(part.ranks)
    entries, spans, cursors = first(root.entries), first(root.spans), first(part.cursors)
    bitmaps, n_items, offset = root_bitmaps(root), len(root.keys), part.offset
    for row in range(part.start, part.stop):
        if should_stop(flag):
            return
        length = n_head = 0
        for j in range(starts[row], starts[row + 1]):
            rank = ranks[length] = first(rank_of)[codes[j]]
            length += rank < n_items
            n_head += rank < root.n_head
            bitmap_of(bitmaps, min(rank, root.n_head))[WORD_LANES * (row >> 6)] |= 1 << (row & 63)
        if length > n_head:
            sort_distinct(ranks, length, n_items, at(entries, offset), first(part.marks))
            for place in range(n_head, length):
                rank = entries[offset + place]
                spans[cursors[rank]] = offset << LENGTH_BITS | (length if whole_rows else place)
                cursors[rank] += 1
            offset += length
