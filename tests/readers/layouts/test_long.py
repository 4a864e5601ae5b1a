import io
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orebody import InputError, mine_itemsets, mine_rules, read_baskets
from tests.naive.reading import contents, said

ORDERS = {"basket": "order", "item": "item"}
COLUMNS = {"order": [7, 8, 7, None, 9], "item": ["tea", "jam", " jam", "bun", None]}
LISTS = [["jam", "tea"], ["jam"], ["bun", "jam", "tea"]]


@given(
    st.lists(
        st.tuples(
            *(
                st.sampled_from(cells)
                for cells in (["1", "01", "é", ""], ["x", "y", ""], ["a", "b", "NA", ""])
            )
        ),
        min_size=1,
    )
)
def test_rows_with_the_same_keys_form_one_basket_in_any_order(rows):
    expected = {}
    for shop, day, item in rows:
        if shop and day:
            expected.setdefault((shop, day), set()).update([item] * bool(item))
    text = "shop,day,item,n\n" + "".join(",".join(row) + ",1\n" for row in rows)
    baskets = read_baskets(io.StringIO(text), basket=["shop", "day"], item="item")
    assert sorted(contents(baskets)) == sorted(map(sorted, expected.values()))


def test_rows_without_an_id_are_left_out_and_counted_with_their_lines(baskets_of):
    text = "order,item\nA1,soap\nA1,towel\n,soap\nA2,soap\n,brush\nA2,towel\nA3,brush\nNA,towel\n"
    baskets = baskets_of(text, layout="long", **ORDERS)
    assert contents(baskets) == [["soap", "towel"], ["soap", "towel"], ["brush"]]
    assert "Left out 3 rows with no basket id (lines 4, 6, 9)." in said(baskets)
    assert baskets.reading.left_out[0].lines == (4, 6, 9)
    assert len(baskets_of(text, **ORDERS, missing=[])) == 4


def test_line_numbers_count_blank_lines_and_line_ends_in_cells(baskets_of):
    baskets = baskets_of('order,item\n\n1,"two\nlines"\n,tea\n', **ORDERS)
    assert baskets.reading.left_out[0].lines == (5,)


@pytest.mark.parametrize(
    "form",
    [
        dict,
        pa.table,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        lambda columns: pd.DataFrame(columns).astype("category"),
        lambda columns: pd.DataFrame(columns).set_index("order"),
        lambda columns: pd.DataFrame(columns, dtype=object).replace({8: "C8"}),
        lambda columns: pl.DataFrame(columns).cast({"item": pl.Categorical}),
        lambda columns: pa.table(columns).to_reader(2),
        lambda columns: pa.record_batch(columns),
        lambda columns: duckdb.from_arrow(pa.table(columns)),
        lambda columns: pa.table(columns).to_pylist(),
        lambda columns: iter(pa.table(columns).to_pylist()),
    ],
)
def test_every_kind_of_frame_gives_the_same_baskets(form):
    baskets = read_baskets(form(COLUMNS), **ORDERS)
    assert contents(baskets) == [["jam", "tea"], ["jam"], []]
    assert "1 row with no basket id (row 4)" in said(baskets)


def test_items_in_memory_keep_their_integers_and_keys_may_be_dates():
    frame = pd.DataFrame({"day": [date(2024, 1, 1)] * 3, "item": [10, 9, None]})
    assert contents(read_baskets(frame, basket="day", item="item")) == [[9, 10]]
    assert contents(read_baskets([(1, 5), (1, 6)], basket="column1", item="column2")) == [[5, 6]]


def test_an_empty_frame_gives_no_baskets():
    assert len(read_baskets(pd.DataFrame(COLUMNS)[:0], **ORDERS)) == 0


def test_one_of_two_columns_tells_the_other(baskets_of):
    for options in ({"basket": "order"}, {"layout": "long"}):
        assert contents(baskets_of("item,order\ntea,1\njam,1\ntea,2\n", **options)) == [
            ["jam", "tea"],
            ["tea"],
        ]


def test_an_unknown_column_is_named_with_the_nearest(baskets_of):
    with pytest.raises(InputError, match=r'no column "Invoice". Did you mean "InvoiceNo"'):
        baskets_of("InvoiceNo,Item\n1,tea\n", basket="Invoice", item="item")


def test_an_item_column_alone_asks_for_the_basket(baskets_of):
    with pytest.raises(InputError, match='basket="order"'):
        baskets_of("order,item\n1,tea\n1,jam\n2,tea\n", item="item")


@pytest.mark.parametrize("options", [{}, {"item": "items"}, {"basket": "id", "item": "items"}])
@pytest.mark.parametrize(
    "write", [", ".join, ";".join, "|".join, repr, lambda items: "{" + ",".join(items) + "}"]
)
def test_a_list_in_one_cell_is_split(baskets_of, write, options):
    text = "id,items\n" + "".join(f'{row},"{write(items)}"\n' for row, items in enumerate(LISTS))
    assert contents(baskets_of(text, **options)) == LISTS


def test_a_file_of_one_quoted_list_a_line_is_split(baskets_of):
    assert contents(baskets_of('"jam,tea"\n"jam"\n"bun,jam,tea"\n')) == LISTS


def test_item_sep_says_what_parts_a_list(baskets_of):
    text = "id,items\n1,green tea / jam\n2,\n1,bun\n"
    assert contents(baskets_of(text, item_sep="/")) == [["green tea", "jam"], [], ["bun"]]
    assert contents(baskets_of(text, item_sep="/", basket="id")) == [
        ["bun", "green tea", "jam"],
        [],
    ]


def test_commas_in_the_items_of_a_long_file_are_not_taken_as_lists(baskets_of):
    text = 'order,item\n1,"nuts, salted"\n1,nuts\n2,"nuts, raw"\n'
    assert baskets_of(text, **ORDERS).items == ("nuts", "nuts, raw", "nuts, salted")


@pytest.mark.parametrize(
    "source",
    [
        pa.table({"id": [1, 2, 3], "items": LISTS}),
        pl.DataFrame({"items": LISTS}),
        pd.DataFrame({"id": [1, 2, 3], "items": LISTS}),
        pd.DataFrame({"items": list(map(frozenset, LISTS))}),
        pd.Series(LISTS),
        pd.Series(list(map(",".join, LISTS))),
        pl.Series(LISTS),
        pa.array(LISTS),
    ],
)
def test_a_list_column_needs_no_options(source):
    assert contents(read_baskets(source)) == LISTS


def test_a_null_list_is_an_empty_basket():
    assert contents(read_baskets(pa.table({"items": [[2, None, 1], None]}))) == [[1, 2], []]


def test_columns_that_are_not_used_are_not_converted():
    frame = pd.DataFrame({"order": [1, 1], "item": ["a", "b"], "odd": [1j, {"x": 1}]})
    assert contents(read_baskets(frame, **ORDERS)) == [["a", "b"]]


def test_ids_that_stand_only_in_the_first_row_of_each_basket_are_refused(baskets_of):
    text = "id,item\n" + "".join(f"{number},tea\n,jam\n" for number in range(6))
    with pytest.raises(InputError, match="merged cells"):
        baskets_of(text, basket="id", item="item")
    assert len(baskets_of(text, basket="id", item="item", where="id IS NOT NULL")) == 6


@pytest.mark.parametrize("ids", [[5, -3, 5], [2**62, -(2**62), 2**62], [2**64 - 1, 1, 2**64 - 1]])
def test_ids_may_be_any_integers(ids):
    frame = {"id": np.array(ids, np.uint64 if min(ids) > 0 else None), "item": ["a", "b", "c"]}
    baskets = read_baskets(frame, basket="id", item="item", keep_ids=True)
    assert baskets.to_item_lists() == [["a", "c"], ["b"]]
    assert baskets.ids["id"].tolist() == list(map(str, ids[:2]))


def test_a_table_of_itemsets_or_rules_is_not_taken_for_baskets():
    itemsets = mine_itemsets([["a", "b"], ["a"]], min_count=1)
    theirs = {"support": [1.0, 0.5], "itemsets": [frozenset("a"), frozenset("ab")]}
    for frame in (itemsets.to_pandas(), mine_rules(itemsets).to_arrow(), theirs):
        with pytest.raises(InputError, match="holds mined itemsets or rules"):
            read_baskets(frame)
    assert len(read_baskets(theirs, item="itemsets")) == 2
