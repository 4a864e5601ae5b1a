"""`mine_itemsets` and `count_itemsets`."""

from dataclasses import replace
from typing import Any

from orebody.api.advice import advising, noted, why_no_itemsets
from orebody.api.devices import with_device
from orebody.api.questions import check_threshold, shape_of, threshold, with_items
from orebody.data.baskets import Baskets
from orebody.data.labels import Items
from orebody.itemsets import mining
from orebody.itemsets.family import Family
from orebody.itemsets.query import ANY_SIZE, Query
from orebody.readers.baskets import read_baskets
from orebody.results.itemsets import Itemsets
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources


def mine_itemsets(
    baskets: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    top: int | None = None,
    kind: str = "all",
    algorithm: str = "auto",
    min_size: int = 1,
    max_size: int | None = None,
    require: Items | None = None,
    exclude: Items | None = None,
    max_results: int | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    device: str = "cpu",
    progress: bool | None = None,
) -> Itemsets:
    """Find every frequent itemset. Give one of `min_support`, `min_count` and `top`.

    Args:
        baskets: `Baskets`, or anything that `read_baskets` takes.
        min_support: The least share of the baskets that must hold an itemset.
        min_count: The least number of baskets that must hold an itemset.
        top: Find this many of the most frequent itemsets, and all that tie with the last.
        kind: "all"; "closed" (no superset has the same count); "maximal" (no superset is
            frequent); or "generators" (no subset has the same count).
        algorithm: "auto" or "eclat", which is the fastest; "apriori", "dhp", "partition" or
            "fpgrowth". All give the same result.
        min_size: The fewest items in an itemset.
        max_size: The most items in an itemset.
        require: Items that every itemset must hold.
        exclude: Items to treat as if no basket held them.
        max_results: Raise `LimitError` if there are more itemsets than this.
        threads: How many cores to use; all by default.
        memory: The budget, in bytes or as "2GB"; half of what is available by default.
        device: "cpu".
        progress: Whether long work shows a bar; by default only in a terminal or notebook.

    Raises:
        InputError: If the baskets cannot be read, or an option is out of range.
        LimitError: If the result would not fit. The message names options that would.

    >>> mine_itemsets([["tea", "milk"], ["tea", "milk", "jam"], ["tea"]], min_support=0.5)
    3 itemsets from 3 baskets, with a count of 2 or more
    count  support  itemset
        3  100.00%  {tea}
        2   66.67%  {milk}
        2   66.67%  {milk, tea}
    """
    baskets, query, resources = _ask(**locals())
    with advising(baskets, query, resources), Job(resources, "Mining") as job:
        mined = mining.mine(baskets, query, job)
    every_closed = (
        kind == "closed"
        and query.min_size == 1
        and query.max_size == ANY_SIZE
        and not query.require
    )
    family = Family(mined.tree, mined.codes, baskets.items, baskets, mined.complete, every_closed)
    itemsets = Itemsets(family, kind, mined.min_count, resources, mined.stats)
    if not len(itemsets):
        itemsets.notes = noted(why_no_itemsets(baskets, query))
    return itemsets


def count_itemsets(
    baskets: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    top: int | None = None,
    kind: str = "all",
    algorithm: str = "auto",
    min_size: int = 1,
    max_size: int | None = None,
    require: Items | None = None,
    exclude: Items | None = None,
    max_results: int | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    device: str = "cpu",
    progress: bool | None = None,
) -> int:
    """The number of itemsets that `mine_itemsets` would give for the same arguments.

    The default algorithm stores none of them, except for generators, and has no largest number.

    >>> count_itemsets([range(70)], min_count=1) == 2**70 - 1
    True
    """
    baskets, query, resources = _ask(**locals())
    with Job(resources, "Counting") as job:
        return mining.count(baskets, query, job)


def _ask(baskets: Any, **given: Any) -> tuple[Baskets, Query, Resources]:
    """Check the options, and only then read the baskets."""

    def chosen(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names}

    check_threshold(**chosen("min_support", "min_count", "top"))
    query = shape_of(**chosen("kind", "algorithm", "min_size", "max_size", "top", "max_results"))
    resources = Resources(**chosen("threads", "memory", "progress"))
    query = with_device(query, given["device"])
    baskets = read_baskets(baskets, **chosen("threads", "progress"))
    min_count = threshold(**chosen("min_support", "min_count"), n_baskets=len(baskets))
    query = with_items(replace(query, min_count=min_count), baskets, **chosen("require", "exclude"))
    return baskets, query, resources
