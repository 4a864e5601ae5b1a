"""What a core's hardware must agree with: its twin, Amaranth, the processor and its formula."""

from functools import cache

import numpy as np

from orebody.fpga.simulator.port import SimulatedPort
from orebody.fpga.words import pack
from orebody.itemsets.levelwise.driver import apriori
from tests.fpga.harness import TwinPort, in_amaranth, search_of

simulated = cache(SimulatedPort)
"""A core is left as the last test left it, which every run must put up with."""


def words_of(groups):
    """Words from lists of (opcode, value)."""
    return pack(*np.array([word for group in groups for word in group]).T)


def agrees_with_twin(core, words, stalls):
    answers = simulated(core, stalls=stalls).exchange([words])
    assert answers.tolist() == TwinPort(core).exchange([words]).tolist()


def agrees_with_amaranth(core, words):
    port = simulated(core)
    before, answers = port.cycles, port.exchange([words])
    expected, cycles = in_amaranth(core.hardware(), words)
    assert (answers.tolist(), port.cycles - before) == (expected.tolist(), cycles)


def mines_as_predicted(core, baskets, min_count, **options):
    port, search = simulated(core), search_of(baskets, min_count, **options)
    port.cycles = port.link_bytes = 0
    tree, _ = core.mine(search, port)
    assert all(map(np.array_equal, tree, apriori(*search)[0]))
    assert core.predict(search, port.tile_words) == (port.cycles, port.link_bytes)
