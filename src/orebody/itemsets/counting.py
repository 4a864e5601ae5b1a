"""Counting given itemsets in the baskets."""

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.prefix_trees import spell
from orebody.itemsets.ranking import Census, Ranking
from orebody.runtime.job import Job


def count_tree(census: Census, ranking: Ranking, tree: PrefixTree, job: Job) -> Ints:
    """The number of rows that hold each node of an ordered tree."""
    rows, sets = census.rows, spell(tree, np.arange(tree.n_nodes, dtype=np.int32))
    holds = np.zeros((ranking.n_items + 1, rows.n_rows), np.bool_)
    holds[ranking.ranks[rows.codes], np.repeat(np.arange(rows.n_rows), np.diff(rows.starts))] = True
    members = np.split(sets.codes, sets.starts[1:-1])
    return np.array([holds[items].all(axis=0).sum() for items in members], np.int32)
