"""How a source was read, so that a user can see that it was read rightly."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.text import counted, printable

SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}

_MOST_PLACES = 5
_MOST_CHARACTERS = 60


def quoted(value: object) -> str:
    """A cell or a name as a message shows it: in quotes, harmless, and not too long."""
    text = str(value)
    shortened = text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "..."
    return f'"{printable(shortened)}"'


def listed(values: Sequence[object], most: int = 8) -> str:
    """The first few values in quotes, and how many more there are.

    >>> listed(["a", "b", "c"], most=2)
    '"a", "b" and 1 more'
    """
    shown = ", ".join(map(quoted, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


class Places(NamedTuple):
    """Where each row stands in its source.

    `numbers` holds each row's line, or is None if the rows are simply counted from 1. Rows from
    several files follow one another, and `firsts` has the first row of each of the `files`.
    """

    unit: str = "row"
    numbers: Longs | range | None = None
    files: tuple[str, ...] = ()
    firsts: tuple[int, ...] = ()

    def number(self, row: int) -> int:
        return int(row + 1 if self.numbers is None else self.numbers[row])

    def numbers_of(self, rows: Longs) -> Longs:
        if self.numbers is None or isinstance(self.numbers, range):
            return rows + (1 if self.numbers is None else self.numbers.start)
        return self.numbers[rows]

    def name(self, row: int) -> str:
        """A row's place, such as "line 7" or "line 7 of may.csv"."""
        place = f"{self.unit} {self.number(row)}"
        return (
            f"{place} of {self.files[bisect_right(self.firsts, row) - 1]}" if self.files else place
        )

    def names(self, rows: Sequence[int]) -> str:
        """The places of several rows, such as "lines 4, 6, 9"."""
        if self.files or len(rows) == 1:
            return ", ".join(map(self.name, rows))
        return f"{self.unit}s " + ", ".join(str(self.number(row)) for row in rows)

    def take(self, rows: Longs) -> "Places":
        """The places of some rows, given in ascending order."""
        firsts = tuple(np.searchsorted(rows, self.firsts).tolist())
        return self._replace(numbers=self.numbers_of(rows), firsts=firsts)


class LeftOut(NamedTuple):
    """Rows that were left out for one reason, with the line numbers of the first few."""

    reason: str
    n_rows: int
    lines: tuple[int, ...]
    where: str

    def describe(self) -> str:
        more = ", ..." if self.n_rows > len(self.lines) else ""
        return f"Left out {counted(self.n_rows, 'row')} {self.reason} ({self.where}{more})."


@dataclass(frozen=True)
class Reading:
    """What a reader found and what it left out.

    `separator` and `header` are None for a format that has no such thing. `columns` are those
    that were used, `rows` counts the rows of data before any were left out, `summary` says how they
    became baskets, and `found` what came of them.
    """

    source: str = "memory"
    layout: str = "lines"
    format: str = ""
    separator: str | None = None
    header: bool | None = None
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    rows: int = 0
    summary: str = ""
    found: str = ""
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    places: Places = field(default=Places(), compare=False, repr=False)

    def noting(self, *notes: str) -> Self:
        """This reading, with more for the user to know."""
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def leaving_out(self, reason: str, rows: Longs | Sequence[int]) -> Self:
        """This reading, with a record that these rows were left out, as "with no target"."""
        if not len(rows):
            return self
        first = [int(row) for row in islice(rows, _MOST_PLACES)]
        lines = tuple(map(self.places.number, first))
        record = LeftOut(reason, len(rows), lines, self.places.names(first))
        return replace(self, left_out=(*self.left_out, record))

    def describe(self) -> list[str]:
        """The reading in short sentences."""
        form = ", ".join(self._form())
        opening = f"Read {printable(self.source)}" + (f" ({form})." if form else ".")
        sentences = [opening, self.summary, *(rows.describe() for rows in self.left_out)]
        return [sentence for sentence in (*sentences, self.found, *self.notes) if sentence]

    def _form(self) -> Iterable[str]:
        if self.format:
            yield self.format
        if self.encoding:
            yield self.encoding
        if self.separator:
            yield f"separated by {SEPARATOR_NAMES.get(self.separator, quoted(self.separator))}"
        if self.header is not None:
            yield "with a header" if self.header else "no header"
