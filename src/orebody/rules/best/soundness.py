"""What a rule must reach to be sound and to matter, and how kernels hand such rules back."""

from math import lgamma, log
from typing import NamedTuple

from orebody.data.arrays import Bools, Longs
from orebody.rules.contingency import Table, excess, g_statistic, tail_is_within
from orebody.rules.significance import ROUNDING, log_layer
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, at, first

SCORE, BOTH, X_COUNT, Y, X = range(5)
"""The columns of a table of rules. The antecedent's items go from X to the end."""

NEVER = 2**62
SCORE_UNITS = 1e6
"""A score is the G statistic in whole millionths, so that rounding errors break no tie."""


class Level(NamedTuple):
    """The test of the rules with one size of antecedent."""

    log_critical: float
    least_chi_squared: float  # no table below it can pass
    is_last: bool  # otherwise sound rules are wanted whatever their scores, to be extended
    may_lead: Bools  # by item: whether it may be in an antecedent


class Bar(NamedTuple):
    """What a rule must reach to enter the board, or to lead to one that does."""

    score: int
    needs: Longs  # by consequent: the least count, or NEVER
    least: int  # of those


class Found(NamedTuple):
    """A table that a kernel adds rows to. Those that do not fit are only counted."""

    rows: Longs
    n_rows: Longs


def level_of(
    n_left: int, n_items: int, n_baskets: int, alpha: float, is_last: bool, may_lead: Bools
) -> Level:
    """p is at least exp(-G / 2) / 2n, and G / 2 is at most chi-squared."""
    log_critical = log(alpha) - log_layer(n_items, n_left) + ROUNDING
    return Level(log_critical, max(-log_critical - log(2 * n_baskets), 0.0), is_last, may_lead)


def least_significant_count(level: Level, n_baskets: int) -> int:
    """A count a can have no p below 1 / C(n, a)."""
    for count in range(1, n_baskets // 2 + 1):
        log_ways = lgamma(n_baskets + 1) - lgamma(count + 1) - lgamma(n_baskets - count + 1)
        if log_ways + 1e-3 >= -level.log_critical:
            return count
    return NEVER


@step
def score_of(table: Table) -> int:
    return int(g_statistic(table) * SCORE_UNITS + 0.5)


@step
def is_significant(table: Table, level: Level) -> bool:
    """Whether X makes Y likelier, by Fisher's test. Most tables fail before any logarithm."""
    _, x, y, n = table
    above, margins = float(excess(table)), float(x * (n - x)) * float(y * (n - y))
    if above * abs(above) * n <= level.least_chi_squared * margins:
        return False
    return tail_is_within(table, level.log_critical)


@step
def new_row(found: Found) -> Pointer:
    """Room for one more row. The last row of the table takes all that do not fit."""
    place = min(found.n_rows[0], len(found.rows) - 1)
    found.n_rows[0] += 1
    row: Pointer = at(first(found.rows), place * found.rows.shape[1])
    return row


@step
def add_rule(found: Found, score: int, table: Table, y: int) -> Pointer:
    """Add a rule, and return where its antecedent goes."""
    row = new_row(found)
    row[SCORE], row[BOTH], row[X_COUNT], row[Y] = score, table.both, table.x, y
    antecedent: Pointer = at(row, X)
    return antecedent


@kernel
def fill_needs(counts: Longs, n_baskets: int, score: int, needs: Longs) -> None:
    """For each count of a consequent, the least count with which a rule could reach a score."""
    for j in range(len(counts)):
        low, high = 1, counts[j] + 1
        while low < high:
            middle = (low + high) >> 1
            reaches = score_of(Table(middle, middle, counts[j], n_baskets)) + 1 >= score
            low, high = (low, middle) if reaches else (middle + 1, high)
        needs[j] = low
