import pytest

from orebody import InputError
from tests.naive.reading import columns, contents

TOP = """% A comment
@RELATION shop
@attribute 'unit price' NUMERIC
@attribute grade{1, 2} % best first
@attribute "it's" string
@data
"""


def test_declared_types_quotes_comments_and_sparse_rows_are_read(table_of):
    rows = "1.234, 2, 'a, \\'b\\''\n% between\n\n?,1,\"c%\" % after\n{0 5, 2 'd, e'}\n{}\n"
    assert columns(table_of(TOP + rows, "data.txt")) == {
        "unit price": [1.234, None, 5, 0],
        "grade": [2, 1, 1, 1],
        "it's": ["a, 'b'", "c%", "d, e", None],
    }


def test_flags_are_items_and_a_class_beside_them_gives_column_equals_value(baskets_of):
    top = "@relation r\n@attribute tea {t}\n@attribute jam {0,1}\n"
    top += "@attribute total {low,high}\n@data\n"
    baskets = baskets_of(top + "t,0,low\n?,1,high\n", "data.arff")
    assert contents(baskets) == [["tea", "total=low"], ["jam", "total=high"]]


def test_other_attributes_are_a_table(baskets_of):
    assert contents(baskets_of(TOP + "1,2,x\n", "data.arff")) == [
        ["grade=2", "it's=x", "unit price=1"]
    ]


@pytest.mark.parametrize(
    "row", ["1,2", "1,2,x,y", "1,2,'x", "{7 1}", "{0 1", "{0 1}, {2}", "1,3,x", "one,2,x"]
)
def test_a_broken_row_is_an_error_with_its_line(table_of, row):
    with pytest.raises(InputError, match=r"[Ll]ine 8 "):
        table_of(f"{TOP}1,1,x\n{row}\n", "data.arff")


@pytest.mark.parametrize(
    ("text", "message"),
    [("@relation r\n@attribute a relational\n", "Line 2"), ("@relation r\n", "lacks")],
)
def test_a_broken_top_is_refused(table_of, text, message):
    with pytest.raises(InputError, match=message):
        table_of(text, "data.arff")
