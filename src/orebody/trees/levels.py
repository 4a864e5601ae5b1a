"""Parallel SPRINT: the top of the tree, level by level, with a task for each slice.

At each level the slices exchange class histograms, scan their own entries from those, and agree
on the best split. Each marks the rows that it can place in a probe, and each partitions its own
entries by what all have marked. A node that is small enough is left to one task as a subtree.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from orebody.data.arrays import Longs
from orebody.trees import slices
from orebody.trees.draft import THRESHOLD_LENGTH, Draft, Outcome, graft, leaf_draft
from orebody.trees.gini import NO_COLUMN
from orebody.trees.matrices import Matrix
from orebody.trees.schema import MOST_CODES, Rules, Schema
from orebody.trees.steps import (
    Family,
    Marked,
    Proposal,
    Shoot,
    Tally,
    best_of,
    classes_of,
    joined,
    propose,
)
from orebody.trees.subsets import Values
from orebody.trees.subtree import is_open


class Store(Protocol):
    """Attribute lists in slices. A step takes some nodes, and gives each one's results by slice."""

    def root(self) -> Any:
        """The spans of the root."""

    def is_large(self, shoot: Shoot) -> bool:
        """Whether a node is to be split by all slices, and not left to one task."""

    def tally(self, shoots: list[Shoot]) -> Sequence[Sequence[Tally]]: ...

    def scan(self, level: list[Shoot]) -> Sequence[Sequence[Proposal]]: ...

    def mark(self, level: list[Shoot]) -> Sequence[Sequence[Marked]]: ...

    def partition(self, families: list[Family]) -> None:
        """Divide the entries of the nodes that were just marked, and give the children spans."""

    def finish(self, small: list[Shoot]) -> list[Draft]:
        """The subtree of each node."""


class Growth:
    """One tree's growth over a list store."""

    def __init__(self, schema: Schema, rules: Rules, store: Store) -> None:
        self._schema, self._rules, self._store = schema, rules, store
        self._pieces: list[tuple[int, Draft]] = []
        self.n_levels = self.n_subtrees = 0

    def grow(self, counts: Longs, depth: int = 0) -> Draft:
        """The tree of rows with these class counts."""
        root = Shoot(0, depth, counts, True, self._store.root())
        root.is_open = not self._is_large(root) or self._shoot(0, depth, counts).is_open
        shoots, small, leaves = [root], [], []
        if self._is_large(root):
            self._tally(shoots)
        while shoots:
            level = [shoot for shoot in shoots if self._is_large(shoot)]
            small += [own.bare() for own in shoots if own.is_open and not self._is_large(own)]
            if level:
                self._find_splits(level)
            leaves += [shoot.bare() for shoot in shoots if not shoot.is_open]
            level = [shoot for shoot in level if shoot.is_open]
            shoots = self._split(level) if level else []
            self.n_levels += bool(level)
        small.sort(key=lambda shoot: -shoot.rows)
        self.n_subtrees = len(small)
        drafts = [*self._store.finish(small), *(leaf_draft(leaf.counts) for leaf in leaves)]
        numbers = [shoot.number for shoot in (*small, *leaves)]
        return graft([*self._pieces, *zip(numbers, drafts, strict=True)])

    def _shoot(self, number: int, depth: int, counts: Longs) -> Shoot:
        size = int(np.count_nonzero(counts)), int(counts.sum())
        return Shoot(number, depth, counts, is_open(self._rules, *size, depth))

    def _is_large(self, shoot: Shoot) -> bool:
        return shoot.is_open and self._store.is_large(shoot)

    def _tally(self, shoots: list[Shoot]) -> None:
        """Collect each slice's histograms, and sum the slices' count matrices."""
        for shoot, tallies in zip(shoots, self._store.tally(shoots), strict=True):
            shoot.histograms = np.array([tally.histograms for tally in tallies])
            counts, occupied = map(np.array, zip(*(own.matrix for own in tallies), strict=True))
            shoot.matrix = Matrix(counts.sum(0, np.int32), np.bitwise_or.reduce(occupied))

    def _find_splits(self, level: list[Shoot]) -> None:
        """Give each node its best split, or close it if it has none."""
        values = Values.with_room(MOST_CODES, MOST_CODES * self._schema.n_classes)
        for shoot, proposals in zip(level, self._store.scan(level), strict=True):
            classes = classes_of(self._rules, shoot.counts)
            scan = partial(slices.scan_matrix, self._schema, classes, shoot.matrix)
            shoot.best = best_of(classes, propose(scan, values), proposals)
            shoot.is_open = shoot.best.split.place.column != NO_COLUMN

    def _split(self, level: list[Shoot]) -> list[Shoot]:
        """Apply each node's best split, and return the children."""
        for shoot in level:
            weight = int(shoot.counts @ self._rules.weights)
            shoot.marks_left = slices.marked_side_is_left(self._schema, shoot.best.split, weight)
        families = [
            self._branch(*pair) for pair in zip(level, self._store.mark(level), strict=True)
        ]
        self._store.partition(families)
        self._tally_children([own for own in families if any(map(self._is_large, own.by_size))])
        return [child for family in families for child in family.by_size]

    def _branch(self, shoot: Shoot, by_slice: Sequence[Marked]) -> Family:
        """Write a node's test, and make its children."""
        marks, left = joined(own.marks for own in by_slice), 3 * len(self._pieces) + 1
        left_rows = marks.n_marked if shoot.marks_left else shoot.rows - marks.n_marked
        outcome = Outcome(shoot.best.split, left_rows, marks, shoot.best.chosen, shoot.matrix)
        draft = Draft.with_room(3, THRESHOLD_LENGTH + len(shoot.best.chosen))
        slices.draft_test(self._schema, classes_of(self._rules, shoot.counts), outcome, draft)
        self._pieces.append((shoot.number, draft.trimmed()))

        counts, depth = np.array([own.counts for own in by_slice], int).sum(0), shoot.depth + 1
        others = self._shoot(left + shoot.marks_left, depth, shoot.counts - counts)
        return Family(shoot, others, self._shoot(left + 1 - shoot.marks_left, depth, counts))

    def _tally_children(self, families: list[Family]) -> None:
        """Tally each smaller child. The larger has what is left of its parent's."""
        if families:
            self._tally([family.by_size[0] for family in families])
        for family in families:
            parent, (smaller, larger) = family.parent, family.by_size
            larger.histograms = parent.histograms - smaller.histograms
            counts = parent.matrix.counts - smaller.matrix.counts
            larger.matrix = Matrix(counts, parent.matrix.occupied)
