"""DHP's first trimming, and the pruning of baskets: the second half of the paper's CountSupport.

An item of a frequent itemset of k + 1 is in k of its subsets, which are all candidates. So an item
stays in a basket only if it is in k of the candidates that the basket holds, and the basket stays
only if more than k items do.
"""

from typing import NamedTuple

import numpy as np
from numba import int64

from orebody.data.arrays import Ints, Longs
from orebody.itemsets.database import Database, blank, head
from orebody.itemsets.lattice import ABSENT, Children, child, children_of
from orebody.itemsets.levelwise.level import Level
from orebody.itemsets.trie import tree_of
from orebody.runtime.flag import advance, should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, subkernel
from orebody.runtime.unsafe import Pointer, at, first

SEARCH_COST = 24
"""The children that can be tried in the time of one search among them."""


class _Walk(NamedTuple):
    """One basket among the candidates. `hits[p]` counts those that hold its item at place p."""

    candidates: Children
    items: Pointer
    places: Pointer  # by item, or ABSENT
    hits: Pointer
    flag: Longs


def trim(database: Database, counted: Level, job: Job) -> Database:
    """The baskets and items that may be in a frequent itemset larger than the counted ones."""
    job.begin("Trimming baskets", database.n_rows)
    candidates = job.run(
        lambda: children_of(tree_of(counted.trie, counted.trie.sizes, 0)),
        steps=counted.trie.n_nodes,
    )
    hits = np.zeros(len(database.items), np.int32)

    def count_piece(start: int, stop: int) -> None:
        places = np.full(database.n_items, ABSENT, np.int32)
        _count_hits(database, start, stop, candidates, counted.size, places, hits, job.flag)

    job.map_range(count_piece, database.n_rows, steps=8 * len(database.items) * counted.size)
    return keep_hit(database, hits, counted.size, counted.size + 1, job)


@kernel
def _count_hits(
    database: Database,
    start: int,
    stop: int,
    candidates: Children,
    size: int,
    places: Ints,
    hits: Ints,
    flag: Longs,
) -> None:
    for row in range(start, stop):
        offset, length = database.starts[row], database.starts[row + 1] - database.starts[row]
        items = at(first(database.items), offset)
        if length > size:
            for place in range(length):
                first(places)[items[place]] = place
            walk = _Walk(candidates, items, first(places), at(first(hits), offset), flag)
            _hit(walk, 0, size, length)
            for place in range(length):
                first(places)[items[place]] = ABSENT
    advance(flag, stop - start)


@subkernel
def _hit(walk: _Walk, node: int, n_missing: int, n_items: int) -> int:
    """Find the candidates that add `n_missing` of the basket's first items to a node.

    It looks for the node's children among the items, or for the items among the children.
    """
    candidates, n_held = walk.candidates, 0
    if should_stop(walk.flag):
        return n_held
    start, stop = first(candidates.starts)[node], first(candidates.starts)[node + 1]
    by_child = stop - start < SEARCH_COST * n_items
    for j in range(stop - start if by_child else n_items):
        place = int64(walk.places[first(candidates.items)[start + j]]) if by_child else j
        if place < n_missing - 1:
            continue
        if by_child:
            longer = first(candidates.nodes)[start + j]
        else:
            longer = child(candidates, node, walk.items[j])
        n_below = int64(longer != ABSENT)
        if n_missing > 1 and n_below:
            n_below = _hit(walk, int64(longer), n_missing - 1, place)
        walk.hits[place] += n_below
        n_held += n_below
    return n_held


def keep_hit(
    database: Database, hits: Ints, least_hits: int, least_items: int, job: Job
) -> Database:
    """The entries with enough hits, in the rows that are left with enough items."""
    kept = blank(database, len(database.items), database.n_items)
    n_rows = job.run(lambda: _keep(database, hits, least_hits, least_items, kept), steps=len(hits))
    return head(kept, n_rows)


@kernel
def _keep(database: Database, hits: Ints, least_hits: int, least_items: int, kept: Database) -> int:
    n_rows = 0
    for row in range(len(database.weights)):
        end = kept.starts[n_rows]
        for j in range(database.starts[row], database.starts[row + 1]):
            first(kept.items)[end] = first(database.items)[j]
            end += first(hits)[j] >= least_hits
        kept.starts[n_rows + 1], kept.weights[n_rows] = end, database.weights[row]
        n_rows += end - kept.starts[n_rows] >= least_items
    return n_rows
