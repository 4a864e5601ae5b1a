"""Reading a source whole and in tiny pieces, and holding the outcomes to be the same."""

from unittest.mock import patch

import numpy as np

from orebody import OrebodyError, read_baskets, read_table
from orebody.data.shards import Shards, load_rows
from orebody.data.stored_table import StoredTable
from orebody.readers import room


def tiny_pieces(n_bytes):
    return patch.multiple(room, LEAST_PIECE_BYTES=n_bytes, MOST_PIECE_BYTES=n_bytes)


def facts(result):
    """Everything about baskets or a table that can be compared."""
    if hasattr(result, "items"):
        rows = load_rows(result.rows.pieces) if isinstance(result.rows, Shards) else result.rows
        ids = {name: own.tolist() for name, own in result.ids.items()}
        return result.reading, result.items, rows.starts.tolist(), rows.codes.tolist(), ids
    columns = {}
    for position, name in enumerate(result.columns):
        kind, values, labels, _, zoned = result.column(position)
        labels = None if labels is None else (labels.dtype, labels.tolist())
        cells = np.where(values != values, None, values).tolist()
        columns[name] = kind, values.dtype, cells, labels, zoned
    places = [
        result.reading.places.name(row) for row in range(0, len(result), 1 + len(result) // 9)
    ]
    return result.reading, repr(result), columns, places


def outcome(read, source, **options):
    """The result or the error, and what can be compared of it."""
    try:
        result = read(source() if callable(source) else source, **options)
    except OrebodyError as error:
        return error, (type(error), str(error))
    return result, facts(result)


def both_ways(read, source, piece_bytes, **options):
    """What is read whole, once it is seen that pieces give the same. A function makes a source."""
    whole, expected = outcome(read, source, **options)
    with tiny_pieces(piece_bytes):
        stored, found = outcome(read, source, memory=1, **options)
    for own, right in zip(found, expected, strict=False):
        assert own == right, f"{own}\nis not\n{right}"
    if isinstance(whole, Exception):
        raise whole
    assert is_stored(stored)
    return whole


def is_stored(result):
    return isinstance(result, StoredTable) or isinstance(getattr(result, "rows", None), Shards)


def _in_a_few_pieces(read):
    return lambda path, **options: both_ways(read, path, 1 + path.stat().st_size // 4, **options)


file_baskets, file_table = _in_a_few_pieces(read_baskets), _in_a_few_pieces(read_table)
