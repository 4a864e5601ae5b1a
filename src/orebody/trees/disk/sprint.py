"""SPRINT on disk from end to end: presort, grow, and look up the values beside each threshold."""

from functools import partial

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.stored import ArrayWriter
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.trees.cells import CODE, keys_at, locate
from orebody.trees.disk.presort import FIRST_BIN, presort
from orebody.trees.disk.shards import Shard, Site, StoredExamples, site
from orebody.trees.disk.store import DiskStore
from orebody.trees.disk.tending import Tender
from orebody.trees.levels import Growth
from orebody.trees.nodes import from_draft
from orebody.trees.prune import Pruning
from orebody.trees.schema import Rules
from orebody.trees.sprint import Grown, describe, most_nodes


def grow_on_disk(
    examples: StoredExamples, rules: Rules, pruning: Pruning, algorithm: str, resources: Resources
) -> Grown:
    """The tree that `sprint.grow` gives, less some of what this pruning would take from it."""
    with site(resources, examples.held) as bare, Job(resources, "Growing the tree") as job:
        here = bare._replace(job=job)
        presorted = presort(examples, here)
        schema, spans, storage = presorted.schema, presorted.spans, presorted.storage
        tender = Tender(pruning, storage, most_nodes(resources.memory - examples.held))
        store = DiskStore(presorted, rules, algorithm, tender, here)
        growth = Growth(schema, rules, store)
        look_up = partial(_keys_at, examples, presorted.bin_keys, here)
        nodes, n_values = from_draft(growth.grow(examples.counts), storage, look_up)
    n_entries = sum(len(span.rows) + len(span.lists) for span in spans)
    stats = {"leaves_grown": len(n_values) // 2 + 1 + tender.n_pruned, "on_disk": True}
    stats |= describe(growth, schema, n_entries, len(spans))
    stats |= {"bytes_exchanged": store.bytes_exchanged, "probe_bytes": store.probe_bytes}
    return Grown(nodes, n_values, storage == CODE, presorted.has_missing, stats)


def _keys_at(
    examples: StoredExamples, bin_keys: Longs, here: Site, columns: Longs, rows: Longs
) -> Longs:
    """The keys of the cells that a draft names. An omitted cell's is 0."""
    keys, order = np.zeros(len(rows), np.int64), np.argsort(rows)
    keys[rows <= FIRST_BIN] = bin_keys[FIRST_BIN - rows[rows <= FIRST_BIN]]
    firsts = np.searchsorted(rows[order], [shard.first_row for shard in examples.shards])
    wanted = zip(examples.shards, np.split(order, firsts)[1:], strict=True)
    asked = [
        (shard, examples.positions[columns[own]], rows[own]) for shard, own in wanted if len(own)
    ]
    if asked:
        keys[order[firsts[0] :]] = np.concatenate(here.each("Setting thresholds", _look_up, asked))
    return keys


def _look_up(asked: tuple[Shard, Longs, Longs], _: ArrayWriter) -> Longs:
    shard, positions, rows = asked
    positions, columns = np.unique(positions, return_inverse=True)
    table, own, _y = shard.read(positions)
    return keys_at(locate(table, own), columns, rows - shard.first_row)
