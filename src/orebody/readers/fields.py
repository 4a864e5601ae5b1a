"""A column as its source gave it, before anything is made of it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.errors import InputError
from orebody.data.reading import quoted
from orebody.data.table import Column
from orebody.readers import cells
from orebody.readers.cells import Cells
from orebody.readers.columns import numpy_of
from orebody.readers.text.spans import Encoded, Packed, encode, join, merge, packed_of, translated
from orebody.runtime.unsafe import PADDING


class Words(NamedTuple):
    """Text as it was typed, whose meaning is yet to be worked out.

    Row r has text `codes[r]`, and every text is some row's. Without `codes`, row r has text r,
    which is cheaper for a column with few repeats.
    """

    codes: Ints | None
    texts: Packed

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Words":
        return cls(*encode(packed_of(texts).spans))

    @property
    def n_rows(self) -> int:
        return len(self.texts.offsets) - 1 if self.codes is None else len(self.codes)

    def encoded(self) -> Encoded:
        return encode(self.texts.spans) if self.codes is None else Encoded(self.codes, self.texts)

    def spread(self, values: Any) -> Any:
        """A value for each row, from one for each text."""
        return values if self.codes is None else translated(self.codes, values)

    def text(self, position: int) -> str:
        return next(self.texts.some(np.array([position])))

    def texts_at(self, positions: Longs) -> Encoded:
        return encode(self.texts.spans_at(positions))

    def first_row(self, position: int) -> int:
        return position if self.codes is None else int(np.argmax(self.codes == position))

    def take(self, wanted: Bools) -> "Words":
        if self.codes is None:
            return Words(None, self.texts.take(np.flatnonzero(wanted)))
        kept = self.codes[wanted]
        codes, firsts = cells.compacted(kept, len(self.texts.offsets) - 1)
        return Words(codes, self.texts.take(kept[firsts]))


Field: TypeAlias = Any
"""`Words` as typed, `Cells` with a list in each row, a sparse `Column`, or an Arrow array."""


def take(field: Field, wanted: Bools) -> Field:
    """The cells of the rows that are wanted."""
    if isinstance(field, Cells):
        return cells.take_rows(field, np.flatnonzero(wanted))
    return field.take(wanted) if isinstance(field, Words | Column) else field.filter(wanted)


def without_rows(field: Field) -> Field:
    """A dense column of the same type that holds on to nothing."""
    if isinstance(field, Words | Cells):
        empty = Cells(np.zeros(1, np.int64), np.empty(0, np.int32), ())
        return Words.of([]) if isinstance(field, Words) else empty
    import pyarrow as pa

    return pa.nulls(0, field.type)


def concatenate(name: str, fields: Sequence[Field]) -> Field:
    """One column from its parts in several files."""
    if all(isinstance(field, Cells) for field in fields):
        return cells.concatenate(fields)
    if all(isinstance(field, Words) for field in fields):
        if all(field.codes is None for field in fields):
            return Words(None, join([field.texts for field in fields]))
        return Words(*merge([field.encoded() for field in fields]))
    import pyarrow as pa

    try:
        tables = [pa.table({name: field}) for field in fields]
        return pa.concat_tables(tables, promote_options="permissive").column(0)
    except (pa.ArrowException, TypeError):
        raise InputError(f"The column {quoted(name)} has another type in some files.") from None


def is_list(field: Field) -> bool:
    """Whether each row holds a list."""
    if isinstance(field, Words | Column):
        return False
    return isinstance(field, Cells) or hasattr(field.type, "value_field")


def is_text(field: Field) -> bool:
    if isinstance(field, Words | Cells | Column):
        return isinstance(field, Words)
    of = (
        getattr(field.type, "value_type", None) if hasattr(field.type, "index_type") else field.type
    )
    return str(of) in ("string", "large_string", "string_view")


def as_labels(field: Field, name: str, n_rows: int) -> tuple[Ints, list[Any]]:
    """Each row's position among some labels: all strings or all integers, or None if missing."""
    if isinstance(field, Words):
        codes, texts = field.encoded()
        return codes, texts.decode()
    import pyarrow as pa

    if isinstance(field, Column):
        field = pa.array(field.dense(n_rows).values)
    if isinstance(field, Cells) or pa.types.is_nested(field.type):
        raise InputError(f"The column {quoted(name)} holds lists or records, not single values.")
    codes, dictionary = _dictionary_of(field)
    return codes, [*_as_labels(python_values(dictionary)), None]


def _dictionary_of(array: Any) -> tuple[Ints, Any]:
    """Each row's position in a dictionary, or the one past its end, and that dictionary."""
    import pyarrow as pa

    if not pa.types.is_dictionary(array.type):
        array = array.dictionary_encode()
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    codes = numpy_of(array.indices.cast(pa.int32()), np.int32, len(array.dictionary))
    return np.array(codes), array.dictionary


def integers_of(field: Field) -> list[Longs] | None:
    """The chunks of an Arrow column of integers of which none is missing. None for others."""
    if isinstance(field, Words | Cells | Column) or not _is_integer(field) or field.null_count:
        return None
    chunks = filter(len, getattr(field, "chunks", [field]))
    return [numpy_of(own, str(field.type), 0).astype(np.int64, copy=False) for own in chunks]


def _is_integer(array: Any) -> bool:
    return str(array.type).startswith(("int", "uint"))


def encoded_text(field: Field) -> Encoded | None:
    """Text or whole numbers as distinct texts, some of which may be unused. None for others."""
    if isinstance(field, Words):
        return field.encoded()
    if isinstance(field, Cells | Column) or not (is_text(field) or _is_integer(field)):
        return None
    codes, dictionary = _dictionary_of(field)
    if dictionary.null_count or not len(dictionary):
        return None
    texts = dictionary.cast("string")
    offsets = np.frombuffer(texts.buffers()[1], np.int32)[texts.offset :][: len(texts) + 1]
    buffer = np.frombuffer(b"".join([texts.buffers()[2], bytes(PADDING)]), np.uint8).copy()
    own_codes, distinct = encode(Packed(buffer, np.append(offsets, offsets[-1])).spans)
    return Encoded(translated(codes, own_codes), distinct)


def python_values(array: Any) -> list[Any]:
    """An Arrow array's values, with times as text, for Python's own cannot hold them all."""
    import pyarrow as pa

    return list(
        (array.cast(pa.string()) if pa.types.is_temporal(array.type) else array).to_pylist()
    )


def _as_labels(values: list[Any]) -> list[Any]:
    if set(map(type, values)) in ({str}, {int}):
        return values
    values = [None if value != value else value for value in values]
    if all(
        isinstance(value, float) and value.is_integer() for value in values if value is not None
    ):
        return [None if value is None else int(value) for value in values]
    if all(type(value) is int for value in values if value is not None):
        return values
    return [None if value is None else _as_text(value) for value in values]


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_words(field: Field, name: str, n_rows: int) -> Words:
    """Any column of single values as text."""
    if isinstance(field, Words):
        return field
    codes, labels = as_labels(field, name, n_rows)
    compact, firsts = cells.compacted(codes, len(labels))
    texts = ("" if labels[at] is None else str(labels[at]) for at in codes[firsts].tolist())
    return Words(compact, packed_of(texts))


def as_cells(field: Field, name: str, n_rows: int) -> Cells:
    """A column as rows of cells: its lists, or else one cell a row."""
    if isinstance(field, Cells):
        return field
    if not is_list(field):
        return Cells(np.arange(n_rows + 1), *as_labels(field, name, n_rows))
    import pyarrow.compute as pc

    sizes = pc.list_value_length(field).fill_null(0).to_numpy()
    members = pc.list_flatten(field)
    return Cells(cells.starts_of(sizes), *as_labels(members, name, len(members)))
