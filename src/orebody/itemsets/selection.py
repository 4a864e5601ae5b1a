"""What to ask an algorithm for, and how to pick the wanted kind and sizes from its answer."""

from dataclasses import replace

from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.lattice import of_kind
from orebody.itemsets.prefix_trees import node_sizes, only
from orebody.itemsets.query import ANY_SIZE, Query
from orebody.runtime.job import Job


def for_engine(query: Query) -> Query:
    """The engine finds generators among other itemsets, and their subsets tell them apart."""
    return replace(query, min_size=1, max_results=None) if query.kind == "generators" else query


def after_engine(tree: PrefixTree, query: Query, job: Job) -> PrefixTree:
    return select(tree, query, job) if query.kind == "generators" else tree


def for_classic(query: Query) -> Query:
    """The query for every itemset that `select` must see."""
    looks_above = query.kind in ("closed", "maximal")
    return Query(
        query.min_count,
        max_size=min(query.max_size + looks_above, ANY_SIZE),
        max_results=query.max_results if _lists_all(query) else None,
    )


def _lists_all(query: Query) -> bool:
    return query.kind == "all" and query.min_size == 1


def select(tree: PrefixTree, query: Query, job: Job) -> PrefixTree:
    """Keep the nodes of the wanted kind and sizes."""
    if _lists_all(query):
        return tree
    sizes = node_sizes(tree)
    wanted = (sizes >= query.min_size) & (sizes <= query.max_size)
    if query.kind != "all":
        job.begin(f"Finding the {query.kind}")
        wanted &= of_kind(tree, query.kind, job)
    return only(tree, wanted)
