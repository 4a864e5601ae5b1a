"""The result of `mine_rules` and `best_rules`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Floats, Ints
from orebody.data.baskets import Label
from orebody.data.errors import InputError, whole_number
from orebody.data.labels import Items, codes_of
from orebody.data.ordering import stable_order
from orebody.itemsets.family import Family
from orebody.itemsets.prefix_trees import node_sizes, spell
from orebody.itemsets.query import ANY_SIZE
from orebody.results.patterns import Patterns
from orebody.rules.generation import RuleArrays
from orebody.rules.measures import COUNTS, MEASURES, Counts, log_fisher_p, measure
from orebody.rules.significance import ROUNDING, Multiplicity
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

if TYPE_CHECKING:
    from orebody.results.recommendations import Recommender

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
        self._recommenders: dict[str, Recommender] = {}

    def sort(self, by: str | Iterable[str] = "count", *, descending: bool | None = None) -> Self:
        """The rules by one measure or several: p-values from the lowest, the rest from the highest.

        Ties keep their order, and undefined values go last.
        """
        if descending is not None:
            return super().sort(by, descending=descending)
        rules = self
        for name in reversed([by] if isinstance(by, str) else list(by)):
            rules = rules._ordered(rules._keys(name))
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

    def without_redundant(self) -> Self:
        """The rules that are more confident than each shorter one here with the same consequent.

        A shorter rule is one whose antecedent is a part of this rule's.
        """
        from orebody.rules.redundancy import redundant

        arrays, confidences = self._shown_arrays(), self.measure("confidence")
        antecedents = self._waited("Listing", lambda: spell(self._family.tree, arrays.antecedents))
        with Job(self._resources, "Comparing rules") as job:
            return self[~redundant(antecedents, arrays.consequents, confidences, job)]

    def significant(self, alpha: float = 0.05) -> Self:
        """The rules whose `adjusted_p` is at most `alpha`, so that chance hardly explains any."""
        if isinstance(alpha, bool) or not (isinstance(alpha, Real) and 0 < float(alpha) <= 1):
            raise InputError(f"alpha must be a number above 0 and up to 1, not {alpha!r}.")
        return self[self.measure("adjusted_p") <= alpha * (1 + ROUNDING)]

    def recommend(self, basket: Any, n: int | None = None, *, by: str = "confidence") -> Any:
        """The items that the rules recommend for one basket, or for each of many.

        A rule recommends its consequent's items to a basket that holds its antecedent and lacks
        them. Each item comes once, with its best rule. Ties go by label.

        Args:
            basket: One basket's items, which gives a list of `Recommendation`. Or `Baskets`, or
                anything that `read_baskets` takes, which gives `Recommendations`: such a list
                for each basket.
            n: The most items for a basket; all by default.
            by: The measure that ranks rules.

        >>> import orebody
        >>> rules = orebody.mine_rules([["tea", "milk"], ["tea", "milk"], ["tea"]], min_count=2)
        >>> rules.recommend(["milk", "jam"])
        [Recommendation(item='tea', confidence=1.0, lift=1.0, count=2, antecedent=('milk',))]
        """
        from orebody.results.recommendations import Recommender

        most = ANY_SIZE if n is None else whole_number("n", n)
        if by not in self._recommenders:
            self._recommenders[by] = self._waited("Indexing rules", lambda: Recommender(self, by))
        return self._recommenders[by].answer(basket, most, self._resources)

    def evaluate(self, baskets: Any) -> "Rules":
        """The same rules in the same order, with their counts in other baskets.

        A count may be 0, and a measure then undefined, which is NaN. `adjusted_p` allows for just
        these rules, which is right if these baskets had no part in choosing them.
        """
        from orebody.readers.baskets import read_baskets
        from orebody.rules.evaluation import absent_items, look_alikes, recount

        family, used = self._family, self.items
        source = read_baskets(baskets, like=used, **self._resources.keywords())
        with Job(self._resources, "Counting rules") as job:
            tree, arrays = recount(family, self._shown_arrays(), source, job)
        notes = ["These rules were found in other baskets, and are counted here in new ones."]
        if absent := absent_items(used, source):
            notes.append(f"{absent} A rule with such an item counts 0.")
        if alike := look_alikes(used, source):
            notes.append(alike)
        family, tests = replace(family, tree=tree), Multiplicity(n_rules=len(self))
        rules = Rules(family, arrays, self._resources, {}, tuple(notes), tests=tests)
        rules.reading = source.reading
        return rules._as_made()

    @property
    def items(self) -> list[Label]:
        """The items that occur in these rules, in ascending order."""
        family = self._family
        return [family.labels[code] for code in sorted(family.codes[self._items_used()].tolist())]

    def _keys(self, name: str) -> NDArray[Any]:
        """A measure, turned so that the best is the lowest."""
        return self.measure(name) if name in LOWEST_IS_BEST else -self.measure(name)

    def _shown_arrays(self) -> RuleArrays:
        return RuleArrays(*(column[self._rows] for column in self._arrays))

    def _with_rows(self, rows: Ints) -> Self:
        other = super()._with_rows(rows)
        other._recommenders = {}
        return other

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
        # Advice on an empty result may come from a timed trial, and files must not vary.
        notes = list(self.notes) if len(self) else []
        return super()._facts() | {"tests": self._tests._asdict(), "notes": notes}
