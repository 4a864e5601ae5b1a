"""Excel workbooks. A sheet is rewritten as CSV, so that its title and header are found as there."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from orebody.data.arrays import Longs
from orebody.data.errors import InputError, LimitError, did_you_mean
from orebody.data.reading import Places, Reading, listed, quoted
from orebody.readers import limits
from orebody.readers.files import File
from orebody.readers.formats.delimited import TextSheet
from orebody.readers.names import match_columns
from orebody.readers.options import Options
from orebody.runtime.job import Job
from orebody.runtime.memory import available_memory, format_size
from orebody.runtime.resources import Resources

_FILLED_CELL = re.compile(
    rb"""<(?:\w++:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*+(?<!/)>"""
)
_LONGER = rb"""r=["'](?=[A-Za-z]{%d}|[A-Za-z]*+\d{%d})([A-Za-z]{1,9})(\d{1,12})["']"""
_DAMAGE = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
_BLOCK_BYTES = 4_000_000
_CELL_BYTES = 64
_BYTES_A_BYTE = 2
_TOP_ROWS = 25
_DECIMAL = r"^-?(0|\d+\.\d+)$"
_RESPELLINGS = (
    ("1899-12-3", r"^1899-12-3[01] (\d\d:\d\d:\d\d)", r"\1"),
    (" 00:00:00", r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1"),
    ("\r", "\r\n?", "\n"),
)
"""A time with no date, a date with no time, and a line end: a sign of each, and its rewriting."""


def open_workbook(file: File, options: Options, resources: Resources) -> TextSheet:
    options.refuse(["sep", "encoding"], "a workbook")
    with Job(resources, f"Reading {file.name}") as job:
        try:
            if file.content[:2] == b"PK":
                _check_size(file)
            workbook = fastexcel.read_excel(bytes(file.content[:]))
            name, sheet, notes = job.run(lambda: _choose_sheet(workbook, file.name, options))
            columns = job.run(lambda: _as_text(workbook, name, sheet))
        except InputError:
            raise
        except _DAMAGE as error:
            cause = str(error).splitlines()[0] if str(error) else "it ends early"
            raise InputError(
                f"{file.name} is a damaged or password-protected workbook: {cause}"
            ) from None
    text = io.BytesIO()
    table = pa.table(columns, [str(position) for position in range(len(columns))])
    csv.write_csv(table, text, csv.WriteOptions(include_header=False))
    breaks = sum(pc.count_substring(column, "\n").fill_null(0).to_numpy() for column in columns)
    last_lines = np.cumsum(breaks + 1)
    reading = Reading(file.name, "", f"Excel, sheet {quoted(name)}", notes=notes, places=Places())
    skipped = min(options.skip or 0, len(last_lines))
    return TextSheet(
        replace(file, content=text.getvalue()),
        ",",
        reading,
        options,
        resources,
        first_line=int(last_lines[skipped - 1]) + 1 if skipped else 1,
        renumber=partial(_rows_of, last_lines),
    )


def _rows_of(last_lines: Longs, lines: Longs) -> Longs:
    return np.searchsorted(last_lines, lines) + 1


def _check_size(file: File) -> None:
    """Refuse a workbook that unpacks too far, or has a sheet whose cells lie too far apart."""
    with file.open() as raw, zipfile.ZipFile(raw) as archive:
        parts = archive.infolist()
        if not any(part.filename.lower().endswith("workbook.xml") for part in parts):
            raise InputError(
                f"{file.name} is a zip archive, but no .xlsx workbook. "
                "Unpack it, or save it as .xlsx or CSV."
            )
        size = sum(part.file_size for part in parts)
        if size > limits.WORKBOOK_BYTES:
            raise LimitError(
                f"{file.name} unpacks to {format_size(size)}, and the limit is "
                f"{format_size(limits.WORKBOOK_BYTES)}. Save the sheet as CSV."
            )
        limits.check_memory(f"Reading {file.name}", size)
        if file.room:
            file.room.require(_BYTES_A_BYTE * size, f"The workbook {file.name}", "Save it as CSV")
        for part in parts:
            if _most_cells(archive, part) < min(
                limits.WORKBOOK_CELLS, available_memory() // _CELL_BYTES
            ):
                continue
            height, width = _extent(archive, part)
            if height * width > limits.WORKBOOK_CELLS:
                raise LimitError(
                    f"A sheet of {file.name} spans {height:,} rows and {width:,} columns, and the "
                    f"limit is {limits.WORKBOOK_CELLS:,} cells. "
                    "Clear any stray cell far from the data."
                )
            limits.check_memory(f"Reading {file.name}", _CELL_BYTES * height * width)


def _blocks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """A part's content in blocks that overlap by more than a tag."""
    with archive.open(part) as stream:
        overlap = b""
        while block := stream.read(_BLOCK_BYTES):
            yield overlap + block
            overlap = block[-1000:]


def _most_cells(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> int:
    """A quick upper bound on a sheet's extent, from the lengths of its cells' references."""
    n_letters = n_digits = 1
    for block in _blocks(archive, part):
        position = 0
        while longer := re.compile(_LONGER % (n_letters + 1, n_digits + 1)).search(block, position):
            n_letters, n_digits = max(n_letters, len(longer[1])), max(n_digits, len(longer[2]))
            position = longer.end()
    return int(27**n_letters * 10**n_digits)


def _extent(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[int, int]:
    """The last row and column that hold anything. The size that a sheet claims may be wrong."""
    height, letters = 0, {b""}
    for block in _blocks(archive, part):
        if found := _FILLED_CELL.findall(block):
            columns, rows = zip(*found, strict=True)
            height = max(height, *map(int, set(rows)))
            letters.update(columns)
    width = 0
    for letter in max((column.upper() for column in letters), key=lambda c: (len(c), c)):
        width = 26 * width + letter - ord("A") + 1
    return height, width


def _load(workbook: Any, name: str, dtype: str) -> Any:
    return workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(workbook: Any, source: str, options: Options) -> tuple[str, Any, tuple[str, ...]]:
    """The sheet that is asked for, or the only one that holds a table, and a note on the others."""
    names = workbook.sheet_names
    asked = None if options.sheet is None else [_named_sheet(str(options.sheet), names, source)]
    sheets = {name: _load(workbook, name, "string") for name in asked or names}
    filled = [name for name, sheet in sheets.items() if sheet.height and sheet.width]
    if not filled:
        raise InputError(
            f"The sheet {quoted(asked[0])} is empty." if asked else f"{source} is empty."
        )
    tests: list[Callable[[Any], bool]] = [
        lambda sheet: sheet.visible == "visible",
        lambda sheet: sheet.width > 1 and sheet.height > 1,
        lambda sheet: _has_columns(sheet, options.named_columns),
    ]
    candidates = filled
    for test in tests:
        if len(candidates) > 1:
            candidates = [name for name in candidates if test(sheets[name])] or candidates
    if len(candidates) > 1:
        raise InputError(
            f"{source} has data on several sheets: {listed(candidates)}. "
            f"Choose one, as in `sheet={quoted(candidates[0])}`."
        )
    others = [name for name in filled if name != candidates[0]]
    notes = (f"Other sheets, which `sheet=` can choose: {listed(others)}.",) if others else ()
    return candidates[0], sheets[candidates[0]], notes


def _named_sheet(asked: str, names: list[str], source: str) -> str:
    if found := match_columns([asked], names):
        return found[asked]
    if asked.isdecimal() and 1 <= int(asked[:9]) <= len(names):
        return names[int(asked) - 1]
    raise InputError(
        f"{source} has no sheet {quoted(asked)}.{did_you_mean(asked, names)} "
        f"Its sheets, which count from 1, are {listed(names)}."
    )


def _has_columns(sheet: Any, wanted: list[str]) -> bool:
    top = sheet.to_arrow()[:_TOP_ROWS].columns
    cells = {cell.strip() for column in top for cell in column.to_pylist() if cell}
    return len(match_columns(wanted, list(cells))) == len(set(wanted))


def _as_text(workbook: Any, name: str, sheet: Any) -> list[Any]:
    """Each column as text that loses nothing.

    Read as text, numbers are rounded to nine places, and read as numbers, text is dropped. So a
    sheet that may have been rounded is read both ways.
    """
    columns, numbers = list(sheet.to_arrow().columns), None
    for position, texts in enumerate(columns):
        decimals = pc.if_else(pc.match_substring_regex(texts, _DECIMAL), texts, None)
        if decimals.null_count < len(texts):
            numbers = numbers or _load(workbook, name, "float").to_arrow().columns
            rounded = pc.not_equal(decimals.cast(pa.float64()), numbers[position]).fill_null(False)
            texts = pc.if_else(rounded, numbers[position].cast(pa.string()), texts)
        for sign, pattern, replacement in _RESPELLINGS:
            if pc.any(pc.match_substring(texts, sign)).as_py():
                texts = pc.replace_substring_regex(texts, pattern, replacement)
        columns[position] = texts
    return columns
