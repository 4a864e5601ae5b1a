"""The `tree` core and its driver: clear the tree, write a small database, ask about itemsets."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.prefix_tree import PrefixTree
from orebody.fpga.core import Core, Search, Stage, Twin
from orebody.fpga.feedforward import SYNC_CLOCKS
from orebody.fpga.port import Cost, Port
from orebody.fpga.tree.hardware import SystolicTree, latency
from orebody.fpga.tree.ops import COUNT_BITS, WORD_BITS, TreeOp
from orebody.fpga.tree.projection import Conditional, Solver, grow
from orebody.fpga.tree.twin import TreeTwin
from orebody.fpga.words import Op, Words, ops_of, pack, values_of

MOST_BASKETS = (1 << COUNT_BITS) - 1


@dataclass(frozen=True)
class Tree(Core):
    size: int = 6

    name = "tree"
    unit = "items"
    sizes = range(1, 12)
    word_bits = WORD_BITS

    @property
    def n_parts(self) -> int:
        return (1 << self.size) - 1

    def hardware(self) -> Stage:
        return SystolicTree(self.size)

    def twin(self) -> Twin:
        return TreeTwin(self.n_parts)

    def mine(self, search: Search, port: Port) -> tuple[PrefixTree, dict[str, Any]]:
        def words_of(database: Conditional) -> Words:
            baskets = self._spell(database.baskets, Op.ITEM, TreeOp.END)
            asked = self._spell(database.asked, TreeOp.SCAN, Op.READ)
            return np.concatenate([pack(Op.CLEAR), baskets, asked])

        def solve(databases: list[Conditional]) -> Longs:
            answers = port.exchange([np.concatenate([*map(words_of, databases)])])
            if (ops_of(answers) != Op.COUNT).any():
                raise RuntimeError("The tree had no element for an item")
            return values_of(answers)

        return grow(search, self.size, _in_tiles(solve))

    def predict(self, search: Search, tile_words: int) -> Cost:
        """A cycle for each word, and the latency once for each database."""
        cycles = n_words = 0

        def solve(databases: list[Conditional]) -> Longs:
            nonlocal cycles, n_words
            masks = np.concatenate([part for _, *parts in databases for part in parts])
            n_sent = len(databases) + len(masks) + int(np.bitwise_count(masks).sum())
            counts = np.concatenate([*map(_count_in_software, databases)])
            cycles += n_sent + len(databases) * latency(self.size) + SYNC_CLOCKS
            n_words += n_sent + len(counts) + 2
            return counts

        grow(search, self.size, _in_tiles(solve))
        return Cost(cycles, n_words * self.word_bytes)

    def _spell(self, masks: Longs, op: int, end_op: int) -> Words:
        """Each mask's items, rising, and then an end mark."""
        _, items = np.nonzero((masks[:, None] | 1 << self.size) >> np.arange(self.size + 1) & 1)
        return np.where(items == self.size, pack(end_op), pack(op, items))


def _in_tiles(solve: Solver) -> Solver:
    """Split each database that has more baskets than an element counts, and add up its tiles."""

    def tiles_of(database: Conditional) -> list[Conditional]:
        baskets = database.baskets
        parts = np.split(baskets, range(MOST_BASKETS, len(baskets), MOST_BASKETS))
        return [database._replace(baskets=part) for part in parts]

    def solve_tiles(databases: list[Conditional]) -> Longs:
        tiled = [tiles_of(database) for database in databases]
        ends = np.cumsum([len(tiles) * len(tiles[0].asked) for tiles in tiled])
        counts = np.split(solve([*chain.from_iterable(tiled)]), ends[:-1])
        pairs = zip(counts, tiled, strict=True)
        return np.concatenate([own.reshape(len(tiles), -1).sum(axis=0) for own, tiles in pairs])

    return solve_tiles


def _count_in_software(database: Conditional) -> Longs:
    n_with_mask = np.bincount(database.baskets)
    masks, asked = np.flatnonzero(n_with_mask), database.asked[:, None]
    counts: Longs = (masks & asked == asked) @ n_with_mask[masks]
    return counts
