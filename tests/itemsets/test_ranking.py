import numpy as np
import pytest

import orebody
from orebody.data.baskets import Baskets
from orebody.data.rows import Rows


@pytest.mark.parametrize(
    ("starts", "codes", "dtype"),
    [
        ([0, 2], [0, 0], np.int32),
        ([0, 2], [0, 2], np.int32),
        ([0, 2], [0, -1], np.int32),
        ([0, 3], [0, 1], np.int32),
        ([-1, 1], [0, 1], np.int32),
        ([0, 2, 1], [0, 1], np.int32),
        ([0, 2], [0, 1], np.int64),
    ],
)
def test_malformed_rows_never_reach_the_kernels_that_trust_them(starts, codes, dtype):
    baskets = Baskets(("a", "b"), Rows(np.array(starts), np.array(codes, dtype)))
    with pytest.raises(orebody.InputError, match="askets"):
        orebody.count_itemsets(baskets, min_count=1)
