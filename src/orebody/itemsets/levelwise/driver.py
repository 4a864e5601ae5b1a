"""The loop over levels, and its steps as Apriori takes them on the processor."""

from collections.abc import Callable
from math import comb
from typing import Any, Protocol

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.counting import count_trie
from orebody.itemsets.database import Database, database_of
from orebody.itemsets.levelwise.candidates import Generator
from orebody.itemsets.levelwise.level import (
    Extensions,
    Level,
    extend,
    first_level,
    frequent_of,
    tree_of_levels,
)
from orebody.itemsets.levelwise.limits import Limits
from orebody.itemsets.levelwise.pairs import frequent_pairs
from orebody.itemsets.occurrences import occurrences_of
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import Census, Ranking
from orebody.itemsets.trie import Trie
from orebody.runtime.job import Job


class Counter(Protocol):
    """Counts in one database, which it keeps loaded."""

    def frequent_pairs(
        self, min_count: int, report: Callable[[int], None]
    ) -> tuple[Extensions, Ints]:
        """The pairs that reach `min_count`, and their counts. `report` hears of each batch."""

    def count(self, candidates: Trie, size: int) -> Ints:
        """The counts of a trie's nodes of one size, which are its leaves."""


class CpuCounter:
    """The `Counter` that runs on the job's threads."""

    def __init__(self, database: Database, job: Job) -> None:
        self._occurrences, self._job = occurrences_of(database, job), job

    def frequent_pairs(
        self, min_count: int, report: Callable[[int], None]
    ) -> tuple[Extensions, Ints]:
        return frequent_pairs(self._occurrences, min_count, report, self._job)

    def count(self, candidates: Trie, size: int) -> Ints:
        self._job.begin(f"Counting itemsets of {size}", candidates.n_nodes)
        counts = count_trie(self._occurrences, candidates, self._job)
        return counts.take(np.flatnonzero(candidates.sizes == size))


class Steps:
    """Apriori's steps. Another algorithm or a device overrides those that it does differently."""

    def __init__(self, query: Query, job: Job) -> None:
        self.query, self.job, self.limits = query, job, Limits(query, job.resources)
        self.generator = Generator(self.limits, job)

    def generate(self, level: Level) -> Extensions | None:
        """The candidates that extend a level. None stands for every pair."""
        return self.generator(level)

    def open_counter(self, database: Database) -> Counter:
        return CpuCounter(database, self.job)

    def reduce(self, database: Database, counted: Level) -> Database:
        """Rows that give each frequent itemset larger than the counted ones its full count."""
        return database

    def notes(self) -> dict[str, Any]:
        """What else there is to show of the level that was generated last."""
        return {"joined": self.generator.n_joined}


def apriori(
    census: Census, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]]:
    """Agrawal and Srikant's Apriori."""
    return mine_levels(census, ranking, Steps(query, job))


def mine_levels(
    census: Census, ranking: Ranking, steps: Steps
) -> tuple[PrefixTree, dict[str, Any]]:
    """Reduce, generate and count until there are no candidates."""
    query, job, n_baskets = steps.query, steps.job, census.rows.n_rows
    level = counted = first_level(ranking.counts)
    steps.limits.add_level(level, np.array([n_baskets], np.int32))
    found = [(level.sets, level.counts)]
    rows = [_row(level, int(np.count_nonzero(census.counts)), n_baskets, steps)]
    database, counter = database_of(census, ranking, job), None
    while level.size < query.max_size and level.sets.n_itemsets > level.size:
        reduced = steps.reduce(database, counted)
        del counted  # The candidates may be many times the frequent itemsets.
        if reduced is not database:
            database, counter = reduced, None
        candidates = steps.generate(level)
        if candidates is not None and not candidates.n_itemsets:
            break
        counter = counter or steps.open_counter(database)
        n_candidates = comb(ranking.n_items, 2) if candidates is None else candidates.n_itemsets
        counted, level = _count_next(level, candidates, counter, steps)
        del candidates
        steps.limits.add_level(level, found[-1][1])
        found.append((level.sets, level.counts))
        rows.append(_row(level, n_candidates, database.n_baskets, steps))
    job.begin("Listing itemsets")
    n_found = sum(len(counts) for _, counts in found)
    tree = job.run(lambda: tree_of_levels(found, n_baskets), steps=n_found)
    return tree, {"passes": len(rows), "levels": rows}


def _count_next(
    level: Level, candidates: Extensions | None, counter: Counter, steps: Steps
) -> tuple[Level, Level]:
    """The candidates with their counts, and the frequent ones. Unlisted pairs are never held."""
    size, min_count = level.size + 1, steps.query.min_count

    def trie_with(sets: Extensions) -> Trie:
        return steps.job.run(lambda: extend(level, sets), steps=sets.n_itemsets // 4)

    if candidates is None:
        sets, counts = counter.frequent_pairs(min_count, steps.limits.add_frequent)
        pairs = Level(size, sets, counts, trie_with(sets))
        return pairs, pairs
    trie = trie_with(candidates)
    counted = Level(size, candidates, counter.count(trie, size), trie)
    if counted.counts.min() >= min_count:
        return counted, counted
    sets, counts = frequent_of(candidates, counted.counts, min_count)
    return counted, Level(size, sets, counts, trie_with(sets))


def _row(level: Level, n_candidates: int, n_baskets: int, steps: Steps) -> dict[str, Any]:
    return {
        "size": level.size,
        "candidates": n_candidates,
        "frequent": level.sets.n_itemsets,
        "baskets_left": n_baskets,
    } | steps.notes()
