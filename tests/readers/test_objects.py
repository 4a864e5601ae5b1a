import sys
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orebody import InputError, read_baskets
from tests.naive.reading import contents

NUMBERS = st.integers(-3, 9) | st.integers(-(2**63), 2**63 - 1)
WORDS = st.text("ab7é\0\n,", max_size=60).map(str.strip).filter(bool)


@given(
    st.one_of(st.lists(st.lists(items)) for items in (NUMBERS, st.integers(-3, 9), WORDS)),
    st.sampled_from([list, tuple, set, iter]),
    st.sampled_from([list, tuple, iter]),
)
def test_each_basket_holds_each_of_its_items_once(lists, inner, outer):
    baskets = read_baskets(outer([inner(items) for items in lists]), layout="lines")
    assert contents(baskets) == [sorted(set(items)) for items in lists]
    assert list(baskets.items) == sorted({item for items in lists for item in items})


def test_labels_are_trimmed_and_only_blanks_and_missing_values_are_no_items():
    lists = [[" tea ", "tea", "", None, float("nan"), pd.NA], ["NA", "?", "007", "7"], []]
    assert contents(read_baskets(lists)) == [["tea"], ["007", "7", "?", "NA"], []]


def test_numpy_values_become_python_ones():
    baskets = read_baskets([np.array([3, 4]), [np.int8(3), 5.0, np.nan]])
    assert contents(baskets) == [[3, 4], [3, 5]]
    assert set(map(type, baskets.items)) == {int}
    assert type(read_baskets([[np.str_("a")]]).items[0]) is str


def test_a_basket_that_its_iterator_spoils_or_refills_is_read_in_time():
    groups = (items for _, items in groupby([1, 2, 11, 12], lambda item: item // 10))
    assert contents(read_baskets(groups)) == [[1, 2], [11, 12]]

    def refilled():
        basket = []
        for item in "ab":
            basket[:] = [item]
            yield basket

    assert contents(read_baskets(refilled())) == [["a"], ["b"]]


def test_many_baskets_of_shared_and_long_strings_are_read_without_holding_on_to_them():
    words = [f"{number}{'x' * (number % 200)}" for number in range(500)]
    lists = [[words[row % 500], str(row % 7) + "!"] for row in range(70_000)]
    references = list(map(sys.getrefcount, words))
    assert contents(read_baskets(lists)) == list(map(sorted, lists))
    assert list(map(sys.getrefcount, words)) == references


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ([[1, "a"]], "all whole numbers or all"),
        ([[1]] * 40_000 + [["a"]] * 40_000, "all whole numbers or all"),
        ([["\ud800"]], "valid Unicode"),
        ([[1], [1.5]], 'Basket 2 holds "1.5"'),
        ([[2**64]], "64 bits"),
        ([[True, False]], "NumPy array"),
        ([[("a", "b")]], "tuple"),
        ([["a"], "bc"], 'Basket 2 is "bc"'),
        ([1, 2], 'Basket 1 is "1"'),
        ([[0, 1, 1], [1, 0, 0]], 'layout="onehot"'),
        (7, "Cannot read data"),
        (None, "Cannot read data"),
    ],
)
def test_what_is_no_basket_or_no_item_is_refused(lists, message):
    with pytest.raises(InputError, match=message):
        read_baskets(lists)


def test_baskets_are_returned_as_they_are():
    baskets = read_baskets([["a"]])
    assert read_baskets(baskets) is baskets
    with pytest.raises(InputError, match="read already"):
        read_baskets(baskets, where="x > 0")


def test_a_dict_of_sets_holds_baskets_and_not_columns():
    baskets = read_baskets({"t1": {"tea", "jam"}, "t2": {"tea", "bun"}})
    assert baskets.to_item_lists() == [["jam", "tea"], ["bun", "tea"]]


def test_a_dict_of_equally_long_baskets_is_not_read_across_them():
    baskets = {
        "t1": ["tea", "jam", "bun"],
        "t2": ["bun", "tea", "egg"],
        "t3": ["jam", "egg", "tea"],
    }
    with pytest.raises(InputError, match="baskets or columns"):
        read_baskets(baskets)
