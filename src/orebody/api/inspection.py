"""A first look at a source: what it holds, and which supports are worth trying."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse
from math import inf
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from orebody.api.advice import item_counts
from orebody.data.baskets import Baskets, Label
from orebody.data.errors import InputError, LimitError
from orebody.data.stored_table import StoredTable
from orebody.data.table import Column, Table
from orebody.itemsets import mining
from orebody.itemsets.query import Query, TooManyError, least_count
from orebody.readers.baskets import read_baskets
from orebody.readers.columns import as_category
from orebody.readers.files import rereadable
from orebody.readers.layouts.doubt import LayoutError
from orebody.readers.room import Room
from orebody.readers.table import read_table
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

PERCENTS = (90, 70, 50, 30, 20, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01)
MOST_ITEMSETS = 1_000_000
LADDER_SECONDS = 2.0

_HANDY_ITEMSETS = 5_000
_HANDY_COUNT = 5
_FEW_CLASSES = 30
_AMOUNT_NAME = re.compile(r"quantity|qty|units|amount|price", re.IGNORECASE)
_MOST_VALUES = 500_000


class Rung(NamedTuple):
    """How many itemsets a support gives. If that is None, `why_not` says what stopped the count."""

    percent: float
    min_count: int
    n_itemsets: int | None
    why_not: str = ""


class Sizes(NamedTuple):
    """How many items the baskets have. Nine in ten have no more than `ninth_decile`."""

    least: int
    median: int
    ninth_decile: int
    most: int
    mean: float


@dataclass(frozen=True)
class BasketSurvey:
    """Baskets at a glance."""

    baskets: Baskets
    commonest: list[tuple[Label, int]]
    sizes: Sizes
    ladder: list[Rung]

    @property
    def suggestion(self) -> Rung | None:
        """The lowest support whose itemsets are few enough to read, and not down to chance."""
        handy = [rung for rung in self.ladder if 0 < (rung.n_itemsets or 0) <= _HANDY_ITEMSETS]
        sound = [rung for rung in handy if rung.min_count >= _HANDY_COUNT]
        return (sound or handy)[-1] if handy else None


def read_either(
    source: Any, basket_options: dict[str, Any], options: dict[str, Any], resources: Resources
) -> Baskets | tuple[Table | StoredTable, LayoutError]:
    """A source's baskets or, if their layout is in doubt, its table and the ways to settle it."""
    with Room(resources) as room:
        source = rereadable(source, room)
        options = options | resources.keywords()
        try:
            return read_baskets(source, **basket_options, **options)
        except LayoutError as doubt:
            try:
                return read_table(source, **options), doubt
            except InputError as error:
                raise InputError(f"{doubt}\nNor can it be read as a table yet. {error}") from None


def survey(baskets: Baskets, resources: Resources, n_commonest: int = 10) -> BasketSurvey:
    """The commonest items, the sizes and the ladder of supports."""
    counts = item_counts(baskets, resources)
    order = np.argsort(-counts, kind="stable")[:n_commonest].tolist()
    return BasketSurvey(
        baskets,
        [(baskets.items[code], int(counts[code])) for code in order],
        _sizes(baskets),
        ladder(baskets, int(counts.max(initial=0)), resources),
    )


def _sizes(baskets: Baskets) -> Sizes:
    tally: Counter[int] = Counter()
    for rows in baskets._batches():
        lengths, n_rows = np.unique(np.diff(rows.starts), return_counts=True)
        tally.update(dict(zip(lengths.tolist(), n_rows.tolist(), strict=True)))
    sizes, weights = zip(*(tally or {0: 1}).items(), strict=True)
    marks = np.quantile(sizes, [0, 0.5, 0.9, 1], method="inverted_cdf", weights=weights)
    least, median, ninth, most = marks.tolist()
    return Sizes(least, median, ninth, most, float(np.average(sizes, weights=weights)))


def ladder(baskets: Baskets, highest_count: int, resources: Resources) -> list[Rung]:
    """The itemsets at ever lower supports, down to the first that gives too many or is slow."""
    percents: dict[int, float] = {}
    for percent in PERCENTS if highest_count else ():
        percents.setdefault(least_count(percent / 100, len(baskets)), percent)
    counts = [count for count in percents if 1 < count <= highest_count] or [*percents][-1:]
    rungs: list[Rung] = []
    deadline = inf
    for min_count in counts:
        rungs.append(
            Rung(percents[min_count], min_count, *_count(baskets, min_count, deadline, resources))
        )
        if rungs[-1].n_itemsets is None:
            break
        # The clock starts after the first rung, which may have had to wait for the compiler.
        deadline = min(deadline, monotonic() + LADDER_SECONDS)
    return rungs


def _count(
    baskets: Baskets, min_count: int, deadline: float, resources: Resources
) -> tuple[int | None, str]:
    """The number of itemsets, or None and the reason why not."""
    query = Query(min_count=min_count, max_results=MOST_ITEMSETS)
    try:
        if (seconds := deadline - monotonic()) > 0:
            with Job(resources, "Counting itemsets", seconds=seconds) as job:
                return mining.count(baskets, query, job), ""
    except TooManyError:
        return None, f"over {MOST_ITEMSETS:,}"
    except LimitError:
        return None, "not counted: out of memory"
    except TimeoutError:
        pass
    return None, "not counted: out of time"


def _parts(table: Table | StoredTable, position: int) -> Iterator[Column]:
    """A dense column: whole, or a shard at a time."""
    if isinstance(table, Table):
        yield table.column(position).dense(len(table))
        return
    for shard in table.shards:
        yield table.outline(position)._replace(values=shard.values(position))


def commonest_values(
    table: Table | StoredTable, position: int, most: int
) -> tuple[list[tuple[object, int]], int]:
    """A column's commonest values with their counts, and how many values it has."""
    labels, counts = None, np.zeros(0, np.int64)
    for part in _parts(table, position):
        _, codes, own, *_ = as_category(part, len(part.values))
        assert own is not None
        own_counts = np.bincount(codes[codes >= 0], minlength=len(own))
        if labels is None or not len(labels):
            labels, counts = own, own_counts
        elif own is labels:
            counts += own_counts
        elif len(own):
            labels, places = np.unique(np.concatenate([labels, own]), return_inverse=True)
            counts = np.bincount(places, np.concatenate([counts, own_counts])).astype(np.int64)
            if len(labels) > _MOST_VALUES:
                raise LimitError(
                    f'The column "{table.columns[position]}" has more than {_MOST_VALUES:,} '
                    "distinct values, so they are no classes."
                )
    assert labels is not None
    order = np.argsort(-counts, kind="stable")[:most]
    return list(zip(labels[order].tolist(), counts[order].tolist(), strict=True)), len(labels)


def value_range(table: Table | StoredTable, position: int) -> list[str]:
    """The least and greatest of a column's numbers or dates, as text."""
    column = table.outline(position)
    ends = column.values[:0]
    for part in _parts(table, position):
        if len(present := np.concatenate([ends, part.values[~part.is_missing()]])):
            ends = np.unique([present.min(), present.max()])
    if column.kind == "date":
        return ends.view("M8[D]").astype(str).tolist()  # type: ignore[no-any-return]
    if column.kind == "timestamp":
        return [str(end).replace("T", " ") for end in ends.view("M8[us]").astype("M8[m]")]
    return [f"{end:g}" if column.kind == "number" else str(end) for end in ends.tolist()]


def likely_target(table: Table | StoredTable) -> str | None:
    """The last column, or else the first, if it has a few values: where a table keeps its class."""
    for name in filterfalse(_AMOUNT_NAME.search, table.columns[-1:] + table.columns[:1]):
        with suppress(LimitError):
            if 1 < commonest_values(table, table.position(name), 0)[1] <= _FEW_CLASSES:
                return name
    return None
