"""A table's columns in shards.

Each piece is read as it would be alone. Those that turn out to differ from the whole column, such
as dates in a column of timestamps, are read again. What is known of each column of each piece is
kept on disk too, for a wide table has millions of those.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import quoted
from orebody.data.records import StoredRecords
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.data.stored_table import (
    StoredColumn,
    StoredLabels,
    StoredNumbers,
    StoredTable,
    TableShard,
    with_places_of,
)
from orebody.data.table import NO_CODE, NO_INTEGER, Column, Kind
from orebody.readers.asked import Asked, with_integer_labels
from orebody.readers.fields import Words
from orebody.readers.frame import Frame
from orebody.readers.stored.labels import Vocabularies
from orebody.readers.stored.pieces import Part, Pieces
from orebody.readers.stored.witnesses import Evidence, Testimony, Verdict, testimony_of
from orebody.readers.values.typed import label_notes


class _Attempt(NamedTuple):
    """A piece's column, unless it could not be read alone, and how that was worked out.

    One that `is_plain` was read as numbers at once. Its kind is "number" only if it has decimals.
    """

    stored: StoredColumn | None
    is_text: bool = False
    is_plain: bool = False
    verdict: Verdict | None = None
    testimony: Testimony | None = None


_Attempts = dict[str, _Attempt]


def _store(column: Column, n_rows: int, file: ArrayWriter) -> StoredColumn:
    labels = None if column.labels is None else StoredLabels.of(column.labels, file)
    return StoredColumn.of(column.dense(n_rows), file)._replace(labels=labels)


def _attempt(frame: Frame, name: str, asked: Asked, file: ArrayWriter) -> _Attempt:
    if isinstance(plain := frame.columns[name], Column):
        if plain.kind == "number" and plain.is_missing().all():
            plain = Column("integer", np.full(frame.n_rows, NO_INTEGER))
        return _Attempt(StoredColumn.of(plain, file), is_plain=True)
    kind = asked.kind(name)
    is_text = frame.is_worked_out(name, kind)
    if kind == "category" or not is_text:
        return _Attempt(_store(asked.read(frame, name)[0], frame.n_rows, file), is_text)
    text = frame.text(name)
    testimony = testimony_of(text, kind)
    try:
        column = text.values(kind)
    except InputError:
        return _Attempt(None, is_text, testimony=testimony)
    stored = _store(column or text.category(), frame.n_rows, file)
    return _Attempt(stored, is_text, verdict=Verdict.of(text, column), testimony=testimony)


def _read(
    asked: Asked, folder: str, names: Sequence[str], part: Part
) -> tuple[_Attempts, StoredNumbers]:
    frame = part.frame
    with ArrayWriter(folder) as file:
        numbers = StoredNumbers.of(frame.reading.places.numbers_of(np.arange(frame.n_rows)), file)
        return {name: _attempt(frame, name, asked, file) for name in names}, numbers


def _read_like(
    witnesses: Mapping[str, Words | None],
    asked: Asked,
    folder: str,
    names: Sequence[str],
    part: Part,
) -> tuple[_Attempts, None]:
    frame = replace(part.frame, witnesses=witnesses)
    with ArrayWriter(folder) as file:
        columns = ((name, asked.read(frame, name)[0]) for name in names)
        return {name: _Attempt(_store(own, frame.n_rows, file)) for name, own in columns}, None


@dataclass
class _Whole:
    """What the pieces show of one column. `plain_kinds` are those of its plain values."""

    is_text: bool = False
    is_excused: bool = False
    evidence: Evidence | None = None
    verdict: Verdict | None = None
    plain_kinds: set[Kind] = field(default_factory=set)
    label_types: set[np.dtype[Any]] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    labels: Any = None

    def add(self, piece: int, attempt: _Attempt) -> None:
        self.is_text |= attempt.is_text
        if attempt.testimony is not None:
            self.evidence = self.evidence or Evidence()
            self.evidence.add(piece, attempt.testimony)
        if stored := attempt.stored:
            if attempt.is_plain and stored.n_missing < stored.values.length:
                self.plain_kinds.add(stored.kind)
            if stored.labels and not stored.labels.is_empty:
                self.label_types.add(stored.labels.dtype)

    def differs_from(self, attempt: _Attempt) -> bool:
        """Whether a piece must be read again, now that the whole is worked out."""
        own, whole = attempt.verdict, self.verdict
        return whole is not None and not (own and own.agrees_with(whole))


class _Recoder:
    """Gives a column's shards its whole labels. Neighbours with the same labels share a recode."""

    def __init__(self, column: Column, file: ArrayWriter) -> None:
        assert column.labels is not None
        self._positions, self._file = column.values, file
        self._labels = StoredLabels.of(column.labels, file)
        self._last: tuple[StoredArray | None, StoredArray | None] = None, None

    def __call__(self, stored: StoredColumn) -> StoredColumn:
        if stored.recode and stored.recode != self._last[0]:
            recode = np.append(self._positions[stored.recode.read()], np.int32(NO_CODE))
            self._last = stored.recode, self._file.write(recode)
        return stored._replace(labels=self._labels, recode=self._last[1])


class _Columns:
    """The shards' columns as they come in. Until the end, a `recode` has their labels' numbers."""

    def __init__(
        self, pieces: Pieces, names: Sequence[str], asked: Asked, vocabularies: Vocabularies
    ) -> None:
        self._pieces, self._names, self._asked = pieces, names, asked
        self._vocabularies = vocabularies
        self.wholes = defaultdict[str, _Whole](_Whole)
        self._attempts: dict[int, StoredRecords[_Attempt]] = {}

    def take(self, piece: int, outcome: tuple[_Attempts, Any]) -> Any:
        attempts, numbers = outcome
        known = dict(zip(self._names, self._attempts.get(piece, ()), strict=False))
        for name, attempt in attempts.items():
            self.wholes[name].add(piece, attempt)
            if (stored := attempt.stored) and stored.labels:
                what = f"The distinct values of {quoted(name)}"
                stored = stored._replace(recode=self._vocabularies.add(name, stored.labels, what))
            known[name] = attempt._replace(stored=stored, testimony=None)
        with ArrayWriter(self._pieces.room.passing) as file:
            self._attempts[piece] = StoredRecords(known.values(), file)
        return numbers

    def read_again(
        self, is_needed: Callable[[_Whole, _Attempt], bool], read: Callable[..., Any]
    ) -> None:
        """Read some columns of some pieces, from their text."""
        works = {}
        for piece, attempts in sorted(self._attempts.items()):
            pairs = zip(self._names, attempts, strict=True)
            if names := [name for name, own in pairs if is_needed(self.wholes[name], own)]:
                works[piece] = partial(read, names)
        if works:
            self._pieces.map("Reading values again", works, self.take)

    def settle(self) -> dict[str, Words | None]:
        """Work out each column of text. Returns the witnesses by which its pieces are read."""
        witnesses = {}
        for name, whole in self.wholes.items():
            if whole.evidence is None:
                continue
            text = whole.evidence.column(name, self._pieces)
            try:
                column, whole.notes = text.values(self._asked.kind(name)), text.notes
            except InputError:
                if not self._asked.excuses(name):
                    raise
                column, whole.is_excused = None, True
            whole.verdict = Verdict.of(text, column)
            witnesses[name] = text.words if column else None
        return witnesses

    def finish(self, file: ArrayWriter) -> list[StoredRecords[StoredColumn]]:
        """Each piece's columns as parts of the whole ones."""
        tops = zip(self._names, self._attempts[0], strict=True)
        finishers = [self._finisher(name, top, file) for name, top in tops]
        return [
            StoredRecords(
                (finish(own.stored) for finish, own in zip(finishers, attempts, strict=True)), file
            )
            for _, attempts in sorted(self._attempts.items())
        ]

    def _finisher(self, name: str, top: _Attempt, file: ArrayWriter) -> Callable[[Any], Any]:
        whole = self.wholes[name]
        assert top.stored
        if top.is_plain and whole.plain_kinds != {"integer"}:
            return partial(StoredColumn._replace, kind="number")
        if not top.stored.labels or name in self._vocabularies.given_up:
            return partial(StoredColumn._replace, recode=None)
        ordered, positions = self._vocabularies.pop(name)
        dtype = np.result_type(*whole.label_types or [top.stored.labels.dtype])
        column = Column("category", positions, np.array(ordered, dtype))
        if whole.is_text and not whole.is_excused:
            whole.notes += label_notes(name, ordered)
        if whole.is_text and name in self._asked.labelled:
            column = with_integer_labels(column)
        whole.labels = column.labels
        return _Recoder(column, file)


def stored_table(
    pieces: Pieces, names: Sequence[str], asked: Asked, folder: str, owner: object
) -> tuple[StoredTable, list[str]]:
    """Some columns, with a shard in a folder for each piece, and notes on them."""
    names, read = tuple(names), partial(_read, asked, folder)
    with Vocabularies(pieces.room, asked.excuses) as vocabularies:
        columns = _Columns(pieces, names, asked, vocabularies)
        numbers = pieces.map(
            "Reading values", partial(read, names), columns.take, asked.numeric(names)
        )
        reading = pieces.whole_reading
        columns.read_again(lambda whole, own: own.is_plain and whole.is_text, read)
        read_like = partial(_read_like, columns.settle(), asked, folder)
        columns.read_again(_Whole.differs_from, read_like)
    with ArrayWriter(folder) as file:
        stored = columns.finish(file)
    shards = tuple(TableShard(names, *own) for own in zip(stored, numbers, strict=True))
    wholes = [columns.wholes[name] for name in names]
    labels = tuple(whole.labels for whole in wholes)
    table = StoredTable(names, shards, labels, owner, with_places_of(reading, shards))
    return table, [note for whole in wholes for note in whole.notes]
