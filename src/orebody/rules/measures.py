"""Measures of a rule X => Y, each worked out from its counts. docs/best-rules.md explains them.

Division follows IEEE 754: 0 / 0 is NaN, which stands for undefined, and 1 / 0 is infinite.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Floats
from orebody.rules.contingency import fill_g_statistic, fill_log_fisher_p

_Z_95 = 1.6448536269514722
"""The normal deviate that is passed one time in twenty."""


class Counts(NamedTuple):
    """The numbers of baskets that hold X and Y, X, and Y, and of all baskets."""

    both: Floats
    x: Floats
    y: Floats
    n: float

    @property
    def x_only(self) -> Floats:
        return self.x - self.both

    @property
    def y_only(self) -> Floats:
        return self.y - self.both

    @property
    def either(self) -> Floats:
        return self.x + self.y - self.both

    @property
    def neither(self) -> Floats:
        return self.n - self.either

    @property
    def excess(self) -> Floats:
        """n times the amount by which `both` is above what independence would give."""
        return self.both * self.n - self.x * self.y

    @property
    def margins(self) -> Floats:
        """The product of the table's four margins."""
        return (self.x * (self.n - self.x)) * (self.y * (self.n - self.y))


def _compiled(fill: Callable[..., None], c: Counts) -> Floats:
    out = np.empty(len(c.both))
    fill(c.both, c.x, c.y, int(c.n), out)
    return out


def log_fisher_p(c: Counts) -> Floats:
    """The log of the one-sided p, which stays finite where p itself is too small for a float."""
    return _compiled(fill_log_fisher_p, c)


def _lift_lower_bound(c: Counts) -> Floats:
    """Wilson's lower limit of the confidence, as a lift."""
    spread = _Z_95 * np.sqrt(c.both * c.x_only / c.x + _Z_95**2 / 4)
    least_confidence = c.both**2 / (c.x * (c.both + _Z_95**2 / 2 + spread))
    bound: Floats = least_confidence * c.n / c.y
    return bound


COUNTS: dict[str, Callable[[Counts], Floats]] = {
    "count": lambda c: c.both,
    "antecedent_count": lambda c: c.x,
    "consequent_count": lambda c: c.y,
    "both": lambda c: c.both,
    "antecedent_only": lambda c: c.x_only,
    "consequent_only": lambda c: c.y_only,
    "neither": lambda c: c.neither,
}

MEASURES: dict[str, Callable[[Counts], NDArray[Any]]] = {
    "support": lambda c: c.both / c.n,
    "confidence": lambda c: c.both / c.x,
    "lift": lambda c: c.both * c.n / (c.x * c.y),
    "leverage": lambda c: c.excess / (c.n * c.n),
    "conviction": lambda c: c.x * (c.n - c.y) / (c.n * c.x_only),
    "coverage": lambda c: c.x / c.n,
    "jaccard": lambda c: c.both / c.either,
    "cosine": lambda c: c.both / np.sqrt(c.x * c.y),
    "kulczynski": lambda c: (c.both / c.x + c.both / c.y) / 2,
    "imbalance_ratio": lambda c: np.abs(c.x - c.y) / c.either,
    "zhang": lambda c: c.excess / np.maximum(c.both * (c.n - c.x), c.x * c.y_only),
    "certainty": lambda c: c.excess / (c.x * (c.n - c.y)),
    "odds_ratio": lambda c: c.both * c.neither / (c.x_only * c.y_only),
    "phi": lambda c: c.excess / np.sqrt(c.margins),
    "chi_squared": lambda c: c.n * c.excess**2 / c.margins,
    "g_statistic": lambda c: _compiled(fill_g_statistic, c),
    "lift_lower_bound": _lift_lower_bound,
    "fisher_p": lambda c: np.exp(log_fisher_p(c)),
}
MEASURES["fisher_p_greater"] = MEASURES["fisher_p"]


def measure(name: str, counts: Counts) -> NDArray[Any]:
    """One of `COUNTS`, as integers, or one of `MEASURES`."""
    if name in COUNTS:
        return COUNTS[name](counts).astype(np.int64)
    with np.errstate(divide="ignore", invalid="ignore", under="ignore"):
        return MEASURES[name](counts)
