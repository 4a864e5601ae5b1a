"""SPRINT from end to end: presort, deal the lists into slices, grow."""

from functools import partial
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.table import Table
from orebody.data.tree import Nodes
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.trees.cells import CODE, locate
from orebody.trees.levels import Growth
from orebody.trees.nodes import from_draft
from orebody.trees.presort import presort
from orebody.trees.schema import Rules, Schema
from orebody.trees.store import ListStore, deal
from orebody.trees.thresholds import N_PARTS

ENTRIES_WORTH_SHARING = 400_000
"""With fewer entries in a node, handing a level to several threads costs more than it saves."""

SUBTREES_PER_THREAD = 2


class Examples(NamedTuple):
    """Rows to learn from: some of a table's columns, and each row's class."""

    table: Table
    positions: Longs
    y: Ints
    n_classes: int

    def take(self, wanted: Bools) -> "Examples":
        return self._replace(table=self.table.take(wanted), y=self.y[wanted])


class Slicing(NamedTuple):
    """How growth is divided. It changes the speed, never the tree."""

    n_slices: int
    subtree_rows: int


class Grown(NamedTuple):
    """An unpruned tree. `Nodes.column` counts in `Examples.positions`."""

    nodes: Nodes
    n_values: Longs
    """How many values each test had to choose among."""
    is_category: Bools
    has_missing: Bools
    """For each column."""
    stats: dict[str, int]


def grow(
    examples: Examples, rules: Rules, resources: Resources, slicing: Slicing | None = None
) -> Grown:
    """Split until each node is pure, or cannot be split within the rules."""
    cells = locate(examples.table, examples.positions)
    with Job(resources, "Growing the tree", len(examples.y)) as job:
        schema, batches, has_missing = presort(
            cells, examples.y, examples.n_classes, job, resources
        )
        n_entries = sum(len(batch.entries) for batch in batches)
        n_slices, subtree_rows = slicing or _plan(schema, n_entries, job.threads)
        dealing = partial(deal, schema.packing, batches, n_slices)
        runs = job.map(dealing, range(n_slices), steps=n_entries)
        del batches, dealing
        growth = Growth(schema, rules, ListStore(schema, runs), subtree_rows, job)
        draft = growth.grow(np.bincount(examples.y, minlength=examples.n_classes))
    stats = {
        "attribute_lists": schema.lists.n,
        "counted_columns": schema.counted.n,
        "entries": n_entries,
        "slices": n_slices,
        "sliced_levels": growth.n_levels,
        "subtrees": growth.n_subtrees,
    }
    return Grown(*from_draft(draft, cells), cells.storage == CODE, has_missing, stats)


def _plan(schema: Schema, n_entries: int, threads: int) -> Slicing:
    """A slice for each thread, unless the histograms to exchange would rival the lists."""
    work = n_entries + schema.counted.codes.size // 4
    n_counts = (schema.lists.n * N_PARTS + schema.counted.first_bin[-1]) * schema.n_classes
    worth_sharing = max(ENTRIES_WORTH_SHARING, 4 * threads * int(n_counts))
    if threads == 1 or work <= worth_sharing:
        return Slicing(1, schema.n_rows)
    share = max(worth_sharing / work, 1 / (SUBTREES_PER_THREAD * threads))
    return Slicing(threads, int(share * schema.n_rows))
