"""The `happi` core."""

from dataclasses import dataclass
from typing import Any

from orebody.data.prefix_tree import PrefixTree
from orebody.fpga.core import Core, Search, Stage, Twin
from orebody.fpga.happi import hasher, trimmer
from orebody.fpga.happi.driver import HappiSteps
from orebody.fpga.happi.formula import HappiFormula
from orebody.fpga.happi.plan import Plan
from orebody.fpga.happi.twin import HasherTwin, TrimmerTwin
from orebody.fpga.port import Cost, Port
from orebody.fpga.systolic.hardware import Array
from orebody.fpga.systolic.ops import WORD_BITS
from orebody.fpga.systolic.twin import ArrayTwin
from orebody.itemsets.levelwise.driver import mine_levels


@dataclass(frozen=True)
class Happi(Core):
    """The hash table has `2**table_bits` buckets."""

    size: int = 64
    table_bits: int = 16

    name = "happi"
    unit = "cells"
    sizes = range(1, 2049)
    word_bits = WORD_BITS

    def hardware(self) -> Stage:
        return Array(self.size, trimmer=trimmer.Trimmer(), hasher=hasher.Hasher(self.table_bits))

    def twin(self) -> Twin:
        return ArrayTwin(self.size, TrimmerTwin(), HasherTwin(self.table_bits))

    def mine(self, search: Search, port: Port) -> tuple[PrefixTree, dict[str, Any]]:
        steps = HappiSteps(self, search, port, self._plan(search))
        return mine_levels(search.census, search.ranking, steps)

    def predict(self, search: Search, tile_words: int) -> Cost:
        latency = self.size + trimmer.LATENCY + hasher.LATENCY + 1
        formula = HappiFormula(self, search, tile_words, latency, self._plan(search))
        mine_levels(search.census, search.ranking, formula)
        return formula.cost

    def _plan(self, search: Search) -> Plan:
        return Plan(self.size, self.table_bits, search.query)
