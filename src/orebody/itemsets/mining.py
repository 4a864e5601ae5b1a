"""Answering a query: the steps that every algorithm shares, before and after its own."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

from orebody.data.arrays import Ints
from orebody.data.baskets import Baskets
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.itemsets.constraints import Narrowed, narrow, widen
from orebody.itemsets.eclat.driver import eclat
from orebody.itemsets.lattice import of_kind
from orebody.itemsets.prefix_trees import empty_tree, n_listed, node_sizes, only
from orebody.itemsets.query import ANY_SIZE, Query, check_results
from orebody.itemsets.ranking import Census, Ranking
from orebody.itemsets.top import most_frequent, search_top
from orebody.runtime.job import Job

Stats = dict[str, Any]
Algorithm = Callable[[Census, Ranking, Query, Job], tuple[PrefixTree, Stats]]
"""Gives the complete tree of the itemsets that reach `min_count`, up to `max_size`."""

ENGINES = ("auto", "eclat")
CLASSICS: dict[str, tuple[str, str]] = {
    "apriori": ("levelwise.driver", "apriori"),
    "dhp": ("levelwise.dhp", "dhp"),
    "partition": ("partition", "partition"),
    "fpgrowth": ("fpgrowth.driver", "fpgrowth"),
}
"""Each other algorithm's module and function. They are imported only when asked for."""


class Mined(NamedTuple):
    """The answer to a query."""

    tree: PrefixTree
    codes: Ints  # by rank
    complete: bool
    min_count: int
    stats: Stats


def mine(baskets: Baskets, query: Query, job: Job) -> Mined:
    """The itemsets that a query asks for."""
    if query.top and _is_roundabout(query):
        return _mine_top_by_steps(baskets, query, job)
    narrowed = narrow(baskets, query, job)
    rest = narrowed.query
    ranking, min_count = narrowed.ranking, rest.min_count
    stats: Stats = {}
    if not narrowed.has_search:
        tree = empty_tree(narrowed.census.rows.n_rows)
    elif query.top:
        ranking, search = search_top(narrowed.census, ranking, rest, job)
        tree, min_count, stats = search.tree(), search.min_count, {"nodes": search.n_nodes}
    elif query.algorithm in ENGINES:
        tree, stats = _with_engine(narrowed, job)
    else:
        tree, stats = _with_classic(narrowed, job)
    tree, codes = widen(tree, ranking, narrowed, job)
    complete = query.kind == "all" and query.min_size == 1 and not (query.require or query.one_of)
    if not complete:
        tree = only(tree, tree.counts != UNLISTED)
    check_results(n_listed(tree), query.max_results)
    algorithm = "eclat" if query.algorithm in ENGINES else query.algorithm
    common = {"algorithm": algorithm, "min_count": min_count, "frequent_items": ranking.n_items}
    return Mined(tree, codes, complete, min_count, common | stats)


def count(baskets: Baskets, query: Query, job: Job) -> int:
    """The number of itemsets that a query asks for. The engine stores none where it can."""
    if _is_roundabout(query):
        return n_listed(mine(baskets, query, job).tree)
    if query.top:
        query = replace(query, top=0, min_count=top_count(baskets, query, job))
    narrowed = narrow(baskets, query, job)
    n_itemsets, rest = int(narrowed.lists_required), narrowed.query
    if narrowed.has_search:
        n_itemsets += eclat(narrowed.census, narrowed.ranking, rest, job, keep=False).n_itemsets
    check_results(n_itemsets, query.max_results)
    return n_itemsets


def _is_roundabout(query: Query) -> bool:
    """Whether one search by the engine does not answer a query."""
    with_required = query.top > 0 and len(query.require) > 0
    return query.algorithm not in ENGINES or query.kind == "generators" or with_required


def top_count(baskets: Baskets, query: Query, job: Job) -> int:
    """The highest count that `top` itemsets reach, or `min_count` if there are fewer.

    The required items alone are not counted, and some that are not generators may be.
    """
    narrowed = narrow(baskets, query, job)
    if narrowed.has_search:
        search = search_top(narrowed.census, narrowed.ranking, narrowed.query, job, keep=False)[1]
        if search.n_itemsets >= query.top:
            return search.min_count
    return query.min_count


def _with_engine(narrowed: Narrowed, job: Job) -> tuple[PrefixTree, Stats]:
    query = narrowed.query
    if query.kind == "generators":
        query = replace(query, min_size=1, max_results=None)
    search = eclat(narrowed.census, narrowed.ranking, query, job)
    tree, stats = search.tree(), {"nodes": search.n_nodes}
    del search
    return _select(tree, narrowed.query, job) if query.kind == "generators" else tree, stats


def _with_classic(narrowed: Narrowed, job: Job) -> tuple[PrefixTree, Stats]:
    query = narrowed.query
    algorithm: Algorithm = query.miner or _classic(query.algorithm)
    lists_all = query.kind == "all" and query.min_size == 1
    looks_above = query.kind in ("closed", "maximal")
    everything = Query(
        query.min_count,
        max_size=min(query.max_size + looks_above, ANY_SIZE),
        max_results=query.max_results if lists_all else None,
    )
    tree, stats = algorithm(narrowed.census, narrowed.ranking, everything, job)
    return tree if lists_all else _select(tree, query, job), stats


def _classic(name: str) -> Any:
    module, function = CLASSICS[name]
    return getattr(import_module(f"orebody.itemsets.{module}"), function)


def _select(tree: PrefixTree, query: Query, job: Job) -> PrefixTree:
    """Keep the nodes of the wanted kind and sizes."""
    sizes = node_sizes(tree)
    wanted = (sizes >= query.min_size) & (sizes <= query.max_size)
    if query.kind != "all":
        job.begin(f"Finding the {query.kind}")
        wanted &= of_kind(tree, query.kind, job)
    return only(tree, wanted)


def _mine_top_by_steps(baskets: Baskets, query: Query, job: Job) -> Mined:
    """Let the engine propose a threshold, and lower it until `top` itemsets reach it."""
    n_proposed = query.top * (2 if query.kind == "generators" else 1)
    while True:
        min_count = top_count(baskets, replace(query, top=n_proposed), job)
        mined = mine(baskets, replace(query, top=0, min_count=min_count, max_results=None), job)
        if n_listed(mined.tree) >= query.top or min_count == query.min_count:
            break
        n_proposed *= 4
    tree, min_count = most_frequent(mined.tree, query.top, min_count)
    check_results(n_listed(tree), query.max_results)
    return mined._replace(
        tree=tree, min_count=min_count, stats=mined.stats | {"min_count": min_count}
    )
