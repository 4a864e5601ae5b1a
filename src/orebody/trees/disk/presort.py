"""SPRINT's one sort, on disk: from shards of rows to slices of attribute lists."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Bytes, Longs
from orebody.data.stored import discard
from orebody.data.table import Table
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first, pointers
from orebody.trees.cells import CODE, MISSING, UNSTORED, Cells, locate, read_keys
from orebody.trees.disk.piles import SAMPLED_PER_PILE, Heap, Piles, heap_up, sort_piles
from orebody.trees.disk.room import Room
from orebody.trees.disk.runs import Piece, Run, RunWriter, Span
from orebody.trees.disk.seals import SealingWriter
from orebody.trees.disk.shards import Shard, Site, StoredExamples, checking
from orebody.trees.disk.survey import FLOCK, count_all_below, survey
from orebody.trees.encode import SPARSE
from orebody.trees.examples import size_of
from orebody.trees.presort import check_room, most_codes, packing_for, tags_of
from orebody.trees.schema import Counted, Lists, Packing, Schema

PILES_PER_SLICE = 8

FIRST_BIN = -3
"""A counted number is in no row that growth knows of, so a draft names bin b as this less b."""

BYTES_PER_BIN = 256
"""For each class: a subtree has a count matrix for each level of its recursion."""


class Presorted(NamedTuple):
    schema: Schema
    spans: list[Span]
    """The root's, for each slice."""
    storage: Longs
    has_missing: Bools
    """For each column."""
    bin_keys: Longs


class Coding(NamedTuple):
    """The counted columns, and the key of each of their codes."""

    column: Longs
    first_bin: Longs
    keys: Longs

    @classmethod
    def of(cls, keys: dict[int, Longs]) -> "Coding":
        own = [keys[column] for column in sorted(keys)]
        first_bin = np.cumsum([0, *map(len, own)])
        return cls(np.array(sorted(keys), int), first_bin, np.concatenate([np.zeros(0, int), *own]))


class Scattered(NamedTuple):
    """What became of some shards."""

    heaps: list[Heap]
    sizes: Longs
    """Of each pile."""
    rows: Run
    codes: Run
    n_missing: Longs
    """Of each counted column."""


def presort(examples: StoredExamples, site: Site, *, in_full: bool = False) -> Presorted:
    """Sort the columns into lists, or code them. `in_full` lists every cell of every column."""
    table, own, _ = examples.shards[0].read(examples.positions)
    cells, n_rows = locate(table, own), examples.n_rows
    is_category, is_sparse = cells.storage == CODE, cells.rows != 0
    del table
    n_labels = {c: _n_labels(examples, c) for c in np.flatnonzero(is_category).tolist()}
    packing, pile = packing_for(n_rows, examples.n_classes), _pile_size(examples, site.room)
    coding, piles = _divide(examples, n_labels, is_sparse, pile, site, in_full)

    work = partial(_scatter, examples.positions, packing, coding, piles, site.room.folder)
    parts = site.over("Dealing the cells", work, examples.shards)
    heaps = [heap for part in parts for heap in part.heaps]
    sizes = np.sum([part.sizes for part in parts], 0)
    arrays, n_values = sort_piles(heaps, piles, sizes, packing, site)
    discard(*(heap.keys for heap in heaps))

    lists, added = _lists(piles, sizes, n_values, n_labels, n_rows)
    check_room(packing, int(lists.first_id[-1]))
    pieces = list(map(Piece, arrays, (added[sizes > 0] << packing.id_shift).tolist()))
    slices = _slices_of(piles, sizes, pile, site.room.n_workers)[sizes > 0]
    has_missing = np.zeros(len(is_category), bool)
    has_missing[coding.column] = sum(part.n_missing for part in parts)
    has_missing[piles.column[(piles.highest == MISSING) & (sizes > 0)]] = True
    schema = Schema(packing, n_rows, examples.n_classes, lists, _counted(coding, is_category))
    spans = _spans(schema, parts, pieces, slices, site.room.n_workers)
    return Presorted(schema, spans, cells.storage, has_missing, coding.keys)


def _n_labels(examples: StoredExamples, column: int) -> int:
    return len(np.asarray(examples.table.outline(int(examples.positions[column])).labels))


def _pile_size(examples: StoredExamples, room: Room) -> int:
    """Small enough to deal each list evenly into slices, as far as the sample fits in memory."""
    table, cells = examples.table, examples.n_rows * len(examples.positions)
    cells = min(cells, size_of(table) // 4) if isinstance(table, Table) else cells
    even = examples.n_rows // (PILES_PER_SLICE * room.n_workers)
    return max(min(even, room.block), 64 * cells * SAMPLED_PER_PILE // max(room.memory, 2**24), 1)


def _divide(
    examples: StoredExamples,
    n_labels: dict[int, int],
    is_sparse: Bools,
    pile: int,
    site: Site,
    in_full: bool,
) -> tuple[Coding, Piles]:
    """Decide which columns are counted, and cut the others into piles. Only zeros are omitted."""
    is_category, n_classes = np.isin(np.arange(len(is_sparse)), list(n_labels)), examples.n_classes
    affordable = max(site.room.memory, 2**24) // (BYTES_PER_BIN * n_classes * len(is_sparse))
    most = 0 if in_full else min(most_codes(examples.n_rows, n_classes), affordable)
    numbers = np.flatnonzero(~is_category & ~is_sparse & (most > 0))
    few, sample = survey(examples, numbers, most, min(SAMPLED_PER_PILE / pile, 1), site)
    others = np.array([np.count_nonzero(keys) / len(keys) if len(keys) else 1 for keys in sample])
    few = {column: keys for column, keys in few.items() if SPARSE * others[column] >= 1}
    few |= {column: np.r_[MISSING, :n] for column, n in n_labels.items() if n < most}
    omits = is_sparse | ((others <= 0.5) & ~is_category & (not in_full))
    listed = {column: keys for column, keys in enumerate(sample) if column not in few}
    return Coding.of(few), Piles.of(listed, is_category, omits)


def _scatter(
    positions: Longs,
    packing: Packing,
    coding: Coding,
    piles: Piles,
    folder: str,
    shards: Sequence[Shard],
    job: Job,
) -> Scattered:
    heaps, sizes, n_missing = [], np.zeros_like(piles.column), np.zeros_like(coding.column)
    with SealingWriter(folder) as file, RunWriter(folder) as rows, RunWriter(folder) as codes:
        for shard in checking(job, shards):
            table, own, y = shard.read(positions)
            cells, tags = locate(table, own), tags_of(packing, y, shard.first_row)
            heap, own_sizes = heap_up(cells, tags, piles, file)
            heaps.append(heap)
            sizes += own_sizes
            coded = np.empty(len(y) * len(coding.column), np.uint8)
            _code(cells, coding, np.empty(2 * FLOCK, np.int64), coded, n_missing)
            rows.append(tags)
            codes.append(coded)
    return Scattered(heaps, sizes, rows.run, codes.run, n_missing)


@kernel
def _code(cells: Cells, coding: Coding, scratch: Longs, codes: Bytes, n_missing: Longs) -> None:
    """Fill `codes`, which is [row, counted column]."""
    width, keys, places = len(coding.column), first(scratch), at(first(scratch), FLOCK)
    for begin in range(0, len(codes) // max(width, 1), FLOCK):
        size = min(FLOCK, len(codes) // width - begin)
        for which in range(width):
            column, first_bin = coding.column[which], coding.first_bin[which]
            read_keys(pointers(cells), column, begin, begin + size, keys)
            if cells.storage[column] == CODE:
                for i in range(size):
                    places[i] = max(keys[i] + 1, 0)
            else:
                n_known = coding.first_bin[which + 1] - first_bin
                count_all_below(at(first(coding.keys), first_bin), n_known - 1, keys, size, places)
            own, n_absent = at(first(codes), begin * width + which), 0
            for i in range(size):
                own[i * width], n_absent = places[i], n_absent + (places[i] == 0)
            n_missing[which] += n_absent


def _counted(coding: Coding, is_category: Bools) -> Counted:
    categorical = is_category[coding.column]
    is_label = np.repeat(categorical, np.diff(coding.first_bin))
    meaning = np.where(is_label, coding.keys, FIRST_BIN - np.arange(len(coding.keys)))
    codes = np.empty((0, len(categorical)), np.uint8)
    return Counted(len(categorical), coding.column, categorical, coding.first_bin, meaning, codes)


def _lengths(piles: Piles, sizes: Longs) -> Longs:
    """For each pile, the length of its list."""
    return np.bincount(piles.column, sizes).astype(np.int64)[piles.column]


def _lists(
    piles: Piles, sizes: Longs, n_values: Longs, n_labels: dict[int, int], n_rows: int
) -> tuple[Lists, Longs]:
    """The lists, and for each pile the value id that its own count from."""
    lengths = _lengths(piles, sizes)
    is_omitted = piles.is_omitted & (lengths > 0) & (lengths < n_rows)
    firsts = np.flatnonzero((piles.highest == MISSING) & (lengths > 0))
    n_ids = n_values + is_omitted
    lasts = np.searchsorted(piles.column, column := piles.column[firsts], "right") - 1
    n_ids[lasts] += [1 + n_labels.get(own, 0) for own in column.tolist()] or 0
    added = 1 + np.cumsum(n_ids) - n_ids
    first_id = np.append(added[firsts], 1 + n_ids.sum())
    omitted_id = first_id[1:].copy()
    omitted_id[np.searchsorted(column, piles.column[is_omitted])] = added[is_omitted] + 1
    facts = piles.is_category[firsts], first_id, omitted_id, np.full(len(column), UNSTORED)
    return Lists(len(column), column, *facts), added


def _slices_of(piles: Piles, sizes: Longs, pile: int, n_slices: int) -> Longs:
    """Each pile's slice. A category's list stays whole, and so does a short one."""
    lengths, before = _lengths(piles, sizes), np.cumsum(sizes) - sizes
    middle = before - before[np.searchsorted(piles.column, piles.column)] + sizes // 2
    is_whole = piles.is_category | (lengths < 2 * pile)
    return np.where(is_whole, piles.column % n_slices, middle * n_slices // np.maximum(lengths, 1))


def _spans(
    schema: Schema, parts: list[Scattered], pieces: list[Piece], slices: Longs, n_slices: int
) -> list[Span]:
    rows = Run(piece for part in parts for piece in part.rows.pieces)
    codes, width = Run(piece for part in parts for piece in part.codes.pieces), schema.counted.n
    bounds = pairwise(schema.n_rows * part // n_slices for part in range(n_slices + 1))
    return [
        Span(
            rows.part(begin, end),
            codes.part(begin * width, end * width),
            Run(pieces[pile] for pile in np.flatnonzero(slices == part).tolist()),
        )
        for part, (begin, end) in enumerate(bounds)
    ]
