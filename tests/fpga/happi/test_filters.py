from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody.fpga.happi.core import Happi
from orebody.fpga.happi.ops import HASHED_ITEMS, LARGE, SIZE_BITS, Action, FilterOp
from orebody.fpga.simulator.port import SimulatedPort
from orebody.fpga.systolic.core import Systolic
from orebody.fpga.words import Op, ops_of, pack, pack_sets, values_of
from tests.fpga.harness import TwinPort, search_of

CORE = Happi(3, table_bits=5)
STALLS = st.sampled_from([0, 0.2, 0.9])
BASKETS = st.lists(st.sets(st.integers(0, 6), min_size=1).map(sorted), min_size=1, max_size=40)


@cache
def port_with(stalls, core=CORE):
    return SimulatedPort(core, stalls=stalls)


def lists(sets, op=Op.ITEM):
    return [pack_sets(np.array([items]), op, op + 1) for items in sets]


def hashing(baskets, size, min_count, probed):
    start = pack(FilterOp.START, divmod(LARGE - min_count, 4096))
    wipe, add, probe = (
        pack(FilterOp.HASH, action << SIZE_BITS | size)
        for action in (Action.WIPE, Action.ADD, Action.PROBE)
    )
    return [pack(Op.CLEAR), start, wipe, add, *lists(baskets), probe, *lists(probed)]


@given(BASKETS, st.integers(1, 4), st.randoms(use_true_random=False), STALLS)
def test_trimming_adds_up_the_hits_of_all_batches(baskets, size, random, stalls):
    candidates = [items for items in combinations(range(7), size) if random.random() < 0.7]
    parts = []
    for start in range(0, len(candidates), CORE.size):
        batch = candidates[start : start + CORE.size]
        parts += [pack(Op.CLEAR, 1), *lists(batch, Op.LOAD), *lists(baskets)]
    parts += [pack([Op.CLEAR, FilterOp.TRIM], [0, size]), *lists(baskets)]
    answers = port_with(stalls).exchange(parts)
    assert answers.tolist() == TwinPort(CORE).exchange(parts).tolist()

    def trimmed(basket):
        hits = [item for items in candidates if set(items) <= set(basket) for item in items]
        return [item for item in basket if hits.count(item) >= size]

    kept = np.split(values_of(answers), np.flatnonzero(ops_of(answers) == FilterOp.TRIM))[1:]
    assert [list(items) for items in kept] == [b for b in map(trimmed, baskets) if len(b) > size]


@pytest.mark.parametrize("core", [CORE, Happi(1, table_bits=1)], ids=["spread", "colliding"])
@given(BASKETS, st.integers(1, 3), st.integers(1, 40), STALLS)
def test_the_hash_filter_answers_as_its_twin(core, baskets, size, min_count, stalls):
    parts = hashing(baskets, size, min_count, combinations(range(7), size))
    expected = TwinPort(core).exchange(parts)
    assert port_with(stalls, core).exchange(parts).tolist() == expected.tolist()


def test_a_large_bucket_stays_large():
    port = port_with(0, Happi(1, table_bits=1))
    assert values_of(port.exchange(hashing([range(400)], 2, 5, [[0, 1]]))).tolist() == [1]


@pytest.mark.parametrize(("length", "is_large"), [(HASHED_ITEMS, 0), (HASHED_ITEMS + 1, 1)])
def test_a_basket_too_long_to_hash_makes_the_table_pass_everything(length, is_large):
    parts = hashing([range(length), [1, 2]], 1, 100, [[3]])
    for port in (port_with(0.2), TwinPort(CORE)):
        assert values_of(port.exchange(parts)).tolist() == [is_large]


def sparse_baskets():
    random = np.random.default_rng(0)
    patterns = random.integers(60, size=(12, 4))
    noise = random.integers(60, size=(3000, 3))
    return np.hstack([patterns[random.integers(12, size=3000)], noise]).tolist() + [[0, 1]] * 500


@pytest.mark.parametrize("tile_words", [5000, 30_000])
def test_both_filters_save_work_and_the_formula_follows_them(tile_words):
    core, search = Happi(3), search_of(sparse_baskets(), 60)
    port = SimulatedPort(core, tile_words=tile_words)
    tree, stats = core.mine(search, port)
    expected = orebody.mine_itemsets(sparse_baskets(), min_count=60)
    assert sorted(tree.counts[1:]) == sorted(expected.counts)
    pairs, triples, *_, last = stats["levels"][1:]
    assert pairs["filtered"] > pairs["candidates"]
    assert triples["filtered"] > 0
    assert last["baskets_left"] <= pairs["baskets_left"] - 500
    cycles, link_bytes = core.predict(search, tile_words)
    assert 0 <= port.cycles - cycles <= 30
    assert port.link_bytes == link_bytes


def test_dense_baskets_are_not_trimmed_at_a_loss():
    search = search_of([[1, 2, 3]] * 5000, 2)
    assert (
        Happi(3).predict(search, 30_000).cycles < 1.01 * Systolic(3).predict(search, 30_000).cycles
    )
