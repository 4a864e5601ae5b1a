"""A pass over baskets that counts, whether they are in memory or in shards."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import LimitError
from orebody.data.prefix_tree import PrefixTree
from orebody.data.rows import Rows
from orebody.data.shards import Shards, StoredRows, load_rows
from orebody.itemsets.counting import Wanted, count_wanted, wanted_in
from orebody.itemsets.dealing import rows_holding
from orebody.itemsets.ranking import MOST_BASKETS, Census, Ranking, take_census
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.runtime.spread import spread

ENTRY_BYTES = 48
"""An entry and its index take up to 32, which leaves a task the rest for itemsets."""

LEAST_ROOM = 1 << 14
MOST_BATCH = 1 << 21
TASKS_A_WORKER = 4

Batch = Rows | list[StoredRows]
"""Rows that a task holds at once."""


class Survey(NamedTuple):
    """What a census knows, of those rows in shards that hold the `required` items."""

    batches: list[list[StoredRows]]
    required: tuple[int, ...]
    counts: Longs
    longest: int
    n_baskets: int

    def size(self, ranking: Ranking) -> int:
        """The entries of the rows once they are cut down to the ranked items."""
        return int(ranking.counts.sum()) + self.n_baskets


_surveys: WeakKeyDictionary[Shards, Survey] = WeakKeyDictionary()


def room_for_entries(resources: Resources) -> int:
    """How many entries a task can mine. A row counts as one entry more than it has."""
    return max(resources.task_memory // ENTRY_BYTES, LEAST_ROOM)


def load(batch: Batch, required: tuple[int, ...] = ()) -> Rows:
    rows = batch if isinstance(batch, Rows) else load_rows(batch)
    return rows_holding(rows, required) if required else rows


def runs(sizes: Sequence[int], room: int) -> Iterator[slice]:
    """Consecutive things in as few runs as fit in `room` each. What is too large stands alone."""
    start = total = 0
    for position, size in enumerate(sizes):
        if total + size > room and position > start:
            yield slice(start, position)
            start, total = position, 0
        total += size
    if len(sizes):
        yield slice(start, len(sizes))


def in_batches(pieces: Sequence[Any], resources: Resources) -> list[list[Any]]:
    """Stored rows, joined as far as that saves work and leaves some for every worker."""
    sizes = [piece.n_entries + piece.n_rows for piece in pieces]
    room = min(room_for_entries(resources) // 2, MOST_BATCH, sum(sizes) // resources.n_workers)
    return [list(pieces[run]) for run in runs(sizes, room)]


def each_batch(
    job: Job,
    description: str,
    work: Callable[[list[Any], Job], Any],
    batches: Sequence[Any],
    take: Callable[[Any], Any] = lambda outcome: outcome,
) -> list[Any]:
    """`spread` a pass, whose tasks each take some consecutive batches."""
    n_tasks = min(TASKS_A_WORKER * job.resources.n_workers, len(batches))
    bounds = [len(batches) * task // max(n_tasks, 1) for task in range(n_tasks + 1)]
    tasks = [list(batches[bounds[task] : bounds[task + 1]]) for task in range(n_tasks)]
    return spread(job, description, work, tasks, take)


def census_of(
    rows: Rows | Shards, n_codes: int, job: Job, required: tuple[int, ...] = ()
) -> Census | Survey:
    """Check and count the rows that hold the required items. Shards keep their plain count."""
    if isinstance(rows, Rows):
        return take_census(load(rows, required), n_codes, job)
    if rows.n_rows > MOST_BASKETS:
        raise LimitError(f"At most {MOST_BASKETS:,} baskets can be mined at once.")
    batches = in_batches(rows.pieces, job.resources)
    if not required and rows in _surveys and len(_surveys[rows].counts) == n_codes:
        return _surveys[rows]._replace(batches=batches)
    survey = Survey(batches, required, np.zeros(n_codes, np.int64), 0, 0)

    def add(other: Survey) -> None:
        nonlocal survey
        survey = _with(survey, other)

    each_batch(job, "Counting items", partial(_survey, n_codes, required), batches, add)
    if not required:
        _surveys[rows] = survey
    return survey


def _survey(n_codes: int, required: tuple[int, ...], batches: list[Batch], job: Job) -> Survey:
    survey = Survey([], required, np.zeros(n_codes, np.int64), 0, 0)
    for batch in batches:
        survey = _with(survey, take_census(load(batch, required), n_codes, job))
    return survey


def _with(survey: Survey, other: Census | Survey) -> Survey:
    return survey._replace(
        counts=survey.counts + other.counts,
        longest=max(survey.longest, other.longest),
        n_baskets=survey.n_baskets + other.n_baskets,
    )


def count_tree(census: Census | Survey, ranking: Ranking, tree: PrefixTree, job: Job) -> Ints:
    """The number of baskets that hold each node of an ordered tree."""
    wanted, places = wanted_in(tree, ranking.codes, job)
    if isinstance(census, Census):
        counts = count_wanted(census, wanted, job)
    else:
        counts = count_in(census.batches, len(census.counts), wanted, job, census.required)
    return np.append(np.int32(census.n_baskets), counts[places])


def count_in(
    batches: Sequence[Batch], n_codes: int, wanted: Wanted, job: Job, required: tuple[int, ...] = ()
) -> Ints:
    """The counts of a trie's nodes, summed over batches."""
    counts = np.zeros(wanted.trie.n_nodes, np.int32)
    work = partial(_count, n_codes, required, wanted)
    each_batch(job, "Counting itemsets", work, batches, counts.__iadd__)
    return counts


def _count(
    n_codes: int, required: tuple[int, ...], wanted: Wanted, batches: list[Batch], job: Job
) -> Ints:
    counts = np.zeros(wanted.trie.n_nodes, np.int32)
    for batch in batches:
        counts += count_wanted(take_census(load(batch, required), n_codes, job), wanted, job)
    return counts
