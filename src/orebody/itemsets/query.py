"""What is asked of a miner, in terms of counts and item codes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from orebody.data.errors import LimitError
from orebody.data.prefix_tree import MOST_NODES, NODE_BYTES
from orebody.runtime.memory import format_size
from orebody.runtime.resources import Resources

KINDS = ("all", "generators", "closed", "maximal")
ANY_SIZE = 2**31 - 1
MOST_MIN_SIZE = 1000
"""It bounds how deep the search recurses."""


@dataclass(frozen=True)
class Query:
    """Which itemsets are wanted. Items are the baskets' codes."""

    min_count: int
    kind: str = "all"
    min_size: int = 1
    max_size: int = ANY_SIZE
    max_results: int | None = None
    top: int = 0  # if not 0, `min_count` rises for as long as this many itemsets reach it
    algorithm: str = "auto"
    miner: Callable[..., Any] | None = None  # a device's own `mining.Algorithm` of that name
    require: tuple[int, ...] = ()
    exclude: tuple[int, ...] = ()
    one_of: tuple[int, ...] = ()  # if any, each itemset holds at least one of these


class TooManyError(LimitError):
    """A result passed a limit. The front door adds advice that would work."""


def after_prefix(query: Query, n_items: int) -> Query:
    """The query for what may be added to a prefix of so many items."""
    max_size = query.max_size - n_items * (query.max_size != ANY_SIZE)
    return replace(query, min_size=max(query.min_size - n_items, 1), max_size=max_size)


def least_count(support: float, n_baskets: int) -> int:
    """The least count c, 1 or more, for which `c / n_baskets >= support` in floating point.

    >>> least_count(0.14, 50), least_count(7 / 41, 41)
    (7, 7)
    """
    count = max(math.floor(support * n_baskets) - 1, 1)
    while n_baskets and count / n_baskets < support:
        count += 1
    return count


def check_results(n_found: int, max_results: int | None, noun: str = "itemsets") -> None:
    """Refuse a result that has passed the number that the user allows."""
    if max_results is not None and n_found > max_results:
        raise TooManyError(f"There are more than {max_results:,} {noun} (`max_results=`).")


def check_room(
    n_found: int, resources: Resources, each: int = NODE_BYTES, noun: str = "itemsets"
) -> None:
    """Refuse a result that, at `each` bytes apiece, has outgrown the memory budget."""
    if n_found * each > resources.memory:
        room = f"fit in {format_size(resources.memory)} (`memory=`)"
    elif n_found > MOST_NODES:
        room = "one result can hold"
    else:
        return
    size = f"{n_found:,}" if n_found < 10**15 else f"10^{math.floor(math.log10(n_found))}"
    raise TooManyError(f"There are at least {size} {noun}, more than {room}.")
