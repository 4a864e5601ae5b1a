"""Arrow's exact parsers and its sort, reached through plain buffers.

PyArrow's own conversions import pandas where it is installed, which takes longer than reading
most files.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from orebody.data.arrays import Bools, Floats, Longs
from orebody.data.table import NO_INTEGER, Column
from orebody.readers.text.spans import Packed, packed_of
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

_TRIAL = 16


def _strings(texts: Packed, valid: Bools) -> Any:
    buffers = np.packbits(valid, bitorder="little"), texts.offsets, texts.buffer
    return pa.Array.from_buffers(pa.string(), len(valid), list(map(pa.py_buffer, buffers)))


def _values(array: Any, dtype: type[np.generic]) -> Any:
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def parsed_floats(texts: Packed) -> Floats:
    """The nearest float to each text, which must be a number."""
    floats: Floats = _values(_strings(texts, np.diff(texts.offsets) > 0).cast("f8"), np.float64)
    return floats


def dense_ranks(texts: Sequence[str]) -> Longs:
    """Each text's position among the distinct ones, in ascending order."""
    from pyarrow import compute

    strings = _strings(packed_of(texts), np.ones(len(texts), bool))
    with Job(Resources(progress=False), "") as job:
        ranks: Longs = _values(job.run(lambda: compute.rank(strings, tiebreaker="dense")), np.int64)
    return ranks - 1


def iso_moments(texts: Packed) -> Column | None:
    """The column of texts that are all ISO 8601 dates or timestamps, or empty; else None."""
    present = np.diff(texts.offsets) > 0
    strings = _strings(texts, present)
    for of in (pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            strings[:_TRIAL].cast(of)  # A cast is slow to fail on a whole column.
            cast = strings.cast(of)
        except pa.ArrowInvalid:
            continue
        is_date = of == pa.date32()
        values = np.where(
            present, _values(cast, np.int32 if is_date else np.int64), np.int64(NO_INTEGER)
        )
        return Column("date" if is_date else "timestamp", values, zoned=not is_date and bool(of.tz))
    return None
