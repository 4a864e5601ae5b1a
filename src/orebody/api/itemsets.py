"""`mine_itemsets` and `count_itemsets`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from orebody.api.advice import advising, noted, why_no_itemsets
from orebody.api.devices import with_device
from orebody.api.questions import Share, check_threshold, shape_of, threshold, with_items
from orebody.api.sources import baskets_from, check_reading, check_splits, mining_job
from orebody.data.baskets import Baskets
from orebody.data.labels import Items
from orebody.itemsets import mining
from orebody.itemsets.family import Family
from orebody.itemsets.query import ANY_SIZE, Query
from orebody.results.itemsets import Itemsets
from orebody.runtime.files import FilePath
from orebody.runtime.resources import Resources


def mine_itemsets(
    baskets: Any,
    *,
    min_support: Share | None = None,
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
    scratch: FilePath | None = None,
    executor: Any = None,
    device: str = "cpu",
    core_size: int | None = None,
    vcd: FilePath | None = None,
    port: str | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Itemsets:
    """Find every frequent itemset. Give one of `min_support`, `min_count` and `top`.

    Args:
        baskets: `Baskets`, or anything that `read_baskets` takes. Its options may be passed here.
        min_support: The least share of the baskets that must hold an itemset: 0.01 or "1%".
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
            Baskets that are past it are mined from disk.
        scratch: The folder for that; `TMPDIR` or /var/tmp by default.
        executor: A Dask `Client` or an `Executor`, whose workers all see `scratch`.
        device: "cpu", or an FPGA core: "fpga:systolic", "fpga:cam", "fpga:happi", "fpga:tree" or
            "fpga:bitvector". Then `.stats["cycles"]` has the core's clock cycles.
        core_size: How many cells, blocks, items or lanes the core has.
        vcd: A file for the simulated core's waveforms.
        port: The serial port of a board that holds the core. Without it, the core is simulated.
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
    check_reading(reading, mine_itemsets)
    with (
        _asked(**locals()) as (baskets, query, resources),
        advising(baskets, query, resources),
        mining_job(baskets, query, resources, "Mining") as arguments,
    ):
        mined = mining.mine(*arguments)
    every_closed = (
        kind == "closed"
        and query.min_size == 1
        and query.max_size == ANY_SIZE
        and not query.require
    )
    family = Family(mined.tree, mined.codes, baskets.items, baskets, mined.complete, every_closed)
    itemsets = Itemsets(family, kind, mined.min_count, resources.here(), mined.stats)
    if not len(itemsets):
        itemsets.notes = noted(why_no_itemsets(baskets, query, resources))
    return itemsets


def count_itemsets(
    baskets: Any,
    *,
    min_support: Share | None = None,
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
    scratch: FilePath | None = None,
    executor: Any = None,
    device: str = "cpu",
    core_size: int | None = None,
    vcd: FilePath | None = None,
    port: str | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> int:
    """The number of itemsets that `mine_itemsets` would give for the same arguments.

    The default algorithm stores none of them, except for generators, and has no largest number.

    >>> count_itemsets([range(70)], min_count=1) == 2**70 - 1
    True
    """
    check_reading(reading, count_itemsets)
    with _asked(**locals()) as asked, mining_job(*asked, "Counting") as arguments:
        return mining.count(*arguments)


@contextmanager
def _asked(
    baskets: Any, reading: dict[str, Any], **given: Any
) -> Iterator[tuple[Baskets, Query, Resources]]:
    """Check the options, and only then read the baskets."""

    def chosen(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names}

    check_threshold(**chosen("min_support", "min_count", "top"))
    query = shape_of(**chosen("kind", "algorithm", "min_size", "max_size", "top", "max_results"))
    resources = Resources(**chosen("threads", "memory", "scratch", "executor", "progress"))
    query = with_device(query, **chosen("device", "core_size", "vcd", "port"))
    check_splits(query, resources)
    with baskets_from(baskets, reading, resources) as baskets:
        min_count = threshold(**chosen("min_support", "min_count"), n_baskets=len(baskets))
        query = replace(query, min_count=min_count)
        yield baskets, with_items(query, baskets, **chosen("require", "exclude")), resources
