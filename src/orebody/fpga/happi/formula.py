"""What HAPPI's driver costs: the array's cycles, and one for each mark, subset and wiped bucket.

A tile's last basket may wait in the trimming filter for as many cycles as a candidate has items,
which is all that this leaves out.
"""

from itertools import combinations

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.fpga.core import Core, Search
from orebody.fpga.happi.ops import LARGE, buckets_of
from orebody.fpga.happi.plan import Plan
from orebody.fpga.levels import sets_of
from orebody.fpga.systolic.formula import ArrayFormula
from orebody.itemsets.database import Database
from orebody.itemsets.levelwise.dhp import n_subsets
from orebody.itemsets.levelwise.level import Extensions, Level, extend, frequent_of
from orebody.itemsets.levelwise.trimming import trim
from orebody.itemsets.trie import Trie

SUBSETS_AT_ONCE = 1 << 20


class HappiFormula(ArrayFormula):
    """Filters as the hardware would, but on the processor, and adds up what `HappiSteps` takes."""

    def __init__(
        self, core: Core, search: Search, tile_words: int, latency: int, plan: Plan
    ) -> None:
        super().__init__(core, search, tile_words, latency)
        self._plan = plan
        self._database: Database

    def reduce(self, database: Database, counted: Level) -> Database:
        if counted.size == 1:
            self._database = database
        return self._database

    def generate(self, level: Level) -> Extensions:
        candidates = self.generator(level, lambda _, n_extensions, __: int(n_extensions.sum()))
        assert candidates is not None  # With a filter, even pairs are listed.
        self.add_generation(level, candidates)
        database, n_candidates, size = self._database, candidates.n_itemsets, level.size + 1
        if self._plan.hashes(database, n_candidates, size):
            bits, n_words = self._plan.table_bits, n_subsets(database, 1)
            self.add(exchanges=1, sent=5 + n_words, inner=2**bits + n_subsets(database, size))
            self.add(exchanges=1, sent=1 + n_candidates * size)
            self.add(inner=n_candidates, link=n_candidates)
            buckets = buckets_of(sets_of(extend(level, candidates), size), bits)
            loads = np.minimum(_table_of(database, size, bits)[buckets], LARGE).astype(np.int32)
            candidates = frequent_of(candidates, loads, min(self.query.min_count, LARGE))[0]
        self._candidates = candidates
        return candidates

    def count(self, candidates: Trie, size: int) -> Ints:
        counts = super().count(candidates, size)
        if self._database.n_rows and self._plan.trims(self._database, len(counts), size):
            counted = Level(size, self._candidates, counts, candidates)
            self._database = trim(self._database, counted, self.job)
            self.add(inner=size * int(counts.sum(dtype=np.int64)) + self.n_words)
            self.add(
                exchanges=self.n_tiles, sent=2 * self.n_tiles, link=n_subsets(self._database, 1)
            )
        return counts


def _table_of(database: Database, size: int, bits: int) -> Longs:
    """How many of the baskets' subsets fall in each bucket."""
    table, lengths = np.zeros(1 << bits), np.diff(database.starts)
    for length in np.unique(lengths[lengths >= size]).tolist():
        places: Ints = np.fromiter(combinations(range(length), size), f"({size},)i4")
        rows, n_rows = np.flatnonzero(lengths == length), SUBSETS_AT_ONCE // len(places) + 1
        for some in np.split(rows, range(n_rows, len(rows), n_rows)):
            buckets = buckets_of(database.items[database.starts[some, None, None] + places], bits)
            weights = np.repeat(database.weights[some], len(places))
            table += np.bincount(buckets.ravel(), weights, len(table))
    return table.astype(np.int64)
