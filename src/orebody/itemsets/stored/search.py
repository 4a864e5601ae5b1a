"""Choosing how to split the search."""

from contextlib import suppress
from typing import Any

from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.passes import Survey
from orebody.itemsets.prefix_trees import n_listed
from orebody.itemsets.query import Query, TooManyError
from orebody.itemsets.ranking import Ranking
from orebody.itemsets.selection import after_engine, for_classic, for_engine, select
from orebody.itemsets.stored.classes import by_classes
from orebody.itemsets.stored.parts import by_rows
from orebody.runtime.job import Job


def mine_shards(
    survey: Survey, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]]:
    """The itemsets of the wanted kind and sizes, and stats."""
    if partitioned := _partitioned(survey, ranking, query, job):
        return partitioned
    tree, _, n_groups = by_classes(survey, ranking, for_engine(query), job)
    return after_engine(tree, query, job), {"algorithm": "eclat", "groups": n_groups}


def count_in_shards(survey: Survey, ranking: Ranking, query: Query, job: Job) -> int:
    """Their number, which may be more than could be stored."""
    if partitioned := _partitioned(survey, ranking, query, job):
        return n_listed(partitioned[0])
    return by_classes(survey, ranking, query, job, keep=False)[1]


def _partitioned(
    survey: Survey, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]] | None:
    """Partition is quicker, but must hold every frequent itemset to tell which are of a kind."""
    if query.algorithm != "eclat" and (found := by_rows(survey, ranking, for_classic(query), job)):
        with suppress(TooManyError):
            return select(found[0], query, job), {"algorithm": "partition"} | found[1]
    return None
