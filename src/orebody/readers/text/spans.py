"""Many short texts in one buffer, and their dictionary encoding."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Ints, Longs
from orebody.data.errors import LimitError
from orebody.readers.text.primitives import PADDING, load_word, store_word
from orebody.runtime.kernel import kernel, step
from orebody.runtime.machine import shift_down
from orebody.runtime.unsafe import Pointer, first

_SHORT = 7
"""A text of up to this many bytes is its own key, with its length in the top byte."""

_LONG_MARK = -(1 << 63)
_FIRST_SLOTS = 1 << 14
_MOST_BYTES = (1 << 31) - 1
_MULTIPLIER = int.from_bytes(os.urandom(8), signed=True) | 1
"""Drawn anew in each process, so that no file is slow to hash every time. Codes do not vary."""


class Spans(NamedTuple):
    """Text i is `buffer[begins[i]:ends[i]]`. The buffer has `PADDING` bytes to spare."""

    buffer: Bytes
    begins: Ints
    ends: Ints


class Packed(NamedTuple):
    """Texts end to end, as Arrow keeps them: text i is `buffer[offsets[i]:offsets[i + 1]]`."""

    buffer: Bytes
    offsets: Ints

    @property
    def spans(self) -> Spans:
        return Spans(self.buffer, self.offsets[:-1], self.offsets[1:])

    def spans_at(self, positions: Longs | Ints) -> Spans:
        return Spans(self.buffer, self.offsets[positions], self.offsets[positions + 1])

    def take(self, positions: Longs | Ints) -> "Packed":
        return pack(self.spans_at(positions))

    def among(self, texts: Collection[str]) -> Longs:
        """The positions of the texts that are among a few given ones."""
        wanted = {text.encode(errors="replace") for text in texts}
        lengths = np.diff(self.offsets)
        found = [np.empty(0, np.int64)]
        for length in set(map(len, wanted)):
            if len(alike := np.flatnonzero(lengths == length)):
                for text in (text for text in wanted if len(text) == length):
                    positions = alike
                    for offset, byte in enumerate(text):
                        positions = positions[self.buffer[self.offsets[positions] + offset] == byte]
                    found.append(positions)
        return np.concatenate(found)

    def is_plain(self) -> bool:
        """Whether all the texts are ASCII, with no space or control character at either end."""
        filled = np.flatnonzero(np.diff(self.offsets))
        edges = self.buffer[np.concatenate([self.offsets[filled], self.offsets[filled + 1] - 1])]
        is_ascii = self.buffer[: self.offsets[-1]].max(initial=0) < 128
        return bool(is_ascii and edges.min(initial=127) > ord(" "))

    def each(self) -> Iterator[str]:
        """The texts one by one, for a caller that may not want them all."""
        content = self.buffer.data
        for begin, end in pairwise(self.offsets.data):
            yield str(content[begin:end], "utf-8")

    def decode(self) -> list[str]:
        content = self.buffer[: self.offsets[-1]].tobytes()
        bounds = pairwise(self.offsets.tolist())
        if content.isascii():
            text = content.decode()
            return [text[begin:end] for begin, end in bounds]
        return [content[begin:end].decode() for begin, end in bounds]


class Encoded(NamedTuple):
    """Texts as positions among the distinct ones, which stand in order of first appearance."""

    codes: Ints
    texts: Packed


class _HashTable(NamedTuple):
    """Open addressing, at most a quarter full. `firsts[code]` is the first span with that code."""

    keys: Longs
    codes: Ints
    firsts: Ints
    shift: int
    multiplier: int


@step
def _mix(word: int, multiplier: int) -> int:
    product = word * multiplier
    return int(product ^ shift_down(product, 29))


@step
def _key(text: Pointer, begin: int, length: int, multiplier: int) -> int:
    """Never 0. Positive if it identifies the text, and negative if it is only a hash."""
    if length <= _SHORT:
        return int(load_word(text, begin) & ((1 << 8 * length) - 1) | (length + 1) << 56)
    digest = _mix(load_word(text, begin + length - 8), multiplier) + length
    for offset in range(begin, begin + length - 8, 8):
        digest = _mix(digest ^ load_word(text, offset), multiplier)
    return digest | _LONG_MARK


@step
def _same_long_text(text: Pointer, one: int, other: int, length: int) -> bool:
    differences = load_word(text, one + length - 8) ^ load_word(text, other + length - 8)
    offset = 0
    while offset < length - 8 and differences == 0:
        differences = load_word(text, one + offset) ^ load_word(text, other + offset)
        offset += 8
    return bool(differences == 0)


@kernel
def _encode(spans: Spans, table: _HashTable, out: Ints) -> tuple[int, int]:
    """Give codes to the spans until the table is full. Returns the spans done and codes used."""
    text, begins, ends = first(spans.buffer), first(spans.begins), first(spans.ends)
    keys, codes, firsts, found = (
        first(table.keys),
        first(table.codes),
        first(table.firsts),
        first(out),
    )
    last_slot, n_codes = len(table.keys) - 1, 0
    for span in range(len(out)):
        begin = begins[span]
        length = ends[span] - begin
        key = _key(text, begin, length, table.multiplier)
        slot = shift_down(_mix(key, table.multiplier) * table.multiplier, table.shift)
        while keys[slot] != 0:
            if keys[slot] == key:
                if key > 0:
                    break
                known = firsts[codes[slot]]
                if ends[known] - begins[known] == length and (
                    _same_long_text(text, begin, begins[known], length)
                ):
                    break
            slot = (slot + 1) & last_slot
        if keys[slot] == 0:
            if n_codes == len(table.firsts):
                return span, n_codes
            keys[slot], codes[slot], firsts[n_codes] = key, n_codes, span
            n_codes += 1
        found[span] = codes[slot]
    return len(out), n_codes


@kernel
def _pack(spans: Spans, packed: Packed) -> None:
    """Copy the texts end to end, a word at a time."""
    text, begins, ends = first(spans.buffer), first(spans.begins), first(spans.ends)
    target, offsets, size = first(packed.buffer), first(packed.offsets), 0
    for span in range(len(spans.begins)):
        begin, offset = begins[span], 8
        length = ends[span] - begin
        offsets[span] = size
        store_word(target, size, load_word(text, begin))
        while offset < length:
            store_word(target, size + offset, load_word(text, begin + offset))
            offset += 8
        size += length
    offsets[len(spans.begins)] = size


def pack(spans: Spans) -> Packed:
    """A copy of some texts, none of which overlap."""
    size = int(spans.ends.sum() - spans.begins.sum())
    packed = Packed(np.empty(size + PADDING, np.uint8), np.empty(len(spans.begins) + 1, np.int32))
    _pack(spans, packed)
    return packed


def encode(spans: Spans) -> Encoded:
    """Find the distinct texts. A table that proves too small is replaced by a much larger one."""
    n = len(spans.begins)
    codes = np.empty(n, np.int32)
    n_slots = min(_FIRST_SLOTS, 4 * n + 4)
    while True:
        bits = (n_slots - 1).bit_length()
        slots = np.zeros(1 << bits, np.int64), np.empty(1 << bits, np.int32)
        table = _HashTable(*slots, np.empty(1 << bits - 2, np.int32), 64 - bits, _MULTIPLIER)
        done, n_codes = _encode(spans, table, codes)
        if done == n:
            break
        n_slots = min(8 << bits, 4 * (n_codes + n - done))
    begins, ends = spans.begins[table.firsts[:n_codes]], spans.ends[table.firsts[:n_codes]]
    return Encoded(codes, pack(Spans(spans.buffer, begins, ends)))


def _check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise LimitError("One column's text comes to more than 2 GB, which is the limit.")


def packed_of(texts: Iterable[str]) -> Packed:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64)
    _check_size(offsets[-1])
    buffer = np.frombuffer(bytearray().join([*encoded, bytes(PADDING)]), np.uint8)
    return Packed(buffer, offsets.astype(np.int32))


def join(parts: Sequence[Packed]) -> Packed:
    """Several runs of texts, one after another."""
    if len(parts) == 1:
        return parts[0]
    _check_size(sum(int(part.offsets[-1]) for part in parts))
    offsets = np.empty(1 + sum(len(part.offsets) - 1 for part in parts), np.int32)
    done = size = 0
    for part in parts:
        np.add(part.offsets, size, out=offsets[done : done + len(part.offsets)])
        done, size = done + len(part.offsets) - 1, size + int(part.offsets[-1])
    buffers = [part.buffer[: part.offsets[-1]] for part in parts]
    return Packed(np.concatenate([*buffers, np.zeros(PADDING, np.uint8)]), offsets)


def merge(parts: Sequence[Encoded]) -> Encoded:
    """The encoding of several runs of texts, one after another."""
    if len(parts) == 1:
        return parts[0]
    merged = encode(join([part.texts for part in parts]).spans)
    codes = np.empty(sum(len(part.codes) for part in parts), np.int32)
    done = known = 0
    for part in parts:
        _translate(part.codes, merged.codes[known:], codes[done:])
        done, known = done + len(part.codes), known + len(part.texts.offsets) - 1
    return Encoded(codes, merged.texts)


@kernel
def _translate(codes: Ints, meanings: Ints, out: Ints) -> None:
    """`out[i] = meanings[codes[i]]`. NumPy would first copy the codes to 64 bits."""
    source, table, target = first(codes), first(meanings), first(out)
    for position in range(len(codes)):
        target[position] = table[source[position]]


def translated(codes: Ints, meanings: Ints) -> Ints:
    """`meanings[codes]`, for codes that are known to be in range."""
    out = np.empty(len(codes), np.int32)
    _translate(codes, meanings, out)
    return out
