"""Cores that take over only Apriori's counting. The host joins and prunes."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import comb
from typing import Any

from orebody.data.arrays import Ints, Longs
from orebody.data.prefix_tree import PrefixTree
from orebody.fpga.core import Core, Search
from orebody.fpga.levels import SetCounter, add_listed, pairs_of, sets_of
from orebody.fpga.port import Cost, Port
from orebody.fpga.words import Words, pack_baskets
from orebody.itemsets.database import Database
from orebody.itemsets.levelwise.driver import Counter, CpuCounter, Steps, mine_levels
from orebody.itemsets.levelwise.level import Extensions, Level
from orebody.itemsets.trie import Trie


@dataclass(frozen=True)
class CountingCore(Core):
    """`baskets` are as `pack_baskets` gives them, and `sets` as `sets_of` does."""

    @abstractmethod
    def count(self, port: Port, baskets: Words, sets: Ints) -> Longs:
        """The number of baskets that hold each itemset."""

    @abstractmethod
    def cost_of_counting(self, tile_words: int, baskets: Words, sets: Ints) -> Cost:
        """What `count` costs, by formula."""

    def mine(self, search: Search, port: Port) -> tuple[PrefixTree, dict[str, Any]]:
        def open_counter(database: Database) -> Counter:
            return SetCounter(database.n_items, partial(self.count, port, pack_baskets(database)))

        return mine_levels(search.census, search.ranking, _Steps(search, open_counter))

    def predict(self, search: Search, tile_words: int) -> Cost:
        costs = [Cost(0, 0)]

        def open_counter(database: Database) -> Counter:
            cost_of = partial(self.cost_of_counting, tile_words, pack_baskets(database))
            return _Watched(database, search, lambda sets: costs.append(cost_of(sets)))

        mine_levels(search.census, search.ranking, _Steps(search, open_counter))
        return Cost(*map(sum, zip(*costs, strict=True)))


class _Steps(Steps):
    def __init__(self, search: Search, open_counter: Callable[[Database], Counter]) -> None:
        super().__init__(search.query, search.job)
        self._open_counter = open_counter

    def generate(self, level: Level) -> Extensions | None:
        candidates = super().generate(level)
        if candidates is None:  # A core is given a list even of the pairs.
            add_listed(self.limits, comb(level.sets.n_itemsets, 2), 2)
        else:
            add_listed(self.limits, candidates.n_itemsets, level.size + 1, candidates.n_itemsets)
        return candidates

    def open_counter(self, database: Database) -> Counter:
        return self._open_counter(database)


class _Watched(CpuCounter):
    """Counts on the processor, and shows `watch` the itemsets that a core would be given."""

    def __init__(self, database: Database, search: Search, watch: Callable[[Ints], None]) -> None:
        super().__init__(database, search.job)
        self._n_items, self._watch = database.n_items, watch

    def frequent_pairs(
        self, min_count: int, report: Callable[[int], None]
    ) -> tuple[Extensions, Ints]:
        self._watch(pairs_of(self._n_items))
        return super().frequent_pairs(min_count, report)

    def count(self, candidates: Trie, size: int) -> Ints:
        self._watch(sets_of(candidates, size))
        return super().count(candidates, size)
