"""The one-hot layout: each column is an item, in the rows where it is true or above 0.

A column of other labels gives `column=value`, and one that is a row's id gives nothing. What a
column is depends on all its rows, so it is settled from facts about the parts of a source.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Floats, Ints
from orebody.data.errors import InputError
from orebody.data.reading import listed, quoted
from orebody.data.table import Column
from orebody.readers import fields
from orebody.readers.cells import Cells, from_occurrences, side_by_side
from orebody.readers.frame import Frame
from orebody.readers.layouts.columns import value_items
from orebody.readers.names import is_id_name, is_total_name
from orebody.readers.text.spans import Packed, packed_numbers, packed_of
from orebody.readers.values.marks import FLAGS
from orebody.readers.values.numbers import WHOLE, is_code, read_plain, read_spelled

Fact = TypeVar("Fact")

_SURE_ROWS = 12
_MANY_CELLS = 2000
"""So many distinct cells, as ids have, are worth a kernel."""


class _Spelled(NamedTuple):
    """A column of text: row r has `cells[codes[r]]`, which is an amount, missing or a stray."""

    codes: Ints
    cells: list[str]
    amounts: Floats
    strays: Bools


class _Look(NamedTuple):
    """What some rows show of a column. One part's word that it `is_labels` settles it."""

    is_labels: bool = False
    has_strays: bool = False
    may_be_id: bool = False


class Roles(NamedTuple):
    """The columns that are items, with their labels, those that hold labels, and those of ids."""

    items: dict[str, Any]
    valued: list[str]
    ids: list[str]
    notes: list[str]


class Amounts:
    """The one-hot columns of some rows. `labelled` are those known to hold labels."""

    def __init__(self, frame: Frame, labelled: Collection[str]) -> None:
        self.frame, self._labelled = frame, labelled
        self._spelled: dict[str, _Spelled] = {}
        self._present: dict[str, NDArray[Any]] = {}

    def cells(self, roles: Roles) -> Cells:
        rows = [
            self._present.pop(name) if name in self._present else _present(self._amounts(name))
            for name in roles.items
        ]
        parts = [value_items(name, self._labels(name)) for name in roles.valued]
        n_rows = self.frame.n_rows
        flags = from_occurrences(rows, list(roles.items.values()), n_rows)
        return side_by_side([flags, *parts], n_rows)

    def looks(self, names: Sequence[str]) -> list[_Look]:
        return [self._look(name, is_id_name(name) or name == names[0]) for name in names]

    def strays(self, names: Sequence[str]) -> list[tuple[int, int, str]]:
        """In each column, how many rows have an amount, how many a stray, and the first stray."""
        found = []
        for codes, cells, amounts, strays in map(self._spell, names):
            rows, first = np.flatnonzero(strays[codes]), ""
            if len(rows):
                place = f"{self.frame.reading.places.name(rows[0])} of {self.frame.reading.source}"
                first = f"{quoted(cells[codes[rows[0]]])} at {place}"
            found.append((int(np.count_nonzero(~np.isnan(amounts)[codes])), len(rows), first))
        return found

    def id_facts(self, are_labels: dict[str, bool]) -> list[tuple[bool, int]]:
        """Whether each column differs in every row, as an id does, and how many are not zero."""
        found, n_rows = [], self.frame.n_rows
        for name, is_labels in are_labels.items():
            if is_labels:
                found.append((len(self._labels(name).labels) == n_rows, 0))  # type: ignore[arg-type]
                continue
            column = self._amounts(name)
            values = column.values[~column.is_missing()]
            is_distinct = (values % 1 == 0).all() and len(np.unique(values)) == n_rows
            found.append((bool(is_distinct), int(np.count_nonzero(values))))
        return found

    def ids(self, name: str, is_labels: bool) -> Packed:
        """The values of a column that has no repeats here."""
        column = self._labels(name) if is_labels else self._amounts(name)
        if column.labels is not None:
            return packed_of(column.labels)
        return packed_numbers(column.values + 0)  # The sum has no negative zero.

    def add_up(self, names: Sequence[str]) -> bool:
        """Whether the last of some columns is the sum of the others."""
        rest = self._with_zeros(names[-1])
        for name in names[:-1]:
            rest -= self._with_zeros(name)
        return bool(np.allclose(rest, 0))

    def _look(self, name: str, may_be_id: bool) -> _Look:
        if fields.is_text(self.frame.columns[name]):
            spelled = self._spell(name)
            if len(spelled.amounts) < len(spelled.cells):
                return _Look(is_labels=True)
            may_be_id = may_be_id and bool((spelled.amounts > 1).any())
            return _Look(False, bool(spelled.strays.any()), may_be_id)
        column, _ = self.frame.typed(name)
        if column.kind not in ("number", "integer", "boolean"):
            return _Look(is_labels=True)
        self._present[name] = _present(column)
        return _Look(
            may_be_id=may_be_id and column.rows is None and bool((column.values > 1).any())
        )

    def _spell(self, name: str) -> _Spelled:
        """A column of labels is given no amounts."""
        if name not in self._spelled:
            self._spelled[name] = self._read(name)
        return self._spelled[name]

    def _read(self, name: str) -> _Spelled:
        codes, texts = self.frame.text(name).words.encoded()
        if len(texts.offsets) > _MANY_CELLS and not self.frame.conventions.options.missing:
            plain, seen = read_plain(texts)
            if seen == WHOLE:
                return _Spelled(codes, [], plain.values, np.zeros(len(plain.values), bool))
        cells = [cell.strip() for cell in texts.decode()]
        is_missing = self.frame.conventions.marks.is_missing_value
        flags = FLAGS | {name.casefold(): True}
        amounts = [np.nan if is_missing(cell) else flags.get(cell.casefold()) for cell in cells]
        words = [position for position, amount in enumerate(amounts) if amount is None]
        if words and (name in self._labelled or any(is_code(cells[at]) for at in words)):
            amounts, words = [], []
        for position in words:  # Either decimal mark gives the same sign.
            amounts[position] = next(iter(read_spelled(cells[position]).under.values()), None)
        strays = np.array([amount is None for amount in amounts], bool)
        return _Spelled(codes, cells, np.array(amounts, float), strays)

    def _amounts(self, name: str) -> Column:
        if not fields.is_text(self.frame.columns[name]):
            return self.frame.typed(name)[0]
        spelled = self._spell(name)
        return Column("number", spelled.amounts.take(spelled.codes))

    def _labels(self, name: str) -> Column:
        return self.frame.text(name).category()

    def _with_zeros(self, name: str) -> Floats:
        column = self._amounts(name).dense(self.frame.n_rows)
        return np.where(column.is_missing(), 0, column.values).astype(np.float64)


def _present(column: Column) -> NDArray[Any]:
    present = column.values > 0
    return np.flatnonzero(present) if column.rows is None else column.rows[present]


class Parts(Protocol):
    """All the rows of a source, in one part or in many."""

    @property
    def n_rows(self) -> int: ...

    def ask(self, question: Callable[[Amounts], Fact]) -> list[Fact]:
        """Each part's answer."""

    def are_distinct(self, ids: Callable[[Amounts], Packed]) -> bool:
        """Whether no two parts have an id in common."""


class Whole(NamedTuple):
    """A source that is in memory."""

    amounts: Amounts

    @property
    def n_rows(self) -> int:
        return self.amounts.frame.n_rows

    def ask(self, question: Callable[[Amounts], Fact]) -> list[Fact]:
        return [question(self.amounts)]

    def are_distinct(self, ids: Callable[[Amounts], Packed]) -> bool:
        return True


def roles_of(parts: Parts, labels: dict[str, Any], labelled: Collection[str]) -> Roles:
    """Settle what each column is. `labels` has the label that each would have as an item."""
    names = list(labels)
    answers = zip(*parts.ask(partial(Amounts.looks, names=names)), strict=True)
    looks = {
        name: _Look(*map(any, zip(*own, strict=True)))
        for name, own in zip(names, answers, strict=True)
    }
    worded = {name for name, look in looks.items() if look.is_labels}
    worded |= _mostly_strays(parts, [n for n in names if looks[n].has_strays and n not in worded])
    candidates = {
        name: name in worded
        for name, look in looks.items()
        if name in worded or (look.may_be_id and (is_id_name(name) or parts.n_rows >= _SURE_ROWS))
    }
    ids = _id_columns(parts, candidates, labelled) if candidates and parts.n_rows > 1 else []
    items = {name: labels[name] for name in names if name not in worded and name not in ids}
    valued, notes = [name for name in names if name in worded and name not in ids], []
    may_add_up = is_total_name(names[-1]) and names[-1] in items and len(items) > 1
    if may_add_up and all(parts.ask(partial(Amounts.add_up, names=list(items)))):
        del items[names[-1]]
        notes.append(f"Left out {quoted(names[-1])}, which adds up the other columns.")
    if ids:
        notes.append(f"Left out {listed(ids)}, which only identifies each row.")
    if valued:
        notes.append(f"The labels in {listed(valued)} gave items such as column=value.")
    return Roles(items, valued, ids, notes)


def _mostly_strays(parts: Parts, names: list[str]) -> set[str]:
    """Columns with words in them hold labels if most of their rows have one, and else are wrong."""
    answers = parts.ask(partial(Amounts.strays, names=names)) if names else []
    for name, own in zip(names, zip(*answers, strict=True), strict=True):
        n_known, n_strays, firsts = zip(*own, strict=True)
        if sum(n_known) >= sum(n_strays):
            raise InputError(
                f"The column {quoted(name)} has {next(filter(None, firsts))}, which is not "
                "yes, no or a quantity. Correct it, or pass `missing=`; if the column is no item, "
                f"pass `ignore={quoted(name)}`."
            )
    return set(names)


def _id_columns(parts: Parts, are_labels: dict[str, bool], labelled: Collection[str]) -> list[str]:
    """The columns that differ in each row, among those that their place or name makes no amount."""
    answers = zip(*parts.ask(partial(Amounts.id_facts, are_labels=are_labels)), strict=True)
    ids = []
    for (name, is_labels), own in zip(are_labels.items(), answers, strict=True):
        are_distinct, n_nonzero = zip(*own, strict=True)
        may_be_id = all(are_distinct) and not (is_labels and name in labelled)
        if may_be_id and parts.are_distinct(partial(Amounts.ids, name=name, is_labels=is_labels)):
            ids.append(name)
        elif is_id_name(name) and (is_labels or sum(n_nonzero) >= 0.9 * parts.n_rows):
            raise InputError(
                f"The column {quoted(name)} looks like an id, and has repeats or gaps. Pass "
                f"`basket={quoted(name)}` to join its rows, or `ignore={quoted(name)}`."
            )
    return ids
