"""Loading, from shards, just the baskets that hold some anchors.

Triples are counted in the baskets of their rarest item. A rare item has few baskets and may have
very many triples, which are then sooner counted in memory than asked for.
"""

from functools import partial

import numpy as np

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.rows import Rows, stacked
from orebody.itemsets.dealing import ranked
from orebody.itemsets.passes import Batch, Survey, each_batch, load
from orebody.itemsets.ranking import Ranking, take_census
from orebody.rules.best.index import Index, index_of
from orebody.runtime.job import Job


def sizes_around(survey: Survey, ranking: Ranking, job: Job) -> Longs:
    """By rank, the entries of the baskets that hold an item. A basket counts as two more."""
    sizes = np.zeros(len(ranking.ranks), np.int64)
    work = partial(_sizes_around, len(sizes))
    each_batch(job, "Measuring baskets", work, survey.batches, sizes.__iadd__)
    return sizes[ranking.codes]


def _sizes_around(n_codes: int, batches: list[Batch], job: Job) -> Longs:
    sizes = np.zeros(n_codes, np.int64)
    for rows in map(load, batches):
        job.check()
        lengths = np.diff(rows.starts)
        np.add.at(sizes, rows.codes, np.repeat(lengths + 2, lengths))
    return sizes


def index_around(survey: Survey, ranking: Ranking, anchors: Longs, job: Job) -> Index:
    """An index with the counts of the whole, in which only the anchors have all their holders."""
    is_anchor = np.zeros(len(ranking.ranks), np.bool_)
    is_anchor[ranking.codes[anchors]] = True
    work = partial(_rows_around, is_anchor, ranking.ranks, ranking.n_items)
    rows = stacked(each_batch(job, "Loading baskets", work, survey.batches))
    same, counts = (
        np.arange(ranking.n_items, dtype=np.int32),
        take_census(rows, ranking.n_items, job).counts,
    )
    index = index_of(rows, Ranking(same, counts, same), job)
    return index._replace(counts=ranking.counts, n_baskets=survey.n_baskets)


def _rows_around(
    is_anchor: Bools, ranks: Ints, n_items: int, batches: list[Batch], job: Job
) -> Rows:
    def chosen(rows: Rows) -> Rows:
        job.check()
        places = np.flatnonzero(is_anchor[rows.codes])
        holders = np.flatnonzero(np.diff(np.searchsorted(places, rows.starts)))
        return ranked(rows, holders, ranks, n_items)

    return stacked([chosen(load(batch)) for batch in batches])
