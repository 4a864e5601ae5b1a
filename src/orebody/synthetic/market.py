"""Market baskets by the IBM Quest method of Agrawal and Srikant (1994, section 2.4.3)."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Floats, Ints, Longs
from orebody.data.baskets import Baskets
from orebody.data.errors import InputError, whole_number
from orebody.data.reading import Reading
from orebody.data.rows import Rows, stacked
from orebody.itemsets.ranking import MOST_BASKETS
from orebody.itemsets.sorting import sort_distinct
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.machine import shift_down
from orebody.runtime.resources import Resources
from orebody.runtime.unsafe import Pointer, at, first
from orebody.runtime.vectors import INT_LANES

CORRELATION = 0.5
"""The mean share of a pattern's items that it takes from the pattern before."""

CORRUPTION_MEAN, CORRUPTION_VARIANCE, MOST_CORRUPTION = 0.5, 0.1, 0.99
ITEMS_A_CHUNK = 1 << 20


class _Patterns(NamedTuple):
    """The potentially frequent itemsets, which baskets are made of."""

    rows: Rows
    weights_below: Floats  # rising to 1
    corruption: Floats


class _Scratch(NamedTuple):
    state: Longs  # of the random generator
    picked: Ints
    basket: Ints
    marks: Longs


class Quest:
    """A recipe for baskets. The same arguments give the same baskets on any number of threads."""

    def __init__(
        self, baskets: int, size: float, pattern_size: float, items: int, patterns: int, seed: int
    ) -> None:
        self.n_baskets, self.n_items = (
            whole_number("baskets", baskets),
            whole_number("items", items),
        )
        if max(baskets, items, whole_number("patterns", patterns)) > MOST_BASKETS:
            raise InputError(
                f"The baskets, items and patterns can each be {MOST_BASKETS:,} at most."
            )
        for option, mean in (("size", size), ("pattern_size", pattern_size)):
            if not 1 <= mean <= items:
                raise InputError(f"`{option}=` must be from 1 to the number of items, not {mean}.")
        self._size, self._seed = size, whole_number("seed", seed, least=0)
        self._patterns = _draw_patterns(np.random.default_rng(seed), patterns, pattern_size, items)
        self._step = max(int(ITEMS_A_CHUNK / size), 1)
        self.chunks = range(0, baskets, self._step)

    def chunk(self, start: int) -> Rows:
        """The baskets from one of `chunks` to the next, each in rising order."""
        random = np.random.default_rng([self._seed, 1, start])
        sizes = 1 + random.poisson(self._size - 1, min(self._step, self.n_baskets - start))
        longest = int(np.diff(self._patterns.rows.starts).max())
        rows = Rows(
            np.zeros(len(sizes) + 1, np.int64),
            np.empty(sizes.sum() + longest * len(sizes), np.int32),
        )
        scratch = _Scratch(
            random.integers(2**63, size=1),
            np.empty(longest, np.int32),
            np.empty(sizes.max() + longest + INT_LANES, np.int32),
            np.zeros(self.n_items // 64 + 1, np.int64),
        )
        _fill_baskets(self._patterns, sizes, self.n_items, scratch, rows)
        return Rows(rows.starts, rows.codes[: rows.starts[-1]].copy())


def quest(
    baskets: int = 100_000,
    *,
    size: float = 10,
    pattern_size: float = 4,
    items: int = 1000,
    patterns: int = 2000,
    seed: int = 0,
) -> Baskets:
    """Baskets of the integers below `items`, filled from a weighted stock of patterns.

    The defaults are the recipe that papers call T10I4D100K: `size` is T, the mean size of a
    basket; `pattern_size` is I, the mean size of a pattern; and `baskets` is D.

    >>> len(quest(1000, seed=1))
    1000
    """
    recipe = Quest(baskets, size, pattern_size, items, patterns, seed)
    with Job(Resources(), "Generating") as job:
        rows = stacked(job.map(recipe.chunk, recipe.chunks))
    is_used = np.zeros(items, np.bool_)
    is_used[rows.codes] = True
    codes = (np.cumsum(is_used) - 1).astype(np.int32)[rows.codes]
    reading = Reading(f"Quest T{size:g}I{pattern_size:g}D{baskets}", rows=baskets)
    return Baskets(tuple(np.flatnonzero(is_used).tolist()), Rows(rows.starts, codes), reading)


def _draw_patterns(
    random: np.random.Generator, n: int, mean_size: float, n_items: int
) -> _Patterns:
    sizes = np.minimum(1 + random.poisson(mean_size - 1, n), n_items)
    drawn, before = [], np.zeros(0, np.int64)
    for size, share in zip(
        sizes.tolist(), random.exponential(CORRELATION, n).tolist(), strict=True
    ):
        shared = random.permutation(before)[: round(min(share, 1) * size)]
        fresh = random.choice(n_items, size, replace=False)
        before = np.array([*dict.fromkeys([*shared.tolist(), *fresh.tolist()])][:size])
        drawn.append(before)
    weights = np.cumsum(random.exponential(1, n))
    corruption = random.normal(CORRUPTION_MEAN, CORRUPTION_VARIANCE**0.5, n).clip(
        0, MOST_CORRUPTION
    )
    rows = Rows(np.append(0, np.cumsum(sizes)), np.concatenate(drawn).astype(np.int32))
    return _Patterns(rows, weights / weights[-1], corruption)


@kernel
def _fill_baskets(
    patterns: _Patterns, sizes: Longs, n_items: int, scratch: _Scratch, rows: Rows
) -> None:
    """Add patterns to each basket until it is full.

    One that does not fit goes in anyway half of the time, and else waits for the next basket.
    """
    state, picked, basket = first(scratch.state), first(scratch.picked), first(scratch.basket)
    marks, n_picked = first(scratch.marks), 0
    for row in range(len(sizes)):
        n_offered = n_distinct = 0
        while n_offered < sizes[row]:
            while not n_picked:
                n_picked = _pick(patterns, state, picked)
            if n_offered and n_offered + n_picked > sizes[row] and _uniform(state) < 0.5:
                break
            for j in range(n_picked):
                item = basket[n_distinct] = picked[j]
                n_distinct += ~marks[item >> 6] >> (item & 63) & 1
                marks[item >> 6] |= 1 << (item & 63)
            n_offered, n_picked = n_offered + n_picked, 0
        for j in range(n_distinct):
            marks[basket[j] >> 6] = 0
        sort_distinct(basket, n_distinct, n_items, at(first(rows.codes), rows.starts[row]), marks)
        rows.starts[row + 1] = rows.starts[row] + n_distinct


@step
def _pick(patterns: _Patterns, state: Pointer, picked: Pointer) -> int:
    """Draw a pattern by weight, drop its items for as long as it corrupts, and say what is left."""
    draw, pattern, left = _uniform(state), 0, len(patterns.weights_below)
    while left > 1:
        pattern += (
            left >> 1 if first(patterns.weights_below)[pattern + (left >> 1) - 1] <= draw else 0
        )
        left -= left >> 1
    start = patterns.rows.starts[pattern]
    size = int(patterns.rows.starts[pattern + 1] - start)
    for j in range(size):
        picked[j] = first(patterns.rows.codes)[start + j]
    while size and _uniform(state) < patterns.corruption[pattern]:
        picked[int(_uniform(state) * size)] = picked[size - 1]
        size -= 1
    return size


@step
def _uniform(state: Pointer) -> float:
    """The next number from 0 up to 1, by SplitMix64. Its constants are written as signed words."""
    word = state[0] = state[0] - 0x61C8864680B583EB
    word = (word ^ shift_down(word, 30)) * -0x40A7B892E31B1A47
    word = (word ^ shift_down(word, 27)) * -0x6B2FB644ECCEEE15
    return float(shift_down(word ^ shift_down(word, 31), 11)) / 2**53
