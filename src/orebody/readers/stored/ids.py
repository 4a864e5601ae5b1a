"""Finding the ids that stand in more than one piece, without holding them all.

Each piece saves its distinct ids in bins by their hash. A task then takes some bins of every piece.
An id in a piece is known by its serial: its position there, after those of all earlier pieces.
"""

import os
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Longs
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.readers.cells import starts_of
from orebody.readers.layouts.keys import groups_of
from orebody.readers.room import Room
from orebody.readers.text.spans import Packed, encode, join, text_key
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.machine import shift_down
from orebody.runtime.spread import spread
from orebody.runtime.unsafe import PADDING, first

_BIN_BITS = 14
_ID_BYTES = 48
"""With its text, an id takes four times this in a task."""

_PIECES_A_TASK = 8


class StoredIds(NamedTuple):
    """A piece's ids in the order of their bins: each column's texts, positions and weights."""

    columns: tuple[tuple[StoredArray, StoredArray], ...]
    positions: StoredArray
    weights: StoredArray
    bins: StoredArray

    def texts(self, column: int, start: int, stop: int) -> Packed:
        stored_offsets, text = self.columns[column]
        offsets = stored_offsets.part(start, stop + 1).read()
        buffer = np.empty(offsets[-1] - offsets[0] + PADDING, np.uint8)
        text.part(int(offsets[0]), int(offsets[-1])).read(buffer)
        return Packed(buffer, offsets - offsets[0])


class Repeats(NamedTuple):
    """The `later` serials of some ids, and the `firsts`. Piece p has those from `starts[p]` on.

    Between two `samples` of the first serials, the ids weigh about the same.
    """

    later: StoredArray
    firsts: StoredArray
    starts: Longs
    samples: Longs


def new_seed() -> int:
    """What all the pieces of a read hash their ids with."""
    return int.from_bytes(os.urandom(8), signed=True) | 1


@kernel
def _add_to_bins(texts: Packed, seed: int, bins: NDArray[np.uint16]) -> None:
    text, offsets = first(texts.buffer), first(texts.offsets)
    for at in range(len(bins)):
        key = text_key(text, offsets[at], offsets[at + 1] - offsets[at], seed)
        bins[at] = shift_down((key + bins[at]) * seed, 64 - _BIN_BITS)


def store_ids(
    columns: Sequence[Packed], weights: Longs | None, seed: int, folder: str
) -> StoredIds:
    """Save distinct ids, each of which has a text in every column."""
    bins = np.zeros(len(columns[0].offsets) - 1, np.uint16)
    for texts in columns:
        _add_to_bins(texts, seed, bins)
    order = np.argsort(bins, kind="stable")
    weights = np.ones(len(bins), np.int64) if weights is None else weights
    with ArrayWriter(folder) as file:
        taken = (texts.take(order) for texts in columns)
        return StoredIds(
            tuple((file.write(own.offsets), file.write(own.buffer)) for own in taken),
            file.write(order.astype(np.int32)),
            file.write(weights[order].astype(np.int32)),
            file.write(starts_of(np.bincount(bins, minlength=1 << _BIN_BITS)).astype(np.int32)),
        )


def first_serials(pieces: Sequence[StoredIds]) -> Longs:
    return starts_of([piece.positions.length for piece in pieces])


def find_repeats(
    pieces: Sequence[StoredIds], room: Room, job: Job, weight: int = 1 << 60
) -> list[Repeats]:
    """The repeats in each run of bins. Together they have two samples a run for each `weight`."""
    n_bytes = _ID_BYTES * int(first_serials(pieces)[-1])
    n_bytes += sum(text.length for piece in pieces for _, text in piece.columns)
    n_tasks = min(n_bytes // (_PIECES_A_TASK * room.piece_bytes) + 1, 1 << _BIN_BITS)
    cuts = [(index << _BIN_BITS) // n_tasks for index in range(n_tasks + 1)]
    step = max(weight // (2 * n_tasks), 1)
    tasks = [(pieces, bins, step, room.passing) for bins in pairwise(cuts)]
    return spread(job, "Matching ids", _repeats_in, tasks)


def count_repeats(found: Sequence[Repeats]) -> int:
    return sum(repeats.later.length for repeats in found)


def _repeats_in(task: tuple[Sequence[StoredIds], tuple[int, int], int, str], job: Job) -> Repeats:
    pieces, (low, high), step, folder = task
    bounds = [piece.bins.part(low, high + 1).read()[[0, -1]].tolist() for piece in pieces]
    parts = list(zip(pieces, bounds, strict=True))
    columns = []
    for column in range(len(pieces[0].columns)):
        codes, texts = encode(join([piece.texts(column, *own) for piece, own in parts]).spans)
        columns.append((codes, len(texts.offsets) - 1))
        job.check()
    groups, starts = groups_of(columns), starts_of([stop - start for start, stop in bounds])
    serials = np.repeat(first_serials(pieces)[:-1], np.diff(starts))
    serials += np.concatenate([piece.positions.part(*own).read() for piece, own in parts])
    weights = np.concatenate([piece.weights.part(*own).read() for piece, own in parts])
    firsts = serials[groups.firsts]
    order = np.argsort(firsts)
    reached = np.bincount(groups.baskets, weights)[order].cumsum().astype(np.int64) // step
    samples = np.repeat(firsts[order], np.diff(reached, prepend=0))
    later = np.flatnonzero(firsts[groups.baskets] != serials)
    with ArrayWriter(folder) as file:
        written = file.write(serials[later]), file.write(firsts[groups.baskets[later]])
    return Repeats(*written, np.searchsorted(later, starts), samples)
