"""Apriori's steps on the array. Itemsets go into the cells in batches, as many as there are."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.fpga.core import Core, Search
from orebody.fpga.levels import SetCounter, add_listed, sets_of
from orebody.fpga.port import REPLAY, Part, Port
from orebody.fpga.systolic.ops import (
    CELL_ITEMS,
    COUNT_WORDS,
    MOST_ITEMS,
    MOST_TILE_WORDS,
    VALUE_BITS,
    ArrayOp,
)
from orebody.fpga.words import Op, Words, ops_of, pack, pack_baskets, pack_sets, tiles_of, values_of
from orebody.itemsets.database import Database
from orebody.itemsets.levelwise.driver import Counter, Steps
from orebody.itemsets.levelwise.level import Extensions, Level, extensions_of


class ArraySteps(Steps):
    """Join, prune and count, each in hardware."""

    def __init__(self, core: Core, search: Search, port: Port) -> None:
        core.check_items(search.ranking.n_items, MOST_ITEMS)
        super().__init__(search.query, search.job)
        self.core, self.port, self._n_joined = core, port, 0

    def generate(self, level: Level) -> Extensions:
        # The level's order goes from rare to common, and cells expect items to rise.
        sets = MOST_ITEMS - 1 - sets_of(level.trie, level.size)[:, ::-1]
        owners, suffixes = self._join(sets)
        self._n_joined = len(owners)
        if level.size > 1 and len(owners):  # A pair has no subsets but those that were joined.
            hits = self._tally(sets, np.column_stack([sets[owners], suffixes]))
            owners, suffixes = owners[hits == level.size + 1], suffixes[hits == level.size + 1]
        items = (MOST_ITEMS - 1 - suffixes).astype(np.int32)
        n_extensions = np.bincount(owners, minlength=len(sets)).astype(np.int32)
        return extensions_of(n_extensions, [items[np.lexsort((items, owners))]])

    def open_counter(self, database: Database) -> Counter:
        baskets = pack_baskets(database)
        return SetCounter(database.n_items, lambda sets: self.count(baskets, sets))

    def notes(self) -> dict[str, Any]:
        return {"joined": self._n_joined}

    def count(self, baskets: Words, sets: Ints) -> Longs:
        counts = np.zeros(len(sets), np.int64)
        for _ in self.held_tiles(baskets):
            counts += self.count_held(sets)
        return counts

    def held_tiles(self, baskets: Words) -> Iterator[None]:
        for tile in tiles_of(baskets, min(self.port.tile_words, MOST_TILE_WORDS)):
            self.port.hold(tile)
            yield

    def count_held(self, sets: Ints, marks: bool = False) -> Longs:
        """The counts of itemsets in the tile that is held."""

        def parts() -> Iterator[Part]:
            for n_loaded, load in self._loads(sets, marks):
                yield from (load, REPLAY, pack(np.full(n_loaded * COUNT_WORDS, Op.READ)))

        halves = values_of(self.port.exchange(parts())).reshape(len(sets), COUNT_WORDS)
        return halves[:, 0] | halves[:, 1] << VALUE_BITS

    def _loads(self, sets: Ints, marks: bool = False) -> Iterator[tuple[int, Words]]:
        """The size of each batch, and the words that put it in the cells."""
        self.core.check_length(sets.shape[1], CELL_ITEMS)
        clear = pack(Op.CLEAR, marks)
        for start in range(0, len(sets), self.core.size):
            batch = sets[start : start + self.core.size]
            yield len(batch), np.concatenate([clear, pack_sets(batch, Op.LOAD, Op.LOAD_LAST)])

    def _join(self, sets: Ints) -> tuple[Longs, Longs]:
        """Each suffix that a cell injects, and the number of the set that it follows."""
        streamed, owners, suffixes = pack_sets(sets, Op.ITEM, ArrayOp.JOIN), [], []
        for _, load in self._loads(sets):
            answers = self.port.exchange([load, streamed])
            is_suffix = ops_of(answers) == ArrayOp.SUFFIX
            add_listed(self.limits, int(is_suffix.sum()), sets.shape[1] + 1)
            owners.append(np.cumsum(~is_suffix)[is_suffix] - 1)
            suffixes.append(values_of(answers[is_suffix]))
        return np.concatenate(owners), np.concatenate(suffixes)

    def _tally(self, sets: Ints, candidates: Longs) -> Longs:
        """How many of the sets each candidate holds."""
        ops = [Op.ITEM] * sets.shape[1] + [Op.LAST, ArrayOp.TALLY]
        streamed = pack(ops, np.pad(candidates, [(0, 0), (0, 1)]))
        hits = np.zeros(len(candidates), np.int64)
        for _, load in self._loads(sets):
            hits += values_of(self.port.exchange([load, streamed]))
        return hits
