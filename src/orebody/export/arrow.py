"""Listings as Arrow arrays.

Arrays are made from buffers, because `pyarrow.array` imports pandas where it is installed, and
that takes longer than most jobs.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from orebody.data.baskets import Vocabulary
from orebody.data.listing import Columns, Listing
from orebody.data.rows import Rows
from orebody.export.joining import Texts
from orebody.runtime.job import Job


def numbers(values: NDArray[Any], *, nan_is_null: bool = False) -> Any:
    valid = None
    if nan_is_null and values.dtype.kind == "f":
        valid = pa.py_buffer(np.packbits(~np.isnan(values), bitorder="little"))
    buffers = [valid, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def strings(texts: Texts) -> Any:
    buffers = [None, pa.py_buffer(texts.offsets), pa.py_buffer(texts.buffer)]
    return pa.Array.from_buffers(pa.large_string(), len(texts.offsets) - 1, buffers)


def words(texts: list[str] | tuple[str, ...]) -> Any:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return strings(Texts(offsets, np.frombuffer(b"".join(encoded), np.uint8)))


def label_array(labels: Vocabulary) -> Any:
    if labels and isinstance(labels[0], int):
        return numbers(np.array(labels, np.int64))
    return words([str(label) for label in labels]).cast(pa.string())


def record_batch(columns: Columns, labels: Any, *, encoded: bool) -> Any:
    """A batch in which a set is a list of labels. If `encoded`, each label is stored once."""

    def array(column: Rows | NDArray[Any]) -> Any:
        if not isinstance(column, Rows):
            return numbers(column)
        codes = numbers(column.codes)
        items = (
            pa.DictionaryArray.from_arrays(codes, labels, safe=False)
            if encoded
            else labels.take(codes)
        )
        return pa.ListArray.from_arrays(numbers(column.starts.astype(np.int32)), items)

    return pa.RecordBatch.from_arrays(list(map(array, columns.values())), names=list(columns))


def to_table(listing: Listing, job: Job, *, plain: bool = False) -> Any:
    """The whole listing. Text labels are dictionary-encoded, unless `plain`."""
    labels = label_array(listing.labels)
    encoded = labels.type == pa.string() and not plain
    batches = job.map(
        lambda rows: record_batch(listing.columns(rows), labels, encoded=encoded),
        listing.batches(),
        steps=30 * listing.n_rows,
    )
    return pa.Table.from_batches(batches)
