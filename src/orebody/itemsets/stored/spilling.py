"""Putting baskets that are in memory into shards, for workers or to spare their index."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import numpy as np

from orebody.data.baskets import Baskets
from orebody.data.rows import Rows
from orebody.data.shards import Shards, store_rows
from orebody.data.stored import ArrayWriter
from orebody.itemsets.passes import LEAST_ROOM, TASKS_A_WORKER, room_for_entries
from orebody.itemsets.ranking import take_census
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.runtime.scratch import Scratch

MOST_PIECE = 1 << 20
INDEX_BYTES = 12
"""For each entry, in the index of an algorithm that works in memory."""


@contextmanager
def placed(baskets: Baskets, job: Job) -> Iterator[Baskets]:
    """The baskets, in shards for the block if there are workers or no room for an index."""
    rows, resources = baskets.rows, job.resources
    if not isinstance(rows, Rows) or not (resources.executor or _is_large(rows, resources)):
        yield baskets
        return
    take_census(rows, len(baskets.items), job)  # Narrow integers would hide a malformed code.
    size = min(room_for_entries(resources) // 4, MOST_PIECE)
    n_pieces = max((rows.n_entries + rows.n_rows) // size, TASKS_A_WORKER * resources.n_workers)
    by_entries = np.searchsorted(rows.starts, np.arange(n_pieces) * rows.n_entries // n_pieces)
    bounds = np.unique([*by_entries, *range(0, rows.n_rows, size), rows.n_rows]).tolist()
    job.begin("Writing baskets", len(bounds) - 1)
    with Scratch(resources.scratch) as scratch:
        pieces = []
        with ArrayWriter(scratch.path) as file:
            for start, stop in pairwise(bounds):
                pieces.append(store_rows(rows.run(start, stop), len(baskets.items), file))
                job.advance(1)
        yield replace(baskets, rows=Shards(tuple(pieces), scratch))


def _is_large(rows: Rows, resources: Resources) -> bool:
    return len(rows.codes) > LEAST_ROOM and INDEX_BYTES * len(rows.codes) > resources.memory
