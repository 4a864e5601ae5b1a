"""SPRINT in memory from end to end: presort, deal the lists into slices, grow."""

from functools import partial
from typing import NamedTuple

from orebody.data.arrays import Bools, Longs
from orebody.data.tree import Nodes
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.trees.cells import CODE, keys_at, locate
from orebody.trees.examples import Examples
from orebody.trees.levels import Growth
from orebody.trees.nodes import from_draft
from orebody.trees.presort import PastMemory, presort
from orebody.trees.probe import probe_words
from orebody.trees.schema import Rules, Schema
from orebody.trees.store import ListStore, deal
from orebody.trees.thresholds import N_PARTS

ENTRIES_WORTH_SHARING = 400_000
"""With fewer entries in a node, handing a level to several threads costs more than it saves."""

SUBTREES_PER_THREAD = 2
BYTES_PER_NODE, NODES_THAT_ALWAYS_FIT = 220, 2**18


class Slicing(NamedTuple):
    """How growth is divided. It changes the speed, never the tree."""

    n_slices: int
    subtree_rows: int


class Grown(NamedTuple):
    """A tree that is still to be pruned. `Nodes.column` counts in `Examples.positions`."""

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
    """Split until each node is pure, or cannot be split within the rules. See `PastMemory`."""
    cells = locate(examples.table, examples.positions)
    with Job(resources, "Growing the tree", len(examples.y)) as job:
        schema, batches, has_missing = presort(cells, examples, job)
        n_entries = sum(len(batch.entries) for batch in batches)
        n_slices, subtree_rows = slicing or _plan(schema, n_entries, job.threads)
        dealing = partial(deal, schema.packing, batches, n_slices)
        runs = job.map(dealing, range(n_slices), steps=n_entries)
        del batches, dealing
        growth = Growth(schema, rules, ListStore(schema, rules, runs, subtree_rows, job))
        draft = growth.grow(examples.counts)
    stats = describe(growth, schema, n_entries, n_slices)
    stats |= {"bytes_exchanged": 0, "probe_bytes": 8 * probe_words(schema.n_rows)}
    del growth, runs, schema
    if len(draft.nodes) > NODES_THAT_ALWAYS_FIT and len(draft.nodes) > most_nodes(
        resources.memory - examples.held
    ):
        raise PastMemory
    nodes, n_values = from_draft(draft, cells.storage, partial(keys_at, cells))
    stats = {"leaves_grown": len(n_values) // 2 + 1, "on_disk": False} | stats
    return Grown(nodes, n_values, cells.storage == CODE, has_missing, stats)


def describe(growth: Growth, schema: Schema, n_entries: int, n_slices: int) -> dict[str, int]:
    return {
        "attribute_lists": schema.lists.n,
        "counted_columns": schema.counted.n,
        "entries": n_entries,
        "slices": n_slices,
        "sliced_levels": growth.n_levels,
        "subtrees": growth.n_subtrees,
    }


def most_nodes(memory: int) -> int:
    """The largest tree that can be put in order and pruned in so many bytes."""
    return max(memory // BYTES_PER_NODE, NODES_THAT_ALWAYS_FIT)


def _plan(schema: Schema, n_entries: int, threads: int) -> Slicing:
    """A slice for each thread, unless the histograms to exchange would rival the lists."""
    work = n_entries + schema.counted.codes.size // 4
    n_counts = (schema.lists.n * N_PARTS + schema.counted.first_bin[-1]) * schema.n_classes
    worth_sharing = max(ENTRIES_WORTH_SHARING, 4 * threads * int(n_counts))
    if threads == 1 or work <= worth_sharing:
        return Slicing(1, schema.n_rows)
    share = max(worth_sharing / work, 1 / (SUBTREES_PER_THREAD * threads))
    return Slicing(threads, int(share * schema.n_rows))
