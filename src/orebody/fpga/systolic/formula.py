"""What the array's driver costs.

The last cell gives a word in every cycle, so an exchange takes a cycle for each word that is
sent, replayed or injected, and the latency once.
"""

from collections.abc import Callable
from math import comb

from orebody.data.arrays import Ints
from orebody.fpga.core import Core, Search
from orebody.fpga.levels import add_listed
from orebody.fpga.port import Cost
from orebody.fpga.systolic.ops import CELL_ITEMS, COUNT_WORDS, MOST_ITEMS, MOST_TILE_WORDS
from orebody.fpga.words import pack_baskets, tiles_of
from orebody.itemsets.database import Database
from orebody.itemsets.levelwise.driver import Counter, CpuCounter, Steps
from orebody.itemsets.levelwise.level import Extensions, Level
from orebody.itemsets.trie import Trie


class ArrayFormula(Steps):
    """Takes Apriori's steps on the processor, and adds up what `ArraySteps` would take."""

    def __init__(self, core: Core, search: Search, tile_words: int, latency: int) -> None:
        core.check_items(search.ranking.n_items, MOST_ITEMS)
        super().__init__(search.query, search.job)
        self.core, self._latency = core, latency
        self._tile_words = min(tile_words, MOST_TILE_WORDS)
        self._cycles = self._link_words = self.n_words = self.n_tiles = 0

    @property
    def cost(self) -> Cost:
        return Cost(self._cycles, self._link_words * self.core.word_bytes)

    def add(self, *, exchanges: int = 0, sent: int = 0, inner: int = 0, link: int = 0) -> None:
        """Take in words sent, further cycles of the core, and further words on the link."""
        self._cycles += exchanges * (1 + self._latency) + sent + inner
        self._link_words += 2 * exchanges + sent + link

    def add_generation(self, level: Level, candidates: Extensions | None) -> None:
        """The array lists all that it joins, where the processor held only the candidates."""
        n_sets, size, n_joined = level.sets.n_itemsets, level.size, self.generator.n_joined
        add_listed(self.limits, n_joined, size + 1, candidates.n_itemsets if candidates else 0)
        n_batches = self._n_batches(n_sets)
        loads = n_batches + n_sets * size
        self.add(exchanges=n_batches, sent=loads + n_batches * n_sets * size)
        self.add(inner=n_joined, link=n_joined + n_batches * n_sets)
        if size > 1 and n_joined:
            n_tallies = n_batches * n_joined
            self.add(exchanges=n_batches, sent=loads + n_tallies * (size + 2), link=n_tallies)

    def add_counting(self, n_sets: int, size: int) -> None:
        self.core.check_length(size, CELL_ITEMS)
        n_batches, n_tiles = self._n_batches(n_sets), self.n_tiles
        self.add(exchanges=n_tiles, sent=n_tiles * (n_batches + n_sets * (size + COUNT_WORDS)))
        self.add(inner=n_batches * self.n_words, link=self.n_words + n_tiles * n_sets * COUNT_WORDS)

    def measure(self, database: Database) -> None:
        """Take the baskets that are streamed from now on."""
        baskets = pack_baskets(database)
        self.n_words = len(baskets)
        self.n_tiles = sum(1 for _ in tiles_of(baskets, self._tile_words))

    def generate(self, level: Level) -> Extensions | None:
        candidates = super().generate(level)
        self.add_generation(level, candidates)
        return candidates

    def open_counter(self, database: Database) -> Counter:
        self.measure(database)
        self._counter, self._n_items = CpuCounter(database, self.job), database.n_items
        return self

    def frequent_pairs(
        self, min_count: int, report: Callable[[int], None]
    ) -> tuple[Extensions, Ints]:
        self.add_counting(comb(self._n_items, 2), 2)
        return self._counter.frequent_pairs(min_count, report)

    def count(self, candidates: Trie, size: int) -> Ints:
        counts = self._counter.count(candidates, size)
        self.add_counting(len(counts), size)
        return counts

    def _n_batches(self, n_sets: int) -> int:
        return -(-n_sets // self.core.size)
