"""The result of `mine_rules`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Ints
from orebody.data.baskets import Label
from orebody.data.labels import Items, codes_of
from orebody.data.ordering import stable_order
from orebody.itemsets.family import Family
from orebody.results.patterns import Patterns
from orebody.rules.generation import RuleArrays
from orebody.rules.measures import MEASURES, Counts
from orebody.runtime.resources import Resources

COUNTS = ("count", "antecedent_count", "consequent_count")


class Rule(NamedTuple):
    """Baskets that hold the antecedent's items tend to hold the consequent's too."""

    antecedent: tuple[Label, ...]
    consequent: tuple[Label, ...]
    count: int  # type: ignore[assignment]
    antecedent_count: int
    consequent_count: int
    support: float
    confidence: float
    lift: float
    leverage: float


class Rules(Patterns[Rule]):
    """Association rules: the most confident first, then the most frequent."""

    _NOUN, _RECORD, _MEASURES = "rules", Rule, (*COUNTS, *MEASURES)

    def __init__(
        self,
        family: Family,
        arrays: RuleArrays,
        resources: Resources,
        stats: dict[str, Any],
        notes: tuple[str, ...] = (),
    ) -> None:
        super().__init__(family, len(arrays.counts), resources, stats, notes)
        self._arrays = arrays

    def filter(  # type: ignore[override]
        self,
        keep: Callable[[Rule], object] | Iterable[bool] | None = None,
        /,
        *,
        antecedent: Items | None = None,
        consequent: Items | None = None,
        require: Items = (),
        exclude: Items = (),
        **bounds: float,
    ) -> Self:
        """The rules that meet every condition.

        Args:
            keep: A flag for each rule, or a function that gives one from its record.
            antecedent: The only items that an antecedent may hold.
            consequent: The only items that a consequent may hold.
            require: Items that a rule must all hold, on either side.
            exclude: Items of which a rule must hold none.
            **bounds: `min_` or `max_` and the name of a measure, such as `min_lift=2`. Inclusive.
        """
        rules = super().filter(keep, require=require, exclude=exclude, **bounds)
        for side, items in (("antecedent", antecedent), ("consequent", consequent)):
            if items is not None:
                allowed = codes_of(self._family.labels, items)
                rules = rules[rules._n_among(allowed, invert=True)[side] == 0]
        return rules

    def _canonical_rows(self) -> Ints:
        # They were made from the most frequent itemset down.
        return stable_order(
            -self._arrays.counts / self._family.tree.counts[self._arrays.antecedents]
        )

    def _nodes(self, rows: Ints) -> dict[str, Ints]:
        arrays = self._arrays
        return {"antecedent": arrays.antecedents[rows], "consequent": arrays.consequents[rows]}

    def _numbers(self, rows: Ints, names: Iterable[str]) -> Iterator[NDArray[Any]]:
        sides = (self._family.tree.counts[nodes] for nodes in self._nodes(rows).values())
        both, x, y = (counts.astype(float) for counts in (self._arrays.counts[rows], *sides))
        counts = Counts(both, x, y, float(self.n_baskets))
        for name in names:
            yield (
                (both, x, y)[COUNTS.index(name)].astype(np.int64)
                if name in COUNTS
                else MEASURES[name](counts)
            )
