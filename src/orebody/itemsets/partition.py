"""Partition (Savasere, Omiecinski and Navathe, 1995).

An itemset that is frequent in the whole is frequent in at least one part. So phase I mines each
part at its share of the minimum count, and phase II counts the union of what they found.

A part can have vastly more itemsets than the whole: if its rows are alike, or if its threshold is
so low that chance reaches it. So rows are dealt out at random, and when a part still passes its
*allowance*, the parts are made larger. At worst there is one, whose itemsets are the answer.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.prefix_tree import PrefixTree
from orebody.data.rows import Rows, stacked
from orebody.itemsets.counting import count_trie
from orebody.itemsets.eclat.driver import eclat
from orebody.itemsets.occurrences import occurrences_of
from orebody.itemsets.prefix_trees import empty_tree, node_sizes
from orebody.itemsets.query import Query, TooManyError, check_results
from orebody.itemsets.ranking import Census, Ranking, ranking_of, take_census
from orebody.itemsets.shard import scrambled, shard_of
from orebody.itemsets.trie import Trie, blank_trie, tree_of, trie_of, union
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first

N_SHARDS = 4
CANDIDATE_BYTES = 48
"""In a part's tape, tree and trie, and in the union before and after."""

TRUST = 1024
"""A part may have an itemset for each entry, and this many times its threshold squared."""

MOST_ALLOWANCE = 1 << 24


class _Union(NamedTuple):
    """What phase I found, and a row of stats for each part."""

    candidates: Trie
    parts: list[dict[str, int]]


def partition(
    census: Census, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]]:
    """Partition, over shards dealt from baskets that are in memory."""
    rows, n_shards = census.rows, min(N_SHARDS, query.min_count)
    shards = job.run(lambda: deal(rows, n_shards), steps=len(rows.codes))
    return mine_shards(shards, rows.n_rows, ranking, query, job)


def mine_shards(
    shards: Sequence[Rows], n_baskets: int, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]]:
    """Mine shards of any sizes and contents. Only those of one part are asked for at a time."""
    n_parts, n_retries = len(shards), 0
    while n_parts > 1:
        try:
            found = _mine_parts(shards, n_parts, n_baskets, ranking, query, job)
        except TooManyError:
            n_parts, n_retries = (n_parts + 1) // 2, n_retries + 1
            job.begin("Making the parts larger")
            continue
        counts = _count_in_shards(shards, found.candidates, ranking, job)
        frequent = np.flatnonzero(counts >= query.min_count)
        check_results(len(frequent), query.max_results)
        trie = Trie(*(array.take(frequent) for array in found.candidates))
        stats = _stats(found.candidates.sizes, trie.sizes, found.parts, n_retries)
        return tree_of(trie, counts.take(frequent), n_baskets), stats
    census = _load(shards, 0, len(shards), ranking, job)
    tree = _mine_part(census, ranking, query, job)
    sizes = node_sizes(tree)[1:]
    return tree, _stats(sizes, sizes, [_part_row(census, query, tree)], n_retries)


def _mine_parts(
    shards: Sequence[Rows], n_parts: int, n_baskets: int, ranking: Ranking, query: Query, job: Job
) -> _Union:
    """Phase I. Raises TooManyError if a part passes its allowance."""
    candidates, parts = blank_trie(0), []
    for start, stop in pairwise(len(shards) * part // n_parts for part in range(n_parts + 1)):
        census = _load(shards, start, stop, ranking, job)
        min_count = max(-(-query.min_count * census.rows.n_rows // n_baskets), 1)
        trusted = min(TRUST * min_count**2, 2 * (query.max_results or MOST_ALLOWANCE))
        room = job.resources.memory // CANDIDATE_BYTES - candidates.n_nodes
        allowance = min(len(census.rows.codes) + trusted, MOST_ALLOWANCE, max(room, 0))
        local = replace(query, min_count=min_count, max_results=allowance)
        tree = _mine_part(census, ranking, local, job)
        candidates = _united(candidates, tree, job)
        parts.append(_part_row(census, local, tree))
    return _Union(candidates, parts)


def _mine_part(census: Census, ranking: Ranking, query: Query, job: Job) -> PrefixTree:
    """A part's own frequent itemsets, in the ranks of the whole."""
    ranks = np.flatnonzero(census.counts[ranking.codes] >= query.min_count).astype(np.int32)
    if not len(ranks):
        return empty_tree(census.rows.n_rows)
    tree = eclat(census, ranking_of(ranking.codes[ranks], census.counts), query, job).tree()
    if len(ranks) < ranking.n_items:
        tree.items[1:] = ranks.take(tree.items[1:])
    return tree


def _united(candidates: Trie, tree: PrefixTree, job: Job) -> Trie:
    steps = candidates.n_nodes + tree.n_nodes
    return job.run(lambda: union(candidates, trie_of(tree)[0]), steps=steps)


def _count_in_shards(shards: Sequence[Rows], candidates: Trie, ranking: Ranking, job: Job) -> Ints:
    """Phase II."""
    counts = np.zeros(candidates.n_nodes, np.int32)
    job.begin("Counting the parts' itemsets", len(shards) * candidates.n_nodes)
    for j in range(len(shards)):
        shard = shard_of(_load(shards, j, j + 1, ranking, job), ranking, job)
        counts += count_trie(occurrences_of(shard, job), candidates, job)
    return counts


def _load(shards: Sequence[Rows], start: int, stop: int, ranking: Ranking, job: Job) -> Census:
    """The rows of consecutive shards, as one part."""
    rows = shards[start] if stop - start == 1 else stacked(shards[start:stop])
    return take_census(rows, len(ranking.ranks), job)


def deal(rows: Rows, n_shards: int) -> list[Rows]:
    """Shards of nearly equal size. Each run of `n_shards` rows gives one to each, by chance."""
    n_rounds = -(-rows.n_rows // n_shards)
    turns, offsets = scrambled(n_rounds) % n_shards, np.arange(n_rounds) * n_shards
    shards = []
    for shard in range(n_shards):
        chosen = offsets + (turns + shard) % n_shards
        chosen = chosen[chosen < rows.n_rows]
        starts = np.zeros(len(chosen) + 1, np.int64)
        np.cumsum(rows.starts[chosen + 1] - rows.starts[chosen], out=starts[1:])
        shards.append(Rows(starts, np.empty(starts[-1], np.int32)))
        _copy_rows(rows, chosen, shards[-1])
    return shards


@kernel
def _copy_rows(rows: Rows, chosen: Longs, target: Rows) -> None:
    for row in range(len(chosen)):
        shift = rows.starts[chosen[row]] - target.starts[row]
        for j in range(target.starts[row], target.starts[row + 1]):
            first(target.codes)[j] = first(rows.codes)[j + shift]


def _part_row(census: Census, query: Query, tree: PrefixTree) -> dict[str, int]:
    n_baskets, n_itemsets = census.rows.n_rows, tree.n_nodes - 1
    return {"baskets": n_baskets, "min_count": query.min_count, "frequent": n_itemsets}


def _stats(
    candidate_sizes: Ints, frequent_sizes: Ints, parts: list[dict[str, int]], n_retries: int
) -> dict[str, Any]:
    n_candidates = np.bincount(candidate_sizes, minlength=2).tolist()
    n_frequent = np.bincount(frequent_sizes, minlength=len(n_candidates)).tolist()
    n_baskets = sum(part["baskets"] for part in parts)
    levels = [
        {
            "size": size,
            "candidates": n_candidates[size],
            "frequent": n_frequent[size],
            "baskets_left": n_baskets,
        }
        for size in range(1, len(n_candidates))
    ]
    passes = 2 if len(parts) > 1 else 1
    return {"passes": passes, "retries": n_retries, "parts": parts, "levels": levels}
