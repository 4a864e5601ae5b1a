"""Partition (Savasere, Omiecinski and Navathe, 1995).

An itemset that is frequent in the whole is frequent in at least one part. So phase I mines each
part at its share of the minimum count, and phase II counts the union of what they found. It leaves
out what every part found, whose count is known, and what could not be frequent even if it just
missed the threshold of every part that did not find it.

A part can have vastly more itemsets than the whole: if its rows are alike, or if its threshold is
so low that chance reaches it. So rows are dealt out at random, and a part has an *allowance*.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.prefix_tree import PrefixTree
from orebody.itemsets.counting import wanted_in
from orebody.itemsets.dealing import deal
from orebody.itemsets.eclat.driver import eclat, eclat_of_ranks
from orebody.itemsets.eclat.root import build_root
from orebody.itemsets.passes import Batch, count_in, load
from orebody.itemsets.prefix_trees import node_sizes, only
from orebody.itemsets.query import Query, TooManyError, check_results, check_room
from orebody.itemsets.ranking import Census, Ranking, take_census
from orebody.itemsets.trie import Trie, blank_trie, tree_of, trie_of, union
from orebody.runtime.job import Job
from orebody.runtime.spread import spread

N_PARTS = 4
CANDIDATE_BYTES = 200
"""In a part's tape, tree and trie, and in the union before and after, beside the part's rows."""

TRUST = 1024
"""A part may have an itemset for each entry, and this many times its threshold squared."""

MOST_ALLOWANCE = 1 << 24


class Found(NamedTuple):
    """The itemsets of some parts, and a row of stats for each part."""

    candidates: Trie
    excess: Ints  # over those parts that found it: its count, less the most that they would miss
    n_finders: Ints
    parts: list[dict[str, int]]


def partition(
    census: Census, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]]:
    """Partition in memory. If a part passes its allowance, the parts are made larger."""
    rows, n_parts, n_retries = census.rows, min(N_PARTS, query.min_count), 0
    while n_parts > 1:
        dealt = partial(deal, rows, n_parts, ranking.ranks, ranking.n_items)
        parts = job.run(dealt, steps=len(rows.codes))
        if (found := mine_parts(parts, rows.n_rows, ranking.n_items, query, job)) is not None:
            tree, stats = count_union(found, parts, ranking.n_items, query, job)
            return tree, stats | {"retries": n_retries}
        n_parts, n_retries = (n_parts + 1) // 2, n_retries + 1
    tree = eclat(census, ranking, query, job).tree()
    sizes, part = node_sizes(tree)[1:], _part_row(rows.n_rows, query.min_count, tree)
    return tree, _stats(sizes, sizes, [part], 1) | {"retries": n_retries}


def mine_parts(
    parts: Sequence[Batch],
    n_baskets: int,
    n_items: int,
    query: Query,
    job: Job,
    lower: Callable[[int], int] = int,
) -> Found | None:
    """Phase I, on rows of ranks, at thresholds that one may `lower`. None past an allowance."""
    whole = Found(blank_trie(0), np.zeros(0, np.int32), np.zeros(0, np.int32), [])

    def add(found: Found) -> dict[str, int]:
        nonlocal whole
        whole = job.run(lambda: _united(whole, found), steps=len(whole.excess) + len(found.excess))
        check_room(whole.candidates.n_nodes, job.resources, CANDIDATE_BYTES)
        return found.parts[0]

    work = partial(_mine_part, n_baskets, n_items, query, lower)
    try:
        rows = spread(job, "Mining the parts", work, parts, add)
    except TooManyError:
        return None
    return whole._replace(parts=rows)


def _mine_part(
    n_baskets: int, n_items: int, query: Query, lower: Callable[[int], int], part: Batch, job: Job
) -> Found:
    census = take_census(load(part), n_items, job)
    min_count = lower(max(-(-query.min_count * census.n_baskets // n_baskets), 1))
    trusted = min(TRUST * min_count**2, 2 * (query.max_results or MOST_ALLOWANCE))
    room = min(job.resources.memory // CANDIDATE_BYTES, MOST_ALLOWANCE)
    allowance = min(census.rows.n_entries + trusted, room)
    own = replace(query, min_count=min_count, max_results=allowance)
    tree, _ = eclat_of_ranks(
        census.counts, partial(build_root, census, query=own, job=job), own, job
    )
    trie, places = trie_of(tree)
    excess = np.empty(trie.n_nodes, np.int32)
    excess[places] = tree.counts[1:] - (min_count - 1)
    return Found(trie, excess, np.ones_like(excess), [_part_row(census.n_baskets, min_count, tree)])


def _united(one: Found, other: Found) -> Found:
    candidates, *places = union(one.candidates, other.candidates)
    excess, n_finders = np.zeros((2, candidates.n_nodes), np.int32)
    for found, own in zip((one, other), places, strict=True):
        excess[own] += found.excess
        n_finders[own] += found.n_finders
    return Found(candidates, excess, n_finders, [])


def count_union(
    found: Found, parts: Sequence[Batch], n_items: int, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]]:
    """Phase II. A candidate's count starts as the most that it could be."""
    n_baskets = sum(part["baskets"] for part in found.parts)
    bounds = found.excess + sum(part["min_count"] - 1 for part in found.parts)
    tree = tree_of(found.candidates, bounds, n_baskets)
    doubtful = np.append(False, (bounds >= query.min_count) & (found.n_finders < len(parts)))
    if doubtful.any():
        asked = only(tree, doubtful)
        wanted, places = wanted_in(asked, np.arange(n_items, dtype=np.int32), job)
        counts = count_in(parts, n_items, wanted, job)[places]
        tree.counts[doubtful] = counts[np.flatnonzero(asked.counts[1:])]
    frequent = tree.counts >= query.min_count
    sizes = found.candidates.sizes
    check_results(int(frequent[1:].sum()), query.max_results)
    stats = _stats(sizes, sizes[frequent[1:]], found.parts, 1 + bool(doubtful.any()))
    return only(tree, frequent), stats


def _part_row(n_baskets: int, min_count: int, tree: PrefixTree) -> dict[str, int]:
    return {"baskets": n_baskets, "min_count": min_count, "frequent": tree.n_nodes - 1}


def _stats(
    candidate_sizes: Ints, frequent_sizes: Ints, parts: list[dict[str, int]], n_passes: int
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
    return {"passes": n_passes, "parts": parts, "levels": levels}
