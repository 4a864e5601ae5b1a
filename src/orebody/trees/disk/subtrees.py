"""Finishing a node in memory. Its lists are read as they are, and not sorted again."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.data.tree import LEAF
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.machine import popcount
from orebody.runtime.unsafe import at, first
from orebody.trees.cells import CODE, count_below
from orebody.trees.disk.runs import Run, Span, with_codes
from orebody.trees.disk.scans import Scheme
from orebody.trees.disk.tending import Tender
from orebody.trees.draft import COLUMN, DETAIL, ROW_ABOVE, ROW_BELOW, Draft
from orebody.trees.levels import Growth
from orebody.trees.probe import probe_words
from orebody.trees.schema import Packing, Schema, row_in
from orebody.trees.sprint import BYTES_PER_NODE
from orebody.trees.store import ListStore, gathered

BYTES_PER_ENTRY, BYTES_PER_ROW = 16, 24
BYTES_PER_LABEL = 48
"""For the search of a listed category's subsets."""

LEAST_BUSH = 2**14
"""A subtree is pruned as soon as it is grown, in parts of at least this many rows."""

DRAFTS = 0.2
"""The share of a task's memory that is for the tree."""


class Sapling(NamedTuple):
    """A node that fits in memory."""

    spans: list[Span]
    counts: Longs
    depth: int


def bytes_to_finish(schema: Schema, spans: list[Span]) -> int:
    lists, rows = schema.lists, sum(len(span.rows) for span in spans)
    entries = rows + sum(len(span.lists) for span in spans)
    labels = min(rows, np.diff(lists.first_id)[lists.categorical].max(initial=0) * schema.n_classes)
    room = BYTES_PER_ENTRY * entries + (BYTES_PER_ROW + schema.counted.n) * rows
    return int((room + BYTES_PER_LABEL * labels) / (1 - DRAFTS))


def finish(
    scheme: Scheme, tender: Tender, memory: int, sapling: Sapling, job: Job
) -> tuple[Draft, int]:
    """A node's subtree, and how many leaves have been pruned from it already."""
    schema, run, rows = _load(scheme.schema, sapling.spans, memory)
    bush = max(int(DRAFTS * memory) // (BYTES_PER_NODE * job.threads), LEAST_BUSH)
    tender = tender.anew()
    store = ListStore(schema, scheme.rules, [run], bush, job, tender.tend)
    draft = Growth(schema, scheme.rules, store).grow(sapling.counts, sapling.depth)
    _name_rows(draft, tender.storage != CODE, rows)
    return draft, tender.n_pruned


def _load(schema: Schema, spans: list[Span], memory: int) -> tuple[Schema, Longs, Longs]:
    """A node as a table of its own: its schema, its run, and the number that each row had."""
    runs = [Run(span.rows.pieces + span.lists.pieces) for span in spans]
    run = gathered(schema, [own.read(np.empty(len(own), np.int64)) for own in runs])
    n, width, lists = sum(len(span.rows) for span in spans), schema.counted.n, schema.lists
    codes = Run(piece for span in spans for piece in span.codes.pieces)
    schema = with_codes(schema, codes.read(np.empty(n * width, np.uint8)).reshape(n, width))
    rows = run[:n] & ((1 << schema.packing.class_shift) - 1)
    _renumber(schema.packing, run, rows, int(DRAFTS * memory))
    spans_of_lists = pairwise(np.searchsorted(run, lists.first_id << schema.packing.id_shift))
    for is_category, (begin, end) in zip(lists.categorical, spans_of_lists, strict=True):
        if is_category:
            run[begin:end].sort()  # `count_list` needs each value's entries by class.
    return schema, run if width else run[n:], rows


def _renumber(packing: Packing, run: Longs, rows: Longs, room: int) -> None:
    """Give each entry its row's place among the node's ascending rows."""
    if (n_words := 2 * probe_words(int(rows[-1]))) * rows.itemsize <= room:
        _renumber_by_bits(packing, run, rows, np.zeros(n_words, np.int64))
    else:
        _renumber_by_search(packing, run, rows)


@kernel
def _renumber_by_bits(packing: Packing, run: Longs, rows: Longs, index: Longs) -> None:
    """For each 64 rows, `index` has a bit for each that the node has, and the first one's place."""
    for place in range(len(rows) - 1, -1, -1):
        word = at(first(index), 2 * (rows[place] >> 6))
        word[0], word[1] = word[0] | 1 << (rows[place] & 63), place
    for i in range(len(run)):
        row = row_in(packing, run[i])
        word = at(first(index), 2 * (row >> 6))
        run[i] += word[1] + popcount(word[0] & ~(-1 << (row & 63))) - row


@kernel
def _renumber_by_search(packing: Packing, run: Longs, rows: Longs) -> None:
    for i in range(len(run)):
        row = row_in(packing, run[i])
        run[i] += count_below(first(rows), len(rows), row) - row


def _name_rows(draft: Draft, is_number: Bools, rows: Longs) -> None:
    """Give the rows beside each threshold the numbers that they have in the whole table."""
    columns = draft.nodes[:, COLUMN]
    details = draft.nodes[(columns != LEAF) & is_number[columns], DETAIL]
    places = np.concatenate([details + ROW_BELOW, details + ROW_ABOVE])
    places = places[draft.details[places] >= 0]
    draft.details[places] = rows[draft.details[places]]
