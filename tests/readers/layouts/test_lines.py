import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orebody import InputError, read_baskets
from tests.naive.reading import contents, said

ROWS = [
    ["rice", "beans", "corn", "salsa"],
    ["rice"],
    ["beans", "rice"],
    ["corn"],
    ["rice", "beans"],
]
EXPECTED = list(map(sorted, ROWS))


def text(rows=ROWS, lead=None, padded=False, top=""):
    cells = [row + [""] * (4 - len(row)) * padded for row in rows]
    led = (
        [
            [lead(number, row)] * bool(lead) + cell
            for number, (row, cell) in enumerate(zip(rows, cells, strict=True))
        ]
        if lead
        else cells
    )
    return top + "".join(",".join(row) + "\n" for row in led)


@pytest.mark.parametrize("layout", [None, "lines"])
@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(
    ("top", "lead"),
    [
        ("", None),
        ("\ufeff", None),
        ("Sales in May\n\n", None),
        ("Item 1,Item 2,Item 3,Item 4\n", None),
        ("0,1,2,3\n", None),
        ("# Exported: May\n# Shop: Oslo\n", None),
        ("Sales\n", lambda number, row: str(number)),
        ("", lambda number, row: str(number)),
        ("", lambda number, row: f"T{100 * number + 100}"),
        (",0,1,2,3\n", lambda number, row: str(number)),
        ("TID,Items\n", lambda number, row: str(1000 + 7 * number)),
        ("Item(s),Item 1,Item 2,Item 3,Item 4\n", lambda number, row: str(len(row))),
    ],
)
def test_padding_titles_headers_and_row_numbers_are_no_items(baskets_of, layout, padded, top, lead):
    baskets = baskets_of(text(lead=lead, padded=padded, top=top), layout=layout)
    assert contents(baskets) == EXPECTED
    assert ("Left out the first cell" in said(baskets)) == bool(lead)


@pytest.mark.parametrize("layout", [None, "lines"])
def test_a_frame_padded_with_nan_gives_the_same_baskets(layout):
    frame = pd.read_csv(io.StringIO(text(padded=True)), header=None)
    for source in (
        frame,
        frame.to_numpy(),
        frame.to_numpy().tolist(),
        frame.reset_index()[:].set_axis(range(5), axis=1),
    ):
        assert contents(read_baskets(source, layout=layout)) == EXPECTED


@given(st.lists(st.lists(st.integers(0, 30).map(str), min_size=1), min_size=1, max_size=9))
def test_fimi_numbers_are_items(rows):
    stream = io.StringIO("".join(" ".join(row) + " \n" for row in rows))
    assert contents(read_baskets(stream, layout="lines")) == [sorted(set(row)) for row in rows]


def test_fimi_rows_of_one_length_are_baskets_and_not_a_table(baskets_of):
    assert baskets_of("1 3 5\n2 3 6\n1 4 5\n", "chess.dat").items == tuple("123456")


def test_labels_stay_as_typed_and_only_an_empty_cell_is_no_item(baskets_of):
    baskets = baskets_of('007, 7 ,NA,\n"nuts, salted",12" pan,?\n\n , ,\n#1,\xa0\n', layout="lines")
    assert contents(baskets) == [["007", "7", "NA"], ['12" pan', "?", "nuts, salted"], ["#1"]]


def test_a_row_of_no_break_spaces_is_not_a_basket(baskets_of):
    assert contents(baskets_of("a,b\n\xa0,\xa0\nb\n")) == [["a", "b"], ["b"]]


def test_labels_that_differ_in_case_stay_apart_and_are_pointed_out(baskets_of):
    baskets = baskets_of("Tea,jam\ntea\n")
    assert baskets.items == ("Tea", "jam", "tea")
    assert '"Tea" and "tea"' in said(baskets)


def test_an_accent_is_the_same_whether_joined_or_separate(baskets_of):
    assert baskets_of("café,jam\ncafe\u0301\n").items == ("café", "jam")


def test_missing_names_labels_to_leave_out_and_an_emptied_basket_still_counts(baskets_of):
    assert contents(baskets_of("tea,NONE\nNONE\n", missing="NONE")) == [["tea"], []]


def test_a_first_cell_that_repeats_gets_a_question(baskets_of):
    lines = "1,tea,jam\n1,bun\n2,tea\n3,jam,bun,tea\n"
    with pytest.raises(InputError, match='basket="column1"'):
        baskets_of(lines)
    assert contents(baskets_of(lines, basket="column1"))[0] == ["bun", "jam", "tea"]
    assert contents(baskets_of(lines, ignore="column1"))[1] == ["bun"]
    assert contents(baskets_of(lines, layout="lines"))[1] == ["1", "bun"]


def test_numbered_rows_of_numbers_get_a_question(baskets_of):
    lines = "".join(f"{row} 50 {'60 ' * (row % 2)}\n" for row in range(1, 15))
    with pytest.raises(InputError, match="id or an item"):
        baskets_of(lines, "data.dat")
    assert baskets_of(lines, "data.dat", ignore="column1").items == ("50", "60")


def test_row_numbers_that_stop_far_down_are_refused_and_not_dropped(baskets_of):
    lines = "".join(f"{row},tea{',jam' * (row % 2)}\n" for row in range(300))
    for last in ("7,bun\n", "bun,tea\n"):
        with pytest.raises(InputError, match="start with an id"):
            baskets_of(lines + last)


def test_a_first_cell_can_be_kept(baskets_of):
    assert (
        "0"
        in baskets_of(text(lead=lambda number, row: str(number)), layout="lines", ignore=[]).items
    )


def test_a_top_row_unlike_all_others_gets_a_question(baskets_of):
    lines = text(ROWS * 2, top="first,second,third,fourth\n")
    with pytest.raises(InputError, match="header or a basket"):
        baskets_of(lines)
    assert len(baskets_of(lines, header=True)) == 10
    assert len(baskets_of(lines, header=False)) == 11


def test_columns_and_where_apply_to_ragged_lines(baskets_of):
    lines = "may,tea,jam\njune,bun\nmay,bun,tea,jam\n"
    baskets = baskets_of(
        lines, layout="lines", names="month", ignore="month", where="month = 'may'"
    )
    assert contents(baskets) == [["jam", "tea"], ["bun", "jam", "tea"]]
    assert contents(baskets_of(lines, layout="lines", columns="column2")) == [
        ["tea"],
        ["bun"],
        ["bun"],
    ]


@pytest.mark.parametrize("layout", [None, "lines"])
@pytest.mark.parametrize("write", [repr, lambda row: "{" + ",".join(row) + "}"])
def test_lines_that_are_lists_in_brackets_lose_the_brackets(baskets_of, write, layout):
    assert contents(baskets_of("\n".join(map(write, ROWS)), "data.txt", layout=layout)) == EXPECTED


@pytest.mark.parametrize(
    "rows", [ROWS[:1], ROWS[:1] * 5, [["1", "2"]] * 3, ROWS[:1] * 8 + [["z"]] * 2]
)
def test_a_basket_that_is_repeated_is_not_a_header(baskets_of, rows):
    assert contents(baskets_of(text(rows))) == list(map(sorted, rows))


def test_a_first_cell_that_no_other_line_has_gets_a_question(baskets_of):
    with pytest.raises(InputError, match='"ab0c", which could be an id'):
        baskets_of(text(ROWS * 20, lead=lambda number, row: f"ab{number}c"))
    lines = "".join(f"{number}: {', '.join(row)}\n" for number, row in enumerate(ROWS * 20))
    with pytest.raises(InputError, match='sep=":"'):
        baskets_of(lines)
    assert contents(baskets_of(lines, sep=":")) == EXPECTED * 20


@pytest.mark.parametrize("padded", [False, True])
def test_a_title_directly_above_is_told_from_a_rare_item_by_the_whole_file(baskets_of, padded):
    rows = [["long life bakery product"], *ROWS * 100]
    assert contents(baskets_of(text(rows, padded=padded))) == EXPECTED * 100
    assert len(baskets_of(text([*rows, rows[0]], padded=padded))) == 502


@pytest.mark.parametrize("top", ["85123A,71053", "22633,POST"])
def test_a_first_basket_with_a_lettered_code_is_no_title(baskets_of, top):
    assert len(baskets_of(f"{top}\n22633,22632\n84879,22745,22748\n22960,22913\n")) == 4


@pytest.mark.parametrize("name", ["Products", "Transactions", "item"])
def test_a_name_for_the_lists_is_a_header_in_a_small_file_too(baskets_of, name):
    assert contents(baskets_of(text(top=f"{name}\n"))) == EXPECTED


def test_numbers_in_even_steps_before_smaller_numbers_get_a_question(baskets_of):
    with pytest.raises(InputError, match="id or an item"):
        baskets_of("100,1,3,4\n200,2,3,5\n300,1,2,3,5\n400,2,5\n")


@pytest.mark.parametrize(
    "top", ["Customer,Items", "Customer,Item1,Item2,Item3,Item4", "Store,Item1,Item2,Item3,Item4"]
)
def test_a_named_column_beside_the_items_is_not_taken_for_items(baskets_of, top):
    lines = text(lead=lambda number, row: "AB"[number % 2], padded="1" in top, top=f"{top}\n")
    name = top.split(",")[0]
    with pytest.raises(InputError, match=f'"{name}"'):
        baskets_of(lines)
    assert contents(baskets_of(lines, ignore=name)) == EXPECTED
