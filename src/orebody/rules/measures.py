"""Measures of a rule X => Y, each worked out from its counts."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from orebody.data.arrays import Floats


class Counts(NamedTuple):
    """The numbers of baskets that hold X and Y, X, and Y, and of all baskets."""

    both: Floats
    x: Floats
    y: Floats
    n: float


MEASURES: dict[str, Callable[[Counts], NDArray[Any]]] = {
    "support": lambda c: c.both / c.n,
    "confidence": lambda c: c.both / c.x,
    "lift": lambda c: c.both * c.n / (c.x * c.y),
    "leverage": lambda c: (c.both * c.n - c.x * c.y) / (c.n * c.n),
}
