"""Sets of items as text, joined in compiled code."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Longs
from orebody.data.rows import Rows
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, at, first, load, store

_VECTOR_BYTES = 64


class Texts(NamedTuple):
    """UTF-8 texts end to end, with room for a vector after the last."""

    offsets: Longs
    buffer: Bytes

    def __bytes__(self) -> bytes:
        return self.buffer[: self.offsets[-1]].tobytes()


class Joiner:
    """Writes each row as `opening`, its items' words with `separator` between, and `closing`."""

    def __init__(self, words: Iterable[str], opening: str, separator: str, closing: str) -> None:
        parts = [(word + separator).encode() for word in words]
        parts += [opening.encode(), closing.encode()]
        buffer = np.frombuffer(bytearray(b"".join(parts) + bytes(_VECTOR_BYTES)), np.uint8)
        self._parts = Texts(np.cumsum([0, *map(len, parts)], dtype=np.int64), buffer)
        self._separator_length = len(separator.encode())
        self.item_bytes = 4 + len(buffer) // len(parts)
        """About what an item takes, as a code and as a word."""

    def __call__(self, rows: Rows) -> Texts:
        room = _measure(rows, self._parts) + _VECTOR_BYTES
        texts = Texts(np.zeros(rows.n_rows + 1, np.int64), np.empty(room, np.uint8))
        _join(rows, self._parts, self._separator_length, texts)
        return texts


@kernel
def _measure(rows: Rows, parts: Texts) -> int:
    offsets = first(parts.offsets)
    length = (len(rows.starts) - 1) * (parts.offsets[-1] - parts.offsets[-3])
    for code in rows.codes:
        length += offsets[code + 1] - offsets[code]
    return int(length)


@kernel
def _join(rows: Rows, parts: Texts, separator_length: int, texts: Texts) -> None:
    starts, codes, target = first(rows.starts), first(rows.codes), first(texts.buffer)
    opening, length = len(parts.offsets) - 3, 0
    for row in range(len(rows.starts) - 1):
        length = _append(target, length, parts, opening)
        for j in range(starts[row], starts[row + 1]):
            length = _append(target, length, parts, codes[j])
        length -= separator_length if starts[row + 1] > starts[row] else 0
        length = texts.offsets[row + 1] = _append(target, length, parts, opening + 1)


@step
def _append(target: Pointer, length: int, parts: Texts, part: int) -> int:
    start, stop = first(parts.offsets)[part], first(parts.offsets)[part + 1]
    source = at(first(parts.buffer), start)
    store(at(target, length), load(source))
    for j in range(_VECTOR_BYTES, stop - start, _VECTOR_BYTES):
        store(at(target, length + j), load(at(source, j)))
    return int(length + stop - start)
