"""The list store: SPRINT's attribute lists, dealt into slices.

Slice p of N holds the p-th N-th of every sorted list, as one run. All entries of a value stay in
one slice, so a scan needs from other slices only class histograms, and a category's list stays
whole. When a node splits, each slice partitions its own entries: none ever moves to another.
"""

from collections.abc import Callable
from functools import partial
from threading import local
from typing import NamedTuple, TypeVar

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.runtime.job import STOP, Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first
from orebody.trees import slices
from orebody.trees.draft import Draft
from orebody.trees.probe import probe_words
from orebody.trees.schema import Packing, Rules, Schema, id_of, seek
from orebody.trees.steps import (
    NO_SPLIT,
    Family,
    Marked,
    Proposal,
    Shoot,
    Tally,
    carried,
    classes_of,
    propose,
)
from orebody.trees.subtree import Workspace, grow_subtree

Result = TypeVar("Result")


class SortedLists(NamedTuple):
    """Some lists end to end, as the presort leaves them: each counts its value ids from 0."""

    entries: Longs
    starts: Longs
    first_id: Longs
    is_whole: Bools


class ListStore:
    """Slices in memory, which are partitioned in place. It is a `levels.Store`.

    A node's *spans* are where its run begins and ends in each slice. Nodes of `subtree_rows` or
    fewer become subtrees, and each of those goes through `tend` as soon as it is grown.
    """

    def __init__(
        self,
        schema: Schema,
        rules: Rules,
        runs: list[Longs],
        subtree_rows: int,
        job: Job,
        tend: Callable[[Draft], Draft] = lambda draft: draft,
    ) -> None:
        self._schema, self._rules, self._slices, self._job = schema, rules, runs, job
        self._subtree_rows, self._tend = subtree_rows, tend
        self._n_entries, self._threads = sum(map(len, runs)), local()

    def root(self) -> Longs:
        return np.array([(0, len(entries)) for entries in self._slices])

    def is_large(self, shoot: Shoot) -> bool:
        return shoot.rows > self._subtree_rows

    def tally(self, shoots: list[Shoot]) -> list[tuple[Tally, ...]]:
        schema = self._schema
        return self._in_slices(
            lambda shoot, part: Tally.empty(schema).add(schema, self._run(shoot, part)), shoots
        )

    def scan(self, level: list[Shoot]) -> list[tuple[Proposal, ...]]:
        return self._in_slices(self._scan_slice, level)

    def mark(self, level: list[Shoot]) -> list[tuple[Marked, ...]]:
        probes = np.zeros((len(self._slices), probe_words(self._schema.n_rows)), np.int64)
        marked = self._in_slices(partial(self._mark_slice, probes), level)
        self._probe = np.bitwise_or.reduce(probes)
        return marked

    def partition(self, families: list[Family]) -> None:
        counts = self._in_slices(self._partition_slice, [family.parent for family in families])
        for (parent, others, marked), kept in zip(families, counts, strict=True):
            begins, ends = parent.spans.T
            others.spans, marked.spans = np.c_[begins, begins + kept], np.c_[begins + kept, ends]
            self._job.count(sum(child.rows for child in (others, marked) if not child.is_open))

    def finish(self, small: list[Shoot]) -> list[Draft]:
        cells = self._n_entries + self._schema.counted.codes.size
        most_steps = cells * min(self._schema.n_rows, self._rules.max_depth)
        return self._job.map(self._finish, small, steps=most_steps)

    def _run(self, shoot: Shoot, part: int) -> Longs:
        """A node's entries in one slice. A task writes to no slice but its own."""
        return self._slices[part][shoot.spans[part, 0] : shoot.spans[part, 1]]

    def _workspace(self) -> Workspace:
        if not hasattr(self._threads, "work"):
            self._threads.work = Workspace.for_runs(self._schema, self._n_entries)
        work: Workspace = self._threads.work
        return work

    def _in_slices(
        self, task: Callable[[Shoot, int], Result], shoots: list[Shoot]
    ) -> list[tuple[Result, ...]]:
        """Do a step for some nodes, with one task a slice. Return each node's results by slice."""
        parts = range(len(self._slices))
        results = self._job.map(lambda part: [task(shoot, part) for shoot in shoots], parts)
        return list(zip(*results, strict=True))

    def _scan_slice(self, shoot: Shoot, part: int) -> Proposal:
        run, classes = self._run(shoot, part), classes_of(self._rules, shoot.counts)
        passed = carried(*shoot.around(part))
        scan = partial(slices.scan_slice, self._schema, classes, run, passed, NO_SPLIT)
        return propose(scan, self._workspace().values)

    def _mark_slice(self, probes: Longs, shoot: Shoot, part: int) -> Marked:
        run, counts = self._run(shoot, part), np.zeros(len(shoot.counts), np.int32)
        (split, chosen), marked = shoot.best, self._workspace().marked
        marks = slices.mark_slice(
            self._schema, run, split, shoot.marks_left, chosen, marked, probes[part], counts
        )
        return Marked(marks, counts)

    def _partition_slice(self, shoot: Shoot, part: int) -> int:
        run, spill = self._run(shoot, part), self._workspace().spill
        return slices.partition_slice(self._schema.packing, run, self._probe, spill)

    def _finish(self, shoot: Shoot) -> Draft:
        schema, work, flag = self._schema, self._workspace(), self._job.flag
        run = gathered(schema, [self._run(shoot, part) for part in range(len(self._slices))])
        draft = grow_subtree(schema, self._rules, work, run, shoot.counts, shoot.depth, flag)
        return draft if flag[STOP] else self._tend(draft)


def gathered(schema: Schema, runs: list[Longs]) -> Longs:
    """A node's runs in all slices as one run, for the task that finishes its subtree."""
    if len(runs) == 1:
        return runs[0]
    list_starts = schema.lists.first_id << schema.packing.id_shift
    ends = np.array([np.searchsorted(run, list_starts) for run in runs])
    lengths = np.diff(ends, prepend=0)
    targets = np.cumsum(lengths.T).reshape(lengths.T.shape).T - lengths
    whole = np.empty(lengths.sum(), np.int64)
    for run, end, length, target in zip(runs, ends, lengths, targets, strict=True):
        copy_pieces(run, end - length, end, np.zeros_like(end), whole, target.copy())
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
        copy_pieces(batch.entries, begins, ends, batch.first_id << packing.id_shift, run, targets)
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
def copy_pieces(
    source: Longs, begins: Longs, ends: Longs, added: Longs, target: Longs, targets: Longs
) -> None:
    for piece in range(len(begins)):
        origin, copy = at(first(source), begins[piece]), at(first(target), targets[piece])
        increase = added[piece]
        for i in range(ends[piece] - begins[piece]):
            copy[i] = origin[i] + increase
