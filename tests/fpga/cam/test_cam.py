from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody import LimitError
from orebody.fpga.cam.core import Cam
from orebody.fpga.cam.ops import CANDIDATES, KEYS, CamOp
from orebody.fpga.cam.packing import pack_blocks
from orebody.fpga.words import Op, ops_of, pack
from tests.fpga.agreement import agrees_with_amaranth, agrees_with_twin, simulated, words_of
from tests.fpga.harness import TwinPort

CORE = Cam(2)
ITEMS = [0, 1, 2, 3, 0x8001, 0xFFFF]


def basket(items):
    return [(Op.ITEM, item) for item in items[:-1]] + [(Op.LAST, items[-1])]


@st.composite
def blocks(draw):
    keys = draw(st.lists(st.sampled_from(ITEMS), unique=True))
    keys = list(range(100, 100 + draw(st.sampled_from([0, KEYS - len(keys)])))) + keys
    loads = [[(Op.LOAD, key), (CamOp.ROW, draw(st.integers(0, 0xFFFF)))] for key in keys]
    return [word for load in loads for word in load] + [(CamOp.CLOSE, draw(st.integers(1, 3)))]


baskets = st.lists(st.sampled_from([*ITEMS, 100, 117]), min_size=1, unique=True).map(basket)
batches = st.tuples(
    st.just([[(Op.CLEAR, 0)]]),
    st.lists(blocks(), max_size=3),
    st.lists(baskets, max_size=10),
    st.lists(st.just([(Op.READ, 0)] * 12), max_size=3),
    st.just([[(Op.ITEM, 1)]] * 2).flatmap(lambda rest: st.sampled_from([[], rest])),
).map(lambda parts: [word for part in parts for words in part for word in words])
programs = st.lists(batches, min_size=1, max_size=3).map(words_of)


@given(programs, st.sampled_from([0, 0.3, 0.8]))
def test_the_chain_answers_as_its_twin_does_under_stalls(words, stalls):
    agrees_with_twin(CORE, words, stalls)


@settings(max_examples=4)
@given(programs.filter(lambda words: len(words) > 40))
def test_the_compiled_chain_is_amaranths_cycle_for_cycle(words):
    agrees_with_amaranth(CORE, words)


@cache
def _scattered(size):
    random = np.random.default_rng(size)
    return np.sort([random.choice(60, size, replace=False) for _ in range(90)]).astype(np.int32)


@pytest.mark.parametrize("size", [1, 2, 5, 17, KEYS])
def test_no_candidate_is_lost_where_a_block_runs_out_of_keys_or_room(size):
    sets, random = _scattered(size), np.random.default_rng(0)
    held = [{*row, *random.integers(60, size=25).tolist()} for row in sets[::2].tolist()]
    words = words_of([basket(sorted(items)) for items in held])
    expected = [sum(set(row) <= items for items in held) for row in sets.tolist()]
    assert CORE.count(simulated(CORE), words, sets).tolist() == expected


def test_pairs_that_share_an_item_fill_their_blocks():
    pairs = np.array(sorted(combinations(range(33), 2), key=lambda pair: pair[::-1]), np.int32)
    blocks = pack_blocks(pairs)
    assert blocks.n_blocks == len(pairs) // CANDIDATES
    assert (ops_of(blocks.words[blocks.starts[1:] - 1]) == CamOp.CLOSE).all()


def test_a_support_counts_past_16_bits():
    port = simulated(CORE, tile_words=1 << 17)
    words = pack(Op.LAST, np.full(70_000, 5))
    assert CORE.count(port, words, np.array([[5], [6]], np.int32)).tolist() == [70_000, 0]


@pytest.mark.parametrize(
    ("sets", "message"),
    [([range(KEYS + 1)], "holds at most 32"), ([[0, 1 << 16]], "name at most 65,536")],
)
def test_what_a_block_cannot_hold_is_refused(sets, message):
    with pytest.raises(LimitError, match=message):
        CORE.count(TwinPort(CORE), pack(Op.LAST, 0), np.array(sets, np.int32))
