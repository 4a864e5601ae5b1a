import pytest

from orebody import InputError
from tests.naive.reading import columns, said

CLEAN = "age,car,risk\n23,family,high\n17,sports,high\n68,family,low\n"
EXPECTED = {
    "age": [23, 17, 68],
    "car": ["family", "sports", "family"],
    "risk": ["high", "high", "low"],
}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   ").replace("\n", " \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("risk,", "risk"),
        "," + CLEAN.replace("\n", "\n,"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace("family", ' "family" '),
        "Policies\n" + CLEAN,
        "Policies,,\n,,\n" + CLEAN,
        "Policies, by age, car, risk, and more\n\n" + CLEAN,
        "# exported 2024\n# by ann\n" + CLEAN,
        "Exported,2024-01-01\nRows,3\n\n" + CLEAN,
        "Driver,,Outcome\n" + CLEAN,
        CLEAN.replace("risk\n", "risk\nyears,,\n"),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("68", "age,car,risk\n68"),
        ",age,car,risk\n0,23,family,high\n1,17,sports,high\n2,68,family,low\n",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(table_of, text):
    assert columns(table_of(text, "data.txt")) == EXPECTED


def test_what_stood_above_the_table_is_reported(table_of):
    assert "Left out 2 rows above the data (lines 1, 3)." in said(table_of("A\n\nB\n" + CLEAN))


def test_a_row_of_totals_is_left_out_only_if_it_adds_up(table_of):
    text = "firm,sales\nShell,2\nBP,3\nTotal,{}\n"
    assert len(table_of(text.format(4))) == 3
    assert "Left out 1 row of totals (line 4)." in said(table_of(text.format(5)))


def test_without_a_header_columns_are_numbered_or_take_the_given_names(table_of):
    body = CLEAN.split("\n", 1)[1]
    assert table_of(body).columns == ("column1", "column2", "column3")
    assert columns(table_of("junk\n" + body, names=list(EXPECTED))) == EXPECTED
    assert (
        columns(table_of(CLEAN.upper().replace("AGE,CAR", "A,B").lower(), names=list(EXPECTED)))
        == EXPECTED
    )
    with pytest.raises(InputError, match="2 names"):
        table_of(body, names=["a", "b"])


@pytest.mark.parametrize("top", ["country,2019,2020", "0,1,2", "country,x1,2020"])
def test_a_header_may_hold_numbers(table_of, top):
    assert table_of(f"{top}\nPeru,5,7\nChad,8,3\n").columns == tuple(top.split(","))


def test_a_top_row_with_nothing_for_or_against_it_is_said_to_be_the_header(table_of):
    assert "Line 1 was taken as the header" in said(table_of("name,city\nann,Oslo\nbo,Rome\n"))
    assert len(table_of("name,city\nann,Oslo\nbo,Rome\n", header=False)) == 3


def test_a_top_row_with_evidence_both_ways_gets_a_question(table_of):
    with pytest.raises(InputError, match="header or a row of data"):
        table_of("many,5,red\n1,6,red\n2,9,blue\n")


def test_skip_passes_over_exactly_that_many_lines(table_of):
    assert columns(table_of('a,b,"c\n1,2,3\n' + CLEAN, skip=2)) == EXPECTED
    with pytest.raises(InputError, match="empty below line 9"):
        table_of(CLEAN, skip=9)


def test_repeated_names_are_numbered(table_of):
    assert table_of("x,x,,x_2\n1,2,3,4\n").columns == ("x", "x_3", "column3", "x_2")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("5,van", "has 2 cells"),
        ("5,van,low,extra", "has 4 cells"),
        ('5,"van,low', "never closed"),
        ('5,"van, big" x,low', "followed by"),
    ],
)
@pytest.mark.parametrize("n_rows", [0, 3, 60_000])
def test_a_broken_row_is_an_error_with_its_line(table_of, row, message, n_rows):
    good = "40,bus,low\n"
    with pytest.raises(InputError, match=f"Line {n_rows + 2} of .*{message}"):
        table_of("age,car,risk\n" + good * n_rows + row + "\n" + good * 3)


def test_a_header_with_no_rows_is_refused(table_of):
    with pytest.raises(InputError, match="no rows of data"):
        table_of("age,car\n")


def test_a_header_that_is_one_name_short_is_not_guessed_at(table_of):
    text = "age,car\n1,23,van\n2,17,bus\n"
    with pytest.raises(InputError, match="names="):
        table_of(text)
    assert columns(table_of(text, names=["row", "age", "car"]))["age"] == [23, 17]


def test_one_column_of_phrases_is_one_column(table_of):
    assert columns(table_of("name\nann lee\nbo\n")) == {"name": ["ann lee", "bo"]}


def test_a_first_row_with_gaps_is_not_taken_as_the_header(table_of):
    assert len(table_of("x,,\ny,3,k\nz,5,k\n")) == 3


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,2,target\n5.5,6,7,0\n7.5,8,1,1\n", ("0", "1", "2", "target")),
        ("1,2,3,4,5\n1,0,0,1,0\n0,1,1,0,0\n", ("1", "2", "3", "4", "5")),
        ("# Shop: Oslo\n# May, June\nage,car\n23,van\n40,bus\n", ("age", "car")),
        ("| age | car |\n|---|:--|\n| 23 | van |\n| 40 | bus |\n", ("age", "car")),
        (" age | car\n-----+----\n 23 | van\n 40 | bus\n", ("age", "car")),
    ],
)
def test_a_header_may_be_numbered_under_remarks_or_underlined(table_of, text, names):
    table = table_of(text)
    assert (table.columns, len(table)) == (names, 2)


def test_a_name_that_is_also_a_label_of_its_column_leaves_the_header_a_header(table_of):
    table = table_of("size,colour,y\n" + "big,red,y\nsmall,blue,n\n" * 5)
    assert table.columns == ("size", "colour", "y")
