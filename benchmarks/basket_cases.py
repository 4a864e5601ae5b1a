"""The baskets that the itemset suites run on, and the peers' best calls."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

import orebody
from benchmarks.harness import Run, note
from orebody.data.baskets import Baskets
from orebody.synthetic import quest


@dataclass
class Case:
    """Baskets and a threshold. `known` has the number of itemsets of each kind, if it is known."""

    data_name: str
    make: Callable[[], Baskets]
    min_count: int
    group: str
    known: dict[str, int] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.data_name} at {self.min_count:,}"

    @cached_property
    def baskets(self) -> Baskets:
        return self.make()

    @cached_property
    def lists(self) -> list[list[int]]:
        """For pyfim, which leaves out what is in every basket unless one is empty."""
        codes = self.baskets.rows.codes.tolist()
        return [
            codes[start:stop] for start, stop in pairwise(self.baskets.rows.starts.tolist())
        ] + [[]]

    @cached_property
    def matrix(self) -> Any:
        """For rusket."""
        from scipy.sparse import csr_matrix

        starts, codes = self.baskets.rows
        return csr_matrix(
            (np.ones(len(codes), np.uint8), codes, starts), copy=True
        ).sorted_indices()

    def pyfim_calls(self, **options: Any) -> list[Callable[[], Any]]:
        """Its best call for dense data, and its best for sparse."""
        import fim

        miners = partial(fim.fpgrowth, algo="c"), partial(fim.eclat, algo="o")
        return [partial(miner, self.lists, supp=-self.min_count, **options) for miner in miners]

    def rusket_itemsets(self) -> Any:
        import rusket

        support = (self.min_count - 0.5) / len(self.baskets)
        return rusket.mine(self.matrix, min_support=support, method="fpgrowth", use_colnames=False)


def _of_flags(flags: Any) -> Baskets:
    return orebody.read_baskets(np.asarray(flags, np.bool_))


def survey() -> Baskets:
    """Thirty questions of three answers, from five kinds of people: dense, with long patterns."""
    random = np.random.default_rng(1)
    usual = random.choice(3, (5, 30), p=[0.75, 0.2, 0.05])[random.integers(5, size=40_000)]
    answers = np.where(
        random.random(usual.shape) < 0.15, random.integers(3, size=usual.shape), usual
    )
    return _of_flags(np.eye(3)[answers].reshape(len(answers), -1))


def coin_flips() -> Baskets:
    """Dense, with no structure to lean on."""
    return _of_flags(np.random.default_rng(2).random((30_000, 100)) < 0.3)


def long_tail() -> Baskets:
    """Documents over a Zipf vocabulary."""
    random = np.random.default_rng(3)
    words = np.split(
        random.zipf(1.3, 1_500_000) % 50_000, np.sort(random.integers(1_500_000, size=80_000))
    )
    return orebody.read_baskets([document.tolist() for document in words if len(document)])


def repeats() -> Baskets:
    """A million rows, of which 2,000 are distinct."""
    distinct = quest(2000, size=12, items=400, seed=4).rows
    rows = [row.tolist() for row in np.split(distinct.codes, distinct.starts[1:-1])]
    return orebody.read_baskets(
        [rows[j] for j in np.random.default_rng(4).integers(2000, size=10**6)]
    )


def wide() -> Baskets:
    """100 samples by 60,000 genes."""
    return _of_flags(np.random.default_rng(0).random((100, 60_000)) < 0.1)


def giants() -> Baskets:
    """Thirty baskets of 20,000 items, among 200,000 of about ten."""
    random = np.random.default_rng(0)
    rows = [
        (30_000 * random.random(size) ** 2).astype(int) for size in 1 + random.poisson(9, 200_000)
    ]
    rows += [random.choice(30_000, 20_000, replace=False) for _ in range(30)]
    return orebody.read_baskets([rows[j].tolist() for j in random.permutation(len(rows))])


def clicks() -> Baskets:
    """Visits that wander from page to nearby page, from a few popular entrances."""
    random = np.random.default_rng(7)
    entrances = (5000 * random.random((150_000, 1)) ** 3).astype(int)
    pages = entrances + random.integers(-3, 5, (len(entrances), 25)).cumsum(axis=1)
    lengths = random.geometric(0.2, len(pages))
    return orebody.read_baskets(
        [visit[:n] for visit, n in zip(pages.tolist(), lengths, strict=True)]
    )


def census() -> Baskets:
    """Twenty skewed columns of six values, each partly decided by an earlier one."""
    random, columns = np.random.default_rng(8), []
    for j in range(20):
        values = np.minimum(random.geometric(0.55, 120_000) - 1, 5)
        earlier = columns[random.integers(j)] if j else values
        columns.append(np.where(random.random(len(values)) < 0.4, earlier // 2, values))
    return _of_flags(np.eye(6)[np.transpose(columns)].reshape(len(values), -1))


GENERATED = [
    ("T5I2D500K", partial(quest, 500_000, size=5, pattern_size=2, seed=1), 25),
    ("T15I6D200K", partial(quest, 200_000, size=15, pattern_size=6, items=3000, seed=2), 200),
    ("T25I8D50K", partial(quest, 50_000, size=25, pattern_size=8, items=500, seed=3), 200),
    ("survey", survey, 7000),
    ("coin flips", coin_flips, 500),
    ("long tail", long_tail, 150),
    ("repeats", repeats, 1800),
]
UNTUNED = [
    ("T20I6D100K", partial(quest, 100_000, size=20, pattern_size=6, items=2000, seed=5), 100),
    (
        "T8I3D1M",
        partial(quest, 10**6, size=8, pattern_size=3, items=20_000, patterns=10_000, seed=6),
        60,
    ),
    ("clicks", clicks, 30),
    ("census", census, 2400),
]
HARD = [("wide", wide, 9), ("giants", giants, 45)]


def cases(run: Run, *, hard: bool = False, untuned: bool = False) -> Iterator[Case]:
    """The cases of the folder's counts.csv, if there is a folder; then the generated ones.

    counts.csv has the columns `dataset` and `min_count`, and may have `all`, `closed` and
    `maximal`. A data set is the file of that name, with any suffix.
    """
    for case in _all_cases(run, hard, untuned):
        if run.only in f"{case.group} {case.name}":
            note(case.name)
            yield case


def _all_cases(run: Run, hard: bool, untuned: bool) -> Iterator[Case]:
    if run.data:
        with (run.data / "counts.csv").open() as file:
            for row in csv.DictReader(file):
                name, min_count = row.pop("dataset"), int(row.pop("min_count"))
                read = partial(orebody.read_baskets, min(run.data.glob(f"{name}.*")))
                yield Case(name, read, min_count, "given", {k: int(n) for k, n in row.items()})
    yield from (Case(*recipe, "generated") for recipe in GENERATED)
    yield from (Case(*recipe, "untuned") for recipe in (UNTUNED if untuned else ()))
    yield from (Case(*recipe, "hard") for recipe in (HARD if hard else ()))
