"""Many short texts in one buffer, and their dictionary encoding."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Ints, Longs
from orebody.data.errors import LimitError
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.machine import shift_down
from orebody.runtime.unsafe import PADDING, Pointer, first, load_word, store_word

SHORT = 7
"""A text of up to this many bytes is its own key, with its length in the top byte."""

_LONG_MARK = -(1 << 63)
_FEW_TEXTS = 100
_STRIDE = 40
_FIRST_CODES = 30_000
_MOST_BYTES = (1 << 31) - 1
_MULTIPLIER = int.from_bytes(os.urandom(8), signed=True) | 1
"""Drawn anew in each process, so that no file is slow to hash every time. Codes do not vary."""

Move = Callable[[], None]
"""Copies one part to its place in a whole."""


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

    def all_have_digits(self) -> bool:
        is_digit = self.buffer[: self.offsets[-1]] - np.uint8(ord("0")) < 10
        return bool(np.diff(np.searchsorted(np.flatnonzero(is_digit), self.offsets)).all())

    def each(self) -> Iterator[str]:
        """The texts one by one, for a caller that may not want them all."""
        content = self.buffer.data
        for begin, end in pairwise(self.offsets.data):
            yield str(content[begin:end], "utf-8")

    def some(self, positions: Longs) -> Iterator[str]:
        content, offsets = self.buffer.data, self.offsets.data
        return (str(content[offsets[at] : offsets[at + 1]], "utf-8") for at in positions.tolist())

    def decode(self) -> list[str]:
        content = self.buffer[: self.offsets[-1]]
        if len(self.offsets) < _FEW_TEXTS or not content.all():
            return list(self.each())
        return np.insert(content, self.offsets[1:-1], 0).tobytes().decode().split("\0")


class Encoded(NamedTuple):
    """Texts as positions among the distinct ones, which stand in order of first appearance."""

    codes: Ints
    texts: Packed


class HashTable(NamedTuple):
    """Open addressing. A code was first given to span `firsts[code]`, and is in `slots[code]`."""

    keys: Longs
    codes: Ints
    firsts: Ints
    slots: Ints
    shift: int
    multiplier: int


def hash_table(n_codes: int) -> HashTable:
    """An empty table with two slots or more for each of some codes."""
    bits = (2 * n_codes + 1).bit_length()
    keys, codes = np.zeros(1 << bits, np.int64), np.empty(1 << bits, np.int32)
    firsts, slots = np.empty((2, n_codes), np.int32)
    return HashTable(keys, codes, firsts, slots, 64 - bits, _MULTIPLIER)


@step
def empty_table(table: HashTable, n_codes: int) -> None:
    for code in range(n_codes):
        table.keys[table.slots[code]] = 0


@step
def _mix(word: int, multiplier: int) -> int:
    product = word * multiplier
    return int(product ^ shift_down(product, 29))


@step
def short_key(text: Pointer, begin: int, length: int) -> int:
    return int(load_word(text, begin) & ((1 << 8 * length) - 1) | (length + 1) << 56)


@step
def text_key(text: Pointer, begin: int, length: int, multiplier: int) -> int:
    """Never 0. Positive if it identifies the text, and negative if it is only a hash.

    The first `_STRIDE` bytes are read as five words that overlap if the text is shorter, so that
    no branch depends on the length of a usual label.
    """
    if length <= SHORT:
        return short_key(text, begin, length)
    last, digest = begin + length - 8, length
    while begin < last + 8:
        digest, factor = _mix(digest, multiplier), multiplier
        for word in range(_STRIDE // 8):
            factor *= multiplier
            digest += _mix(load_word(text, min(begin + 8 * word, last)), factor)
        begin += _STRIDE
    return digest | _LONG_MARK


@step
def _same_long_text(text: Pointer, one: int, other: int, length: int) -> bool:
    differences = done = 0
    while done < length and differences == 0:
        for word in range(_STRIDE // 8):
            offset = min(done + 8 * word, length - 8)
            differences |= load_word(text, one + offset) ^ load_word(text, other + offset)
        done += _STRIDE
    return bool(differences == 0)


@subkernel
def give_codes(spans: Spans, table: HashTable, found: Pointer) -> tuple[int, int]:
    """Give codes to the spans while the table has any. Returns the spans done and codes used."""
    text, begins, ends = first(spans.buffer), first(spans.begins), first(spans.ends)
    keys, codes, firsts = first(table.keys), first(table.codes), first(table.firsts)
    last_slot, n_codes = len(table.keys) - 1, 0
    for span in range(len(spans.begins)):
        begin = begins[span]
        length = ends[span] - begin
        key = text_key(text, begin, length, table.multiplier)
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
            keys[slot], codes[slot] = key, n_codes
            firsts[n_codes], table.slots[n_codes] = span, slot
            n_codes += 1
        found[span] = codes[slot]
    return len(spans.begins), n_codes


@subkernel
def copy_texts(spans: Spans, n_texts: int, target: Pointer, offsets: Pointer) -> int:
    """Copy the first texts end to end, a word at a time. Returns their total length."""
    text, begins, ends, size = first(spans.buffer), first(spans.begins), first(spans.ends), 0
    for span in range(n_texts):
        begin, offset = begins[span], 24
        length = ends[span] - begin
        offsets[span] = size
        for word in range(3):
            store_word(target, size + 8 * word, load_word(text, begin + 8 * word))
        while offset < length:
            store_word(target, size + offset, load_word(text, begin + offset))
            offset += 8
        size += length
    offsets[n_texts] = size
    return size


@kernel
def _encode(spans: Spans, table: HashTable, codes: Ints) -> tuple[int, int]:
    return give_codes(spans, table, first(codes))


@kernel
def _pack(spans: Spans, packed: Packed) -> None:
    copy_texts(spans, len(spans.begins), first(packed.buffer), first(packed.offsets))


def pack(spans: Spans) -> Packed:
    """A copy of some texts."""
    size = int(spans.ends.sum() - spans.begins.sum())
    _check_size(size)
    packed = Packed(np.empty(size + PADDING, np.uint8), np.empty(len(spans.begins) + 1, np.int32))
    _pack(spans, packed)
    return packed


def encode(spans: Spans) -> Encoded:
    """Find the distinct texts. A table that proves too small is replaced by a much larger one."""
    n = len(spans.begins)
    codes = np.empty(n, np.int32)
    table = hash_table(min(_FIRST_CODES, n))
    while (outcome := _encode(spans, table, codes))[0] < n:
        done, n_codes = outcome
        table = hash_table(min(16 * n_codes, n_codes + n - done))
    firsts = table.firsts[: outcome[1]]
    return Encoded(codes, pack(Spans(spans.buffer, spans.begins[firsts], spans.ends[firsts])))


def _check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise LimitError("One column's text comes to more than 2 GB, which is the limit.")


def packed_of(texts: Iterable[str]) -> Packed:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int64)
    _check_size(offsets[-1])
    buffer = np.frombuffer(bytearray().join([*encoded, bytes(PADDING)]), np.uint8)
    return Packed(buffer, offsets.astype(np.int32))


def packed_numbers(values: Any) -> Packed:
    """Numbers as texts that are their bytes."""
    buffer = np.concatenate([values.view(np.uint8), np.zeros(PADDING, np.uint8)])
    return Packed(buffer, np.arange(0, values.nbytes + 1, values.itemsize, dtype=np.int32))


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
    merged, moves = planned_merge(parts)
    for move in moves:
        move()
    return merged


def planned_merge(parts: Sequence[Encoded]) -> tuple[Encoded, list[Move]]:
    """The same, but its codes are yet to be filled in, by a move for each of several parts."""
    if len(parts) == 1:
        return parts[0], []
    merged = encode(join([part.texts for part in parts]).spans)
    codes, moves = np.empty(sum(len(part.codes) for part in parts), np.int32), list[Move]()
    done = known = 0
    for part in parts:
        moves.append(partial(_translate, part.codes, merged.codes[known:], codes[done:]))
        done, known = done + len(part.codes), known + len(part.texts.offsets) - 1
    return Encoded(codes, merged.texts), moves


@kernel
def _translate(codes: Ints, meanings: Ints | Longs, out: Ints | Longs) -> None:
    """`out[i] = meanings[codes[i]]`. NumPy would first copy the codes to 64 bits."""
    source, table, target = first(codes), first(meanings), first(out)
    for position in range(len(codes)):
        target[position] = table[source[position]]


def translated(codes: Ints, meanings: Any) -> Any:
    """`meanings[codes]`, for codes that are known to be in range."""
    if meanings.itemsize not in (4, 8):
        return meanings.take(codes)
    out, whole = np.empty(len(codes), meanings.dtype), f"i{meanings.itemsize}"
    _translate(codes, meanings.view(whole), out.view(whole))
    return out
