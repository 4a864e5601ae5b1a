import numpy as np
import pytest

from orebody import LimitError
from orebody.fpga.words import Op, ops_of, pack_baskets, tiles_of, values_of
from orebody.itemsets.database import Database

DATABASE = Database(
    np.array([0, 2, 5]), np.array([0, 3, 1, 2, 3], np.int32), np.array([2, 1], np.int32), 4
)


def test_merged_baskets_are_spelled_out():
    words = pack_baskets(DATABASE)
    assert values_of(words).tolist() == [0, 3, 0, 3, 1, 2, 3]
    assert np.flatnonzero(ops_of(words) == Op.LAST).tolist() == [1, 3, 6]


@pytest.mark.parametrize(("room", "lengths"), [(3, [2, 2, 3]), (6, [4, 3]), (7, [7])])
def test_tiles_hold_whole_baskets(room, lengths):
    assert [len(tile) for tile in tiles_of(pack_baskets(DATABASE), room)] == lengths


@pytest.mark.parametrize(("room", "length"), [(1, 2), (2, 3)])
def test_a_basket_longer_than_the_buffer_is_refused(room, length):
    with pytest.raises(LimitError, match=f"A basket has {length} frequent items"):
        list(tiles_of(pack_baskets(DATABASE), room))
