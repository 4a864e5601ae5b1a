"""The G statistic and Fisher's exact test of a 2x2 table, in compiled code.

A table's probability is written as exp(-G / 2) times what Stirling's formula leaves of nine
factorials. No large logarithms cancel, so p keeps its digits for any number of baskets.
"""

from math import exp, lgamma, log, log1p, pi
from typing import NamedTuple

from orebody.data.arrays import Floats
from orebody.runtime.kernel import kernel, step, subkernel

_SERIES_FROM = 30
_NEGLIGIBLE = 1e-17


class Table(NamedTuple):
    """The numbers of baskets that hold X and Y, X, and Y, and of all baskets."""

    both: int
    x: int
    y: int
    n: int


@step
def excess(table: Table) -> int:
    """n times the amount by which `both` is above what independence would give."""
    return table.both * table.n - table.x * table.y


@subkernel
def g_statistic(table: Table) -> float:
    """Twice the sum of observed * log(observed / expected). Swapping X and Y changes no bit."""
    both, x, y, n = table
    above = excess(table)
    agreeing = _term(both, above, x * y) + _term(n - x - y + both, above, (n - x) * (n - y))
    differing = _term(x - both, -above, x * (n - y)) + _term(y - both, -above, y * (n - x))
    return max(2 * (agreeing + differing), 0.0)


@step
def _term(observed: int, above: int, expected: int) -> float:
    return observed * log1p(above / expected) if observed else 0.0


@subkernel
def _stirling_rest(k: int) -> float:
    """log(k!) - k log(k) + k."""
    if k < _SERIES_FROM:
        return lgamma(k + 1.0) - k * log(max(k, 1)) + k
    r = 1 / (k * k)
    return 0.5 * log(2 * pi * k) + (1 / 12 - (1 / 360 - (1 / 1260 - r / 1680) * r) * r) / k


@subkernel
def _log_probability(table: Table) -> float:
    """Of just this table, among those with its margins."""
    both, x, y, n = table
    total = -g_statistic(table) / 2 - _stirling_rest(n)
    for margin in (x, n - x, y, n - y):
        total += _stirling_rest(margin)
    for cell in (both, x - both, y - both, n - x - y + both):
        total -= _stirling_rest(cell)
    return total


@step
def _next_ratio(table: Table, both: int) -> float:
    """The probability of `both + 1` over that of `both`. It falls as `both` rises."""
    neither = table.n - table.x - table.y + both
    return (table.x - both) * (table.y - both) / ((both + 1) * (neither + 1))


@subkernel
def _log_tail(table: Table) -> float:
    """The log of Fisher's p, for a table with an excess."""
    both, term, total = table.both, 1.0, 1.0
    while term > _NEGLIGIBLE:
        term *= _next_ratio(table, both)
        both, total = both + 1, total + term
    return _log_probability(table) + log(total)


@subkernel
def tail_is_within(table: Table, log_critical: float) -> bool:
    """Whether a table with an excess has a p of at most the critical value."""
    first_term = _log_probability(table)
    if first_term > log_critical:
        return False
    geometric_bound = first_term - log1p(-_next_ratio(table, table.both))
    return geometric_bound <= log_critical or _log_tail(table) <= log_critical


@step
def _log_fisher_p(table: Table) -> float:
    both, x, y, n = table
    if both == max(x + y - n, 0):
        return 0.0
    if excess(table) > 0:
        return _log_tail(table)
    return log1p(-exp(_log_tail(Table(x - both + 1, x, n - y, n))))


@kernel
def fill_log_fisher_p(both: Floats, x: Floats, y: Floats, n: int, out: Floats) -> None:
    """The log of the chance of `both` or more, were X and Y independent."""
    for j in range(len(out)):
        out[j] = _log_fisher_p(Table(int(both[j]), int(x[j]), int(y[j]), n))


@kernel
def fill_g_statistic(both: Floats, x: Floats, y: Floats, n: int, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = g_statistic(Table(int(both[j]), int(x[j]), int(y[j]), n))
