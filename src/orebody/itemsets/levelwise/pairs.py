"""Counting every pair of items without listing the pairs: one row of the triangle at a time."""

from collections.abc import Callable

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.itemsets.cells import harvest
from orebody.itemsets.levelwise.level import Extensions, extensions_of
from orebody.itemsets.occurrences import Occurrences, power_of, read_span
from orebody.runtime.flag import advance, should_stop
from orebody.runtime.job import STOP, Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first
from orebody.runtime.vectors import INT_LANES

BATCH = 1 << 16
"""The frequent pairs that are found between two reports."""


def frequent_pairs(
    occurrences: Occurrences, min_count: int, report: Callable[[int], None], job: Job
) -> tuple[Extensions, Ints]:
    """The pairs that reach `min_count`, and their counts. `report` hears of each batch's size."""
    n_items = len(occurrences.lengths)
    n_pairs = np.zeros(n_items, np.int32)
    steps = np.cumsum(occurrences.lengths + np.arange(n_items) // INT_LANES + 1)

    def count_piece(start: int, stop: int) -> list[Ints]:
        start, stop = np.searchsorted(steps, [start, stop], side="right").tolist()
        cells, batches = np.zeros(n_items + INT_LANES, np.int32), []
        found = np.empty((2, BATCH + len(cells)), np.int32)
        while start < stop and not job.flag[STOP]:
            start, n_found = _count_pairs(
                occurrences, start, n_pairs[:stop], min_count, cells, found, job.flag
            )
            report(n_found)
            batches.append(found[:, :n_found].copy())
        return batches

    job.begin("Counting pairs", n_items)
    pieces = job.map_range(count_piece, int(steps[-1]), steps=int(steps[-1]))
    items, counts = np.concatenate([batch for piece in pieces for batch in piece], axis=1)
    return extensions_of(n_pairs, [items]), counts


@kernel
def _count_pairs(
    occurrences: Occurrences,
    item: int,
    n_pairs: Ints,
    min_count: int,
    cells: Ints,
    found: Ints,
    flag: Longs,
) -> tuple[int, int]:
    """Pair the items from `item` on with commoner ones, until a batch is full.

    Returns the next item, and the size of the batch in `found`: a row of items and one of counts.
    """
    n_found = 0
    while item < len(n_pairs) and n_found < BATCH and not should_stop(flag):
        for span in range(occurrences.starts[item], occurrences.starts[item + 1]):
            others, length = read_span(occurrences, span)
            weight = 1 << power_of(occurrences, span)
            for j in range(length):
                first(cells)[others[j]] += weight
        items, counts = at(first(found), n_found), at(first(found), found.shape[1] + n_found)
        n_pairs[item] = harvest(first(cells), item, min_count, items, counts)
        n_found, item = n_found + n_pairs[item], item + 1
        advance(flag, 1)
    return item, n_found
