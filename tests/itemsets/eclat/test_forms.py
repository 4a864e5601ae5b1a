"""Each form of the conditional database, on data of a shape that leads the search to it."""

from functools import cache

import numpy as np
import pytest

import orebody
from orebody.itemsets.eclat import driver
from orebody.itemsets.eclat.root import build_root
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import rank_items, take_census
from orebody.runtime import job
from orebody.runtime.resources import Resources
from tests.naive import itemsets as naive
from tests.naive.itemsets import as_dict, random_baskets


def sparse(seed, n_rows, n_items, size):
    random = np.random.default_rng(seed)
    return [{*(n_items * random.random(size) ** 2).astype(int).tolist()} for _ in range(n_rows)]


def with_giants(seed):
    random = np.random.default_rng(seed)
    giants = [random.choice(1500, 1100, replace=False).tolist() for _ in range(4)]
    return sparse(seed, 4000, 1500, 5) + giants


def with_a_hub(seed, n_rows=30_000, n_items=9000):
    """The rare item 0 has many rows, of many rare items, so its database stays in lists."""
    rows = [{1 + item for item in row} for row in sparse(seed, n_rows, n_items, 3)]
    return (
        [row | {0} for row in rows[: n_rows // 4]]
        + rows[n_rows // 4 :]
        + [{1, 2, 3}] * (n_rows // 4)
    )


def with_a_loner(seed):
    """Where item 99 is, item 0 is in every row that is not empty, yet it is not perfect."""
    dense = [{0, *(1 + item for item in row)} for row in random_baskets(seed, 900, [0.9] * 7)]
    return (
        [row | {99} for row in dense[:200]]
        + dense[200:]
        + [{99}] * 5
        + [{100 + j} for j in range(70)] * 30
    )


SHAPES = {
    "deep masks": (lambda: random_baskets(1, 300, [0.8] * 18, 2), 105),
    "64 items": (lambda: random_baskets(2, 60, [0.3] * 60, 4) * 40, 200),
    "shallow bitmaps": (lambda: random_baskets(3, 1500, [0.25] * 40, 3), 25),
    "bitmaps to masks": (lambda: random_baskets(4, 700, [0.85] * 9 + [0.15] * 70), 65),
    "one word": (lambda: random_baskets(5, 50, [0.15] * 150, 5), 4),
    "lists": (lambda: sparse(6, 6000, 2500, 7), 3),
    "few rows of many items": (lambda: sparse(7, 3000, 60_000, 9) * 2, 3),
    "long rows": (lambda: sparse(8, 900, 8000, 70), 5),
    "giants": (lambda: with_giants(9), 7),
    "weighted lists": (lambda: [row for row in with_a_hub(11, 3000, 400) for _ in range(9)], 25),
    "empty masks": (lambda: with_a_loner(12), 30),
    "nested lists": (lambda: with_a_hub(10), 3),
}


@cache
def shape(name):
    make, min_count = SHAPES[name]
    rows = make()
    return rows, orebody.read_baskets(rows), min_count


@cache
def by_levels(name):
    """All frequent itemsets, by counting the extensions in each one's own rows."""
    rows, _, min_count = shape(name)
    found, pending = {}, [(frozenset(), [sorted(row) for row in rows])]
    while pending:
        items, tails = pending.pop()
        holders = {}
        for tail in tails:
            for j, item in enumerate(tail):
                holders.setdefault(item, []).append((tail, j))
        kept = {item for item, held in holders.items() if len(held) >= min_count}
        for item in kept:
            found[items | {item}] = len(holders[item])
            pending.append(
                (items | {item}, [[*filter(kept.__contains__, t[:j])] for t, j in holders[item]])
            )
    return found


def allow_merging(monkeypatch, name):
    least = 0 if name == "weighted lists" else 10**9
    monkeypatch.setattr("orebody.itemsets.eclat.root.LEAST_ENTRIES_TO_MERGE", least)


@pytest.fixture
def expected(monkeypatch, name):
    allow_merging(monkeypatch, name)
    monkeypatch.setattr(naive, "frequent", lambda *_: by_levels(name))
    monkeypatch.setattr(job, "STEPS_WORTH_A_THREAD", 100)
    monkeypatch.setattr("orebody.itemsets.ranking.STEPS_WORTH_A_THREAD", 100)
    return lambda **options: naive.itemsets(shape(name)[0], **options)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("kind", ["all", "closed", "maximal", "generators"])
def test_each_shape_gives_the_itemsets_of_the_definition(name, kind, expected):
    _, baskets, min_count = shape(name)
    for sizes in ({}, {"min_size": 2, "max_size": 3}):
        wanted = expected(kind=kind, **sizes)
        assert wanted or sizes
        options = {"min_count": min_count, "kind": kind, **sizes}
        assert as_dict(orebody.mine_itemsets(baskets, threads=3, **options)) == wanted
        assert orebody.count_itemsets(baskets, threads=1, **options) == len(wanted)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("kind", ["all", "closed", "generators"])
def test_each_shape_gives_its_most_frequent_itemsets(name, kind, expected):
    for options in ({"top": 150}, {"top": 9, "min_size": 2}):
        found = orebody.mine_itemsets(shape(name)[1], kind=kind, threads=2, **options)
        assert found.min_count >= shape(name)[2]
        assert as_dict(found) == expected(kind=kind, **options)


def test_the_shapes_start_in_every_form(monkeypatch):
    forms = set()
    for name in SHAPES:
        allow_merging(monkeypatch, name)
        _, baskets, min_count = shape(name)
        with job.Job(Resources(1), "") as running:
            census = take_census(baskets.rows, len(baskets.items), running)
            root = build_root(
                census, rank_items(census.counts, min_count), Query(min_count), running
            )
        forms.add(
            (len(root.masks) > 0, root.n_head > 0, len(root.entries) > 0, len(root.weights) > 0)
        )
    assert forms == {(1, 0, 0, 1), (0, 1, 0, 0), (0, 1, 1, 0), (0, 0, 1, 1)}


@pytest.mark.parametrize("name", ["deep masks", "lists"])
def test_a_search_that_runs_out_of_room_starts_again_with_more(name, expected, monkeypatch):
    monkeypatch.setattr(driver, "FIRST_ROOM", 256)
    monkeypatch.setattr(driver, "LEAST_ARENA", 256)
    _, baskets, min_count = shape(name)
    assert as_dict(orebody.mine_itemsets(baskets, min_count=min_count)) == expected()
    assert orebody.count_itemsets(baskets, min_count=min_count) == len(expected())
