"""The list store: SPRINT's attribute lists, dealt into slices.

Slice p of N holds the p-th N-th of every sorted list, as one run. All entries of a value stay in
one slice, so a scan needs from other slices only class histograms, and a category's list stays
whole. When a node splits, each slice partitions its own entries: none ever moves to another.
"""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first
from orebody.trees.schema import Packing, Schema, id_of, seek


class SortedLists(NamedTuple):
    """Some lists end to end, as the presort leaves them: each counts its value ids from 0."""

    entries: Longs
    starts: Longs
    first_id: Longs
    is_whole: Bools


class ListStore:
    """Slices in memory, which are partitioned in place.

    A node's entries are named by its *spans*: where its run begins and ends in each slice.
    """

    def __init__(self, schema: Schema, slices: list[Longs]) -> None:
        self._list_starts = schema.lists.first_id << schema.packing.id_shift
        self._slices = slices
        self.n_slices, self.n_entries = len(slices), sum(map(len, slices))

    def root(self) -> Longs:
        """The spans of the root."""
        return np.array([(0, len(entries)) for entries in self._slices])

    def run(self, part: int, spans: Longs) -> Longs:
        """A node's entries in one slice. A task writes to no slice but its own."""
        return self._slices[part][spans[part, 0] : spans[part, 1]]

    def gather(self, spans: Longs) -> Longs:
        """All of a node's entries as one run, for the task that finishes its subtree."""
        runs = [self.run(part, spans) for part in range(self.n_slices)]
        if len(runs) == 1:
            return runs[0]
        ends = np.array([np.searchsorted(run, self._list_starts) for run in runs])
        lengths = np.diff(ends, prepend=0)
        targets = np.cumsum(lengths.T).reshape(lengths.T.shape).T - lengths
        whole = np.empty(lengths.sum(), np.int64)
        for run, end, length, target in zip(runs, ends, lengths, targets, strict=True):
            _copy_pieces(run, end - length, end, np.zeros_like(end), whole, target.copy())
        return whole


def deal(packing: Packing, batches: list[SortedLists], n_parts: int, part: int) -> Longs:
    """One slice of the lists."""
    cuts = [np.empty((2, len(batch.first_id)), np.int64) for batch in batches]
    for batch, (begins, ends) in zip(batches, cuts, strict=True):
        _find_cuts(packing, batch, part, n_parts, begins)
        _find_cuts(packing, batch, part + 1, n_parts, ends)
    run, used = np.empty(sum(int((ends - begins).sum()) for begins, ends in cuts), np.int64), 0
    for batch, (begins, ends) in zip(batches, cuts, strict=True):
        targets = np.concatenate([[0], np.cumsum(ends - begins)]) + used
        _copy_pieces(batch.entries, begins, ends, batch.first_id << packing.id_shift, run, targets)
        used = targets[-1]
    return run


@kernel
def _find_cuts(packing: Packing, batch: SortedLists, part: int, n_parts: int, cuts: Longs) -> None:
    """Where a slice begins in each list: at its share, moved back to where that value begins."""
    for which in range(len(cuts)):
        begin = batch.starts[which]
        entries, n = at(first(batch.entries), begin), batch.starts[which + 1] - begin
        cut = n * part // n_parts
        if batch.is_whole[which]:
            cut = n if part > batch.first_id[which] % n_parts else 0
        elif batch.first_id[which] and cut < n:
            cut = seek(packing, entries, cut, id_of(packing, entries[cut]))
        cuts[which] = begin + cut


@kernel
def _copy_pieces(
    source: Longs, begins: Longs, ends: Longs, added: Longs, target: Longs, targets: Longs
) -> None:
    for piece in range(len(begins)):
        origin, copy = at(first(source), begins[piece]), at(first(target), targets[piece])
        increase = added[piece]
        for i in range(ends[piece] - begins[piece]):
            copy[i] = origin[i] + increase
