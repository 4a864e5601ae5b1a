"""The result of `Rules.recommend`."""

import logging
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import islice, pairwise
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.baskets import Baskets, Label
from orebody.data.errors import LimitError, import_extra
from orebody.data.rows import Rows, stacked
from orebody.data.table import Column
from orebody.data.text import counted, printable
from orebody.data.widths import wrapped
from orebody.export.labels import set_member
from orebody.itemsets.prefix_trees import spell
from orebody.itemsets.query import TooManyError, check_room
from orebody.itemsets.ranking import take_census
from orebody.readers.baskets import read_baskets
from orebody.rules.evaluation import absent_items, look_alikes, ranks_by_text, ranks_of
from orebody.rules.recommendation import RECOMMENDATION_BYTES, offers_of, recommend
from orebody.runtime.files import FilePath
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

if TYPE_CHECKING:
    from orebody.results.rules import Rules

log = logging.getLogger("orebody")

BASKETS_SHOWN = 10
ITEMS_SHOWN = 3
BASKETS_AT_ONCE = 4096


class Recommendation(NamedTuple):
    """An item, and the figures and the antecedent of the best rule that recommends it."""

    item: Label
    confidence: float
    lift: float
    count: int  # type: ignore[assignment]
    antecedent: tuple[Label, ...]


def _is_one_basket(source: Any) -> bool:
    is_flat = isinstance(source, list | tuple | Set) or len(getattr(source, "shape", ())) == 1
    return is_flat and all(isinstance(entry, str | Real) for entry in islice(source, 1))


class Recommender:
    """Rules made ready to be matched. Those that held in no basket recommend nothing."""

    def __init__(self, rules: "Rules", by: str) -> None:
        keys = rules._keys(by)
        usable = (rules.counts > 0) & ~np.isnan(keys)
        self._family, self._rules = rules._family, rules[usable]
        self._offers = offers_of(self._family, self._rules._shown_arrays(), keys[usable])
        self._ranks = ranks_by_text(self._family)

    def answer(self, source: Any, most: int, resources: Resources) -> Any:
        """A list for one basket, or `Recommendations` for many. An unknown string is a path."""
        if isinstance(source, Iterator) and not hasattr(source, "read"):
            source = list(source)
        if isinstance(source, Integral) or (isinstance(source, str) and source in self._ranks):
            source = [source]
        if _is_one_basket(source):
            return self._recommend(read_baskets([list(source)]), most, resources)[0]
        baskets = read_baskets(source, like=self._labels_used, **resources.keywords())
        found = self._recommend(baskets, most, resources)
        may_be_misread = baskets.reading.layout == "table" or not len(found._offers.codes)
        if may_be_misread and (absent := absent_items(self._labels_used, baskets)):
            log.warning("%s No rule that needs such an item can match.", absent)
        if alike := look_alikes(self._labels_used, baskets):
            log.warning("%s", alike)
        return found

    def _recommend(self, baskets: Baskets, most: int, resources: Resources) -> "Recommendations":
        ranks = ranks_of(baskets.items, self._ranks)
        try:
            with Job(resources, "Recommending", len(baskets)) as job:
                parts = []
                for rows in baskets._batches():
                    take_census(rows, len(ranks), job)  # It refuses malformed rows.
                    parts.append(recommend(self._offers, rows, ranks, most, job))
                    n_found = sum(part.n_entries for part in parts)
                    check_room(n_found, resources, RECOMMENDATION_BYTES, "recommendations")
        except TooManyError as error:
            raise LimitError(f"{error} Ask for fewer for each basket.") from None
        return Recommendations(self, parts[0] if len(parts) == 1 else stacked(parts), baskets)

    def records(self, offers: Ints) -> list[Recommendation]:
        distinct, places = np.unique(offers, return_inverse=True)
        items, figures, antecedents = self._describe(distinct)
        columns = items.tolist(), *(it.tolist() for it in figures), self._labelled(antecedents)
        return list(map(list(map(Recommendation, *columns)).__getitem__, places.tolist()))

    def columns(self, offers: Ints) -> dict[str, Column]:
        used = np.zeros(len(self._offers.items), np.bool_)
        used[offers] = True
        places = (np.cumsum(used, dtype=np.int32) - np.int32(1))[offers]
        items, (confidence, lift, count), antecedents = self._describe(np.flatnonzero(used))
        sets = [f"{{{', '.join(map(set_member, it))}}}" for it in self._labelled(antecedents)]
        return {
            "item": Column("category", places, items),
            "confidence": Column("number", confidence[places]),
            "lift": Column("number", lift[places]),
            "count": Column("integer", count[places]),
            "antecedent": Column("category", places, np.array(sets, object)),
        }

    def _describe(self, offers: Any) -> tuple[Any, list[Any], Ints]:
        rows = self._rules._rows[self._offers.rules[offers]]
        figures = list(self._rules._numbers(rows, ("confidence", "lift", "count")))
        items = self._labels[self._family.codes[self._offers.items[offers]]]
        return items, figures, self._rules._arrays.antecedents[rows]

    def _labelled(self, nodes: Ints) -> list[tuple[Label, ...]]:
        sets = spell(self._family.tree, nodes, self._family.codes)
        return list(self._rules._as_list(sets))

    @cached_property
    def _labels_used(self) -> list[Label]:
        return list(self._rules.items)

    @cached_property
    def _labels(self) -> Any:
        labels = self._family.labels
        return np.array(labels, np.int64 if labels and isinstance(labels[0], int) else object)


class Recommendations(Sequence[list[Recommendation]]):
    """A list of recommendations for each basket, in the order of the baskets."""

    def __init__(self, recommender: Recommender, offers: Rows, baskets: Baskets) -> None:
        self._recommender, self._offers, self._ids = recommender, offers, baskets.ids

    def __len__(self) -> int:
        return self._offers.n_rows

    @overload
    def __getitem__(self, index: int) -> list[Recommendation]: ...

    @overload
    def __getitem__(self, index: slice) -> list[list[Recommendation]]: ...

    def __getitem__(self, index: int | slice) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self._lists(chosen, chosen + 1)[0]
        if chosen.step == 1 and chosen:
            return self._lists(chosen.start, chosen.stop)
        return [self[row] for row in chosen]

    def __iter__(self) -> Iterator[list[Recommendation]]:
        for start in range(0, len(self), BASKETS_AT_ONCE):
            yield from self[start : start + BASKETS_AT_ONCE]

    def _lists(self, start: int, stop: int) -> list[list[Recommendation]]:
        starts = self._offers.starts[start : stop + 1]
        records = self._recommender.records(self._offers.codes[starts[0] : starts[-1]])
        return [records[begin:end] for begin, end in pairwise((starts - starts[0]).tolist())]

    def summary(self) -> str:
        """How many recommendations there are, in a phrase."""
        n_served = int(np.count_nonzero(np.diff(self._offers.starts)))
        recommendations = counted(len(self._offers.codes), "recommendation")
        return f"{recommendations} for {n_served:,} of {counted(len(self), 'basket')}"

    def _columns(self) -> dict[str, Column]:
        sizes = np.diff(self._offers.starts)
        rows = np.repeat(np.arange(len(self), dtype=np.int32), sizes)
        ranks = np.arange(1, len(rows) + 1) - np.repeat(self._offers.starts[:-1], sizes)
        figures = {"rank": Column("integer", ranks)} | self._recommender.columns(self._offers.codes)
        ids = {
            f"basket_{name}" if name in figures else name: Column("category", rows, labels)
            for name, labels in self._ids.items()
        }
        return (ids or {"basket": Column("integer", rows + np.int64(1))}) | figures

    def to_arrow(self) -> Any:
        """A row for each recommendation. Baskets go by their ids if kept, or else from 1."""
        from orebody.export.table_files import arrow_table

        return arrow_table(self._columns())

    def to_pandas(self) -> Any:
        """`to_arrow` as a pandas frame."""
        import_extra("pandas", "pandas")
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """`to_arrow` as a Polars frame."""
        return import_extra("polars", "polars").from_arrow(self.to_arrow())

    def save(self, path: FilePath | None) -> None:
        """Write `to_arrow` as .csv or .parquet, or with None as CSV to standard output."""
        from orebody.export.table_files import save_table

        save_table(self._columns(), path)

    def __repr__(self) -> str:
        lines = list(wrapped(self.summary()))
        for number, found in enumerate(self[:BASKETS_SHOWN], 1):
            shown = [f"{printable(it.item)} ({it.confidence:.0%})" for it in found[:ITEMS_SHOWN]]
            more = [f"and {len(found) - ITEMS_SHOWN:,} more"] * (len(found) > ITEMS_SHOWN)
            lines += wrapped(", ".join(shown + more) or "-", first=f"{number:>3}  ", later=" " * 7)
        n_more = len(self) - BASKETS_SHOWN
        return "\n".join([*lines, *[f"... and {counted(n_more, 'more basket')}"] * (n_more > 0)])
