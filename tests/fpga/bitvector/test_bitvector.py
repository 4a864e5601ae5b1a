import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody.fpga.bitvector import schedule
from orebody.fpga.bitvector.core import Bitvector
from orebody.fpga.bitvector.ops import PIECE_BITS, TILE_BASKETS, TILE_PIECES, LaneOp
from orebody.fpga.words import Op, pack
from tests.fpga.agreement import (
    agrees_with_amaranth,
    agrees_with_twin,
    mines_as_predicted,
    simulated,
    words_of,
)
from tests.naive.itemsets import random_baskets

CORE = Bitvector(19)  # Two whole banks and part of a third.
ADDRESSES, ONES = [0, 1, 513, TILE_PIECES - 1], (1 << PIECE_BITS) - 1

pieces = st.builds(
    lambda address, bits: address << PIECE_BITS | bits,
    st.sampled_from(ADDRESSES),
    st.integers(0, ONES) | st.just(ONES),
)
any_word = st.one_of(
    st.tuples(st.just(LaneOp.SELECT), st.integers(0, CORE.size - 1)),
    st.tuples(st.sampled_from([LaneOp.STORE, LaneOp.FILL, LaneOp.AND, LaneOp.AND]), pieces),
    st.tuples(st.just(Op.READ), st.integers(0, CORE.size) | st.just(CORE.size)),
)
START = [(Op.READ, 0), (LaneOp.SELECT, 0)] + [(LaneOp.FILL, at << PIECE_BITS) for at in ADDRESSES]
programs = st.lists(any_word, min_size=20, max_size=120).map(lambda rest: words_of([START, rest]))


@given(programs, st.sampled_from([0, 0.3, 0.9]))
def test_the_lanes_answer_as_their_twin_does_under_stalls(words, stalls):
    agrees_with_twin(CORE, words, stalls)


@settings(max_examples=4)
@given(programs)
def test_the_compiled_lanes_are_amaranths_cycle_for_cycle(words):
    agrees_with_amaranth(CORE, words)


@pytest.mark.parametrize("n_baskets", [TILE_BASKETS - 1, TILE_BASKETS, 4 * TILE_BASKETS + 1])
def test_counts_are_summed_over_full_tiles_and_padding_counts_for_nothing(n_baskets):
    baskets = pack(np.tile([Op.ITEM, Op.LAST], n_baskets), np.tile([0, 1], n_baskets))
    assert CORE.count(simulated(CORE), baskets, np.array([[0, 1]], np.int32)) == [n_baskets]


def test_an_item_that_a_tile_lacks_meets_nothing_there():
    baskets = [[0, 1, 2]] * 9 + [[0, 3]] * TILE_BASKETS + [[1, 4, 5]] * 9
    mines_as_predicted(CORE, baskets, 9)


def test_more_items_than_lanes_and_more_prefixes_than_a_round_takes(monkeypatch):
    monkeypatch.setattr(schedule, "MOST_PREFIXES", 7)
    mines_as_predicted(CORE, random_baskets(0, 400, [0.25] * 45), 12)


def test_zero_pieces_cost_no_cycles():
    sets, costs = np.array([[0, 1]], np.int32), []
    for n_between in (PIECE_BITS, 500 * PIECE_BITS):
        rows = [[(Op.ITEM, 0), (Op.LAST, 1)], [(Op.LAST, 2)] * n_between]
        costs.append(CORE.cost_of_counting(0, words_of(rows), sets).cycles)
    assert costs[1] - costs[0] == 499  # Only to fill the lanes with zeros.
