import re

import pytest

from orebody import InputError
from tests.naive.reading import columns, contents


@pytest.mark.parametrize("mark", ",;\t| ")
def test_the_separator_of_ragged_lines_is_found(baskets_of, mark):
    baskets = baskets_of("tea,jam,bun\njam\nbun,tea\n".replace(",", mark), "data.txt")
    assert contents(baskets) == [["bun", "jam", "tea"], ["jam"], ["bun", "tea"]]
    assert baskets.reading.separator == mark


def test_decimal_commas_do_not_pass_for_the_separator(table_of):
    assert columns(table_of("1,5;2\n3,5;4\n")) == {"column1": [1.5, 3.5], "column2": [2, 4]}


def test_a_mark_inside_some_cells_does_not_pass_for_the_separator(table_of):
    table = table_of("name;n\nnuts, salted;1\ntea, green, loose;2\njam;3\n")
    assert table.columns == ("name", "n")


def test_two_separators_that_fit_get_a_question(baskets_of):
    text = "a,b;c\nd;e,f,g;h\ni,j,k,l;m;n;o\np\n"
    with pytest.raises(InputError, match=r'`sep="[,;]"` or `sep="[,;]"`'):
        baskets_of(text)
    assert contents(baskets_of(text, sep=";", layout="lines"))[0] == ["a,b", "c"]


def test_a_csv_with_only_spaces_gets_a_question(baskets_of):
    with pytest.raises(InputError, match='sep="space"'):
        baskets_of("whole milk\nrye bread\n")
    assert baskets_of("whole milk\nrye bread\n", sep=",").items == ("rye bread", "whole milk")


def test_a_separator_that_shows_only_far_down_is_not_taken_as_part_of_an_item(baskets_of):
    with pytest.raises(InputError, match="by spaces or by commas"):
        baskets_of("whole milk\ntea\n" * 9000 + "tea,whole milk\n", "data.txt")
    assert contents(baskets_of("tea\n" * 20_000 + "tea,jam\n"))[-1] == ["jam", "tea"]
    assert contents(baskets_of("7\n" * 40_000 + "7 8\n", "data.dat"))[-1] == ["7", "8"]


@pytest.mark.parametrize(
    ("text", "sep"),
    [("a::b\n1::2", "::"), ("a§b\n1§2", "§"), ("a\tb\n1\t2", "tab"), ("sep=;\na;b\n1;2", None)],
)
def test_a_separator_can_be_named(table_of, text, sep):
    assert columns(table_of(text, sep=sep)) == {"a": [1], "b": [2]}


@pytest.mark.parametrize("mark", ["::", ":", "~", "^", "#"])
def test_an_unusual_separator_gets_a_question(baskets_of, mark):
    text = "tea,jam,bun\njam\nbun,tea\n".replace(",", mark)
    with pytest.raises(InputError, match=f'`sep="{re.escape(mark)}"`'):
        baskets_of(text, "data.txt")
    assert baskets_of(text, "data.txt", sep=mark).items == ("bun", "jam", "tea")


def test_times_and_addresses_are_single_cells(baskets_of):
    assert len(baskets_of("12:30\n09:15:00\n12:30\n", "data.txt").items) == 2
    assert len(baskets_of("file:///a\nfile:///b\n", "data.txt").items) == 2
