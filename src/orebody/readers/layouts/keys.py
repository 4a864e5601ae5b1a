"""Joining the rows that have the same basket id."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Ints
from orebody.readers import fields
from orebody.readers.assemble import clean_label
from orebody.readers.cells import compacted, integer_cells
from orebody.readers.fields import Words
from orebody.readers.frame import Frame
from orebody.readers.text.spans import translated


def _key_codes(frame: Frame, name: str) -> tuple[Ints, Bools]:
    """A code for each row's id in one column, and which of the codes stand for no id."""
    field, marks = frame.columns[name], frame.conventions.marks.anywhere
    if isinstance(field, Words) and (encoded := field.encoded()).texts.is_plain():
        # Ids may be many, and these need no cleaning, so none becomes a Python string.
        absent = np.zeros(len(encoded.texts.offsets) - 1, bool)
        absent[encoded.texts.among(marks)] = True
        return encoded.codes, absent
    codes, labels = fields.as_labels(field, name, frame.n_rows)
    cleaned = ["" if label is None else clean_label(str(label)) for label in labels]
    positions: dict[str, int] = {}
    merged = [positions.setdefault(label, len(positions)) for label in cleaned]
    absent = np.array([label in marks for label in positions], bool)
    return translated(codes, np.array(merged, np.int32)), absent


def basket_of_rows(frame: Frame, keys: Sequence[str]) -> tuple[Frame, Ints, int]:
    """The rows that have an id, the basket of each, and the number of baskets."""
    columns = [_key_codes(frame, name) for name in keys]
    no_id = np.zeros(frame.n_rows, bool)
    for codes, absent in columns:
        if absent.any():
            no_id |= absent[codes]
    baskets, n_codes = columns[0][0], len(columns[0][1])
    for codes, absent in columns[1:]:
        pairs = baskets.astype(np.int64) * len(absent) + codes
        _, baskets, labels = integer_cells(np.array([0, frame.n_rows]), [pairs])
        n_codes = len(labels)
    baskets, used = compacted(baskets[~no_id] if no_id.any() else baskets, n_codes)
    return frame.without(no_id, "with no basket id"), baskets, len(used)


def ids_of(frame: Frame, name: str, baskets: Ints, n_baskets: int) -> NDArray[Any]:
    """Each basket's id in one column, as text."""
    codes, labels = fields.as_labels(frame.columns[name], name, frame.n_rows)
    by_basket = np.empty(n_baskets, np.int32)
    by_basket[baskets] = codes
    return np.array([clean_label(str(label)) for label in labels], object)[by_basket]
