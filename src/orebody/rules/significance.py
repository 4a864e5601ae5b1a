"""How many tests a rule's p-value has to allow for."""

from math import comb, log
from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Floats, Ints
from orebody.data.errors import InputError

ROUNDING = 1e-9
"""Lets a p that equals the critical value pass, however its logarithm was rounded."""


class Multiplicity(NamedTuple):
    """Where rules came from: a search among `n_items`, or `n_rules` chosen on other baskets."""

    n_items: int | None = None
    n_rules: int | None = None

    def log_factors(self, n_left: Ints, n_right: Ints) -> Floats:
        """The log of what each rule's p is multiplied by, from the sizes of its sides."""
        if self.n_rules is not None:
            return np.full(len(n_left), log(max(self.n_rules, 1)))
        if self.n_items is None:
            raise InputError(
                "An adjusted p allows for every item of the baskets, and these rules come from "
                "saved itemsets. Give those their baskets: orebody.load(path, baskets=...)."
            )
        shapes, places = np.unique(n_left.astype(np.int64) << 32 | n_right, return_inverse=True)
        factors = [log_layer(self.n_items, *divmod(shape, 1 << 32)) for shape in shapes.tolist()]
        return np.array(factors, float)[places]


def log_layer(n_items: int, n_left: int, n_right: int = 1) -> float:
    """The log of the number of rules of one shape, over the share of alpha that the shape gets.

    Each further item halves the share, so no limit on size has to be fixed beforehand.

    >>> round(float(np.exp(log_layer(10, 2))))  # 2**2 * 10 * comb(9, 2)
    1440
    """
    n_rules = comb(n_items, n_right) * comb(max(n_items - n_right, 0), n_left)
    return log(max(n_rules, 1) << n_left + n_right - 1)
