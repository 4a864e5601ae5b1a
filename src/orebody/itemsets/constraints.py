"""Item constraints, applied before any algorithm runs and undone on its result.

Excluded items are never ranked. Required items choose the rows, are left out of the search, and
are put back in front of every itemset that it finds.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.baskets import Baskets
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.itemsets.passes import Survey, census_of, count_tree
from orebody.itemsets.prefix_trees import spell, tree_of_sets, without
from orebody.itemsets.query import Query, after_prefix
from orebody.itemsets.ranking import Census, Ranking, rank_items, ranking_of
from orebody.runtime.job import Job


class Narrowed(NamedTuple):
    """A query without its required and excluded items, and the rows and items that it is about."""

    census: Census | Survey
    ranking: Ranking
    query: Query
    required: tuple[int, ...]
    lists_required: bool  # whether the required items alone are one of the itemsets
    whole: Census | Survey

    @property
    def has_search(self) -> bool:
        """Whether any itemset can have more than the required items."""
        return self.query.min_size <= min(
            self.query.max_size, self.census.longest, self.ranking.n_items
        )


def narrow(baskets: Baskets, query: Query, job: Job) -> Narrowed:
    """Count and rank the items that may join the required ones."""
    job.begin("Counting items")
    census = whole = census_of(baskets.rows, len(baskets.items), job)
    if query.require:
        census = census_of(baskets.rows, len(baskets.items), job, query.require)
    counts = census.counts.copy()
    counts[[*query.require, *query.exclude]] = 0
    ranking = rank_items(counts, query.min_count)
    if query.one_of:
        last = np.isin(ranking.codes, query.one_of)
        ranking = ranking_of(np.concatenate([ranking.codes[~last], ranking.codes[last]]), counts)
    n_required, n_rows = len(query.require), census.n_baskets
    lists_required = (
        query.min_size <= n_required <= query.max_size
        and n_rows >= query.min_count
        and not (query.kind == "closed" and n_rows in ranking.counts)
        and not (query.kind == "maximal" and ranking.n_items)
    )
    rest = replace(after_prefix(query, n_required), require=(), exclude=())
    return Narrowed(census, ranking, rest, query.require, lists_required, whole)


def widen(
    tree: PrefixTree, ranking: Ranking, narrowed: Narrowed, job: Job
) -> tuple[PrefixTree, Ints]:
    """Put the required items back, as the last ranks. Returns the tree and each rank's code."""
    n_required = len(narrowed.required)
    if not n_required:
        return tree, ranking.codes
    codes = np.concatenate([ranking.codes, np.array(narrowed.required, np.int32)])
    chain = np.arange(n_required, dtype=np.int32)
    counts = np.full(n_required + 1, UNLISTED, np.int32)
    counts[0], counts[-1] = narrowed.whole.n_baskets, tree.counts[0] * narrowed.lists_required
    tree = PrefixTree(
        np.concatenate([chain[:1], chain, tree.parents[1:] + n_required]),
        np.concatenate([chain[:1], len(codes) - 1 - chain, tree.items[1:]]),
        np.concatenate([counts, tree.counts[1:]]),
    )
    if narrowed.query.kind == "generators":
        _unlist_if_required_is_spare(tree, ranking_of(codes, narrowed.whole.counts), narrowed, job)
    return tree, codes


def _unlist_if_required_is_spare(
    tree: PrefixTree, ranking: Ranking, narrowed: Narrowed, job: Job
) -> None:
    """A generator must also need each required item, which only the other rows can show."""
    for rank in range(ranking.n_items - len(narrowed.required), ranking.n_items):
        nodes = 1 + np.flatnonzero(tree.counts[1:]).astype(np.int32)
        smaller = without(spell(tree, nodes), np.full(len(nodes), rank, np.int32))
        subsets, places = tree_of_sets(smaller)
        counts = count_tree(narrowed.whole, ranking, subsets, job)[places]
        tree.counts[nodes[counts == tree.counts[nodes]]] = UNLISTED
