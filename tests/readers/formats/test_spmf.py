import pytest

from orebody import InputError
from tests.naive.reading import contents


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_item_lines_anywhere_name_the_numbers(baskets_of, end):
    text = "@CONVERTED_FROM_TEXT\n@ITEM=1=size=big, red\n1 2\n# remark\n2 3\n@ITEM=2=tea\n"
    baskets = baskets_of(text.replace("\n", end), "data.txt")
    assert contents(baskets) == [["size=big, red", "tea"], ["3", "tea"]]


def test_names_that_fill_the_top_of_the_file_are_found(baskets_of):
    names = "".join(f"@ITEM={number}=item {number}\n" for number in range(5000))
    assert contents(baskets_of(names + "1 4999\n", "data.txt")) == [["item 1", "item 4999"]]


def test_items_that_start_with_a_hash_are_not_remarks(baskets_of):
    assert baskets_of("#tea #jam\n#tea\n", "tags.txt").items == ("#jam", "#tea")


@pytest.mark.parametrize(
    ("text", "kind"),
    [("1 2 -1 3 -1 -2\n4 -1 -2\n", "sequences"), ("1 2:9:4 5\n3:2:2\n", "utilities")],
)
def test_sequences_and_utilities_are_not_taken_for_baskets(baskets_of, text, kind):
    with pytest.raises(InputError, match=kind):
        baskets_of(text, "data.txt")
