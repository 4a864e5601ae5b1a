import pytest

from orebody import InputError
from tests.naive.reading import columns, contents, said


@pytest.mark.parametrize(
    "text",
    [
        '["tea", 7]\n\n[]\n[null, "7"]\n',
        '{"id": 1, "items": ["tea", 7]}\r\n{"id": 2}\r\n{"id": 3, "items": [7]}',
        '[\n  ["tea", 7],\n  [],\n  [7]\n]\n',
    ],
)
def test_lists_of_items_need_no_options(baskets_of, text):
    assert contents(baskets_of(text, "data.json")) == [["7", "tea"], [], ["7"]]


def test_long_ids_stay_apart_and_rows_keep_their_lines(baskets_of):
    ids = [10**20, 10**20 + 1, "null"]
    text = "\n\n".join(f'{{"order": {id}, "item": "tea"}}' for id in ids)
    baskets = baskets_of(text, "export", basket="order", item="item")
    assert len(baskets) == 2
    assert "no basket id (line 5)" in said(baskets)


def test_inner_records_become_columns_and_absent_fields_are_missing(table_of):
    table = table_of('{"shop": {"city": "Oslo"}, "x": 1.234}\n{"late": true}\n', "data.jsonl")
    assert columns(table) == {"x": [1.234, None], "shop.city": ["Oslo", None], "late": [None, True]}


@pytest.mark.parametrize("line", ['{"a": ', "[1]", "7", '{"a": [{"sku": 1}]}', "[" * 100_000])
def test_a_broken_line_is_an_error_with_its_number(baskets_of, line):
    with pytest.raises(InputError, match="Line 2 of"):
        baskets_of('{"a": [1]}\n' + line, "data.jsonl")
