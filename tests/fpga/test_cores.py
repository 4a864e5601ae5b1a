"""Every core, from baskets to itemsets, against the definition."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody.fpga.catalog import CORES, core_named
from orebody.fpga.simulator.port import SimulatedPort
from orebody.fpga.words import Op, pack
from tests.fpga.harness import RecordingPort, in_amaranth, search_of
from tests.naive.itemsets import frequent

BASKETS = st.lists(st.sets(st.integers(0, 8), min_size=1), min_size=1, max_size=30)


def small(name):
    core = core_named(name, 3)
    return replace(core, table_bits=5) if name == "happi" else core


@cache
def stalling(name):
    """One port for all examples, so each finds the core as the one before left it."""
    return SimulatedPort(small(name), tile_words=40, stalls=0.3)


def mined(core, baskets, min_count, port):
    search = search_of([sorted(basket) for basket in baskets], min_count)
    if not search.ranking.n_items:
        return {}
    tree, labels = core.mine(search, port)[0], sorted(set().union(*baskets))
    itemsets = [frozenset()]
    for parent, rank in zip(tree.parents[1:], tree.items[1:], strict=True):
        itemsets.append(itemsets[parent] | {labels[search.ranking.codes[rank]]})
    assert len(set(itemsets)) == len(itemsets)
    return dict(zip(itemsets[1:], tree.counts[1:].tolist(), strict=True))


@pytest.mark.parametrize("name", CORES)
@settings(max_examples=40)
@given(baskets=BASKETS, min_count=st.integers(1, 4))
def test_the_hardware_finds_the_itemsets_in_tiles_and_with_stalls(name, baskets, min_count):
    assert mined(small(name), baskets, min_count, stalling(name)) == frequent(baskets, min_count)


@pytest.mark.parametrize("name", CORES)
def test_the_compiled_simulator_agrees_with_amaranths_to_the_cycle(name):
    core, random = small(name), np.random.default_rng(0)
    baskets = [set(random.integers(5, size=4).tolist()) for _ in range(9)]
    twin = RecordingPort(core, tile_words=25)
    assert mined(core, baskets, 2, twin) == frequent(baskets, 2)
    words, port = np.concatenate(twin.sent), SimulatedPort(core)
    answers, cycles = in_amaranth(core.hardware(), words)
    assert port.exchange([words]).tolist() == answers.tolist()
    assert answers.tolist() == np.concatenate(twin.answers).tolist()
    assert port.cycles == cycles


@pytest.mark.parametrize("name", CORES)
def test_a_sync_keeps_its_value(name):
    sync = pack(Op.SYNC, 1234)
    assert stalling(name).exchange([sync]).tolist() == sync.tolist()
