"""Named columns of equal length, as every format gives them to the layouts and to tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Protocol

import numpy as np

from orebody.data.arrays import Bools
from orebody.data.errors import InputError
from orebody.data.reading import Places, Reading, quoted
from orebody.data.table import NO_INTEGER, Column, Kind
from orebody.readers import fields
from orebody.readers.columns import as_category, column_from_arrow
from orebody.readers.fields import Field, Words
from orebody.readers.heading import Head, Heading
from orebody.readers.values.conventions import Conventions
from orebody.readers.values.numbers import read_spelled
from orebody.readers.values.typed import TextColumn

LINE = ""
"""The name of the column that holds whole lines of a text file. No real column has it."""

SAMPLED_FILES = 20
"""The tops of so many files show how they all write numbers and dates."""

_STEPS_A_CELL = 10


@dataclass(frozen=True)
class Frame:
    """Some columns of a source. `reading.places` says where each row came from.

    In a piece of a source, `witnesses` are the cells that show how the whole of a column is read,
    or None for a column of labels.
    """

    columns: Mapping[str, Field]
    n_rows: int
    reading: Reading
    conventions: Conventions
    witnesses: Mapping[str, Words | None] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        """About the most work that one pass over it takes, as a `Job` counts it."""
        return _STEPS_A_CELL * self.n_rows * len(self.columns)

    def without(self, unwanted: Bools, reason: str) -> "Frame":
        """The frame less some rows, which the reading counts."""
        if not unwanted.any():
            return self
        wanted = ~unwanted
        rows = np.flatnonzero(wanted)
        reading = self.reading.leaving_out(reason, np.flatnonzero(unwanted))
        reading = replace(reading, places=reading.places.take(rows))
        columns = {name: fields.take(field, wanted) for name, field in self.columns.items()}
        return Frame(columns, len(rows), reading, self.conventions)

    def text(self, name: str) -> TextColumn:
        words = fields.as_words(self.columns[name], name, self.n_rows)
        return TextColumn(name, words, self.conventions, self.reading)

    def typed(self, name: str, kind: Kind | None = None) -> tuple[Column, list[str]]:
        """A column's values, and notes on them. Only text as typed has its kind worked out."""
        field = self.columns[name]
        if fields.is_list(field):
            raise InputError(
                f"The column {quoted(name)} holds lists, and a table's cells are single values. "
                "Leave it out with `ignore=`."
            )
        if self.is_worked_out(name, kind):
            if kind != "category" and (witnesses := self.witnesses.get(name)):
                return self._like(witnesses, name, kind), []
            text = self.text(name)
            return text.read("category" if name in self.witnesses else kind), text.notes
        column = field if isinstance(field, Column) else column_from_arrow(field, name)
        if marks := self.conventions.options.missing:
            column = _with_missing(column, marks, self.n_rows)
        return as_category(column, self.n_rows) if kind == "category" else column, []

    def is_worked_out(self, name: str, kind: Kind | None) -> bool:
        """Whether a column is text whose meaning has to be worked out."""
        field = self.columns[name]
        return isinstance(field, Words) or (
            kind not in (None, "category") and fields.is_text(field)
        )

    def _like(self, witnesses: Words, name: str, kind: Kind | None) -> Column:
        text = self.text(name)
        column = replace(text, words=fields.concatenate(name, [witnesses, text.words])).read(kind)
        return column._replace(values=column.values[len(column.values) - self.n_rows :])


def _with_missing(column: Column, marks: Sequence[str], n_rows: int) -> Column:
    """A typed column in which the values that `missing=` names are missing."""
    if column.labels is not None:
        kept = np.array([str(label) not in marks for label in column.labels], bool)
        codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1).astype(np.int32)
        return Column("category", codes[column.values], column.labels[kept])
    spelled = (read_spelled(mark).under.get(".") for mark in marks)
    numbers = [number for number in spelled if number is not None]
    if column.kind not in ("number", "integer") or not numbers:
        return column
    column = column.dense(n_rows) if 0 in numbers else column
    absent = np.nan if column.kind == "number" else NO_INTEGER
    return column._replace(values=np.where(np.isin(column.values, numbers), absent, column.values))


def concatenate(frames: Sequence[Frame]) -> Frame:
    """The rows of several files, whose frames have the same columns."""
    if len(frames) == 1:
        return frames[0]
    sizes = [frame.n_rows for frame in frames]
    reading = joined_reading([frame.reading for frame in frames], sizes)
    numbers = [frame.reading.places.numbers_of(np.arange(frame.n_rows)) for frame in frames]
    reading = replace(reading, places=reading.places._replace(numbers=np.concatenate(numbers)))
    columns = {
        name: fields.concatenate(name, [frame.columns[name] for frame in frames])
        for name in frames[0].columns
    }
    sample = [row for frame in frames[:SAMPLED_FILES] for row in frame.conventions.rows]
    return Frame(columns, sum(sizes), reading, replace(frames[0].conventions, rows=sample))


def joined_reading(readings: Sequence[Reading], sizes: Sequence[int]) -> Reading:
    """The reading of several files that have so many rows left. Its places lack their numbers."""
    if len(readings) == 1:
        return readings[0]
    sources = tuple(reading.source for reading in readings)
    firsts = tuple(accumulate(sizes[:-1], initial=0))
    left_out = tuple(
        rows._replace(where=f"{rows.where} of {reading.source}")
        for reading in readings
        for rows in reading.left_out
    )
    return replace(
        readings[0],
        source=f"{len(readings):,} files, {sources[0]} to {sources[-1]}",
        rows=sum(reading.rows for reading in readings),
        left_out=left_out,
        places=Places(readings[0].places.unit, None, sources, firsts),
    ).noting(*(note for reading in readings for note in reading.notes))


class Sheet(Protocol):
    """One opened source, of which only the top has been looked at."""

    @property
    def reading(self) -> Reading:
        """The source's name and format. The layout is set if the format decides it."""

    @property
    def head(self) -> Head:
        """The first rows, as text."""

    @property
    def labelled(self) -> tuple[int, ...]:
        """The positions of the columns that the format declares to hold labels."""

    def item_labels(self, names: Sequence[str]) -> Sequence[Any]:
        """The labels of the items that these one-hot columns stand for."""

    def heading(self) -> Heading:
        """The columns, and where the data begins, if the sheet is taken as a table."""

    def conventions(self, heading: Heading) -> Conventions:
        """How it writes its values."""

    def frame(self, heading: Heading, wanted: Sequence[str], as_labels: bool) -> Frame:
        """Read these columns. `as_labels` says that even their numbers will often repeat."""

    def lines(self, heading: Heading, wanted: Sequence[str], items: Sequence[str]) -> Frame:
        """Read these columns, and as LINE the cells of each row under the `items` columns."""
