"""The search by rows: dealing the shards' rows into parts for Partition, or into a sample."""

from functools import partial
from math import isqrt
from typing import Any

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.prefix_tree import PrefixTree
from orebody.data.rows import Rows, stacked
from orebody.data.shards import StoredRows, store_rows
from orebody.data.stored import ArrayWriter
from orebody.itemsets.dealing import deal, hands, ranked
from orebody.itemsets.partition import count_union, mine_parts
from orebody.itemsets.passes import Batch, Survey, each_batch, load, room_for_entries
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import Census, Ranking, take_census
from orebody.runtime.job import Job
from orebody.runtime.scratch import Scratch

MOST_HANDS = 32
"""A batch is dealt to no more parts, or the number of their pieces would grow as a square."""

DEVIATIONS = 5
LEAST_TO_LOWER = 400


def sample(survey: Survey, ranking: Ranking, one_in: int, job: Job) -> Census:
    """Load one in so many of the rows, by chance, with only the ranked items."""
    n_codes = len(survey.counts)
    codes = np.where(ranking.ranks < ranking.n_items, np.arange(n_codes), n_codes).astype(np.int32)
    work = partial(_sample, survey.required, codes, one_in)
    rows = stacked(each_batch(job, "Loading baskets", work, survey.batches))
    return take_census(rows, n_codes, job)


def _sample(
    required: tuple[int, ...], codes: Ints, one_in: int, batches: list[Batch], job: Job
) -> Rows:
    def drawn(batch: Batch) -> Rows:
        job.check()
        rows = load(batch, required)
        return ranked(rows, hands(rows.n_rows, one_in, 1)[0], codes, len(codes))

    return stacked([drawn(batch) for batch in batches])


def by_rows(
    survey: Survey, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]] | None:
    """Every frequent itemset, by Partition. None if the parts would have too many."""
    n_workers, room = job.resources.n_workers, room_for_entries(job.resources)
    n_parts = -(-survey.size(ranking) // (room * n_workers)) * n_workers
    if query.min_count <= n_parts:  # In a part, every subset of every basket would be frequent.
        return None
    with Scratch(job.resources.scratch) as scratch:
        parts = _dealt(survey, ranking, n_parts, scratch.path, job)
        found = mine_parts(parts, survey.n_baskets, ranking.n_items, query, job, _below_chance)
        return found and count_union(found, parts, ranking.n_items, query, job)


def _below_chance(share: int) -> int:
    """A threshold that a frequent itemset hardly ever misses in a random part.

    Every part then finds it, and phase II has nothing to count (after Toivonen, 1996).
    """
    return share - DEVIATIONS * isqrt(share) * (share >= LEAST_TO_LOWER)


def _dealt(survey: Survey, ranking: Ranking, n_parts: int, folder: str, job: Job) -> list[Batch]:
    """Each hand goes to the part that has the least, so that none outgrows its room."""
    n_hands = min(n_parts, max(MOST_HANDS, 8 * n_parts // len(survey.batches)))
    work = partial(_deal, survey.required, ranking, n_hands, folder)
    parts: list[list[StoredRows]] = [[] for _ in range(n_parts)]
    sizes = np.zeros(n_parts, np.int64)
    for deals in each_batch(job, "Dealing baskets into parts", work, survey.batches):
        for dealt in deals:
            for part, hand in zip(np.argsort(sizes)[:n_hands].tolist(), dealt, strict=True):
                parts[part].append(hand)
                sizes[part] += hand.n_entries + hand.n_rows
    return list(parts)


def _deal(
    required: tuple[int, ...],
    ranking: Ranking,
    n_hands: int,
    folder: str,
    batches: list[Batch],
    job: Job,
) -> list[list[StoredRows]]:
    def stored(batch: Batch) -> list[StoredRows]:
        job.check()
        rows = load(batch, required)
        dealt = deal(rows, n_hands, ranking.ranks, ranking.n_items)
        return [store_rows(hand, ranking.n_items, file) for hand in dealt]

    with ArrayWriter(folder) as file:
        return [stored(batch) for batch in batches]
