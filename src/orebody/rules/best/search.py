"""The driver: it runs each size of rule in pieces on the job's threads."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.itemsets.query import TooManyError, check_room
from orebody.itemsets.ranking import Ranking
from orebody.rules.best.board import BestQuery, Board, allowed, first_of_each
from orebody.rules.best.extension import Counter, extend
from orebody.rules.best.index import Bitmaps, Index, bitmaps_of
from orebody.rules.best.pairs import TOGETHER, Graph, Tallies, graph_of, search_pairs
from orebody.rules.best.soundness import (
    BOTH,
    NEVER,
    SCORE,
    X_COUNT,
    Found,
    Level,
    X,
    Y,
    least_significant_count,
    level_of,
)
from orebody.rules.best.triples import scratch_for, search_triples
from orebody.runtime.job import Job

Piecework = Callable[[Index, Longs], Longs]
"""Searches some tasks, offers their rules to the board, and returns what the next size needs."""

FIRST_ROOM = 1 << 14
"""The rows that a piece may find before it has to start again with more room."""

MOST_PIECES = 256
_PIECE_STEPS = 200_000
_BYTES_A_CELL = 32
"""A cell takes 8 bytes, and the rest while its table is sorted."""


class Search:
    """The search in baskets that are indexed, and have at most `longest` items each."""

    def __init__(
        self, index: Index, longest: int, ranking: Ranking, query: BestQuery, job: Job
    ) -> None:
        self._query, self._job, self._n_items = query, job, ranking.n_items
        self._index = index
        self._board = Board(query, ranking, index.n_baskets)
        self._may_lead = allowed(ranking, query.rules.antecedent)
        self._max_size = min(query.max_size, longest)
        self.could_pass = least_significant_count(self._level(2), index.n_baskets) != NEVER
        self._sizes_searched: set[int] = set()

    def run(self) -> Longs:
        pairs = self._pairs()
        seeds = self._triples(pairs) if len(pairs) else pairs
        if len(seeds):
            least = self._board.bar.least
            graph = graph_of(pairs[pairs[:, TOGETHER] >= least], self._n_items, both_ways=True)
            bitmaps = self._bitmaps(least)
            while len(seeds):
                seeds = self._extensions(bitmaps, graph, seeds)
        return self._board.best()

    @property
    def levels(self) -> list[dict[str, Any]]:
        """Stats for each size of rule that was searched."""
        return [
            {"size": size, "critical_p": _rounded(self._level(size).log_critical)}
            for size in sorted(self._sizes_searched)
        ]

    def _bitmaps(self, least: int) -> Bitmaps:
        return bitmaps_of(self._index, least, self._job.resources.memory // 4, self._job)

    def _pairs(self) -> Longs:
        """Offer the rules of two items, and return the pairs that a longer rule may hold."""
        level = self._begin(2)

        def search(index: Index, items: Longs) -> Longs:
            tallies = Tallies(*np.zeros((2, self._n_items), np.int32))
            return self._collect(
                lambda rules, pairs: search_pairs(
                    index, items, level, self._board.bar, tallies, rules, pairs, self._job.flag
                ),
                X + 1,
                TOGETHER + 1,
            )

        return self._in_pieces(search, np.arange(self._n_items), 2, 8 * len(self._index.rows.codes))

    def _triples(self, pairs: Longs) -> Longs:
        """Offer the rules of three items, and return the seeds among them."""
        level = self._begin(3)
        graph = graph_of(pairs[pairs[:, TOGETHER] >= self._board.bar.least], self._n_items)
        n_partners = np.diff(graph.partners.starts)

        def search(index: Index, anchors: Longs) -> Longs:
            scratch = scratch_for(index, graph, anchors)
            found = self._collect(
                lambda rules: search_triples(
                    index, graph, anchors, level, self._board.bar, scratch, rules, self._job.flag
                ),
                X + 2,
            )
            return self._seeds(found, level)

        return self._from_anchors(search, np.flatnonzero(n_partners > 1), n_partners)

    def _from_anchors(self, search: Piecework, anchors: Longs, n_partners: Longs) -> Longs:
        return self._triples_in(self._index, search, anchors, n_partners)

    def _triples_in(
        self, index: Index, search: Piecework, anchors: Longs, n_partners: Longs
    ) -> Longs:
        steps = 8 * len(index.rows.codes) + int(np.square(n_partners[anchors], dtype=float).sum())
        return self._on_threads(index, search, anchors, 3, steps)

    def _extensions(self, bitmaps: Bitmaps, graph: Graph, seeds: Longs) -> Longs:
        """Offer the rules with one item more than the seeds, and return the seeds among them."""
        size = seeds.shape[1] - Y + 1
        level = self._begin(size)
        seeds[:, X:].sort()
        seeds = seeds[first_of_each(seeds[:, Y:])]
        seeds = seeds[np.argsort(-seeds[:, SCORE])]  # The best raise the bar soonest.

        def search(index: Index, some: Longs) -> Longs:
            counter, items = Counter(index, bitmaps, graph), np.empty(2 * size, np.int64)
            found = self._collect(
                lambda rules: extend(
                    counter, some, level, self._board.bar, items, rules, self._job.flag
                ),
                Y + size,
            )
            return self._seeds(found, level)

        n_tries = int(np.diff(graph.partners.starts)[seeds[:, Y]].sum())
        return self._in_pieces(search, seeds, size, n_tries * (20 + bitmaps.width // 8))

    def _level(self, size: int) -> Level:
        is_last, n_baskets = size >= self._max_size, self._index.n_baskets
        return level_of(
            size - 1, self._n_items, n_baskets, self._query.alpha, is_last, self._may_lead
        )

    def _begin(self, size: int) -> Level:
        """Start on the rules of a size. No later size may have a laxer need."""
        later = range(size, max(self._max_size, size) + 1)
        # The number of rules of a size rises and then falls, so the laxest is at one end.
        levels = self._level(later[0]), self._level(later[-1])
        n_baskets = self._index.n_baskets
        self._board.require_count(min(least_significant_count(it, n_baskets) for it in levels))
        return levels[0]

    def _seeds(self, rules: Longs, level: Level) -> Longs:
        """A rule with no counter-example cannot be made more confident."""
        hopeful = self._are_hopeful(rules, rules.shape[1] - Y)
        seeds: Longs = rules[hopeful & (rules[:, BOTH] < rules[:, X_COUNT]) & (not level.is_last)]
        return seeds

    def _collect(self, fill: Callable[..., None], *widths: int) -> Longs:
        """Run a kernel until its tables have room. Offer the first, and return the last."""
        rooms = [FIRST_ROOM] * len(widths)
        while True:
            tables = [
                Found(np.empty((room + 1, width), np.int64), np.zeros(1, np.int64))
                for room, width in zip(rooms, widths, strict=True)
            ]
            fill(*tables)
            needed = [int(table.n_rows[0]) for table in tables]
            self._board.offer(tables[0].rows[: min(needed[0], rooms[0])])
            if all(n_rows <= room for n_rows, room in zip(needed, rooms, strict=True)):
                return tables[-1].rows[: needed[-1]].copy()
            rooms = [min(n_rows, 16 * room) for n_rows, room in zip(needed, rooms, strict=True)]
            self._check_room(max(rooms), max(widths))

    def _in_pieces(self, search: Piecework, tasks: Longs, size: int, steps: int) -> Longs:
        """Search pieces of the tasks in order, and join the tables that they return."""
        return self._on_threads(self._index, search, tasks, size, steps)

    def _on_threads(
        self, index: Index, search: Piecework, tasks: Longs, size: int, steps: int
    ) -> Longs:
        n_pieces = min(len(tasks), steps // _PIECE_STEPS + 1, MOST_PIECES)
        kept, lock = dict[int, Longs](), Lock()

        def search_piece(number: int, piece: Longs) -> None:
            found = search(index, piece)
            with lock:
                kept[number] = found
                try:
                    self._check_room(sum(map(len, kept.values())), found.shape[1])
                except TooManyError:  # The bar may have risen past much of what is kept.
                    for earlier, table in kept.items():
                        kept[earlier] = table[self._are_hopeful(table, size)]
                    self._check_room(sum(map(len, kept.values())), found.shape[1])
            self._job.count(1)

        if not n_pieces:
            return tasks[:0]
        self._job.begin(f"Testing rules of {size} items", n_pieces)
        pieces = enumerate(np.array_split(tasks, n_pieces))
        self._job.map(lambda piece: search_piece(*piece), pieces, steps=steps)
        self._sizes_searched.add(size)
        return np.concatenate([kept[number] for number in range(n_pieces)])

    def _are_hopeful(self, table: Longs, size: int) -> Bools:
        """Which pairs, or which seeds of a larger size, could still lead past the bar."""
        bar = self._board.bar
        return (
            table[:, TOGETHER] >= bar.least
            if size == 2
            else table[:, BOTH] >= bar.needs[table[:, Y]]
        )

    def _check_room(self, n_rows: int, width: int) -> None:
        check_room(n_rows, self._job.resources, _BYTES_A_CELL * width, "candidates")


def _rounded(log_p: float) -> float:
    return float(f"{np.exp(log_p):.3g}")
