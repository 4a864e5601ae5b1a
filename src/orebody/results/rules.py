"""The result of `mine_rules` and `best_rules`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Floats, Ints
from orebody.data.baskets import Label
from orebody.data.labels import Items, codes_of
from orebody.data.ordering import stable_order
from orebody.itemsets.family import Family
from orebody.itemsets.prefix_trees import node_sizes
from orebody.results.patterns import Patterns
from orebody.rules.generation import RuleArrays
from orebody.rules.measures import COUNTS, MEASURES, Counts, log_fisher_p, measure
from orebody.rules.significance import Multiplicity
from orebody.runtime.resources import Resources

LOWEST_IS_BEST = ("fisher_p", "fisher_p_greater", "adjusted_p")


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
    """Association rules.

    From `mine_rules` the most confident come first, then the most frequent. From `best_rules` the
    most informative do.
    """

    _NOUN, _RECORD, _MEASURES = "rules", Rule, (*COUNTS, *MEASURES, "adjusted_p")

    def __init__(
        self,
        family: Family,
        arrays: RuleArrays,
        resources: Resources,
        stats: dict[str, Any],
        notes: tuple[str, ...] = (),
        *,
        tests: Multiplicity,
    ) -> None:
        super().__init__(family, len(arrays.counts), resources, stats, notes)
        self._arrays, self._tests = arrays, tests

    def sort(self, by: str | Iterable[str] = "count", *, descending: bool | None = None) -> Self:
        """The rules by one measure or several: p-values from the lowest, the rest from the highest.

        Ties keep their order, and undefined values go last.
        """
        rules = self
        for name in reversed([by] if isinstance(by, str) else list(by)):
            falling = name not in LOWEST_IS_BEST if descending is None else descending
            rules = super(Rules, rules).sort(name, descending=falling)
        return rules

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

    def _as_made(self) -> Self:
        """The rules in the order of their arrays."""
        return self._with_rows(np.arange(len(self), dtype=np.int32))

    def _counts(self, rows: Ints) -> Counts:
        sides = (self._family.tree.counts[nodes] for nodes in self._nodes(rows).values())
        both, x, y = (counts.astype(float) for counts in (self._arrays.counts[rows], *sides))
        return Counts(both, x, y, float(self.n_baskets))

    def _numbers(self, rows: Ints, names: Iterable[str]) -> Iterator[NDArray[Any]]:
        counts = self._counts(rows)
        for name in names:
            yield self._adjusted_p(rows, counts) if name == "adjusted_p" else measure(name, counts)

    def _adjusted_p(self, rows: Ints, counts: Counts) -> Floats:
        sizes = node_sizes(self._family.tree)
        log_factors = self._tests.log_factors(*(sizes[side] for side in self._nodes(rows).values()))
        return np.exp(np.minimum(log_fisher_p(counts) + log_factors, 0))

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"tests": self._tests._asdict(), "notes": list(self.notes)}
