"""The root's database: the baskets themselves, in the forms that suit their items.

With at most 64 items, rows become masks, and stay so if they merge well or the search will be
deep. With more, rows that merge well become weighted lists. Otherwise the commonest items, the
*head*, get bitmaps, and the *tail* gets lists.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.ordering import stable_order
from orebody.data.rows import Rows
from orebody.itemsets.database import Database, database_of
from orebody.itemsets.eclat import mask_rows
from orebody.itemsets.eclat.bitmaps import Bitmaps, bitmap_of, is_deep
from orebody.itemsets.eclat.lists import LENGTH_BITS, LIST_COST
from orebody.itemsets.eclat.mask_rows import Masks, merge_rows
from orebody.itemsets.eclat.node import Node
from orebody.itemsets.eclat.search import CLOSED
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

LEAST_ENTRIES_TO_MERGE = 1_000_000
MOST_SLOT_BITS = 20
_SPARE_BITMAPS = 8
"""Past the head, they take the other items' bits in turn, which is quicker than asking."""

_NO_INTS, _NO_LONGS = np.zeros(0, np.int32), np.zeros(0, np.int64)


class Root(NamedTuple):
    """The arrays behind the root's `Masks`, or else behind its `Bitmaps` and `Lists`."""

    n_rows: int
    longest: int  # no row has more of the items
    keys: Longs
    masks: Longs = _NO_LONGS
    weights: Ints = _NO_INTS  # of the masks, or of the spans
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
    root = Root(census.n_baskets, longest, ranking.counts << 32 | np.arange(ranking.n_items))
    if ranking.n_items <= mask_rows.MOST_ITEMS:
        merged = _with_masks(root, census, ranking, job)
        is_light = len(merged.masks) * WELL_MERGED <= root.n_rows or census.weights is not None
        if is_light or _is_deep(root, query.min_count):
            return merged
    elif census.weights is not None:
        return _with_weighted_lists(root, database_of(census, ranking, job), witnesses)
    elif (database := _if_well_merged(census, ranking, job)) is not None:
        return _with_weighted_lists(root, database, witnesses)
    return _with_bitmaps_and_lists(root, census, ranking, witnesses, job)


def _with_masks(root: Root, census: Census, ranking: Ranking, job: Job) -> Root:
    bit_of = np.zeros(len(ranking.ranks), np.int64)
    bit_of[ranking.codes] = 1 << np.arange(ranking.n_items)

    def merged_slice(bounds: tuple[int, int]) -> tuple[Longs, Ints]:
        start, stop = bounds
        words, weights = np.empty(stop - start, np.int64), census.weights_of(start, stop)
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
        filled.masks[row] = mask
    return merge_rows(filled, filled, -1, first(slots), bits)


@kernel
def _is_deep(root: Root, min_count: int) -> bool:
    return is_deep(root_node(root), min_count)


def _if_well_merged(census: Census, ranking: Ranking, job: Job) -> Database | None:
    """The rows with equal ones merged, if there are many and a sample of them has repeats."""
    if (n_entries := int(ranking.counts.sum())) < LEAST_ENTRIES_TO_MERGE:
        return None
    start = census._replace(bounds=[0, census.rows.n_rows // 32], slice_counts=census.counts[None])
    sample = database_of(start, ranking, job)
    if len(sample.items) > 0.75 * (np.diff(sample.starts) * sample.weights).sum():
        return None
    database = database_of(census, ranking, job)
    return database if len(database.items) * WELL_MERGED <= 2 * n_entries else None


def _with_weighted_lists(root: Root, database: Database, whole_rows: bool) -> Root:
    places, lengths = stable_order(database.items), np.diff(database.starts)
    rows = np.repeat(np.arange(database.n_rows), lengths)[places]
    covered = lengths[rows] if whole_rows else places - database.starts[rows]
    return root._replace(
        weights=database.weights[rows],
        entries=np.append(database.items, np.zeros(INT_LANES, np.int32)),
        spans=database.starts[rows] << LENGTH_BITS | covered,
        starts=np.searchsorted(database.items[places], np.arange(database.n_items + 1)),
    )


def _with_bitmaps_and_lists(
    root: Root, census: Census, ranking: Ranking, witnesses: bool, job: Job
) -> Root:
    n_head, n_slices = _head_size(ranking.counts, root.n_rows, witnesses), len(census.slices)
    counts = np.ascontiguousarray(census.slice_counts[:, ranking.codes])
    offsets = [0, *accumulate((counts.sum(axis=1) + INT_LANES) * (n_head < ranking.n_items))]
    counts[:, :n_head] = 0
    tail_counts = counts.sum(axis=0)
    starts, n_spans = np.cumsum(tail_counts) - tail_counts, int(tail_counts.sum())
    cursors = starts + np.cumsum(counts, axis=0) - counts
    # Head items' spans go to a spare place for each thread, a cache line from the next.
    cursors[:, :n_head] = n_spans + 2 * WORD_LANES * np.arange(1, n_slices + 1)[:, None]
    n_blocks = (n_head + _SPARE_BITMAPS) // WORD_LANES + 1
    root = root._replace(
        n_head=n_head,
        words=np.zeros(n_blocks * WORD_LANES * ((root.n_rows + 63) >> 6), np.int64),
        entries=np.empty(offsets[-1], np.int32),
        spans=np.empty(n_spans + 2 * WORD_LANES * (n_slices + 1), np.int64),
        starts=np.append(starts, n_spans),
    )

    def index_slice(j: int) -> None:
        ranks = np.empty(64 * root.longest + INT_LANES, np.int32)
        ends, marks = np.zeros(65, np.int64), np.zeros(ranking.n_items // 64 + 1, np.int64)
        start, stop = census.slices[j]
        part = _Slice(start, stop, int(offsets[j]), cursors[j].copy(), ranks, ends, marks)
        _index_rows(census.rows, ranking.ranks, part, root, witnesses, job.flag)

    job.map(index_slice, range(n_slices), steps=4 * len(census.rows.codes))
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
    ranks: Ints  # of 64 rows, end to end
    ends: Longs  # of those rows
    marks: Longs


@kernel
def _index_rows(
    rows: Rows, rank_of: Ints, part: _Slice, root: Root, whole_rows: bool, flag: Longs
) -> None:
    """Set each row's bit for its head items, and list it if it has a tail item.

    Each step takes 64 rows in turn, for a vector read of what was just written has to wait.
    """
    ranks, ends, offset = first(part.ranks), first(part.ends), part.offset
    for start in range(part.start, part.stop, 64):
        if should_stop(flag):
            return
        n_listed = _set_head_bits(rows, start, min(part.stop - start, 64), rank_of, root, part)
        entries = at(first(root.entries), offset)
        for j in range(n_listed):
            row, length = at(ranks, ends[j]), ends[j + 1] - ends[j]
            sort_distinct(row, length, len(root.keys), at(entries, ends[j]), first(part.marks))
        _add_spans(root, part, offset, n_listed, whole_rows)
        offset += ends[n_listed]


@step
def _set_head_bits(
    rows: Rows, start: int, n_rows: int, rank_of: Ints, root: Root, part: _Slice
) -> int:
    """Do so for one word's rows. Keep the ranks of those with a tail item, and say how many."""
    starts, codes = at(first(rows.starts), start), first(rows.codes)
    ranks, ends, bitmaps = first(part.ranks), first(part.ends), root_bitmaps(root)
    word, n_listed = WORD_LANES * (start >> 6), 0
    for row in range(n_rows):
        end, n_in_head = ends[n_listed], 0
        for j in range(starts[row], starts[row + 1]):
            rank = ranks[end] = first(rank_of)[codes[j]]
            end += rank < len(root.keys)
            n_in_head += rank < root.n_head
            column = rank if rank < root.n_head else root.n_head + (j & _SPARE_BITMAPS - 1)
            bitmap_of(bitmaps, column)[word] |= 1 << row
        ends[n_listed + 1] = end
        n_listed += end - ends[n_listed] > n_in_head
    return n_listed


@step
def _add_spans(root: Root, part: _Slice, offset: int, n_listed: int, whole_rows: bool) -> None:
    """Tell the tail items of the rows just listed where those are."""
    entries, spans, ends = at(first(root.entries), offset), first(root.spans), first(part.ends)
    cursors, row = first(part.cursors), 0
    for j in range(ends[n_listed]):
        rank, start, end = entries[j], ends[row], ends[row + 1]
        spans[cursors[rank]] = (offset + start) << LENGTH_BITS | (end if whole_rows else j) - start
        cursors[rank] += rank >= root.n_head
        row += j + 1 == end
