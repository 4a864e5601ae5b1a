import numpy as np
import pytest

from orebody.itemsets.sorting import sort_distinct
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first


@kernel
def sort_into(items, n, limit, target, marks):
    sort_distinct(first(items), n, limit, first(target), first(marks))


@pytest.mark.parametrize("limit", [300, 1_000_000])
def test_any_number_of_items_is_sorted_and_nothing_past_them_is_touched(limit):
    random, marks = np.random.default_rng(0), np.zeros(limit // 64 + 1, np.int64)
    for n in range(200):
        items, target = (
            random.choice(limit, n + 16, replace=False).astype(np.int32),
            np.full(300, -1, np.int32),
        )
        sort_into(items, n, limit, target, marks)
        assert target.tolist() == sorted(items[:n].tolist()) + [-1] * (300 - n)
        assert not marks.any()
