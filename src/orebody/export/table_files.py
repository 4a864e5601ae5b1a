"""Typed columns as CSV that is safe to open in a spreadsheet, as Parquet, or for a terminal."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from orebody.data.errors import InputError
from orebody.data.table import Column
from orebody.data.text import printable
from orebody.data.widths import NARROWEST, aligned, width_of, wrapped
from orebody.export.arrow import numbers, words
from orebody.export.spreadsheet import csv_header, csv_rows, inert
from orebody.runtime.files import FilePath, replacing
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

ROWS_AT_ONCE = 2**16


def table_format(path: FilePath | None) -> str:
    """The format that a path's suffix asks for; CSV for standard output."""
    suffix = ".csv" if path is None else Path(path).suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"Cannot tell how to write {path}: end it in .csv or .parquet.")
    return suffix[1:]


def text_column(texts: list[str]) -> Column:
    """A column with a text of its own for each row."""
    return Column("category", np.arange(len(texts), dtype=np.int32), np.array(texts, object))


def save_table(columns: Mapping[str, Column], path: FilePath | None) -> None:
    """Write a file as its suffix says, or CSV to standard output."""
    save_pieces([columns], path)


def save_pieces(pieces: Iterable[Mapping[str, Column]], path: FilePath | None) -> None:
    """As `save_table`, for at least one piece of a table. Each is written as it comes."""
    form = table_format(path)
    with nullcontext(sys.stdout.buffer) if path is None else replacing(path) as file:
        _write_pieces(pieces, file, form)
        file.flush()


def preview(pieces: Iterable[Mapping[str, Column]], most: int, width: int) -> tuple[list[str], int]:
    """A table's first rows as lines, in which a last column of text wraps; and how many follow."""
    heads, n_rows = [], 0
    for columns in pieces:
        if n_rows < most:
            firsts = {k: c._replace(values=c.values[: most - n_rows]) for k, c in columns.items()}
            heads.append(arrow_table(firsts))
        n_rows += len(next(iter(columns.values())).values)
    table, names = pa.concat_tables(heads), list(columns)
    rows = [list(map(_cell, row)) for row in (names, *map(dict.values, table.to_pylist()))]
    sides = "".join("<" if column.kind == "category" else ">" for column in columns.values())
    if len(sides) == 1 or sides[-1] == ">":
        return list(aligned(rows, sides, width)), n_rows - len(table)
    starts = list(aligned([row[:-1] for row in rows], sides[:-1], width - NARROWEST))
    room, lines = max(map(width_of, starts)) + 2, list[str]()
    for start, row in zip(starts, rows, strict=True):
        lines += wrapped(row[-1], width, start + " " * (room - width_of(start)), " " * (room + 2))
    return lines, n_rows - len(table)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        value = str(round(value, 4)).removesuffix(".0") if abs(value) >= 0.001 else f"{value:.2g}"
    return "" if value is None else printable(str(value))


def arrow_table(columns: Mapping[str, Column], *, for_spreadsheet: bool = False) -> Any:
    """Dense columns of equal length as an Arrow table."""
    return pa.table({name: _array(column, for_spreadsheet) for name, column in columns.items()})


def write_table(columns: Mapping[str, Column], file: BinaryIO, form: str) -> None:
    """Write dense columns of equal length."""
    _write_pieces([columns], file, form)


def _write_pieces(pieces: Iterable[Mapping[str, Column]], file: BinaryIO, form: str) -> None:
    tables = (arrow_table(columns, for_spreadsheet=form == "csv") for columns in pieces)
    first = next(tables)
    if form == "parquet":
        from pyarrow import parquet

        with parquet.ParquetWriter(file, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
        return
    file.write(csv_header(first.column_names))
    batches = (
        batch for table in chain([first], tables) for batch in table.to_batches(ROWS_AT_ONCE)
    )
    with Job(Resources(), "Writing") as job:
        for lines in job.stream(csv_rows, batches):
            file.write(lines)
            job.advance(1)


def _array(column: Column, for_spreadsheet: bool) -> Any:
    values = numbers(column.values)
    present = pa.py_buffer(np.packbits(~column.is_missing(), bitorder="little"))
    values = pa.Array.from_buffers(values.type, len(values), [present, values.buffers()[1]])
    if (labels := column.labels) is not None:
        if labels.dtype == object:
            texts = list(map(inert, labels)) if for_spreadsheet else labels.tolist()
            return words(texts).take(values)
        is_boolean = labels.dtype == bool
        return (numbers(labels * 1).cast(pa.bool_()) if is_boolean else numbers(labels)).take(
            values
        )
    if column.kind == "date":
        return values.cast(pa.int32()).cast(pa.date32())
    if column.kind == "timestamp":
        return values.cast(pa.timestamp("us", "UTC" if column.zoned else None))
    return values.cast(pa.bool_()) if column.kind == "boolean" else values
