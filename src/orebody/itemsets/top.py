"""The k most frequent itemsets, by a search whose threshold rises as it finds them."""

from dataclasses import replace

import numpy as np

from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.itemsets.eclat import mask_rows
from orebody.itemsets.eclat.driver import Traversal, eclat
from orebody.itemsets.prefix_trees import only
from orebody.itemsets.query import ANY_SIZE, Query
from orebody.itemsets.ranking import Census, Ranking, ranking_of
from orebody.runtime.job import Job

DENSE = 0.4
"""Where the commonest items have this mean support, the answer may well lie among them."""


def search_top(
    census: Census, ranking: Ranking, query: Query, job: Job, *, keep: bool = True
) -> tuple[Ranking, Traversal]:
    """Search with no more items than can be in the answer, and return them too."""
    query = replace(query, min_count=max(query.min_count, _sure_count(census, ranking, query)))
    head = ranking.counts[: min(3 * query.top.bit_length() + query.min_size, mask_rows.MOST_ITEMS)]
    if (
        _n_reaching(ranking, query.min_count) > len(head)
        and head.mean() >= DENSE * census.rows.n_rows
    ):
        commonest = ranking_of(ranking.codes[: len(head)], census.counts)
        search = eclat(census, commonest, query, job, keep=keep)
        if search.n_itemsets >= query.top:
            if search.min_count > ranking.counts[len(head)]:
                return commonest, search
            if _is_monotone(query):
                query = replace(query, min_count=search.min_count)
    ranking = ranking_of(ranking.codes[: _n_reaching(ranking, query.min_count)], census.counts)
    return ranking, eclat(census, ranking, query, job, keep=keep)


def _is_monotone(query: Query) -> bool:
    """Whether more items can only add itemsets. They can lengthen a closed set past `max_size`."""
    return query.kind != "closed" or query.max_size == ANY_SIZE


def _n_reaching(ranking: Ranking, min_count: int) -> int:
    return int(np.count_nonzero(ranking.counts >= min_count))


def _sure_count(census: Census, ranking: Ranking, query: Query) -> int:
    """A count that `top` itemsets surely reach, known from the items' counts alone."""
    if query.kind == "closed" or query.min_size > 1:
        return 1
    sure = int(ranking.counts[query.top - 1]) if query.top <= ranking.n_items else 1
    size = query.top.bit_length()
    if query.kind == "all" and size <= min(ranking.n_items, query.max_size):
        # Every subset of the commonest items is in all rows but those that lack one of them.
        n_rows = census.rows.n_rows
        sure = max(sure, n_rows - int((n_rows - ranking.counts[:size]).sum()))
    return sure


def most_frequent(tree: PrefixTree, top: int, min_count: int) -> tuple[PrefixTree, int]:
    """The `top` most frequent itemsets of a tree, with all ties, and their lowest count."""
    counts = tree.counts[1:][tree.counts[1:] != UNLISTED]
    if len(counts):
        place = max(len(counts) - top, 0)
        min_count = int(np.partition(counts, place)[place])
    return only(tree, tree.counts >= min_count), min_count
