"""Joining the rows that have the same basket id."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Ints, Longs
from orebody.readers import fields
from orebody.readers.assemble import clean_label
from orebody.readers.cells import compacted, integer_cells
from orebody.readers.frame import Frame
from orebody.readers.text.spans import Packed, packed_of, translated

NO_ID = "with no basket id"


class Groups(NamedTuple):
    """Each row's basket, and each basket's first row. Baskets stand in the order of those rows."""

    baskets: Ints
    firsts: Longs


def _key_codes(frame: Frame, name: str) -> tuple[Ints, Bools]:
    """A code for each row's id in one column, and which of the codes stand for no id."""
    if not frame.conventions.options.missing and (parts := fields.integers_of(frame.columns[name])):
        _, codes, labels = integer_cells(np.array([0, frame.n_rows]), parts)
        return codes, np.zeros(len(labels), bool)
    return _spelled_ids(frame, name)[:2]


def _spelled_ids(frame: Frame, name: str) -> tuple[Ints, Bools, Packed | list[str]]:
    """The same, and the id that each code stands for."""
    field, marks = frame.columns[name], frame.conventions.marks.anywhere
    if (encoded := fields.encoded_text(field)) and encoded.texts.is_plain():
        # Ids may be many, and these need no cleaning, so none becomes a Python string.
        absent = np.zeros(len(encoded.texts.offsets) - 1, bool)
        absent[encoded.texts.among(marks)] = True
        return encoded.codes, absent, encoded.texts
    codes, labels = fields.as_labels(field, name, frame.n_rows)
    cleaned = ["" if label is None else clean_label(str(label)) for label in labels]
    positions: dict[str, int] = {}
    merged = [positions.setdefault(label, len(positions)) for label in cleaned]
    absent = np.array([label in marks for label in positions], bool)
    return translated(codes, np.array(merged, np.int32)), absent, list(positions)


def basket_of_rows(frame: Frame, keys: Sequence[str]) -> tuple[Frame, Groups]:
    """The rows that have an id, and the baskets that they form."""
    columns = [_key_codes(frame, name) for name in keys]
    no_id = np.zeros(frame.n_rows, bool)
    for codes, absent in columns:
        if absent.any():
            no_id |= absent[codes]
    rows = ~no_id if no_id.any() else slice(None)
    groups = groups_of([(codes[rows], len(absent)) for codes, absent in columns])
    return frame.without(no_id, NO_ID), groups


def groups_of(columns: Sequence[tuple[Ints, int]]) -> Groups:
    """Group the rows that agree in some columns, each given as codes and how many there can be."""
    baskets, n_codes = columns[0]
    for codes, n_own in columns[1:]:
        pairs = baskets.astype(np.int64) * n_own + codes
        _, baskets, labels = integer_cells(np.array([0, len(pairs)]), [pairs])
        n_codes = len(labels)
    return Groups(*compacted(baskets, n_codes))


def ids_of(frame: Frame, name: str, groups: Groups) -> Packed:
    """Each basket's id in one column."""
    codes, _, ids = _spelled_ids(frame, name)
    return (ids if isinstance(ids, Packed) else packed_of(ids)).take(codes[groups.firsts])
