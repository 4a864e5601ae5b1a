import pandas as pd
import pytest

from orebody import InputError, read_baskets, read_table
from tests.naive.reading import contents, said, values

SALES = """Invoice;Item;Quantity;Unit Price;Day;Paid
1;tea;2;1,5;25.01.2024;TRUE
1;jam;10;0,5;25.01.2024;TRUE
2;tea;-2;1,5;01.02.2024;FALSE
3;bun;;2;01.03.2024;TRUE
"""


@pytest.mark.parametrize(
    ("where", "items"),
    [
        ("quantity > 0", ["tea", "jam"]),
        ("Quantity > 9", ["jam"]),
        ("Quantity IS NULL", ["bun"]),
        ('"Unit Price" < 1.2', ["jam"]),
        ("Day >= '2024-02-01' AND Paid", ["bun"]),
        ("Item IN ('Quantity', 'bun')", ["bun"]),
        ("Invoice NOT LIKE '1%' AND Quantity < 0", ["tea"]),
        ("lower(Invoice) = '3'", ["bun"]),
        ("1 = 2", []),
    ],
)
def test_a_condition_sees_typed_columns_that_need_not_be_kept(table_of, where, items):
    assert values(table_of(SALES, where=where, columns="Item"), "Item") == items


def test_rows_go_before_baskets_are_made_and_are_counted(baskets_of):
    baskets = baskets_of(SALES, basket="Invoice", item="Item", where="Quantity > 0")
    assert contents(baskets) == [["jam", "tea"]]
    assert "Left out 2 rows that `where=` does not keep (lines 4, 5)." in said(baskets)


def test_rows_that_are_left_out_do_not_decide_a_columns_kind(table_of):
    assert table_of("n,ok\n1,y\nbad,n\n", where="ok = 'y'").kinds[0] == "integer"


def test_the_outcome_stays_in_step_with_many_rows_of_a_frame():
    frame = pd.DataFrame({"order": range(300_000), "item": range(300_000)})
    baskets = read_baskets(frame, basket="order", item="item", where="item % 100000 = 7")
    assert baskets.items == (7, 100_007, 200_007)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("Quantty > 0", 'Did you mean "Quantity"'),
        ("Quantity >", "syntax error"),
        ("Quantity", "true or false"),
        ("Item > 0", 'hold text: "Item"'),
        ("Paid; SELECT 1", "where="),
    ],
)
def test_a_bad_condition_is_explained(table_of, where, message):
    with pytest.raises(InputError, match=message):
        table_of(SALES, where=where)


def test_a_condition_cannot_read_files(save):
    other = save("n\n1\n", "other.csv")
    with pytest.raises(InputError, match="disabled"):
        read_table(save(SALES), where=f"Invoice IN (SELECT n FROM read_csv('{other}'))")


@pytest.mark.parametrize("where", ["day >= '2024-03-01'", "'2024-03-01' < Day"])
def test_numbers_are_never_put_in_order_as_text(baskets_of, where):
    text = "id,item,Day\n1,tea,20240105\n2,jam,20240405\n"
    with pytest.raises(InputError, match="Cannot use the condition"):
        baskets_of(text, basket="id", item="item", where=where)
    assert len(baskets_of(text, basket="id", item="item", where="Day <> 'C1'")) == 2
