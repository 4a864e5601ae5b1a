"""Dealing rows on disk into the folds that they would have in memory, and routing a fold."""

from collections.abc import Generator, Sequence
from functools import partial

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.stored import ArrayWriter, StoredArray
from orebody.data.table import NO_CODE, Column, Table
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.resources import Resources
from orebody.trees.disk.presort import presort
from orebody.trees.disk.room import Room
from orebody.trees.disk.runs import Piece, Run
from orebody.trees.disk.seals import SealingWriter
from orebody.trees.disk.shards import Labelling, Parcel, Shard, Site, StoredExamples, checking, site
from orebody.trees.folds import Dealer, hashes_of
from orebody.trees.routing import Router
from orebody.trees.schema import Packing
from orebody.trees.sums import Sums, summed


def stored_folds(
    examples: StoredExamples, dealer: Dealer, n_folds: int, resources: Resources
) -> Generator[tuple[StoredExamples, StoredExamples]]:
    """For each fold that has rows, the other examples and its own. See `anywhere.folds`."""
    with site(resources, examples.held) as here:
        with site(resources, examples.held) as sorting:
            dealt = _deal(examples, dealer, sorting, here.room)
        parts = [
            (own, dealt.part(own.first_row, own.first_row + own.n_rows)) for own in examples.shards
        ]
        for fold in range(n_folds):
            divided = here.each("Dealing folds", partial(_divide, fold, examples.n_classes), parts)
            others, own = (
                StoredExamples.of(examples.table, examples.positions, side, examples.held)
                for side in zip(*divided, strict=True)
            )
            if own.n_rows:
                yield others, own


def _deal(examples: StoredExamples, dealer: Dealer, here: Site, kept: Room) -> Run:
    """Each row's fold. The rows are sorted as a table whose one column is their hashes."""
    parts = here.each(
        "Hashing rows", partial(_hash, examples.positions, examples.n_classes), examples.shards
    )
    hashes = StoredExamples.of(examples.table, np.zeros(1, np.int64), parts, examples.held)
    schema, spans, *_ = presort(hashes, here, in_full=True)
    run, width = Run(piece for span in spans for piece in span.lists.pieces), kept.memory // 2
    windows = [range(row, min(row + width, len(run))) for row in range(0, len(run), width)]
    work = partial(_deal_window, schema.packing, run, examples.counts, dealer, kept)
    return Run(map(Piece, here.spread("Dealing folds", work, windows)))


def _hash(positions: Longs, n_classes: int, shard: Shard, file: ArrayWriter) -> Labelling:
    table, own, y = shard.read(positions)
    hashes = Table(("hash",), len(y), {0: Column("integer", hashes_of(table, own))})
    return Labelling.of(Parcel.of(hashes, file), y, n_classes, file)


def _deal_window(
    packing: Packing, run: Run, counts: Longs, dealer: Dealer, room: Room, rows: range, job: Job
) -> StoredArray:
    """The folds of as many rows as fit in memory, from a pass over all in the order of hashes."""
    firsts, folds = np.cumsum(counts) - counts, np.empty(len(rows), np.int8)
    cursors = firsts.copy()
    for block in checking(job, run.blocks(room.block)):
        y, own = np.divmod(block & ((1 << packing.id_shift) - 1), 1 << packing.class_shift)
        _take_places(y, cursors, places := np.empty_like(y))
        inside = (rows.start <= own) & (own < rows.stop)
        folds[own[inside] - rows.start] = dealer(places, firsts[y])[inside]
    with SealingWriter(room.folder) as file:
        return file.write(folds)


@kernel
def _take_places(y: Longs, cursors: Longs, places: Longs) -> None:
    for i in range(len(y)):
        places[i] = cursors[y[i]]
        cursors[y[i]] += 1


def _divide(
    fold: int, n_classes: int, part: tuple[Shard, Run], file: ArrayWriter
) -> list[Labelling]:
    shard, folds = part
    y = shard.y.read().astype(np.int32)
    is_own = np.zeros(len(y), bool)
    is_own[y != NO_CODE] = folds.read(np.empty(len(folds), np.int8)) == fold
    sides = np.where(is_own, NO_CODE, y), np.where(is_own, y, NO_CODE)
    return [Labelling.of(shard.source, side, n_classes, file) for side in sides]


def stored_arrivals(
    router: Router, positions: Longs, examples: StoredExamples, resources: Resources
) -> Sums:
    """See `routing.Router.arrivals`."""
    with site(resources, examples.held) as here:
        return summed(
            here.over("Predicting", partial(_arrivals, router, positions), examples.shards)
        )


def _arrivals(router: Router, positions: Longs, shards: Sequence[Shard], job: Job) -> Sums:
    rows = (shard.read(positions) for shard in checking(job, shards))
    return summed(router.arrivals(*own, job.resources) for own in rows)
