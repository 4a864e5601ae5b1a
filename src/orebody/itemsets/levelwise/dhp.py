"""Direct Hashing and Pruning (Park, Chen and Yu, 1995).

It is Apriori with a hash filter on the candidates, and with baskets that shrink at each level.
Hashing and trimming both visit subsets of every basket, of which a long basket has too many. Each
is left out where it would take many times as long as reading the baskets; that is always safe.
"""

from math import comb
from typing import Any

import numpy as np

from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.database import Database
from orebody.itemsets.levelwise.driver import Steps, mine_levels
from orebody.itemsets.levelwise.hashing import HashTable, filter_of, hash_subsets, table_of_items
from orebody.itemsets.levelwise.level import Extensions, Level
from orebody.itemsets.levelwise.limits import CANDIDATE_BYTES
from orebody.itemsets.levelwise.trimming import trim
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import Census, Ranking
from orebody.runtime.job import Job

LARGE = 16
"""A table with fewer large buckets is the last: so few candidates are not worth filtering."""

HASHED_PER_ENTRY, HITS_PER_ENTRY = 32, 8
"""The most subsets to hash, and candidates to find, for each item of each basket."""

SMALL_WORK = 1 << 16
MOST_LISTED_PAIRS = 1 << 24


def dhp(
    census: Census, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]]:
    """Park, Chen and Yu's DHP."""
    return mine_levels(census, ranking, _Dhp(ranking, query, job))


class _Dhp(Steps):
    """`_table` is for the level at hand, and None once the levels are plain."""

    def __init__(self, ranking: Ranking, query: Query, job: Job) -> None:
        super().__init__(query, job)
        self._table: HashTable | None = table_of_items(ranking.n_items)
        self._n_entries = int(ranking.counts.sum())

    def reduce(self, database: Database, counted: Level) -> Database:
        n_hits = int(counted.counts.sum(dtype=np.int64))
        if counted.size > 1 and n_hits <= HITS_PER_ENTRY * self._n_entries + SMALL_WORK:
            database = trim(database, counted, self.job)
        table, self._table = self._table, None
        if table and (table.size == 1 or table.n_large >= LARGE):
            n_hashed = n_subsets(database, table.size + 1)
            n_visited = max(n_hashed, n_subsets(database, table.size))
            if n_visited <= HASHED_PER_ENTRY * self._n_entries + SMALL_WORK:
                min_count = self.query.min_count
                self._table, database = hash_subsets(database, table, n_hashed, min_count, self.job)
        self._n_entries = int(np.diff(database.starts) @ database.weights)
        return database

    def generate(self, level: Level) -> Extensions | None:
        table = self._table
        if table is None or (level.size == 1 and self._passes_too_many_pairs(table)):
            return super().generate(level)
        return self.generator(level, filter_of(table, level))

    def notes(self) -> dict[str, Any]:
        table = self._table if self._table and self._table.size > 1 else None
        return super().notes() | {
            "buckets": 1 << table.bits if table else 0,
            "large_buckets": table.n_large if table else 0,
            "entries_left": self._n_entries,
        }

    def _passes_too_many_pairs(self, table: HashTable) -> bool:
        """Whether it is better to count every pair, which needs no list of them."""
        n_passing = table.n_large + (comb(len(table.keys), 2) * table.n_large >> table.bits)
        return n_passing > min(MOST_LISTED_PAIRS, self.job.resources.memory // CANDIDATE_BYTES // 2)


def n_subsets(database: Database, size: int) -> int:
    """The subsets of one size in all baskets."""
    n_baskets = np.bincount(np.diff(database.starts), database.weights)
    return sum(comb(n, size) * int(n_baskets[n]) for n in np.flatnonzero(n_baskets).tolist())
