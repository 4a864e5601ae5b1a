"""A decision tree: flat arrays of nodes, and the names that give them meaning."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Floats, Ints, Longs
from orebody.data.table import Kind

LEAF = -1
"""The column of a node that tests none."""

NO_HALVES = 2**52
"""From here on a float cannot lie between two integers."""


class Nodes(NamedTuple):
    """Nodes in preorder: node i's left child is i + 1, and its subtree ends before `end[i]`.

    A row goes left if its value is below the threshold, or is in the subset. A threshold of NaN
    sends every value left. A missing value goes left if `missing_left`.
    """

    column: Ints
    end: Ints
    threshold: Floats
    ceiling: Longs
    """For a column of int64, the least value that goes right. It is exact where a float is not."""
    missing_left: Bools
    subset_starts: Longs
    subset_codes: Ints
    """Node i's subset, ascending, from `subset_starts[i]` on."""
    count_starts: Longs
    count_classes: Ints
    count_rows: Ints
    """Leaf i has so many rows of these classes, from `count_starts[i]` on. A test has none of its
    own, so the counts of any subtree lie together."""

    def right(self, node: int) -> int:
        """A test's right child."""
        return int(self.end[node + 1])

    def subset(self, node: int) -> Ints:
        return self.subset_codes[self.subset_starts[node] : self.subset_starts[node + 1]]

    def subset_columns(self) -> Ints:
        """The column of each of `subset_codes`."""
        return np.repeat(self.column, np.diff(self.subset_starts))

    def counts(self, node: int, n_classes: int) -> Longs:
        """The training rows of each class that reach a node."""
        own = slice(self.count_starts[node], self.count_starts[self.end[node]])
        return np.bincount(self.count_classes[own], self.count_rows[own], n_classes).astype(int)


class Feature(NamedTuple):
    """A column that the tree tests."""

    name: str
    kind: Kind
    position: int
    """Among `Model.columns`."""
    has_missing: bool
    """Whether a training row had no value in it."""
    labels: NDArray[Any] | None = None
    """The labels that subsets name, ascending."""
    zoned: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    """All that a tree is. `Nodes.column` counts in `features`."""

    nodes: Nodes
    features: tuple[Feature, ...]
    columns: tuple[str, ...]
    """All the columns that it was grown on, the target aside."""
    target: str
    classes: NDArray[Any]
    weights: Longs
    """Of one row of each class."""
    settings: Mapping[str, Any]
