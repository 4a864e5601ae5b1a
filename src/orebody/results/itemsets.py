"""The result of `mine_itemsets`."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Ints
from orebody.data.baskets import Baskets, Label
from orebody.data.labels import Items
from orebody.itemsets.family import Family
from orebody.itemsets.prefix_trees import canonical_order, n_listed
from orebody.results.patterns import Patterns
from orebody.runtime.resources import Resources


class Itemset(NamedTuple):
    """Items in ascending order, and the number and the share of baskets that hold them all."""

    items: tuple[Label, ...]
    count: int  # type: ignore[assignment]
    support: float


class Itemsets(Patterns[Itemset]):
    """Itemsets with their counts: the most frequent first, then the smallest."""

    _NOUN, _RECORD, _MEASURES = "itemsets", Itemset, ("count", "support")

    def __init__(
        self,
        family: Family,
        kind: str,
        min_count: int,
        resources: Resources,
        stats: dict[str, Any],
        notes: tuple[str, ...] = (),
    ) -> None:
        super().__init__(family, n_listed(family.tree), resources, stats, notes)
        self.kind = kind
        """Which itemsets were mined: "all", "closed", "maximal" or "generators"."""
        self.min_count = min_count
        """The threshold, as a count. With `top`, it is the one that was found."""
        self._is_whole = True

    @property
    def baskets(self) -> Baskets | None:
        """The baskets that were mined. After `load` there are none, unless it was given them."""
        return self._family.baskets

    def count_of(self, items: Items) -> int:
        """The number of baskets that hold all these items, whether or not they are listed."""
        return self._family.count_of(items, self._resources)

    def summary(self) -> str:
        nouns = {"all": "itemset", "generators": "generator"}
        noun = nouns.get(self.kind, f"{self.kind} itemset")
        found = super().summary().replace("itemset", noun)
        return f"{found}, with a count of {self.min_count:,} or more"

    def _canonical_rows(self) -> Ints:
        return canonical_order(self._family.tree)

    def _with_rows(self, rows: Ints) -> Self:
        other = super()._with_rows(rows)
        other._is_whole = (
            self._is_whole and len(rows) == len(self) and bool(np.bincount(rows).max(initial=0) < 2)
        )
        return other

    def _nodes(self, rows: Ints) -> dict[str, Ints]:
        return {"items": rows}

    def _numbers(self, rows: Ints, names: Iterable[str]) -> Iterator[NDArray[Any]]:
        counts = self._family.tree.counts[rows].astype(np.int64)
        return (counts if name == "count" else counts / self.n_baskets for name in names)

    def _items_used(self) -> Bools:
        if self._is_whole and self._family.complete:
            rarest = int(self._family.tree.items[1:].max(initial=-1))
            return np.arange(len(self._family.codes)) <= rarest
        return super()._items_used()

    def _facts(self) -> dict[str, Any]:
        every_closed = self._family.every_closed and self._is_whole
        facts = {"kind": self.kind, "min_count": self.min_count, "every_closed": every_closed}
        return super()._facts() | facts
