import io
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orebody import InputError, read_table
from tests.naive.reading import said, values


def read(cells, sep="\t", beside="a", **options):
    text = f"x{sep}y\n" + "".join(f'"{cell}"{sep}{beside}\n' for cell in cells)
    return read_table(io.StringIO(text), header=True, sep=sep, **options)


def column(cells, **options):
    table = read(cells, **options)
    return table.column("x").kind, values(table, "x")


@settings(max_examples=300)
@given(
    st.lists(st.floats(allow_nan=False) | st.floats(-1e4, 1e4), min_size=1),
    st.sampled_from(["{!r}", "{:.2f}", "{:.3f}", "{:.12f}", "{:e}", "{:+.15g}"]),
)
def test_a_number_is_the_float_nearest_to_what_was_written(numbers, form):
    cells = [form.format(number) for number in numbers] + ["0.5"]
    assert column(cells) == ("number", list(map(float, cells)))


@given(st.lists(st.integers(1 - 2**63, 2**63 - 1), min_size=1))
def test_whole_numbers_are_exact(numbers):
    assert column(numbers) == ("integer", numbers)


@pytest.mark.parametrize("last", ["", "NA", "1e-300", "7"])
def test_a_large_column_of_long_numbers_is_exact(last):
    cells = [repr(1 / number) for number in range(3, 3000)] + [last]
    assert column(cells)[1] == [None if cell in ("", "NA") else float(cell) for cell in cells]


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-2", "1.5e3"],
        ["1234,5", "-2", "1500"],
        ["1,234.5", "\N{MINUS SIGN}2", "1,500"],
        ["1.234,5", "2-", "1.500"],
        ["1\xa0234,5", "(2)", "1 500"],
        ["1'234.5", "-2.", "+1500"],
        ["$1,234.50", "-$2", "$1,500"],
        ["1.234,50 €", "-2,00 €", "１５００"],  # noqa: RUF001
    ],
)
def test_numbers_in_any_spelling_are_the_same_numbers(cells):
    assert column(cells) == ("number", [1234.5, -2, 1500])


@pytest.mark.parametrize(
    ("cell", "sep", "beside", "expected"),
    [
        ("1.234", ",", "a", 1.234),
        ("1,234", ",", "a", 1234),
        ("1.234", "\t", "a", 1.234),
        ("1.234", ";", "2,5", 1234),
        ("1,234", ";", "2,5", 1.234),
        ("1.234", ";", "2.5", 1.234),
        ("12,34,567", ";", "a", 1234567),
    ],
)
def test_a_mark_that_could_part_thousands_follows_the_rest_of_the_file(cell, sep, beside, expected):
    assert column([cell], sep=sep, beside=beside)[1] == [expected]


@pytest.mark.parametrize(("cell", "sep"), [("1.234", ";"), ("1,234", ";"), ("1,234", "\t")])
def test_a_mark_that_nothing_settles_gets_a_question(cell, sep):
    with pytest.raises(InputError, match=f'"{cell}" at line 3.*decimal='):
        column(["5", cell], sep=sep)
    assert {column([cell], sep=sep, decimal=mark)[1][0] for mark in ".,"} == {1.234, 1234}


@pytest.mark.parametrize(
    ("cells", "options"), [(["1.5", "2,5"], {}), (["1", "2,5"], {"decimal": "."})]
)
def test_a_number_with_the_other_mark_is_an_error_with_its_line(cells, options):
    with pytest.raises(InputError, match='"2,5" at line 3'):
        column(cells, **options)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["12345678901234567890", "1"],
        ["0x1F", "2"],
        ["1_000", "2"],
        ["E46", "E5"],
        ["1.2.3", "1.2.10"],
        ["$5", "€5"],
        ["m²", "2²"],
        ["yes", "no"],
        ["none", "-", "some"],
        ["10:30", "11:00"],
    ],
)
def test_ids_and_labels_stay_as_typed(cells):
    assert column(cells) == ("category", cells)


@pytest.mark.parametrize(
    "mark", ["", " ", "\xa0", "?", ".", "NA", "N/A", "n/a", "NaN", "null", "NULL", "#N/A"]
)
@pytest.mark.parametrize(
    ("cell", "value"),
    [("5", 5), ("2.5", 2.5), ("red", "red"), ("TRUE", True), ("2024-02-29", date(2024, 2, 29))],
)
def test_the_usual_marks_are_missing_values_in_every_kind_of_column(mark, cell, value):
    assert column([mark, cell])[1] == [None, value]


def test_missing_adds_marks_or_with_an_empty_one_replaces_them():
    assert column(["-999", "5", "None", "#DIV/0!"], missing=-999) == (
        "integer",
        [None, 5, None, None],
    )
    assert column(["NA", "ZA", "", "x"], missing=["", "x"])[1] == ["NA", "ZA", None, None]


def test_a_word_among_measurements_is_an_error_and_among_whole_numbers_is_pointed_out():
    with pytest.raises(InputError, match=r'"about 3" at line 7.*missing=.*categorical='):
        column(["1.5", "2.5", "3", "4", "5", "about 3"])
    assert '"C6" at line 7' in said(read([1, 2, 3, 4, 5, "C6"]))


def test_true_and_false_in_any_case_are_booleans():
    assert column(["TRUE", "true", "False"]) == ("boolean", [True, True, False])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%m-%Y",
        "%m/%d/%y",
        "%d %b %Y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%d%b%Y",
    ],
)
def test_dates_in_any_spelling_are_the_same_dates(form):
    days = [date(2024, 2, 1), date(1999, 12, 31)]
    assert column([day.strftime(form) for day in days]) == ("date", days)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-25 00:30:00",
        "2024-03-25T00:30",
        "3/25/2024 12:30 AM",
        "25 March 2024, 0:30",
        "2024-03-25T06:00:00+05:30",
        "2024-03-24T23:30:00.000-0100",
        "2024-03-25T00:30:00Z",
    ],
)
def test_times_in_any_spelling_are_the_same_instant(cell):
    assert column([cell]) == ("timestamp", [datetime(2024, 3, 25, 0, 30)])


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M"]
)
def test_a_large_column_of_dates_reads_as_a_small_one(form):
    cells = ["", *(datetime.fromordinal(730_000 + day).strftime(form) for day in range(2500))]
    large, small = read(cells), read(cells[:40])
    assert values(large, "x")[:40] == values(small, "x")
    assert large.column("x")[::4] == small.column("x")[::4]


def test_days_and_months_that_could_be_swapped_get_a_question():
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(InputError, match=r'"01/02/2024" at line 3.*dates="dmy"'):
        column(cells)
    assert column(cells, dates="mdy")[1][1] == date(2024, 1, 2)
    assert column(cells, beside="25/12/2024")[1][1] == date(2024, 2, 1)


def test_dates_in_both_orders_are_an_error_and_an_impossible_one_is_pointed_out():
    with pytest.raises(InputError, match='"12/25/2024" at line 3'):
        column(["25/12/2024", "12/25/2024"])
    assert '"2023-02-29" at line 4' in said(read(["2023-02-27", "2023-02-28", "2023-02-29"]))
