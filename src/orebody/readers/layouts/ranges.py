"""Ranges of a table's numbers and dates, as items such as `age=[17,28)`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise, product
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from orebody.data.baskets import Baskets
from orebody.data.errors import InputError
from orebody.data.reading import quoted
from orebody.data.table import NO_CODE, Column, Kind
from orebody.readers.columns import as_category

_VALUE = r"-?(?:inf|\d[\d.eE+: T-]*)"
_ITEM = re.compile(rf"(.*)=(\[({_VALUE}),({_VALUE})([)\]])|{_VALUE})", re.DOTALL)


class Interval(NamedTuple):
    """What an item's value covers: a range, or one value. Dates are ISO text, which sorts."""

    text: str
    low: Any
    high: Any
    has_high: bool

    def overlaps(self, other: "Interval") -> bool:
        if isinstance(self.low, str) != isinstance(other.low, str):
            return False
        pairs = (self, other), (other, self)
        return all(a.low < b.high or (b.has_high and a.low == b.high) for a, b in pairs)


def _parsed(text: str) -> int | float | str:
    try:
        return int(text) if text.lstrip("-").isdigit() else float(text)
    except ValueError:
        return text


def intervals_by_column(labels: Iterable[object]) -> dict[str, list[Interval]]:
    """The ranges and the single numbers or dates that items name."""
    intervals: dict[str, list[Interval]] = {}
    for match in filter(None, map(_ITEM.fullmatch, map(str, labels))):
        name, text, low, high, bracket = match.groups()
        interval = Interval(text, _parsed(low or text), _parsed(high or text), bracket != ")")
        if isinstance(interval.low, str) == isinstance(interval.high, str):
            intervals.setdefault(name, []).append(interval)
    return intervals


def cut_like(column: Column, intervals: list[Interval]) -> Column:
    """A column as the ranges or values of earlier items. A value in none of them gives no item."""
    category = as_category(column, len(column.values))
    assert category.labels is not None
    values, codes = category.labels, np.full(len(category.labels) + 1, NO_CODE, np.int32)

    def key(position: int) -> Any:
        return _parsed(shown_value(values[position : position + 1].tolist()[0]))

    positions = range(len(values))
    for code, interval in enumerate(intervals):
        if len(values) and isinstance(interval.low, str) == isinstance(key(0), str):
            end = (bisect_right if interval.has_high else bisect_left)(
                positions, interval.high, key=key
            )
            codes[bisect_left(positions, interval.low, key=key) : end] = code
    labels = np.array([interval.text for interval in intervals], object)
    return Column("category", codes[category.values], labels)


def check_cut_like(baskets: Baskets, labels: Iterable[object]) -> None:
    """Refuse baskets that cannot match earlier items, because their table was cut elsewhere."""
    new_intervals = intervals_by_column(baskets.items)
    for name, intervals in intervals_by_column(set(labels).difference(baskets.items)).items():
        for old, new in product(intervals, new_intervals.get(name, ())):
            if old.overlaps(new):
                raise InputError(
                    f"These baskets have {quoted(f'{name}={new.text}')} where the rules have "
                    f"{quoted(f'{name}={old.text}')}. To cut the table in the same places, read "
                    "it with read_baskets(..., like=rules.items)."
                )


def shown_value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


class Ranked(Protocol):
    """A column's values in ascending order, without the missing ones."""

    def __len__(self) -> int: ...

    def __getitem__(self, rank: int, /) -> Any: ...

    def searchsorted(self, value: Any, side: Literal["left", "right"], /) -> Any: ...


class Ranges(NamedTuple):
    """Ranges such as "[17,28)", and the value at which each starts."""

    starts: NDArray[Any]
    labels: NDArray[Any]

    def cut(self, column: Column) -> Column:
        codes = np.searchsorted(self.starts, column.values, "right").astype(np.int32) - 1
        codes[column.is_missing()] = NO_CODE
        return Column("category", codes, self.labels)


def ranked(column: Column) -> NDArray[Any]:
    return np.sort(column.values[~column.is_missing()])


def even_ranges(kind: Kind, values: Ranked, bins: int) -> Ranges | None:
    """A column's ranges, or None if it has no more distinct values than `bins`."""
    rank = n_distinct = 0
    while rank < len(values) and n_distinct <= bins:
        rank, n_distinct = int(values.searchsorted(values[rank], "right")), n_distinct + 1
    if n_distinct <= bins:
        return None
    bounds = np.array([values[rank] for rank in (*_first_ranks(values, bins), len(values) - 1)])
    edges = as_category(Column(kind, bounds), len(bounds))
    assert edges.labels is not None
    shown = [shown_value(edge) for edge in edges.labels[edges.values].tolist()]
    labels = [f"[{low},{high})" for low, high in pairwise(shown)]
    labels[-1] = labels[-1][:-1] + "]"
    return Ranges(bounds[:-1], np.array(labels, object))


def _first_ranks(values: Ranked, bins: int) -> list[int]:
    """The rank at which each range starts.

    Each starts at a new value, and takes about an equal share of the rows that are left, so that
    one very common value does not use up the others' ranges.
    """
    firsts = [0]
    for bins_left in range(bins, 1, -1):
        last = values[firsts[-1] + (len(values) - firsts[-1] - 1) // bins_left]
        end = int(values.searchsorted(last, "right"))
        if end == len(values):
            end = int(values.searchsorted(last, "left"))
        if end <= firsts[-1]:
            break
        firsts.append(end)
    return firsts
