import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import orebody
from orebody import Baskets, InputError

labels = st.sampled_from([st.integers(-5, 20), st.text("ab é", max_size=2)])
item_lists = labels.flatmap(lambda label: st.lists(st.lists(label), max_size=20))


@given(item_lists)
def test_each_layout_says_which_baskets_hold_which_items(lists):
    baskets = Baskets.from_item_lists(lists)
    items = sorted({item for basket in lists for item in basket})
    holds = np.array([item in basket for basket in lists for item in items], bool)
    holds = holds.reshape(len(lists), len(items))
    assert baskets.items == tuple(items)
    assert baskets.to_item_lists() == [sorted(set(basket)) for basket in lists]
    assert {item: tids.tolist() for item, tids in baskets.to_tid_lists().items()} == {
        item: [tid for tid, basket in enumerate(lists) if item in basket] for item in items
    }
    for convert, expected in ((baskets.to_item_vectors, holds), (baskets.to_tid_vectors, holds.T)):
        assert np.array_equal(convert(), expected)
        assert np.array_equal(convert(packed=True), np.packbits(expected, 1, bitorder="little"))


@given(item_lists, st.booleans())
def test_each_layout_gives_back_the_same_baskets(lists, packed):
    baskets = Baskets.from_item_lists(lists)
    items, n = baskets.items, len(baskets)
    by_basket, by_item = (
        baskets.to_item_vectors(packed=packed),
        baskets.to_tid_vectors(packed=packed),
    )
    for copy in (
        Baskets.from_item_vectors(by_basket, items, packed=packed),
        Baskets.from_tid_vectors(by_item[::-1], items[::-1], packed=packed, n_baskets=n),
        Baskets.from_tid_lists(dict(reversed(baskets.to_tid_lists().items())), n_baskets=n),
    ):
        assert (copy.items, copy.to_item_lists()) == (items, baskets.to_item_lists())


def test_baskets_from_a_layout_can_be_mined():
    baskets = Baskets.from_tid_lists({"tea": {2, 0}, "cup": np.array([0, 2, 2, 1], np.uint64)})
    found = orebody.mine_itemsets(baskets, min_count=2)
    assert [s[:2] for s in found] == [(("cup",), 3), (("tea",), 2), (("cup", "tea"), 2)]


def test_baskets_that_were_read_come_out_sorted():
    assert orebody.read_baskets([["tea", "cup"], ["tea"]]).to_item_lists() == [
        ["cup", "tea"],
        ["tea"],
    ]


def test_vectors_without_labels_number_their_items():
    assert Baskets.from_item_vectors([[0, 1], [1, 1]]).to_item_lists() == [[1], [0, 1]]


BYTE = np.full((1, 1), 0b100, np.uint8)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Baskets.from_item_lists([["tea", 1]]), "not int and str"),
        (lambda: Baskets.from_item_lists([[1, True]]), "not bool and int"),
        (lambda: Baskets.from_item_lists(["tea"]), "list of items"),
        (lambda: Baskets.from_item_vectors([0, 1]), "matrix"),
        (lambda: Baskets.from_item_vectors([[0, 1], [1]]), "matrix"),
        (lambda: Baskets.from_item_vectors([[0, 2]]), "only 0 and 1"),
        (lambda: Baskets.from_item_vectors([[0, np.nan]]), "only 0 and 1"),
        (lambda: Baskets.from_item_vectors([[0, 1]], ["a", "a"]), "2 distinct labels"),
        (lambda: Baskets.from_item_vectors([[0, 1]], ["a"]), "2 distinct labels"),
        (lambda: Baskets.from_item_vectors(BYTE, packed=True), "items="),
        (lambda: Baskets.from_item_vectors(BYTE, ["a", "b"], packed=True), "past their first 2"),
        (lambda: Baskets.from_tid_vectors(BYTE, packed=True), "n_baskets"),
        (lambda: Baskets.from_tid_vectors(BYTE, packed=True, n_baskets=9), "rows of 2 uint8"),
        (lambda: Baskets.from_tid_vectors([[0, 1]], n_baskets=3), "2 bits"),
        (lambda: Baskets.from_tid_lists({"a": [0.5]}), "whole numbers"),
        (lambda: Baskets.from_tid_lists({"a": [-1, 3]}), "0 to 3, not -1"),
        (lambda: Baskets.from_tid_lists({"a": [3]}, n_baskets=3), "0 to 2, not 3"),
        (lambda: Baskets.from_tid_lists({"a": [2**40]}), "at most"),
    ],
)
def test_a_malformed_layout_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
