"""What to tell a user whose question has no answer, or one too large to give."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from decimal import ROUND_DOWN, Context
from math import comb

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.baskets import Baskets
from orebody.data.errors import LimitError
from orebody.data.prefix_tree import MOST_NODES, NODE_BYTES
from orebody.data.reading import quoted
from orebody.data.rows import Rows
from orebody.data.text import counted
from orebody.itemsets import mining
from orebody.itemsets.passes import census_of
from orebody.itemsets.query import Query, TooManyError
from orebody.rules.generation import RULE_BYTES
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

log = logging.getLogger("orebody")

TRIAL_SECONDS = 0.2
"""How long a search may take that only looks for options that would work."""

COMFORTABLE = 100_000
"""About how many itemsets a suggested threshold gives. For rules it is a tenth of that."""


def item_counts(baskets: Baskets, resources: Resources) -> Longs:
    """The number of baskets that hold each item."""
    with Job(resources, "Counting items") as job:
        return census_of(baskets.rows, len(baskets.items), job).counts.copy()


def why_no_itemsets(baskets: Baskets, query: Query, resources: Resources) -> str:
    """Why a query found nothing, with the highest support that there is."""
    counts = item_counts(baskets, resources)
    counts[list(query.exclude)] = 0
    if not counts.any():
        return f"No basket holds an item{' that is not excluded' * bool(query.exclude)}."
    code, n_baskets = int(counts.argmax()), len(baskets)
    highest = (
        f"The highest support is {_percent(int(counts[code]), n_baskets)}: "
        f"{quoted(baskets.items[code])} is in {counts[code]:,} of {counted(n_baskets, 'basket')}."
    )
    which = "itemset" if counts[code] < query.min_count else "itemset that meets the other options"
    return f"No {which} is in {counted(query.min_count, 'basket')} or more. {highest}"


def highest_pair(baskets: Baskets, exclude: tuple[int, ...], resources: Resources) -> Iterator[str]:
    """A sentence with the highest support of two items, if that is soon found."""
    if isinstance(baskets.rows, Rows):
        with suppress(LimitError, TimeoutError), _trial(resources) as job:
            pairs = Query(1, min_size=2, max_size=2, exclude=exclude)
            count = mining.top_count(baskets, replace(pairs, top=1), job)
            if count > 1 or mining.count(baskets, pairs, job):
                support, n_holding = _percent(count, len(baskets)), counted(count, "basket")
                yield f"The highest support of a pair is {support}, or {n_holding}."


def _trial(resources: Resources) -> Job:
    return Job(resources.here(quiet=True), "", seconds=TRIAL_SECONDS)


def _percent(count: int, n_baskets: int) -> str:
    """Rounded down, so that it finds the itemset when it is given as the threshold.

    >>> _percent(3195, 3196), _percent(2, 3), _percent(1, 5)
    ('99.9%', '66.6%', '20%')
    """
    return f"{Context(3, ROUND_DOWN).divide(100 * count, n_baskets):f}%"


def noted(*notes: str) -> tuple[str, ...]:
    """Log why a result is empty, for it would go unseen in a script, and keep that for it.

    Only the first note goes into a report, so the others may depend on the time or the place.
    """
    log.warning("%s", " ".join(notes))
    return notes


@contextmanager
def advising(
    baskets: Baskets, query: Query, resources: Resources, *, for_rules: bool = False
) -> Iterator[None]:
    """Add, to the refusal of too many itemsets, options that would work."""
    try:
        yield
        return
    except TooManyError as error:
        refusal = str(error)  # The error's frames hold the memory that the trials need.
    room = min(resources.memory // (RULE_BYTES if for_rules else 2 * NODE_BYTES), MOST_NODES)
    room = room if query.max_results is None else min(room, query.max_results)
    plain = replace(query, max_results=None, algorithm="auto", miner=None, one_of=(), top=0)
    options = [
        *_higher_count(
            baskets, plain, min(room, COMFORTABLE // (10 if for_rules else 1)), resources
        ),
        *_lower_size(item_counts(baskets, resources), plain, room, for_rules),
        *(() if for_rules else _closed_instead(baskets, plain, room, resources)),
    ]
    advice = (
        f"These would work: {'; '.join(options)}."
        if options
        else "Raise the threshold, or set `max_size=`."
    )
    raise LimitError(f"{refusal} {advice}")


def _higher_count(
    baskets: Baskets, query: Query, n_wanted: int, resources: Resources
) -> Iterator[str]:
    if query.kind != "maximal" and n_wanted:
        with suppress(LimitError, TimeoutError), _trial(resources) as job:
            min_count = mining.top_count(baskets, replace(query, top=n_wanted), job) + 1
            if min_count <= mining.top_count(baskets, replace(query, top=1), job):
                yield f"`min_count={min_count}`"


def _lower_size(counts: Longs, query: Query, room: int, for_rules: bool) -> Iterator[str]:
    """The largest size that fits even if every set of the frequent items is frequent."""
    n_items = int(np.count_nonzero(counts >= query.min_count))
    n_results = largest = 0
    for size in range(1, min(query.max_size, n_items)):
        n_results += comb(n_items, size) * (2**size - 2 if for_rules else 1)
        if n_results > (room if size <= 2 else min(room, 100 * COMFORTABLE)):
            break
        largest = size
    if largest >= max(query.min_size, 1 + for_rules):
        yield f"`max_size={largest}`"


def _closed_instead(
    baskets: Baskets, query: Query, room: int, resources: Resources
) -> Iterator[str]:
    if query.kind in ("all", "generators"):
        with suppress(LimitError, TimeoutError), _trial(resources) as job:
            n_closed = mining.count(baskets, replace(query, kind="closed", max_results=room), job)
            yield f'`kind="closed"`, which gives {counted(n_closed, "itemset")}'
