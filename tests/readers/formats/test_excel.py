import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter

from orebody import InputError, LimitError, read_baskets, read_table
from orebody.readers import limits
from tests.naive.reading import columns, contents, said

ORDERS = [["order", "item"], [1, "tea"], [1, 71053], [2, "tea"]]


@pytest.fixture
def workbook(tmp_path):
    def write(corner=(0, 0), **sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for offset, row in enumerate(rows):
                    sheet.write_row(corner[0] + offset, corner[1], row)
        return path

    return write


def test_cells_keep_their_values_beside_marks_and_under_a_title(workbook):
    expected = {
        "x": [1e-12, None, 0.1234567890123456],
        "y": [1.234, 2.5e30, -1e-15],
        "id": ["007", "7", "1.10"],
        "ok": [True, False, None],
        "day": [date(2024, 2, 1), None, date(2024, 1, 2)],
        "at": [datetime(2024, 2, 1, 9, 30), datetime(2024, 2, 2), None],
    }
    rows = [
        ["." if cell is None else cell for cell in row]
        for row in zip(*expected.values(), strict=True)
    ]
    assert (
        columns(read_table(workbook((1, 2), data=[["Trial"], [], list(expected), *rows])))
        == expected
    )


def test_late_text_in_a_column_of_numbers_is_kept(workbook):
    rows = [["order", "item"], *([number, "tea"] for number in range(1500)), ["C1", "jam"]]
    baskets = read_baskets(workbook(data=rows), basket="order", item="item")
    assert (len(baskets), baskets.items) == (1501, ("jam", "tea"))


def test_rows_are_numbered_as_the_sheet_numbers_them(workbook):
    path = workbook((2, 0), data=[*ORDERS, [3, "two\nlines"], [], [None, "jam"]])
    baskets = read_baskets(path, basket="order", item="item")
    assert contents(baskets) == [["71053", "tea"], ["tea"], ["two\nlines"]]
    assert "no basket id (row 9)" in said(baskets)


def test_a_sheet_of_one_basket_a_row_needs_no_options(workbook):
    rows = [["bun", "jam", "tea"], ["jam"], ["bun", "tea"]]
    assert contents(read_baskets(workbook(data=rows))) == rows


def test_the_only_sheet_with_a_table_is_read(workbook):
    table = read_table(workbook(notes=[["About"], ["Made by Ann"]], data=ORDERS, spare=[]))
    assert len(table) == 3
    assert '"notes"' in said(table)


def test_several_sheets_with_tables_get_a_question(workbook):
    path = workbook(may=ORDERS, june=ORDERS[:2], prices=[["item", "price"], ["tea", 2]])
    with pytest.raises(InputError, match=r'several sheets.*sheet="may"'):
        read_table(path)
    assert [len(read_table(path, sheet=sheet)) for sheet in ("June", 1, "2")] == [1, 3, 1]
    assert len(read_table(path, columns="price")) == 1
    with pytest.raises(InputError, match='Did you mean "june"'):
        read_table(path, sheet="jun")


def test_an_empty_workbook_and_another_kind_of_archive_are_refused(workbook, tmp_path):
    with pytest.raises(InputError, match="is empty"):
        read_table(workbook(data=[]))
    with zipfile.ZipFile(path := tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", "a,b\n")
    with pytest.raises(InputError, match="zip archive"):
        read_table(path)


def test_a_workbook_that_unpacks_too_far_is_refused(workbook, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with pytest.raises(LimitError, match="unpacks to"):
        read_table(workbook(data=ORDERS))
