"""A tree's two diagrams: an outline that folds, and a map of where the rows go."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools
from orebody.data.tree import LEAF, Model
from orebody.export.tree_views import Entry, entries
from orebody.trees.nodes import Profile, with_tests

DEEPEST = 200
"""Browsers flatten elements that nest much deeper."""

OPEN_TESTS = 12
MAP_LEVELS = 6
VALUES_SHOWN = 20


class Branch(NamedTuple):
    """A node as it is drawn. `start` and `width` are percentages of all training rows."""

    entry: Entry
    node: int
    n_leaves: int
    start: float
    width: float
    is_open: bool
    n_closed: int
    """How many tests have their last drawn node here."""

    @property
    def bar(self) -> list[tuple[int, float, float]]:
        """`Entry.bar` in percent."""
        return [(c, round(100 * at, 1), round(100 * share, 1)) for c, at, share in self.entry.bar]


def branches(model: Model, found: Profile, max_leaves: int | None) -> list[Branch]:
    """The nodes in preorder. Past `max_leaves`, the tests that see fewest rows are left out."""
    kept = _busiest(model, found, None if max_leaves is None else max_leaves - 1)
    opened = _busiest(model, found, OPEN_TESTS)
    drawn = list(entries(with_tests(model, kept), VALUES_SHOWN))
    next_depths = [*(entry.depth for entry in drawn[1:]), 0]
    total, before, result = int(found.rows[0]), 0, []
    for entry, node, next_depth in zip(drawn, _reached(model, kept), next_depths, strict=True):
        n_leaves = (int(model.nodes.end[node]) - node) // 2 + 1
        start, width = (round(100 * rows / total, 2) for rows in (before, entry.rows))
        n_closed = max(entry.depth - next_depth, 0)
        result.append(Branch(entry, node, n_leaves, start, width, bool(opened[node]), n_closed))
        before += 0 if kept[node] else entry.rows
    return result


def _busiest(model: Model, found: Profile, most: int | None) -> Bools:
    """The tests that most rows reach. Their ancestors have more, and so are among them."""
    tests = np.flatnonzero((model.nodes.column != LEAF) & (found.depth < DEEPEST))
    chosen = np.zeros(len(found.rows), np.bool_)
    chosen[tests[np.argsort(-found.rows[tests], kind="stable")[:most]]] = True
    return chosen


def _reached(model: Model, kept: Bools) -> Iterator[int]:
    """The nodes that are left when only some tests are kept."""
    node = 0
    while node < len(kept):
        yield node
        node = node + 1 if kept[node] else int(model.nodes.end[node])
