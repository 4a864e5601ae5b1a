"""A table's columns in shards.

Each piece is read as it would be alone. Those that turn out to differ from the whole column, such
as whole numbers in a column of decimals, are read again.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import quoted
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.data.stored_table import (
    StoredColumn,
    StoredLabels,
    StoredNumbers,
    StoredTable,
    TableShard,
    with_places_of,
)
from orebody.data.table import NO_CODE, Column
from orebody.readers.asked import Asked, with_integer_labels
from orebody.readers.fields import Words
from orebody.readers.frame import Frame
from orebody.readers.stored.labels import Vocabularies, recodes
from orebody.readers.stored.pieces import Part, Pieces
from orebody.readers.stored.witnesses import Evidence, Testimony, Verdict, testimony_of
from orebody.readers.values.typed import label_notes


class _Attempt(NamedTuple):
    """A piece's column, unless it could not be read alone, and how that was worked out."""

    stored: StoredColumn | None
    is_text: bool
    verdict: Verdict | None = None
    testimony: Testimony | None = None


def _store(column: Column, n_rows: int, file: ArrayWriter) -> StoredColumn:
    labels = None if column.labels is None else StoredLabels.of(column.labels, file)
    return StoredColumn.of(column.dense(n_rows), file)._replace(labels=labels)


def _attempt(frame: Frame, name: str, asked: Asked, file: ArrayWriter) -> _Attempt:
    kind = asked.kind(name)
    is_text = frame.is_worked_out(name, kind)
    if kind == "category" or not is_text:
        return _Attempt(_store(asked.read(frame, name)[0], frame.n_rows, file), is_text)
    text = frame.text(name)
    testimony = testimony_of(text, kind)
    try:
        column = text.values(kind)
    except InputError:
        return _Attempt(None, is_text, None, testimony)
    stored = _store(column or text.category(), frame.n_rows, file)
    return _Attempt(stored, is_text, Verdict.of(text, column), testimony)


def _read(
    names: Sequence[str], asked: Asked, folder: str, part: Part
) -> tuple[dict[str, _Attempt], StoredNumbers]:
    frame = part.frame
    with ArrayWriter(folder) as file:
        numbers = StoredNumbers.of(frame.reading.places.numbers_of(np.arange(frame.n_rows)), file)
        return {name: _attempt(frame, name, asked, file) for name in names}, numbers


def _read_again(
    witnesses: Mapping[str, Words | None], asked: Asked, folder: str, part: Part
) -> dict[str, StoredColumn]:
    frame = replace(part.frame, witnesses=witnesses)
    with ArrayWriter(folder) as file:
        return {name: _store(asked.read(frame, name)[0], frame.n_rows, file) for name in witnesses}


class _Columns:
    """The shards' columns as they come in. Until the end, a `recode` has their labels' numbers."""

    def __init__(self, pieces: Pieces, asked: Asked, vocabularies: Vocabularies) -> None:
        self.pieces, self.asked, self.vocabularies = pieces, asked, vocabularies
        self.stored = defaultdict[str, dict[int, StoredColumn]](dict)
        self.notes = defaultdict[str, list[str]](list)
        self._evidence = defaultdict[str, Evidence](Evidence)
        self._verdicts = defaultdict[str, dict[int, Verdict | None]](dict)
        self._texts: set[str] = set()
        self._excused: set[str] = set()

    def take_first(self, piece: int, outcome: tuple[dict[str, _Attempt], StoredNumbers]) -> Any:
        attempts, numbers = outcome
        for name, attempt in attempts.items():
            if attempt.is_text:
                self._texts.add(name)
            if attempt.testimony is not None:
                self._evidence[name].add(piece, attempt.testimony)
                self._verdicts[name][piece] = attempt.verdict
        self.take(piece, {name: own.stored for name, own in attempts.items() if own.stored})
        return numbers

    def take(self, piece: int, columns: Mapping[str, StoredColumn]) -> None:
        for name, column in columns.items():
            if column.labels:
                what = f"The distinct values of {quoted(name)}"
                column = column._replace(recode=self.vocabularies.add(name, column.labels, what))
            self.stored[name][piece] = column

    def settle(self, names: Sequence[str]) -> dict[int, dict[str, Words | None]]:
        """Work out each column of text. Returns the witnesses by which pieces are read again."""
        again = defaultdict[int, dict[str, Words | None]](dict)
        for name in filter(self._evidence.__contains__, names):
            text = self._evidence[name].column(name, self.pieces)
            try:
                column = text.values(self.asked.kind(name))
                self.notes[name] = text.notes
            except InputError:
                if not self.asked.excuses(name):
                    raise
                column = None
                self._excused.add(name)
            whole = Verdict.of(text, column)
            for piece, verdict in self._verdicts[name].items():
                if not (verdict and verdict.agrees_with(whole)):
                    again[piece][name] = text.words if column else None
        return again

    def finish(self, name: str, file: ArrayWriter) -> tuple[list[StoredColumn], Any]:
        """A column's shards, and its labels."""
        shards = [self.stored[name][piece] for piece in range(len(self.pieces.pieces))]
        own = [shard.labels for shard in shards if shard.labels]
        if not own:
            return shards, None
        if name in self.vocabularies.given_up:
            return [shard._replace(recode=None) for shard in shards], None
        ordered, positions = self.vocabularies.pop(name)
        types = {labels.dtype for labels in own if not labels.is_empty} or {own[0].dtype}
        column = Column("category", positions, np.array(ordered, np.result_type(*types)))
        if name in self._texts and name not in self._excused:
            self.notes[name] += label_notes(name, ordered)
        if name in self._texts and name in self.asked.labelled:
            column = with_integer_labels(column)
        assert column.labels is not None
        labels = StoredLabels.of(column.labels, file)
        numbers: list[StoredArray] = [shard.recode for shard in shards if shard.recode]
        pairs = zip(shards, recodes(numbers, column.values, file, NO_CODE), strict=True)
        return [one._replace(labels=labels, recode=recode) for one, recode in pairs], column.labels


def stored_table(
    pieces: Pieces, names: Sequence[str], asked: Asked, folder: str, owner: object
) -> tuple[StoredTable, list[str]]:
    """Some columns, with a shard in a folder for each piece, and notes on them."""
    with Vocabularies(pieces.room, asked.excuses) as vocabularies:
        columns = _Columns(pieces, asked, vocabularies)
        work = partial(_read, names, asked, folder)
        numbers = pieces.map("Reading values", work, columns.take_first)
        reading = pieces.whole_reading
        if again := columns.settle(names):
            works = {
                at: partial(_read_again, own, asked, folder) for at, own in sorted(again.items())
            }
            pieces.map("Reading values again", works, columns.take)
    with ArrayWriter(folder) as file:
        finished = [columns.finish(name, file) for name in names]
    names, labels = tuple(names), tuple(own for _, own in finished)
    shards = tuple(
        TableShard(names, tuple(stored[piece] for stored, _ in finished), own)
        for piece, own in enumerate(numbers)
    )
    table = StoredTable(names, shards, labels, owner, with_places_of(reading, shards))
    return table, [note for name in names for note in columns.notes[name]]
