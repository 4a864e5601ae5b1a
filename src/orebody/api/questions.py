"""From the mining functions' arguments to queries."""

from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from orebody.data.baskets import Baskets
from orebody.data.errors import InputError, LimitError, check_choice, whole_number
from orebody.data.labels import Items, codes_of
from orebody.data.reading import quoted
from orebody.itemsets import mining
from orebody.itemsets.query import ANY_SIZE, KINDS, MOST_MIN_SIZE, Query, least_count

Share = float | str
"""A share of 1, or a percentage such as "1%"."""


def written_share(text: str) -> float | None:
    """The number that a text spells, as a percentage or not. None if it is no number.

    >>> written_share("0.7%"), written_share("0,5"), written_share("half")
    (0.007, 0.5, None)
    """
    try:
        number = Decimal(text.strip().removesuffix("%").replace(",", "."))
        return float(number / 100 if text.strip().endswith("%") else number)
    except (ArithmeticError, ValueError):
        return None


def share(option: str, value: object, *, may_be_zero: bool = False) -> float:
    """The value of an option that is a share of 1, or a percentage such as "1%"."""
    if isinstance(value, str) and value.strip().endswith("%"):
        written = written_share(value)
        if written is not None and (0 < written <= 1 or (may_be_zero and written == 0)):
            return written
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
    raise InputError(
        f"{option} must be a number {lowest} to 1, or a percentage such as '5%', not {value!r}."
    )


def optional_count(option: str, value: object, default: Any = ANY_SIZE) -> Any:
    """The value of an option that counts something, if it was given."""
    return default if value is None else min(whole_number(option, value), ANY_SIZE)


def result_limit(max_results: object) -> int | None:
    """The value of `max_results`, which may be 0, or larger than any result."""
    return None if max_results is None else whole_number("max_results", max_results, 0)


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


def threshold(min_support: Share | None, min_count: int | None, n_baskets: int) -> int:
    """A checked threshold as a count; 1 if there is none."""
    if min_support is not None:
        return least_count(share("min_support", min_support), n_baskets)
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
        max_results=result_limit(max_results),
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
