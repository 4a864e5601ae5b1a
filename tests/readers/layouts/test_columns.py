import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orebody import InputError, read_baskets
from tests.naive.reading import contents, said

EXPECTED = [["bolt"], ["bolt", "nut"], [], ["nut", "washer"]]


def onehot(yes, no, ids=None):
    rows = [
        [yes if item in items else no for item in ("bolt", "nut", "washer")] for items in EXPECTED
    ]
    rows = [["bolt", "nut", "washer"], *rows]
    return "".join(
        ",".join([ids[at]] * bool(ids) + row if ids else row) + "\n" for at, row in enumerate(rows)
    )


@pytest.mark.parametrize("layout", [None, "onehot"])
@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("1", "0"),
        ("1.0", "0.0"),
        ("TRUE", "FALSE"),
        ("True", "false"),
        ("Yes", "NO"),
        ("t", "?"),
        ("Y", "N"),
        ("x", "-"),
        ("1", "NA"),
        ("3", "0"),
    ],
)
def test_flags_in_any_spelling_give_the_same_baskets(baskets_of, yes, no, layout):
    assert contents(baskets_of(onehot(yes, no), layout=layout)) == EXPECTED


@pytest.mark.parametrize(
    "ids", [["", *"0123"], ["Order ID", *"5678"], ["who", "ann", "bo", "cy", "di"]]
)
@pytest.mark.parametrize("no", ["0", "", " "])
def test_an_id_column_is_no_item_and_is_said_to_be_left_out(baskets_of, ids, no):
    baskets = baskets_of(onehot("1", no, ids))
    assert contents(baskets) == EXPECTED
    assert "Left out" in said(baskets)


def test_an_id_that_repeats_gets_a_question(baskets_of):
    text = onehot("1", "0", ["order", *"5577"])
    with pytest.raises(InputError, match='basket="order"'):
        baskets_of(text, layout="onehot")
    assert contents(baskets_of(text, basket="order")) == [["bolt", "nut"], ["nut", "washer"]]


def test_a_quantity_above_zero_means_present(baskets_of):
    text = "bolt;nut;washer\n3;0;0\n2;1;0\n0;5;0,5\n1;-1;12\n0;0;2\n"
    expected = [["bolt"], ["bolt", "nut"], ["nut", "washer"], ["bolt", "washer"], ["washer"]]
    assert contents(baskets_of(text, layout="onehot")) == expected


def test_a_cell_that_is_no_flag_is_an_error_with_its_line(baskets_of):
    with pytest.raises(InputError, match='"b" has "maybe" at line 4'):
        baskets_of("a,b\nyes,no\nno,yes\nno,maybe\n", layout="onehot")


def test_a_column_of_labels_among_flags_gives_column_equals_value(baskets_of):
    baskets = baskets_of("a,size\n1,big\n0,big\n1,small\n", layout="onehot")
    assert contents(baskets) == [["a", "size=big"], ["size=big"], ["a", "size=small"]]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("yes", "no"), [(True, False), (1, 0), (2.0, None), ("yes", "no")])
def test_frames_of_flags_need_no_options(frame, yes, no):
    columns = {
        item: [yes if item in items else no for items in EXPECTED]
        for item in ("bolt", "nut", "washer")
    }
    assert contents(read_baskets(frame(columns))) == EXPECTED


def test_a_table_gives_column_equals_value_with_numbers_in_ranges(baskets_of):
    text = "age,car,kids,ok\n17,van,0,TRUE\n20,?,1,false\n30,van,0,true\n45.5,bus,,\n"
    assert contents(baskets_of(text, layout="table", bins=2)) == [
        ["age=[17,30)", "car=van", "kids=0", "ok=true"],
        ["age=[17,30)", "kids=1", "ok=false"],
        ["age=[30,45.5]", "car=van", "kids=0", "ok=true"],
        ["age=[30,45.5]", "car=bus"],
    ]
    assert "age=20" in baskets_of(text, layout="table", bins=2, categorical="age").items


def test_dates_are_cut_into_ranges_of_dates(baskets_of):
    items = baskets_of("day\n2024-01-01\n2024-01-02\n2024-03-01\n2024-04-01\n", bins=2).items
    assert items == ("day=[2024-01-01,2024-03-01)", "day=[2024-03-01,2024-04-01]")


def test_one_very_common_value_does_not_use_up_the_ranges():
    baskets = read_baskets({"gain": [0] * 90 + list(range(1, 10))}, layout="table")
    assert baskets.items == ("gain=[0,1)", "gain=[1,4)", "gain=[4,7)", "gain=[7,9]")


@given(st.lists(st.integers(-5, 5) | st.floats(allow_nan=False), min_size=1), st.integers(2, 5))
def test_each_number_lies_in_the_range_that_names_it(numbers, bins):
    baskets = read_baskets({"x": np.array(numbers, float)}, layout="table", bins=bins)
    assert len(baskets.items) <= bins
    for number, [item] in zip(numbers, contents(baskets), strict=True):
        low, *high = map(float, item[2:].strip("[])").split(","))
        assert low == number if not high else low <= number <= high[0]
        assert not item.endswith(")") or number < high[0]


def test_a_last_column_of_totals_is_an_item_only_if_it_does_not_add_up(baskets_of):
    text = "tea,jam,Grand Total\n1,,1\n2,1,3\n,1,{}\n"
    assert baskets_of(text.format(1), layout="onehot").items == ("jam", "tea")
    assert baskets_of(text.format(5), layout="onehot").items == ("Grand Total", "jam", "tea")


@pytest.mark.parametrize(("yes", "no"), [("WAHR", "FALSCH"), ("VRAI", "FAUX")])
def test_true_and_false_may_be_in_the_language_of_the_spreadsheet(baskets_of, yes, no):
    baskets = baskets_of(f"tea;jam\n{yes};{no}\n{yes};{yes}\n")
    assert baskets.to_item_lists() == [["tea"], ["jam", "tea"]]


def test_thousands_of_numbered_rows_have_an_id_that_is_no_item(baskets_of):
    rows = "".join(f"{at},{at % 2},1\n" for at in range(3000))
    assert baskets_of(f"id,tea,jam\n{rows}").items == ("jam", "tea")
    with pytest.raises(InputError, match="has repeats"):
        baskets_of(f"id,tea,jam\n{rows}5,1,1\n")
