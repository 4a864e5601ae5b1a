"""Working out what a column of text means from a few of its cells.

Cells that every reading of a column treats alike form a class. The first few of each class, with
the number of rows that they stand for, lead to the same kind, notes and errors as all the cells.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.table import Column, Kind
from orebody.readers.fields import Words
from orebody.readers.stored.pieces import Part, Pieces
from orebody.readers.text.spans import packed_of
from orebody.readers.values import numbers
from orebody.readers.values.dates import read_moment
from orebody.readers.values.marks import BOOLEANS
from orebody.readers.values.typed import FEW_STRAYS, GLANCE, TextColumn

_LOOKED_AT = 4 * GLANCE
_CACHED_TEXTS = 1 << 14


class _Class(NamedTuple):
    """The rows of a class, the line of the first, and its first texts by their positions."""

    n_rows: int
    line: int
    texts: dict[str, int]


Testimony = dict[Hashable, _Class]


def testimony_of(text: TextColumn, kind: Kind | None) -> Testimony:
    """The classes of a piece's cells. It must be taken before the column is read."""
    classes, words = list(_classes(text, kind)), text.words
    testimony = {}
    for key, positions in classes:
        n_rows = text.n_rows_of[positions].sum() if len(classes) > 1 else words.n_rows
        firsts = positions[:_LOOKED_AT]
        texts: dict[str, int] = {}
        for position, cell in zip(firsts.tolist(), words.texts.some(firsts), strict=True):
            if texts.setdefault(cell, position) == position and len(texts) == GLANCE:
                break
        line = text.reading.places.number(words.first_row(int(positions[0])))
        testimony[key] = _Class(int(n_rows), line, texts)
    return testimony


def _classes(text: TextColumn, kind: Kind | None) -> Iterator[tuple[Hashable, Longs]]:
    """Each class, and the positions of its texts."""
    plain, _ = text.plain()
    seen = int(np.bitwise_or.reduce(plain.forms))
    for form in (1 << bit for bit in range(seen.bit_length()) if seen >> bit & 1):
        positions = np.flatnonzero(plain.forms == form)
        if form == numbers.OTHER:
            yield from _other_classes(text, kind, positions)
        elif kind == "boolean":
            yield from _grouped(positions, np.isin(plain.values[positions], (0, 1)), form)
        else:
            yield form, positions


def _grouped(positions: Longs, keys: Any, name: Hashable) -> Iterator[tuple[Hashable, Longs]]:
    for key in np.unique(keys).tolist():
        yield (name, key), positions[keys == key]


def _other_classes(
    text: TextColumn, kind: Kind | None, positions: Longs
) -> Iterator[tuple[Hashable, Longs]]:
    if read_moment(text.words.text(int(positions[0]))).under and text.iso():
        yield from _grouped(positions, np.diff(text.words.texts.offsets)[positions], "ISO")
        return
    others, is_missing = text.words.texts_at(positions), text.conventions.marks.is_missing_value
    keys, found, n_strays = dict[Hashable, int](), [], 0
    may_be_numbers = kind not in ("date", "timestamp")
    for cell in map(str.strip, others.texts.decode()):
        key: Hashable = None
        if not is_missing(cell):
            as_number: Any = None
            if may_be_numbers:
                spelled, is_code = numbers.read_spelled(cell), numbers.is_code(cell)
                under = tuple((mark, type(value)) for mark, value in spelled.under.items())
                is_led = is_code and cell[0] == "0"
                as_number = under, len(set(spelled.under.values())), spelled.unit, is_code, is_led
                n_strays += not under
                may_be_numbers = n_strays <= FEW_STRAYS and not (is_led and kind is None)
            key = as_number, _as_other(cell)
        found.append(keys.setdefault(key, len(keys)))
    codes = np.array(found)[others.codes]
    for key, code in keys.items():
        yield key, positions[codes == code]


@lru_cache(maxsize=_CACHED_TEXTS)
def _as_other(cell: str) -> Hashable:
    """What matters of a cell as a flag or a date."""
    under, microseconds, zoned = read_moment(cell)
    is_flag, is_timed = cell.casefold() in BOOLEANS, microseconds is not None
    return is_flag, tuple(under), len(set(under.values())), is_timed, zoned


class Evidence:
    """The classes of a whole column, from its pieces' testimony in any order."""

    def __init__(self) -> None:
        self._n_rows: dict[Hashable, int] = {}
        self._witnesses: dict[Hashable, list[tuple[int, int, int, str]]] = {}

    def add(self, piece: int, testimony: Testimony) -> None:
        for key, (n_rows, line, texts) in testimony.items():
            self._n_rows[key] = self._n_rows.get(key, 0) + n_rows
            known = self._witnesses.setdefault(key, [])
            if len(known) < GLANCE or piece < known[-1][0]:
                found = [(piece, position, line, text) for text, position in texts.items()]
                firsts = {witness[-1]: witness for witness in sorted(known + found, reverse=True)}
                known[:] = sorted(firsts.values())[:GLANCE]

    def column(self, name: str, pieces: Pieces) -> TextColumn:
        """The witnesses in their order. The first of a class stands for all its rows."""
        weighed = sorted(
            (*witness, 0 if rank else self._n_rows[key])
            for key, known in self._witnesses.items()
            for rank, witness in enumerate(known)
        )
        indices, _, lines, texts, weights = zip(*weighed, strict=True) if weighed else [()] * 5
        reading = replace(pieces.whole_reading, places=pieces.places(indices, lines))
        words = Words(None, packed_of(texts))
        weighted = np.array(weights, np.int64)
        return TextColumn(name, words, pieces.steps.conventions, reading, weights=weighted)


class Verdict(NamedTuple):
    """How a column of text was read."""

    form: tuple[Any, ...]
    mark: str | None
    order: str | None

    @classmethod
    def of(cls, text: TextColumn, column: Column | None) -> "Verdict":
        if column is None:
            return cls((), None, None)
        return cls((column.kind, column.values.dtype, column.zoned), text.mark, text.order)

    def agrees_with(self, whole: "Verdict") -> bool:
        """Whether a piece that was read alone has the values that it has in the whole."""
        is_alike = self.mark in (None, whole.mark) and self.order in (None, whole.order)
        return self.form == whole.form and is_alike


def witnessed(pieces: Pieces, names: Iterable[str]) -> Mapping[str, TextColumn]:
    """The witnesses of those of some columns that are text as typed."""
    evidence: dict[str, Evidence] = {}

    def take(piece: int, testimonies: dict[str, Testimony]) -> None:
        for name, testimony in testimonies.items():
            evidence.setdefault(name, Evidence()).add(piece, testimony)

    if names := list(names):
        pieces.map("Reading values", partial(_testify, names), take)
    return {name: evidence[name].column(name, pieces) for name in names if name in evidence}


def _testify(names: list[str], part: Part) -> dict[str, Testimony]:
    texts = (name for name in names if part.frame.is_worked_out(name, None))
    return {name: testimony_of(part.frame.text(name), None) for name in texts}
