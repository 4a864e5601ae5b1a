"""The plot of rules by support and confidence. Places are percentages, so it fits any width."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from orebody.results.rules import Rule

MOST_TICKS = 6
LOGARITHMIC_FROM = 8
"""The ratio of the greatest support to the least from which a linear axis would crowd them."""


class Tick(NamedTuple):
    at: float
    text: str


class Dot(NamedTuple):
    """The rule in a row of the table. `heat` is its lift, from 0 for the least to 100."""

    row: int
    x: float
    y: float
    heat: int


class Plot(NamedTuple):
    dots: list[Dot]
    across: list[Tick]
    up: list[Tick]
    is_logarithmic: bool
    lifts: tuple[float, float]


def plot(rules: Sequence["Rule"]) -> Plot | None:
    """The plot of the rules that hold in some basket, with the highest lifts drawn last."""
    rows = sorted((row for row, r in enumerate(rules) if r.count), key=lambda row: rules[row].lift)
    if not rows:
        return None
    supports = [rules[row].support for row in rows]
    is_logarithmic = max(supports) >= LOGARITHMIC_FROM * min(supports)
    across = (_decades if is_logarithmic else _steps)(min(supports), max(supports))
    confidences = [rules[row].confidence for row in rows]
    up = _steps(min(confidences), max(confidences))
    lifts = rules[rows[0]].lift, rules[rows[-1]].lift
    x = _scale(across[0], across[-1], math.log if is_logarithmic else float)
    y, heat = _scale(up[-1], up[0], float), _scale(*lifts, math.log)
    dots = [
        Dot(row, x(rules[row].support), y(rules[row].confidence), round(heat(rules[row].lift)))
        for row in rows
    ]
    return Plot(dots, _ticks(across, x), _ticks(up, y), is_logarithmic, lifts)


def _scale(first: float, last: float, warp: Callable[[float], float]) -> Callable[[float], float]:
    start, span = warp(first), warp(last) - warp(first)
    return lambda value: abs(round(100 * (warp(value) - start) / span, 1)) if span else 100


def _ticks(shares: list[float], scale: Callable[[float], float]) -> list[Tick]:
    return [
        Tick(scale(share), f"{100 * share:.8f}".rstrip("0").rstrip(".") + "%") for share in shares
    ]


def _round_shares(factors: Sequence[int]) -> list[float]:
    return [factor / 10**power for power in range(10, 0, -1) for factor in factors] + [1.0]


def _steps(least: float, most: float) -> list[float]:
    """Evenly spaced round shares around a range.

    >>> _steps(0.52, 0.93)
    [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    """
    least = min(least, 0.95 * most)
    for step in _round_shares([1, 2, 5]):
        first, last = math.floor(round(least / step, 9)), math.ceil(round(most / step, 9))
        if last - first < MOST_TICKS:
            break
    return [round(step * multiple, 10) for multiple in range(first, last + 1)]


def _decades(least: float, most: float) -> list[float]:
    """Round shares around a range, for a logarithmic axis.

    >>> _decades(0.0012, 0.08)
    [0.001, 0.003, 0.01, 0.03, 0.1]
    """
    for factors in ([1, 2, 5], [1, 3], [1]):
        shares = _round_shares(factors)
        first = max(share for share in shares if share <= least)
        last = min(share for share in shares if share >= most)
        if len(ticks := [share for share in shares if first <= share <= last]) <= MOST_TICKS:
            break
    return ticks
