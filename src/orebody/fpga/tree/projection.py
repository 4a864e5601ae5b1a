"""The host's part: FP-Growth as far as the rarer items go, and a small database for each result.

The n commonest items are the *head*, and a set of them is a mask. Every frequent itemset is a
*stem* of rarer items, which may be empty, and a mask. A stem's conditional database is the masks
of the baskets that hold it.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.prefix_tree import PrefixTree
from orebody.fpga.core import Search
from orebody.itemsets.database import database_of
from orebody.itemsets.fpgrowth.driver import fpgrowth
from orebody.itemsets.prefix_trees import empty_tree, node_sizes, spell, tree_of_sets
from orebody.itemsets.query import check_results, check_room
from orebody.itemsets.ranking import ranking_of

BATCH_MASKS = 1 << 18
"""Databases are solved together until they have this many baskets and questions."""

ITEMSET_BYTES = 120
"""An itemset's share of the lists and sorts that make the result."""


class Conditional(NamedTuple):
    """A stem's conditional database, and what is asked of it."""

    stem: int
    baskets: Longs  # masks, in the lexical order of their items
    asked: Longs  # masks, rising from the empty one


Solver = Callable[[list[Conditional]], Longs]
"""Gives the count of each mask that is asked about, database after database."""


def grow(search: Search, n_head: int, solve: Solver) -> tuple[PrefixTree, dict[str, Any]]:
    """The frequent itemsets. Every count in the result is the solver's."""
    n_head, query = min(n_head, search.ranking.n_items), search.query
    stems = _stems(search, n_head)
    project, sizes = _projector(search, stems, n_head), node_sizes(stems)
    found: dict[int, tuple[Longs, Longs]] = {}
    n_found = -1

    def database(stem: int) -> Conditional:
        """A mask is frequent with a stem only if it is with the stem's prefix."""
        masks = found[int(stems.parents[stem])][0] if stem else np.arange(1 << n_head)
        is_short = np.bitwise_count(masks) <= query.max_size - int(sizes[stem])
        return Conditional(stem, project(stem), masks[is_short])

    for size in range(sizes.max() + 1):
        for batch in _batches(map(database, np.flatnonzero(sizes == size).tolist())):
            ends = np.cumsum([len(each.asked) for each in batch])
            for each, counts in zip(batch, np.split(solve(batch), ends[:-1]), strict=True):
                is_frequent = counts >= query.min_count
                found[each.stem] = each.asked[is_frequent], counts[is_frequent]
                n_found += int(is_frequent.sum())
            check_results(n_found, query.max_results)
            check_room(n_found, search.job.resources, ITEMSET_BYTES)
    tree = _tree_of(stems, found, n_head)
    tree.counts[0] = search.census.rows.n_rows
    return tree, {"head_items": n_head, "databases": stems.n_nodes}


def _stems(search: Search, n_head: int) -> PrefixTree:
    census, ranking, query, job = search
    if n_head == ranking.n_items:
        return empty_tree(census.rows.n_rows)
    stems, _ = fpgrowth(census, ranking_of(ranking.codes[n_head:], census.counts), query, job)
    return stems._replace(items=stems.items + n_head)


def _projector(search: Search, stems: PrefixTree, n_head: int) -> Callable[[int], Longs]:
    """What gives each stem's conditional database."""
    merged = database_of(search.census, search.ranking, search.job)
    rows = np.repeat(np.arange(merged.n_rows), np.diff(merged.starts))
    in_head = merged.items < n_head

    def sums(bits: Longs) -> Longs:
        return np.bincount(rows[in_head], 1 << bits, merged.n_rows).astype(np.int64)

    head = merged.items[in_head].astype(np.int64)
    order = np.argsort(-sums(n_head - 1 - head), kind="stable")
    masks, weights = sums(head)[order], merged.weights[order]
    entries = np.sort(merged.items.astype(np.int64) << 32 | np.argsort(order)[rows])
    lists = np.split(entries & 0xFFFFFFFF, np.cumsum(np.bincount(merged.items))[:-1])

    @lru_cache(256)  # Stems come in rank order, so neighbours share their prefixes.
    def rows_with(stem: int) -> Longs:
        holders: Longs = lists[stems.items[stem]]
        if not (prefix := int(stems.parents[stem])):
            return holders
        known = rows_with(prefix)
        return known.compress(holders.take(np.searchsorted(holders, known), mode="clip") == known)

    def project(stem: int) -> Longs:
        chosen = rows_with(stem) if stem else slice(None)
        return np.repeat(masks[chosen], weights[chosen])

    return project


def _batches(databases: Iterator[Conditional]) -> Iterator[list[Conditional]]:
    batch, n_masks = [], 0
    for database in databases:
        batch.append(database)
        n_masks += len(database.baskets) + len(database.asked)
        if n_masks >= BATCH_MASKS:
            yield batch
            batch, n_masks = [], 0
    if batch:
        yield batch


def _tree_of(stems: PrefixTree, found: dict[int, tuple[Longs, Longs]], n_head: int) -> PrefixTree:
    """An itemset's prefix is itself without its mask's lowest bit, or else its stem's prefix."""
    by_stem = [found[stem] for stem in range(stems.n_nodes)]
    masks, counts = map(np.concatenate, zip(*by_stem, strict=True))
    owners = np.repeat(np.arange(stems.n_nodes), [len(each) for each, _ in by_stem])
    keys = owners << n_head | masks
    prefixes = np.where(masks, keys & keys - 1, stems.parents[owners].astype(np.int64) << n_head)
    items = np.where(masks, np.bitwise_count(~masks & masks - 1), stems.items[owners])
    unordered = PrefixTree(*np.array([np.searchsorted(keys, prefixes), items, counts], np.int32))
    tree, nodes = tree_of_sets(spell(unordered, np.arange(len(keys), dtype=np.int32)))
    tree.counts[nodes] = counts
    return tree
