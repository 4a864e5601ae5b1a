"""DHP's steps on the array and its filters."""

from typing import Any

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.fpga.core import Core, Search
from orebody.fpga.happi.ops import LARGE, SIZE_BITS, Action, FilterOp
from orebody.fpga.happi.plan import Plan
from orebody.fpga.levels import sets_of
from orebody.fpga.port import REPLAY, Port
from orebody.fpga.systolic.driver import ArraySteps
from orebody.fpga.systolic.ops import MOST_ITEMS
from orebody.fpga.words import (
    NO_WORDS,
    Op,
    Words,
    ops_of,
    pack,
    pack_baskets,
    pack_sets,
    values_of,
)
from orebody.itemsets.database import Database
from orebody.itemsets.levelwise.level import Extensions, Level, extend, frequent_of


class HappiSteps(ArraySteps):
    """A tile is trimmed as soon as it is counted, while the filter still has its hits.

    The baskets are hashed only once their candidates are known, and with them what it could save.
    """

    def __init__(self, core: Core, search: Search, port: Port, plan: Plan) -> None:
        super().__init__(core, search, port)
        self._plan, self._n_filtered = plan, 0
        self._database: Database  # the baskets that are left

    def reduce(self, database: Database, counted: Level) -> Database:
        if counted.size == 1:
            self._database = database
        return self._database

    def generate(self, level: Level) -> Extensions:
        candidates, size, self._n_filtered = super().generate(level), level.size + 1, 0
        if not self._plan.hashes(self._database, candidates.n_itemsets, size):
            return candidates
        self._hash(size)
        probes = pack_sets(sets_of(extend(level, candidates), size), Op.ITEM, Op.LAST)
        is_large = values_of(self.port.exchange([_command(Action.PROBE, size), probes]))
        self._n_filtered = int(np.count_nonzero(is_large == 0))
        return frequent_of(candidates, is_large.astype(np.int32), 1)[0]

    def count(self, baskets: Words, sets: Ints) -> Longs:
        if not self._plan.trims(self._database, *sets.shape):
            return super().count(baskets, sets)
        counts, kept = np.zeros(len(sets), np.int64), [NO_WORDS]
        trim = pack([Op.CLEAR, FilterOp.TRIM], [0, sets.shape[1]])
        for _ in self.held_tiles(baskets):
            counts += self.count_held(sets, marks=True)
            kept.append(self.port.exchange([trim, REPLAY]))
        self._database = _database_of(np.concatenate(kept), self._database.n_items)
        return counts

    def notes(self) -> dict[str, Any]:
        return super().notes() | {"filtered": self._n_filtered}

    def _hash(self, size: int) -> None:
        """Fill the table with the baskets' subsets of one size. They pass once, so none is held."""
        start = pack(FilterOp.START, divmod(max(LARGE - self.query.min_count, 0), MOST_ITEMS))
        commands = [_command(Action.WIPE, 0), _command(Action.ADD, size)]
        self.port.exchange([pack(Op.CLEAR), start, *commands, pack_baskets(self._database)])


def _command(action: Action, size: int) -> Words:
    return pack(FilterOp.HASH, action << SIZE_BITS | size)


def _database_of(kept: Words, n_items: int) -> Database:
    starts = np.append(np.flatnonzero(ops_of(kept) == FilterOp.TRIM), len(kept))
    weights = np.ones(len(starts) - 1, np.int32)
    return Database(starts, values_of(kept).astype(np.int32), weights, n_items)
