"""How the slices learn which rows were marked. They send each other row ids, in files.

SPRINT sends every marked row to every worker, which builds a probe of the whole table. ScalParC
(Joshi, Karypis and Kumar, 1998) gives each row an *owner*, and sends a marked row only there. A
worker then *asks* the owners about all of its entries at once, and gets a bit for each.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Ints, Longs
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import at, first
from orebody.trees.disk.seals import SealingWriter
from orebody.trees.disk.shards import checking
from orebody.trees.probe import copy, flip, probe_words
from orebody.trees.schema import Packing, row_in

_SHIFT = 40
_BARE_ROWS = Packing(31, 31)


class Owners(NamedTuple):
    """Equal ranges of rows. A row's owner is the row times `scale`, shifted down."""

    n: int
    n_rows: int
    scale: int

    @classmethod
    def of(cls, n: int, n_rows: int) -> "Owners":
        return cls(n, n_rows, (n << _SHIFT) // n_rows)

    def rows_of(self, owner: int) -> range:
        begin, end = (-(-(which << _SHIFT) // self.scale) for which in (owner, owner + 1))
        return range(begin, min(end, self.n_rows))


class Letters(NamedTuple):
    """The rows of a block of entries, by owner, and otherwise in the entries' order."""

    rows: StoredArray
    starts: Longs

    @classmethod
    def of(cls, packing: Packing, entries: Longs, owners: Owners, file: SealingWriter) -> "Letters":
        rows, starts = np.empty(len(entries), np.int32), np.zeros(owners.n + 2, np.int64)
        _address(packing, entries, owners, starts, rows)
        return cls(file.write(rows), starts[:-1])

    def to(self, owner: int) -> StoredArray:
        return self.rows.part(int(self.starts[owner]), int(self.starts[owner + 1]))


@step
def _owner(owners: Owners, row: int) -> int:
    return row * owners.scale >> _SHIFT


@kernel
def _address(packing: Packing, entries: Longs, owners: Owners, starts: Longs, rows: Ints) -> None:
    """A counting sort of the entries' rows by owner."""
    cursors, sorted_rows = at(first(starts), 1), first(rows)
    for entry in entries:
        cursors[_owner(owners, row_in(packing, entry)) + 1] += 1
    for owner in range(owners.n):
        cursors[owner + 1] += cursors[owner]
    for entry in entries:
        row = row_in(packing, entry)
        cursor = at(cursors, _owner(owners, row))
        sorted_rows[cursor[0]] = row
        cursor[0] += 1


def probe_of(rows: range, marked: Sequence[StoredArray], job: Job) -> Longs:
    """A bit for each of some rows, set for those that were marked."""
    probe = np.zeros(probe_words(len(rows)), np.int64)
    for letter in checking(job, marked):
        _flip_rows(letter.read() - np.int32(rows.start), probe)
    return probe


@kernel
def _flip_rows(rows: Ints, probe: Longs) -> None:
    flip(_BARE_ROWS, first(rows), len(rows), first(probe))


class Post(NamedTuple):
    """What one owner is sent."""

    rows: range
    marked: list[StoredArray]
    asked: list[StoredArray]


def answer(folder: str, post: Post, job: Job) -> list[StoredArray]:
    """For each letter that asks, a bit for each of its rows."""
    probe, answers = probe_of(post.rows, post.marked, job), []
    with ArrayWriter(folder) as file:
        for letter in checking(job, post.asked):
            bits = np.empty(letter.length, np.uint8)
            _look_up(letter.read(), post.rows.start, probe, bits)
            answers.append(file.write(np.packbits(bits), checked=True))
    return answers


@kernel
def _look_up(rows: Ints, first_row: int, probe: Longs, bits: Bytes) -> None:
    for i in range(len(rows)):
        row = rows[i] - first_row
        bits[i] = first(probe)[row >> 6] >> (row & 63) & 1


def partition_by_answers(
    packing: Packing,
    owners: Owners,
    replies: Iterator[Sequence[StoredArray]],
    block: Longs,
    spill: Longs,
) -> int:
    """As `probe.partition`, for the next block that was asked about."""
    bits = [np.unpackbits(reply.read()) for reply in next(replies)]
    cursors = np.cumsum([0, *map(len, bits)])
    return _partition(packing, block, owners, cursors, np.concatenate(bits), spill)


@kernel
def _partition(
    packing: Packing, block: Longs, owners: Owners, cursors: Longs, bits: Bytes, spill: Longs
) -> int:
    """Each owner's answers come in the order of the entries, so a cursor for each finds them."""
    n, run, places, n_spilled = len(block), first(block), first(cursors), 0
    for i in range(n):
        entry = run[i]
        owner = _owner(owners, row_in(packing, entry))
        run[i - n_spilled] = first(spill)[n_spilled] = entry
        n_spilled += first(bits)[places[owner]]
        places[owner] += 1
    copy(first(spill), n_spilled, at(run, n - n_spilled))
    return n - n_spilled
