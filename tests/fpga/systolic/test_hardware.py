from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody.fpga.port import REPLAY
from orebody.fpga.simulator.port import SimulatedPort
from orebody.fpga.systolic.core import Systolic
from orebody.fpga.systolic.ops import ArrayOp
from orebody.fpga.words import Op, ops_of, pack, pack_sets, values_of
from tests.fpga.harness import TwinPort, search_of

CORE = Systolic(5)
ITEMS = st.sets(st.sampled_from([0, 1, 2, 3, 2048, 4095]), min_size=1).map(sorted)


def listed(op, last_op):
    return ITEMS.map(lambda items: pack_sets(np.array([items]), op, last_op))


PIECES = st.one_of(
    listed(Op.LOAD, Op.LOAD_LAST),
    listed(Op.ITEM, Op.LAST),
    listed(Op.ITEM, ArrayOp.JOIN),
    st.builds(pack, st.sampled_from([Op.READ, ArrayOp.TALLY, ArrayOp.SUFFIX]), st.integers(0, 40)),
)


@cache
def port_with(stalls):
    return SimulatedPort(CORE, stalls=stalls)


@given(st.lists(PIECES, min_size=10, max_size=60), st.sampled_from([0, 0.2, 0.8]))
def test_the_array_answers_as_its_twin(pieces, stalls):
    parts = [pack(Op.CLEAR, 1), *pieces, pack([Op.READ] * 11)]
    assert port_with(stalls).exchange(parts).tolist() == TwinPort(CORE).exchange(parts).tolist()


def test_a_join_is_followed_by_the_greater_items_of_sets_with_its_prefix():
    cells = pack_sets(np.array([[1, 2], [1, 5], [0, 9], [1, 7], [1, 3]]), Op.LOAD, Op.LOAD_LAST)
    streamed = pack([Op.ITEM, ArrayOp.JOIN], [1, 3])
    answers = port_with(0.2).exchange([pack(Op.CLEAR), cells, streamed])
    assert ops_of(answers).tolist() == [ArrayOp.JOIN, ArrayOp.SUFFIX, ArrayOp.SUFFIX]
    assert values_of(answers).tolist() == [3, 7, 5]


def test_a_counter_passes_sixteen_bits():
    port = port_with(0)
    port.hold(pack(np.full(25_000, Op.LAST), 7))
    parts = [pack([Op.CLEAR, Op.LOAD_LAST], 7), *[REPLAY] * 4, pack([Op.READ] * 2)]
    assert values_of(port.exchange(parts)).tolist() == [100_000 % 4096, 100_000 // 4096]


@pytest.mark.parametrize("tile_words", [300, 30_000])
@pytest.mark.parametrize("min_count", [4, 30, 250])
def test_the_formula_is_exact(tile_words, min_count):
    baskets = np.random.default_rng(0).random((400, 12)) < np.linspace(0.1, 0.7, 12)
    search, port = search_of(baskets, min_count), SimulatedPort(CORE, tile_words=tile_words)
    CORE.mine(search, port)
    assert CORE.predict(search, tile_words) == (port.cycles, port.link_bytes)


def test_a_cell_holds_sixteen_items():
    for missing, count in ((None, 1), (0, 0), (15, 0)):
        basket = np.array([[item for item in range(17) if item != missing]])
        cell = pack_sets(np.arange(16)[None], Op.LOAD, Op.LOAD_LAST)
        parts = [pack(Op.CLEAR), cell, pack_sets(basket, Op.ITEM, Op.LAST), pack(Op.READ)]
        assert values_of(port_with(0.2).exchange(parts)).tolist() == [count]


@pytest.mark.parametrize("device", ["fpga:systolic", "fpga:happi"])
@pytest.mark.parametrize(
    ("n_items", "message"), [(17, "candidates of 17 items.*max_size=16"), (4097, "at most 4,096")]
)
def test_what_the_cells_cannot_hold_is_refused(device, n_items, message):
    with pytest.raises(orebody.LimitError, match=message):
        orebody.mine_itemsets([range(n_items)], min_count=1, device=device)
