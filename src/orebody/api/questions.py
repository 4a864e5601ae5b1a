"""From the mining functions' arguments to queries, and from their outcomes to advice."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import comb
from numbers import Real
from typing import Any

import numpy as np

from orebody.data.baskets import Baskets
from orebody.data.errors import InputError, LimitError, check_choice, whole_number
from orebody.data.labels import Items, codes_of
from orebody.data.prefix_tree import MOST_NODES, NODE_BYTES
from orebody.data.reading import quoted
from orebody.data.text import counted
from orebody.itemsets import mining
from orebody.itemsets.query import ANY_SIZE, KINDS, MOST_MIN_SIZE, Query, TooManyError, least_count
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

log = logging.getLogger("orebody")


ADVICE_SECONDS = 0.2
"""How long a trial search may take, when looking for options that would work."""

COMFORTABLE = 100_000


def share(option: str, value: object, *, may_be_zero: bool = False) -> float:
    """The value of an option that is a share of 1."""
    if isinstance(value, Real | np.floating) and not isinstance(value, bool):
        number = float(value)
        if 0 < number <= 1 or (may_be_zero and number == 0):
            return number
        if 1 < number <= 100:
            as_count = f" For {number:g} baskets, pass `min_count={number:g}`." * (
                option == "min_support" and number.is_integer()
            )
            raise InputError(
                f"{option} is a share of 1, so {number:g}% is {number / 100:g}.{as_count}"
            )
    lowest = "from 0" if may_be_zero else "above 0 and up"
    raise InputError(f"{option} must be a number {lowest} to 1, not {value!r}.")


def optional_count(option: str, value: object, default: Any = ANY_SIZE) -> Any:
    """The value of an option that counts something, if it was given."""
    return default if value is None else min(whole_number(option, value), ANY_SIZE)


def check_threshold(**given: Any) -> None:
    """Refuse all but exactly one threshold in its range, before any file is read."""
    chosen = {option: value for option, value in given.items() if value is not None}
    if len(chosen) != 1:
        *others, last = (f"`{option}=`" for option in given)
        raise InputError(
            f"Give one of {', '.join(others)} and {last}{', not more' * bool(chosen)}."
        )
    for option, value in chosen.items():
        (share if option == "min_support" else whole_number)(option, value)


def threshold(min_support: float | None, min_count: int | None, n_baskets: int) -> int:
    """A checked threshold as a count; 1 if there is none."""
    if min_support is not None:
        return least_count(float(min_support), n_baskets)
    return int(optional_count("min_count", min_count, 1))


def shape_of(
    kind: str,
    algorithm: str,
    min_size: int,
    max_size: int | None,
    top: int | None,
    max_results: int | None,
) -> Query:
    """The parts of a query that do not depend on the baskets."""
    check_choice("kind", kind, KINDS)
    check_choice("algorithm", algorithm, [*mining.ENGINES, *mining.CLASSICS])
    query = Query(
        min_count=1,
        kind=kind,
        min_size=whole_number("min_size", min_size),
        max_size=optional_count("max_size", max_size),
        max_results=None if max_results is None else whole_number("max_results", max_results, 0),
        top=optional_count("top", top, 0),
        algorithm=algorithm,
    )
    if query.min_size > query.max_size:
        raise InputError(f"`min_size={min_size}` is above `max_size={max_size}`.")
    if query.min_size > MOST_MIN_SIZE:
        raise LimitError(f"`min_size=` can be at most {MOST_MIN_SIZE:,}.")
    if top and kind == "maximal":
        raise InputError(
            "Which itemsets are maximal depends on the threshold, so `top=` cannot find it. "
            'Give `min_support=`, or take `kind="closed"`.'
        )
    return query


def with_items(
    query: Query, baskets: Baskets, require: Items | None, exclude: Items | None
) -> Query:
    """The query with its item constraints as codes."""
    required, excluded = (codes_of(baskets.items, items) for items in (require, exclude))
    if both := sorted({*required} & {*excluded}):
        raise InputError(f"{quoted(baskets.items[both[0]])} is both required and excluded.")
    return replace(query, require=required, exclude=excluded)


def why_no_itemsets(baskets: Baskets, query: Query) -> str:
    """Why a query found nothing, with the highest support that there is."""
    counts = np.bincount(baskets.rows.codes, minlength=len(baskets.items))
    counts[list(query.exclude)] = 0
    if not counts.any():
        return "No basket holds an item."
    code, n_baskets = int(counts.argmax()), len(baskets)
    highest = (
        f"The highest support is {_percent(counts[code] / n_baskets)}: "
        f"{quoted(baskets.items[code])} is in {counts[code]:,} of {counted(n_baskets, 'basket')}."
    )
    which = "itemset" if counts[code] < query.min_count else "itemset that meets the other options"
    return f"No {which} is in {counted(query.min_count, 'basket')} or more. {highest}"


def highest_pair(baskets: Baskets, resources: Resources) -> str:
    """A sentence, led by a space, with the highest support of two items, if it is soon found."""
    with suppress(LimitError, TimeoutError), _trial(resources) as job:
        count = mining.top_count(baskets, Query(1, min_size=2, max_size=2, top=1), job)
        if count > 1 or np.diff(baskets.rows.starts).max() > 1:
            support = _percent(count / len(baskets))
            return f" The highest support of a pair is {support}, or {counted(count, 'basket')}."
    return ""


def _trial(resources: Resources) -> Job:
    return Job(
        Resources(resources.threads, resources.memory, progress=False), "", seconds=ADVICE_SECONDS
    )


def _percent(support: float) -> str:
    return f"{np.format_float_positional(100 * support, 3, fractional=False, trim='-')}%"


def noted(note: str) -> tuple[str, ...]:
    """Log a note as a warning, for it would go unseen in a script, and keep it for the result."""
    log.warning("%s", note)
    return (note,)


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
    room = min(resources.memory // NODE_BYTES, MOST_NODES)
    room = room if query.max_results is None else min(room, query.max_results)
    tried = _options_that_fit(
        baskets,
        replace(query, max_results=None, algorithm="auto", one_of=(), top=0),
        room,
        resources,
        for_rules,
    )
    general = "Raise the threshold, or set `max_size=`."
    advice = f"These would work: {'; '.join(tried)}." if tried else general
    raise LimitError(
        f"{refusal} {advice}"
        + " Counting them needs no memory." * (not for_rules and not query.max_results)
    )


def _options_that_fit(
    baskets: Baskets, query: Query, room: int, resources: Resources, for_rules: bool
) -> list[str]:
    options = []
    if query.kind != "maximal" and room:
        with suppress(LimitError, TimeoutError), _trial(resources) as job:
            aim = replace(query, top=min(room, COMFORTABLE))
            if (min_count := mining.top_count(baskets, aim, job) + 1) <= mining.top_count(
                baskets, replace(aim, top=1), job
            ):
                options.append(f"`min_count={min_count}`")
    n_items = int(np.count_nonzero(np.bincount(baskets.rows.codes) >= query.min_count))
    size, n_itemsets = 0, 0
    while (
        size < min(query.max_size - 1, 8)
        and (n_itemsets := n_itemsets + comb(n_items, size + 1)) <= room
    ):
        size += 1
    if size >= max(query.min_size, 1 + for_rules):
        options.append(f"`max_size={size}`")
    if query.kind in ("all", "generators") and not for_rules:
        with suppress(LimitError, TimeoutError), _trial(resources) as job:
            n_closed = mining.count(baskets, replace(query, kind="closed", max_results=room), job)
            options.append(f'`kind="closed"`, which gives {counted(n_closed, "itemset")}')
    return options
