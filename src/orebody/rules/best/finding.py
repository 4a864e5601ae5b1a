"""From baskets to the best rules, as a tree and arrays."""

from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.baskets import Baskets
from orebody.data.prefix_tree import PrefixTree
from orebody.data.rows import Rows, stacked
from orebody.itemsets.passes import census_of
from orebody.itemsets.prefix_trees import tree_of_sets
from orebody.itemsets.ranking import Census, Ranking, rank_items
from orebody.rules.best.board import NO_ITEM, BestQuery
from orebody.rules.best.index import index_of
from orebody.rules.best.search import Search
from orebody.rules.best.soundness import BOTH, X_COUNT, X, Y
from orebody.rules.generation import RuleArrays
from orebody.runtime.job import Job


class Best(NamedTuple):
    """The rules in order, over a tree whose rank r is the item `codes[r]`."""

    tree: PrefixTree
    codes: Ints
    arrays: RuleArrays
    n_items: int  # in some baskets but not all
    could_pass: bool  # whether any count at all could be significant in so few baskets
    stats: dict[str, Any]


def find_best(baskets: Baskets, query: BestQuery, job: Job) -> Best:
    """The best sound rules, one for each itemset."""
    census = census_of(baskets.rows, len(baskets.items), job)
    counts = census.counts.copy()
    counts[list(query.exclude)] = 0
    counts[counts == len(baskets)] = 0
    ranking = rank_items(counts, 1)
    rules, could_pass, levels = np.zeros((0, X + 1), np.int64), False, []
    if ranking.n_items > 1:
        if isinstance(census, Census):
            index = index_of(census.rows, ranking, job)
            search = Search(index, int(np.diff(index.rows.starts).max()), ranking, query, job)
        else:
            from orebody.rules.best.stored import StoredSearch

            search = StoredSearch(baskets, census, ranking, query, job)
        rules, could_pass, levels = search.run(), search.could_pass, search.levels
    tree, arrays = _as_tree(rules, ranking, len(baskets))
    stats = {"items": ranking.n_items, "levels": levels}
    return Best(tree, ranking.codes, arrays, ranking.n_items, could_pass, stats)


def _as_tree(rules: Longs, ranking: Ranking, n_baskets: int) -> tuple[PrefixTree, RuleArrays]:
    left = np.sort(np.where(rules[:, X:] == NO_ITEM, NO_ITEM, ranking.ranks[rules[:, X:]]))
    right, held = ranking.ranks[rules[:, Y]], left != NO_ITEM
    antecedents = Rows(np.append(0, np.cumsum(held.sum(axis=1))), left[held])
    tree, nodes = tree_of_sets(stacked([antecedents, Rows(np.arange(len(rules) + 1), right)]))
    tree.counts[0] = n_baskets
    tree.counts[nodes] = np.concatenate([rules[:, X_COUNT], ranking.counts[right]])
    both = rules[:, BOTH].astype(np.int32)
    return tree, RuleArrays(nodes[: len(rules)], nodes[len(rules) :], both)
