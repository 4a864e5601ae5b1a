"""The best rules so far, and the bar that they set for the rest."""

from dataclasses import dataclass
from threading import Lock

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.itemsets.ranking import Ranking
from orebody.rules.best.soundness import BOTH, NEVER, SCORE, X_COUNT, Bar, X, Y, fill_needs
from orebody.rules.generation import RuleQuery
from orebody.rules.measures import Counts, measure

NO_ITEM = -1
"""Pads a short antecedent at its start."""


@dataclass(frozen=True)
class BestQuery:
    """Which rules are wanted. Items are the baskets' codes."""

    top: int
    alpha: float
    max_size: int
    min_count: int
    exclude: tuple[int, ...]
    rules: RuleQuery


def allowed(ranking: Ranking, codes: tuple[int, ...] | None) -> Bools:
    """By rank, whether an item is among some. None allows all."""
    return np.ones(ranking.n_items, np.bool_) if codes is None else np.isin(ranking.codes, codes)


def first_of_each(rows: Longs) -> Longs:
    """The rising positions of the rows that equal no earlier one."""
    order = np.lexsort(rows.T)
    is_new = np.ones(len(rows), np.bool_)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    return np.sort(order[is_new])


class Board:
    """Threads offer sound rules in any order, and any number of times.

    The bar only rises, and turns away no rule that ties with the last, so the outcome does not
    depend on which bar a thread happened to see.
    """

    def __init__(self, query: BestQuery, ranking: Ranking, n_baskets: int) -> None:
        self._query, self._ranking, self._n_baskets = query, ranking, n_baskets
        self._may_follow = allowed(ranking, query.rules.consequent)
        self._counts, self._count_places = np.unique(ranking.counts, return_inverse=True)
        self._lock, self._least = Lock(), query.min_count
        self._waiting: list[Longs] = []
        self._best = np.zeros((0, X + 1), np.int64)
        self.bar = self._current_bar()

    def require_count(self, least: int) -> None:
        """Raise the count that every rule from now on needs."""
        self._least = max(self._least, least)
        self.bar = self._current_bar()

    def offer(self, rules: Longs) -> None:
        """Take those of some sound rules that meet the thresholds and could be among the best."""
        rules, wanted = rules[rules[:, SCORE] >= self.bar.score], self._query.rules
        if not len(rules):
            return
        sides = rules[:, BOTH], rules[:, X_COUNT], self._ranking.counts[rules[:, Y]]
        both, x, y = (side.astype(float) for side in sides)
        counts = Counts(both, x, y, self._n_baskets)
        confident = measure("confidence", counts) >= wanted.min_confidence
        rules = rules[confident & (measure("lift", counts) >= wanted.min_lift)]
        rules[:, Y:] = self._ranking.codes[rules[:, Y:]]
        rules[:, X:].sort()
        with self._lock:
            self._waiting.append(rules)
            # Sorting a long board again for a few rules would take quadratic time.
            if 8 * sum(map(len, self._waiting)) >= len(self._best):
                self.bar = self._current_bar()

    def best(self) -> Longs:
        """The best rule of each of the best itemsets, in order. Items are codes."""
        if self._waiting:
            parts, self._waiting = [self._best, *self._waiting], []
            width = max(part.shape[1] for part in parts)
            rules = np.concatenate(
                [np.insert(part, [X] * (width - part.shape[1]), NO_ITEM, axis=1) for part in parts]
            )
            sizes = (rules[:, X:] != NO_ITEM).sum(axis=1)
            confidences = rules[:, BOTH] / rules[:, X_COUNT]
            keys = -rules[:, SCORE], sizes, -confidences, *rules[:, X:].T, rules[:, Y]
            rules = rules[np.lexsort(keys[::-1])]
            self._best = rules[first_of_each(np.sort(rules[:, Y:]))[: self._query.top]]
        return self._best

    def _current_bar(self) -> Bar:
        best = self.best()
        score = int(best[-1, SCORE]) if len(best) == self._query.top else 0
        needs = np.empty_like(self._counts)
        fill_needs(self._counts, self._n_baskets, score, needs)
        needs = np.maximum(needs[self._count_places], self._least)
        needs[(needs > self._ranking.counts) | ~self._may_follow] = NEVER
        return Bar(score, needs, int(needs.min(initial=NEVER)))
