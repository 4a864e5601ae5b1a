"""What the slices of a node do with a run of entries, and what they tell each other.

A list store in memory takes these steps on a whole slice, and one on disk a block at a time.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.trees import slices
from orebody.trees.gini import NO_COLUMN, Place, Split
from orebody.trees.matrices import Matrix
from orebody.trees.probe import NO_ENTRY_ABOVE, NO_ENTRY_BELOW, Marks
from orebody.trees.schema import WORDS_PER_COLUMN, Rules, Schema
from orebody.trees.subsets import Values
from orebody.trees.thresholds import HIGH_PART, LOW_PART, MISSING_PART, N_PARTS

NO_SPLIT = Split(-1e300, 0, 0, 0, 0, Place(NO_COLUMN, 0, 0, 0))


class Tally(NamedTuple):
    """The classes of some entries."""

    histograms: Ints
    """[list, part, class]"""
    matrix: Matrix

    @classmethod
    def empty(cls, schema: Schema) -> "Tally":
        counts = np.zeros(schema.counted.first_bin[-1] * schema.n_classes, np.int32)
        occupied = np.zeros(schema.counted.n * WORDS_PER_COLUMN, np.int64)
        histograms = np.zeros((schema.lists.n, N_PARTS, schema.n_classes), np.int32)
        return cls(histograms, Matrix(counts, occupied))

    def add(self, schema: Schema, run: Longs) -> "Tally":
        slices.tally(schema, run, *self)
        return self

    @property
    def nbytes(self) -> int:
        return int(self.histograms.nbytes + sum(array.nbytes for array in self.matrix))


class Proposal(NamedTuple):
    split: Split
    chosen: Longs
    """Its subset, if it has one, as `Values.chosen` holds it."""


class Marked(NamedTuple):
    """What marking found in some entries, and the classes of the rows that it marked."""

    marks: Marks
    counts: Ints


@dataclass(eq=False)
class Shoot:
    """A node that is still to be grown. `number` is its place in the draft of the whole tree."""

    number: int
    depth: int
    counts: Longs
    is_open: bool
    spans: Any = None
    """Where the store has its entries, for each slice."""
    histograms: Ints = field(init=False)
    """[slice, list, part, class]"""
    matrix: Matrix = field(init=False)
    best: Proposal = field(init=False)
    marks_left: bool = field(init=False)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    def bare(self) -> "Shoot":
        """The same without its tallies, which may be large."""
        return Shoot(self.number, self.depth, self.counts, self.is_open, self.spans)

    def around(self, part: int) -> tuple[Ints, Ints]:
        """The histograms of the slices before one, and of those after it."""
        before, after = self.histograms[:part], self.histograms[part + 1 :]
        return before.sum(0, np.int32), after.sum(0, np.int32)


class Family(NamedTuple):
    parent: Shoot
    others: Shoot
    marked: Shoot

    @property
    def by_size(self) -> list[Shoot]:
        """The children, the smaller first."""
        return sorted([self.marked, self.others], key=lambda child: child.rows)


def classes_of(rules: Rules, counts: Longs) -> slices.Classes:
    present = np.flatnonzero(counts)
    return slices.Classes(rules, counts, present, len(present), *np.zeros((2, len(counts)), int))


def carried(before: Ints, after: Ints) -> Ints:
    """What a scan starts from: low parts are swept upwards, and high ones downwards."""
    passed = np.empty_like(before)
    passed[:, MISSING_PART] = before[:, MISSING_PART] + after[:, MISSING_PART]
    passed[:, LOW_PART], passed[:, HIGH_PART] = before[:, LOW_PART], after[:, HIGH_PART]
    return passed


def propose(scan: Callable[[Values], Split], values: Values) -> Proposal:
    values.chosen[0] = 0
    return Proposal(scan(values), values.chosen[: values.chosen[0] + 1].copy())


def best_of(classes: slices.Classes, best: Proposal, others: Iterable[Proposal]) -> Proposal:
    for proposal in others:
        is_split = proposal.split.place.column != NO_COLUMN
        if is_split and slices.is_better(classes, proposal.split, best.split):
            best = proposal
    return best


def joined(found: Iterable[Marks]) -> Marks:
    """The marks of several runs as those of one."""
    *sums, below, above = np.array([(0, 0, 0, NO_ENTRY_BELOW, NO_ENTRY_ABOVE), *found]).T
    return Marks._make([*(int(n.sum()) for n in sums), int(below.max()), int(above.min())])
