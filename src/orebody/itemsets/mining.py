"""Answering a query: the steps that every algorithm shares, before and after its own."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

from orebody.data.arrays import Ints
from orebody.data.baskets import Baskets
from orebody.data.errors import LimitError
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.data.shards import Shards
from orebody.itemsets.constraints import Narrowed, narrow, widen
from orebody.itemsets.eclat.driver import eclat
from orebody.itemsets.passes import ENTRY_BYTES, Survey
from orebody.itemsets.prefix_trees import empty_tree, n_listed, only
from orebody.itemsets.query import Query, check_results
from orebody.itemsets.ranking import Census, Ranking
from orebody.itemsets.selection import after_engine, for_classic, for_engine, select
from orebody.itemsets.top import most_frequent, search_top
from orebody.runtime.job import Job
from orebody.runtime.memory import format_size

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
    if query.top and _is_roundabout(baskets, query):
        return _mine_top_by_steps(baskets, query, job)
    narrowed = _narrowed(baskets, query, job)
    census, ranking, rest = narrowed[:3]
    min_count = rest.min_count
    stats: Stats = {"cycles": 0} if query.miner else {}
    if not narrowed.has_search:
        tree = empty_tree(census.n_baskets)
    elif isinstance(census, Survey):
        from orebody.itemsets.stored.search import mine_shards

        tree, stats = mine_shards(census, ranking, rest, job)
    elif query.top:
        ranking, search = search_top(census, ranking, rest, job)
        tree, min_count, stats = search.tree(), search.min_count, {"nodes": search.n_nodes}
    elif query.algorithm in ENGINES:
        search = eclat(census, ranking, for_engine(rest), job)
        tree, stats = search.tree(), {"nodes": search.n_nodes}
        del search
        tree = after_engine(tree, rest, job)
    else:
        algorithm: Algorithm = query.miner or _classic(query.algorithm)
        tree, stats = algorithm(census, ranking, for_classic(rest), job)
        tree = select(tree, rest, job)
    tree, codes = widen(tree, ranking, narrowed, job)
    # A device heeds `one_of` only in its ranking, and counts every itemset for the rules' sides.
    is_narrowed = query.require or (query.one_of and not query.miner)
    complete = query.kind == "all" and query.min_size == 1 and not is_narrowed
    if not complete:
        tree = only(tree, tree.counts != UNLISTED)
    check_results(n_listed(tree), query.max_results)
    name = "eclat" if query.algorithm in ENGINES else query.algorithm
    common = {"algorithm": name, "min_count": min_count, "frequent_items": ranking.n_items}
    return Mined(tree, codes, complete, min_count, common | stats)


def count(baskets: Baskets, query: Query, job: Job) -> int:
    """The number of itemsets that a query asks for. The engine stores none where it can."""
    if _is_roundabout(baskets, query):
        return n_listed(mine(baskets, query, job).tree)
    if query.top:
        query = replace(query, top=0, min_count=top_count(baskets, query, job))
    narrowed = _narrowed(baskets, query, job)
    census, ranking, rest = narrowed[:3]
    n_itemsets = int(narrowed.lists_required)
    if narrowed.has_search and isinstance(census, Survey):
        from orebody.itemsets.stored.search import count_in_shards

        n_itemsets += count_in_shards(census, ranking, rest, job)
    elif narrowed.has_search and isinstance(census, Census):
        n_itemsets += eclat(census, ranking, rest, job, keep=False).n_itemsets
    check_results(n_itemsets, query.max_results)
    return n_itemsets


def splits(query: Query) -> bool:
    """Whether a query's algorithm works on shards, and so past memory and on a cluster."""
    return not query.miner and query.algorithm in (*ENGINES, "partition")


def _is_roundabout(baskets: Baskets, query: Query) -> bool:
    """Whether one search by the engine does not answer a query."""
    by_steps = query.top > 0 and (len(query.require) > 0 or isinstance(baskets.rows, Shards))
    return query.algorithm not in ENGINES or query.kind == "generators" or by_steps


def top_count(baskets: Baskets, query: Query, job: Job) -> int:
    """The highest count that `top` itemsets reach, or `min_count` if there are fewer.

    The required items alone are not counted, and some that are not generators may be. For shards
    it is a guess from a sample.
    """
    narrowed = narrow(baskets, query, job)
    if narrowed.has_search and isinstance(narrowed.census, Survey):
        from orebody.itemsets.stored.top import guess_top

        return guess_top(narrowed, job).min_count
    if narrowed.has_search and isinstance(narrowed.census, Census):
        search = search_top(narrowed.census, narrowed.ranking, narrowed.query, job, keep=False)[1]
        if search.n_itemsets >= query.top:
            return search.min_count
    return query.min_count


def _classic(name: str) -> Any:
    module, function = CLASSICS[name]
    return getattr(import_module(f"orebody.itemsets.{module}"), function)


def _mine_top_by_steps(baskets: Baskets, query: Query, job: Job) -> Mined:
    """Let the engine propose a threshold, and lower it until `top` itemsets reach it."""

    def attempt(min_count: int) -> Mined | None:
        mined = mine(baskets, replace(query, top=0, min_count=min_count, max_results=None), job)
        return mined if n_listed(mined.tree) >= query.top or min_count == query.min_count else None

    n_proposed = query.top * (2 if query.kind == "generators" else 1)
    if isinstance(baskets.rows, Shards):
        from orebody.itemsets.stored.top import descend

        mined = descend(narrow(baskets, replace(query, top=n_proposed), job), query, attempt, job)
    else:
        while not (found := attempt(top_count(baskets, replace(query, top=n_proposed), job))):
            n_proposed *= 4
        mined = found
    tree, min_count = most_frequent(mined.tree, query.top, mined.min_count)
    check_results(n_listed(tree), query.max_results)
    return mined._replace(
        tree=tree, min_count=min_count, stats=mined.stats | {"min_count": min_count}
    )


def _narrowed(baskets: Baskets, query: Query, job: Job) -> Narrowed:
    """`narrow`, with shards loaded if they fit once their infrequent items are left out."""
    narrowed = narrow(baskets, query, job)
    if not isinstance(survey := narrowed.census, Survey) or not narrowed.has_search:
        return narrowed
    n_bytes = ENTRY_BYTES * survey.size(narrowed.ranking)
    if n_bytes <= job.resources.memory and not job.resources.executor:
        from orebody.itemsets.stored.parts import sample

        return narrowed._replace(census=sample(survey, narrowed.ranking, 1, job))
    if not splits(query):
        raise LimitError(
            f"{'This device' if query.miner else 'This algorithm'} needs the "
            f"baskets in memory, in about {format_size(n_bytes)}. Raise `memory=` or the "
            "threshold, or take the default, which works past memory."
        )
    return narrowed
