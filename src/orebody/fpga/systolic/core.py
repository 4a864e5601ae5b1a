"""The `systolic` core."""

from dataclasses import dataclass
from typing import Any

from orebody.data.prefix_tree import PrefixTree
from orebody.fpga.core import Core, Search, Stage, Twin
from orebody.fpga.port import Cost, Port
from orebody.fpga.systolic.driver import ArraySteps
from orebody.fpga.systolic.formula import ArrayFormula
from orebody.fpga.systolic.hardware import Array
from orebody.fpga.systolic.ops import WORD_BITS
from orebody.fpga.systolic.twin import ArrayTwin
from orebody.itemsets.levelwise.driver import mine_levels


@dataclass(frozen=True)
class Systolic(Core):
    size: int = 64

    name = "systolic"
    unit = "cells"
    sizes = range(1, 2049)
    word_bits = WORD_BITS

    def hardware(self) -> Stage:
        return Array(self.size)

    def twin(self) -> Twin:
        return ArrayTwin(self.size)

    def mine(self, search: Search, port: Port) -> tuple[PrefixTree, dict[str, Any]]:
        return mine_levels(search.census, search.ranking, ArraySteps(self, search, port))

    def predict(self, search: Search, tile_words: int) -> Cost:
        formula = ArrayFormula(self, search, tile_words, latency=self.size + 1)
        mine_levels(search.census, search.ranking, formula)
        return formula.cost
