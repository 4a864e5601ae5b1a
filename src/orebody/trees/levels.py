"""Parallel SPRINT: the top of the tree, level by level, with a task for each slice.

At each level the slices exchange class histograms, scan their own entries from those, and agree
on the best split. Each marks the rows that it can place in a probe; the probes are joined; and
each partitions its own entries. A node that is small enough is left to one task as a subtree.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from threading import local
from typing import NamedTuple, TypeVar

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.runtime.job import Job
from orebody.trees import slices
from orebody.trees.draft import THRESHOLD_LENGTH, Draft, Outcome, graft
from orebody.trees.gini import NO_COLUMN, Split
from orebody.trees.matrices import Matrix
from orebody.trees.probe import Marks
from orebody.trees.schema import WORDS_PER_COLUMN, Rules, Schema
from orebody.trees.store import ListStore
from orebody.trees.subtree import Workspace, grow_subtree, is_open
from orebody.trees.thresholds import HIGH_PART, LOW_PART, MISSING_PART, N_PARTS

Result = TypeVar("Result")


class Proposal(NamedTuple):
    split: Split
    chosen: Longs
    """Its subset, if it has one, as `Values.chosen` holds it."""


@dataclass(eq=False)
class Shoot:
    """A node that is still to be grown. `number` is its place in the draft of the whole tree."""

    number: int
    depth: int
    counts: Longs
    spans: Longs
    histograms: Ints = field(init=False)
    """[slice, list, part, class]"""
    matrix: Matrix = field(init=False)
    best: Proposal = field(init=False)
    marks_left: bool = field(init=False)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())


class Growth:
    """One tree's growth over a list store. Nodes of `subtree_rows` or fewer become subtrees."""

    def __init__(
        self, schema: Schema, rules: Rules, store: ListStore, subtree_rows: int, job: Job
    ) -> None:
        self._schema, self._rules, self._store, self._job = schema, rules, store, job
        self._subtree_rows = subtree_rows
        self._threads = local()
        self._pieces: list[tuple[int, Draft]] = []
        self._n_nodes = 0
        self.n_levels = self.n_subtrees = 0

    def grow(self, counts: Longs) -> Draft:
        """The tree of rows with these class counts."""
        shoots, small = [Shoot(0, 0, counts, self._store.root())], []
        if self._is_large(shoots[0]):
            self._tally(shoots)
        while shoots:
            level = [shoot for shoot in shoots if self._is_large(shoot)]
            self._find_splits(level)
            level = [shoot for shoot in level if shoot.best.split.place.column != NO_COLUMN]
            small += [shoot for shoot in shoots if shoot not in level]
            shoots = self._split(level) if level else []
            self.n_levels += bool(level)
        small.sort(key=lambda shoot: -shoot.rows)
        cells = self._store.n_entries + self._schema.counted.codes.size
        most_steps = cells * min(self._schema.n_rows, self._rules.max_depth)
        self.n_subtrees, drafts = len(small), self._job.map(self._finish, small, steps=most_steps)
        subtrees = [(shoot.number, draft) for shoot, draft in zip(small, drafts, strict=True)]
        return graft(self._pieces + subtrees)

    def _is_large(self, shoot: Shoot) -> bool:
        n_present = int(np.count_nonzero(shoot.counts))
        is_large = shoot.rows > self._subtree_rows
        return is_large and is_open(self._rules, n_present, shoot.rows, shoot.depth)

    def _workspace(self) -> Workspace:
        if not hasattr(self._threads, "work"):
            self._threads.work = Workspace.for_runs(self._schema, self._store.n_entries)
        work: Workspace = self._threads.work
        return work

    def _classes(self, shoot: Shoot) -> slices.Classes:
        present, work = np.flatnonzero(shoot.counts), self._workspace()
        scratch = work.totals, work.passed
        return slices.Classes(self._rules, shoot.counts, present, len(present), *scratch)

    def _in_slices(
        self, task: Callable[[Shoot, int], Result], shoots: list[Shoot]
    ) -> list[tuple[Result, ...]]:
        """Do a step for some nodes, with one task a slice. Return each node's results by slice."""
        if not shoots:
            return []
        parts = range(self._store.n_slices)
        results = self._job.map(lambda part: [task(shoot, part) for shoot in shoots], parts)
        return list(zip(*results, strict=True))

    def _finish(self, shoot: Shoot) -> Draft:
        run, work = self._store.gather(shoot.spans), self._workspace()
        flag = self._job.flag
        return grow_subtree(self._schema, self._rules, work, run, shoot.counts, shoot.depth, flag)

    def _tally(self, shoots: list[Shoot]) -> None:
        """Collect each slice's histograms, and sum the slices' count matrices."""
        for shoot, tallies in zip(shoots, self._in_slices(self._tally_slice, shoots), strict=True):
            histograms, counts, occupied = map(np.array, zip(*tallies, strict=True))
            shoot.histograms = histograms
            shoot.matrix = Matrix(counts.sum(0, np.int32), np.bitwise_or.reduce(occupied))

    def _tally_slice(self, shoot: Shoot, part: int) -> tuple[Ints, Ints, Longs]:
        schema = self._schema
        histograms = np.zeros((schema.lists.n, N_PARTS, schema.n_classes), np.int32)
        counts = np.zeros(schema.counted.first_bin[-1] * schema.n_classes, np.int32)
        occupied = np.zeros(schema.counted.n * WORDS_PER_COLUMN, np.int64)
        run = self._store.run(part, shoot.spans)
        slices.tally(schema, run, histograms, Matrix(counts, occupied))
        return histograms, counts, occupied

    def _find_splits(self, level: list[Shoot]) -> None:
        for shoot, proposals in zip(level, self._in_slices(self._scan_slice, level), strict=True):
            classes = self._classes(shoot)
            shoot.best = self._propose(
                partial(slices.scan_matrix, self._schema, classes, shoot.matrix)
            )
            for proposal in proposals:
                is_split = proposal.split.place.column != NO_COLUMN
                if is_split and slices.is_better(classes, proposal.split, shoot.best.split):
                    shoot.best = proposal

    def _scan_slice(self, shoot: Shoot, part: int) -> Proposal:
        """Low parts are swept upwards, so they start from earlier slices; high ones from later."""
        histograms = shoot.histograms
        carried = np.empty_like(histograms[part])
        carried[:, MISSING_PART] = np.delete(histograms[:, :, MISSING_PART], part, 0).sum(0)
        carried[:, LOW_PART] = histograms[:part, :, LOW_PART].sum(0)
        carried[:, HIGH_PART] = histograms[part + 1 :, :, HIGH_PART].sum(0)
        run, classes = self._store.run(part, shoot.spans), self._classes(shoot)
        return self._propose(partial(slices.scan_slice, self._schema, classes, run, carried))

    def _propose(self, scan: Callable[..., Split]) -> Proposal:
        values = self._workspace().values
        values.chosen[0] = 0
        return Proposal(scan(values), values.chosen[: values.chosen[0] + 1].copy())

    def _split(self, level: list[Shoot]) -> list[Shoot]:
        """Apply each node's best split, and return the children."""
        for shoot in level:
            weight = int(shoot.counts @ self._rules.weights)
            shoot.marks_left = slices.marked_side_is_left(self._schema, shoot.best.split, weight)
        probes = np.zeros((self._store.n_slices, self._schema.n_rows // 64 + 1), np.int64)
        marks = self._in_slices(partial(self._mark_slice, probes), level)
        kept = self._in_slices(partial(self._partition_slice, np.bitwise_or.reduce(probes)), level)
        families = [self._branch(*facts) for facts in zip(level, marks, kept, strict=True)]
        self._tally_children([(shoot, *pair) for shoot, pair in zip(level, families, strict=True)])
        return [child for pair in families for child in pair]

    def _mark_slice(self, probes: Longs, shoot: Shoot, part: int) -> tuple[Marks, Ints]:
        run, counts = self._store.run(part, shoot.spans), np.zeros(len(shoot.counts), np.int32)
        (split, chosen), marked = shoot.best, self._workspace().marked
        marks = slices.mark_slice(
            self._schema, run, split, shoot.marks_left, chosen, marked, probes[part], counts
        )
        return marks, counts

    def _partition_slice(self, probe: Longs, shoot: Shoot, part: int) -> int:
        run, spill = self._store.run(part, shoot.spans), self._workspace().spill
        return slices.partition_slice(self._schema.packing, run, probe, spill)

    def _branch(
        self, shoot: Shoot, by_slice: tuple[tuple[Marks, Ints], ...], kept: tuple[int, ...]
    ) -> list[Shoot]:
        """Write a node's test, and return its children, the smaller first."""
        each = np.array([marks for marks, _ in by_slice])
        *sums, below, above = each.T
        marks = Marks._make([*(int(n.sum()) for n in sums), int(below.max()), int(above.min())])
        left_rows = marks.n_marked if shoot.marks_left else shoot.rows - marks.n_marked
        outcome = Outcome(shoot.best.split, left_rows, marks, shoot.best.chosen, shoot.matrix)
        draft = Draft.with_room(3, THRESHOLD_LENGTH + len(shoot.best.chosen))
        slices.draft_test(self._schema, self._classes(shoot), outcome, draft)
        self._pieces.append((shoot.number, draft.trimmed()))
        left, self._n_nodes = self._n_nodes + 1, self._n_nodes + 3

        counts = np.array([counts for _, counts in by_slice], np.int64).sum(0)
        (begins, ends), depth = shoot.spans.T, shoot.depth + 1
        front, back = np.c_[begins, begins + kept], np.c_[begins + kept, ends]
        marked = Shoot(left + 1 - shoot.marks_left, depth, counts, back)
        others = Shoot(left + shoot.marks_left, depth, shoot.counts - counts, front)
        return sorted([marked, others], key=lambda child: child.rows)

    def _tally_children(self, families: list[tuple[Shoot, ...]]) -> None:
        """Tally each smaller child. The larger has what is left of its parent's."""
        families = [family for family in families if any(map(self._is_large, family[1:]))]
        self._tally([smaller for _, smaller, _ in families])
        for parent, smaller, larger in families:
            larger.histograms = parent.histograms - smaller.histograms
            counts = parent.matrix.counts - smaller.matrix.counts
            larger.matrix = Matrix(counts, parent.matrix.occupied)
