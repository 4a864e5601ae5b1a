"""A first pass over the shards: which columns have few values, and a sample of all cells."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Longs
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.unsafe import Pointer, at, first, pointers
from orebody.trees.cells import MISSING, Cells, count_below, keys_at, locate, read_keys
from orebody.trees.disk.shards import Shard, Site, StoredExamples, checking

TOO_MANY = 0
FLOCK = 512


class Few(NamedTuple):
    """The distinct keys of some columns, ascending, for as long as each has few."""

    columns: Longs
    n_keys: Longs
    """TOO_MANY once there is no more room."""
    keys: Longs
    """[column, code]. The first is MISSING."""


class Survey(NamedTuple):
    few: dict[int, Longs]
    """The keys of each column of numbers that has few."""
    sample: list[Longs]
    """Some keys of each column, ascending."""


def survey(
    examples: StoredExamples, columns: Longs, most_codes: int, rate: float, site: Site
) -> Survey:
    """Find which of these columns have at most so many codes, and sample this share of cells."""
    work = partial(_survey, examples.positions, columns, most_codes, rate)
    found = site.over("Looking at the columns", work, examples.shards)
    few = {}
    for which, column in enumerate(columns.tolist()):
        if all(own.n_keys[which] != TOO_MANY for own, _ in found):
            keys = np.unique(
                np.concatenate([own.keys[which, : own.n_keys[which]] for own, _ in found])
            )
            if len(keys) <= most_codes:
                few[column] = keys
    owners, keys = np.concatenate([sample for _, sample in found], axis=1)
    ends = np.cumsum(np.bincount(owners, minlength=len(examples.positions)))
    return Survey(few, np.split(keys[np.lexsort((keys, owners))], ends[:-1]))


def _survey(
    positions: Longs,
    columns: Longs,
    most_codes: int,
    rate: float,
    shards: Sequence[Shard],
    job: Job,
) -> tuple[Few, Longs]:
    few = Few(columns, np.ones_like(columns), np.full((len(columns), most_codes), MISSING))
    samples = []
    for shard in checking(job, shards):
        table, own, _ = shard.read(positions)
        cells = locate(table, own)
        _note_keys(cells, few, len(table), np.empty(2 * FLOCK, np.int64))
        samples.append(_sample(cells, rate, shard.first_row))
    return few, np.concatenate(samples, axis=1)


def _sample(cells: Cells, rate: float, seed: int) -> Longs:
    """The columns and keys of stored cells, drawn at random so that no order of rows misleads."""
    random, ends = np.random.default_rng(seed), np.cumsum(cells.length)
    drawn = random.integers(0, max(ends[-1], 1), random.binomial(ends[-1], rate))
    columns = np.searchsorted(ends, drawn, "right")
    places = drawn - (ends - cells.length)[columns]
    return np.array([columns, keys_at(cells._replace(rows=np.zeros_like(ends)), columns, places)])


@subkernel
def count_all_below(ascending: Pointer, n: int, keys: Pointer, n_keys: int, out: Pointer) -> None:
    """`count_below` for many keys. They take each step together, so that their loads overlap."""
    for begin in range(0, n_keys, FLOCK):
        own, lows, size, left = at(keys, begin), at(out, begin), min(FLOCK, n_keys - begin), n
        for i in range(size):
            lows[i] = 0
        while left > 0:
            half = left >> 1
            for i in range(size):
                lows[i] += (left - half) & -int(ascending[lows[i] + half] < own[i])
            left = half


@kernel
def _note_keys(cells: Cells, few: Few, n_rows: int, scratch: Longs) -> None:
    """Insert each key that is new. The columns are dense."""
    keys, places, room = first(scratch), at(first(scratch), FLOCK), few.keys.shape[1]
    for which in range(len(few.columns)):
        n, known, begin = few.n_keys[which], at(first(few.keys), which * room), 0
        while begin < n_rows and n != TOO_MANY:
            size = min(FLOCK, n_rows - begin)
            read_keys(pointers(cells), few.columns[which], begin, begin + size, keys)
            count_all_below(known, n - 1, keys, size, places)
            for i in range(size):
                if known[places[i]] != keys[i] and n != TOO_MANY:
                    n = _insert(known, n, room, keys[i])
            begin += size
        few.n_keys[which] = n


@step
def _insert(known: Pointer, n: int, room: int, key: int) -> int:
    """Make sure that a key is known, and return how many are."""
    place = count_below(known, n, key)
    if place < n and known[place] == key:
        return n
    if n == room:
        return TOO_MANY
    for later in range(n, place, -1):
        known[later] = known[later - 1]
    known[place] = key
    return n + 1
