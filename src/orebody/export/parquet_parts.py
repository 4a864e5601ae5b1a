"""One Parquet file from row groups that were encoded apart.

PyArrow encodes a file on one thread, and for long lists of items that is nearly all the time of
saving. So each row group is encoded as a file of its own, on any thread, and the files are joined.
That means moving the offsets in each one's footer, which is a Thrift structure in compact form.
"""

from io import BytesIO
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

_MARK = b"PAR1"

# Paths of field numbers from FileMetaData, as in parquet.thrift.
_OFFSETS = {(4, 5), (4, 1, 2), (4, 1, 3, 9), (4, 1, 3, 10), (4, 1, 3, 11)}
_ORDINAL = (4, 7)

_BOOLEANS, _INTEGERS, _BINARY, _LIST, _STRUCT = (1, 2), (4, 5, 6), 8, 9, 12
_FIXED_LENGTHS = {1: 1, 2: 1, 3: 1, 7: 8}


def encode_part(batch: Any, **options: Any) -> Any:
    """A buffer with a file of one row group. It has no page index, which would hold offsets too."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, batch.schema, write_page_index=False, **options) as writer:
        writer.write_batch(batch, row_group_size=max(len(batch), 1))
    return sink.getvalue()


class PartJoiner:
    """Writes parts to a file in turn, and then one footer that has the `metadata`."""

    def __init__(self, file: BinaryIO, metadata: dict[bytes, str]) -> None:
        self._metadata = metadata
        self._file, self._footers, self._n_bytes = file, list[Any](), 0
        file.write(_MARK)

    def add(self, part: Any) -> None:
        data = memoryview(part)
        end = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
        footer = _FooterCopy(data[end:-8], self._n_bytes, len(self._footers)).moved()
        alone = _MARK + footer + len(footer).to_bytes(4, "little") + _MARK
        self._footers.append(pq.read_metadata(pa.BufferReader(alone)))
        self._file.write(data[len(_MARK) : end])
        self._n_bytes += end - len(_MARK)

    def finish(self) -> None:
        empty, schema = pa.BufferOutputStream(), self._footers[0].schema.to_arrow_schema()
        with pq.ParquetWriter(empty, schema, store_schema=False) as writer:
            writer.add_key_value_metadata(self._metadata)
        whole, sink = pq.read_metadata(pa.BufferReader(empty.getvalue())), pa.BufferOutputStream()
        for footer in self._footers:
            whole.append_row_groups(footer)
        whole.write_metadata_file(sink)
        self._file.write(sink.getvalue()[len(_MARK) :])


class _FooterCopy:
    """Copies a footer value by value, for a row group that lies `shift` bytes further on."""

    def __init__(self, footer: memoryview, shift: int, ordinal: int) -> None:
        self._source, self._target = BytesIO(footer), bytearray()
        self._shift, self._ordinal = shift, ordinal

    def moved(self) -> bytes:
        self._value(_STRUCT, ())
        return bytes(self._target)

    def _value(self, kind: int, path: tuple[int, ...]) -> None:
        if kind in _INTEGERS:  # Zigzag coding doubles a number that is not negative.
            number = self._read_number()
            number += 2 * self._shift if path in _OFFSETS and number else 0
            self._write_number(2 * self._ordinal if path == _ORDINAL else number)
        elif kind == _BINARY:
            self._bytes(self._write_number(self._read_number()))
        elif kind == _LIST:
            length, element = divmod(self._bytes(1)[0], 16)
            for _ in range(length if length < 15 else self._write_number(self._read_number())):
                self._value(element, path)
        elif kind == _STRUCT:
            field = 0
            while header := self._bytes(1)[0]:
                step, member = divmod(header, 16)
                field = field + step if step else self._write_number(self._read_number()) // 2
                if member not in _BOOLEANS:  # A field's header holds its truth.
                    self._value(member, (*path, field))
        else:
            self._bytes(_FIXED_LENGTHS[kind])

    def _bytes(self, n: int) -> bytes:
        self._target += (copied := self._source.read(n))
        return copied

    def _read_number(self) -> int:
        number = place = 0
        while (byte := self._source.read(1)[0]) >= 128:
            number, place = number | byte - 128 << place, place + 7
        return number | byte << place

    def _write_number(self, number: int) -> int:
        rest = number
        while rest >= 128:
            self._target.append(rest % 128 + 128)
            rest //= 128
        self._target.append(rest)
        return number
