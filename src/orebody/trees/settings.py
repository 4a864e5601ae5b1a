"""The options that decide a tree, checked, and put as the whole numbers that kernels take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Floats, Longs
from orebody.data.errors import InputError, LimitError, check_choice, did_you_mean, whole_number
from orebody.trees.schema import PENALTY_SCALE, Rules

PRUNING_METHODS = ("auto", "pessimistic", "mdl", "cv", "none", None)
MOST_PENALTY = 1000
MOST_WEIGHT = 2**31 - 1
"""Of all rows together, so that a sum of squares fits 64 bits."""

WEIGHT_TOLERANCE = 0.05

ClassWeight = Mapping[Any, float] | str | None


@dataclass(frozen=True)
class Settings:
    prune: str | None = "auto"
    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int = 1
    subset_penalty: float = 1.25
    class_weight: ClassWeight = None
    algorithm: str = "sprint"

    def __post_init__(self) -> None:
        check_choice("prune", self.prune, PRUNING_METHODS)
        check_choice("algorithm", self.algorithm, ["sprint", "scalparc"])
        for name, least in ("max_depth", 0), ("max_leaves", 1), ("min_leaf", 1):
            if getattr(self, name) is not None or name == "min_leaf":
                object.__setattr__(self, name, whole_number(name, getattr(self, name), least))
        if not (isinstance(self.subset_penalty, Real) and 0 <= self.subset_penalty <= MOST_PENALTY):
            raise InputError(
                f"subset_penalty must be from 0 to {MOST_PENALTY}, not {self.subset_penalty!r}."
            )
        if not (isinstance(self.class_weight, Mapping) or self.class_weight in (None, "balanced")):
            raise InputError(
                'class_weight must be "balanced", or give weights to classes by their labels, '
                f"not {self.class_weight!r}."
            )

    def rules(self, classes: NDArray[Any], counts: Longs) -> Rules:
        """The rules for a table with so many rows of each class."""
        if (rows := int(counts.sum())) > MOST_WEIGHT:
            raise LimitError(f"A tree can be grown on {MOST_WEIGHT:,} rows at most, not {rows:,}.")
        depth = rows if self.max_depth is None else min(self.max_depth, rows)
        depth = depth if self.max_leaves is None else min(depth, self.max_leaves - 1)
        weights = np.ones(len(counts), np.int64)
        if self.class_weight is not None:
            weights = whole_weights(self._weights(classes.tolist(), counts), counts)
        penalty = round(float(self.subset_penalty) * PENALTY_SCALE)
        return Rules(weights, min(self.min_leaf, rows), depth, penalty)

    def _weights(self, classes: list[Any], counts: Longs) -> Floats:
        if not isinstance(self.class_weight, Mapping):
            return np.asarray(1 / counts)
        numbers = {str(label): c for c, label in enumerate(classes)}
        numbers |= {label: c for c, label in enumerate(classes)}
        weights = np.ones(len(classes))
        for label, weight in self.class_weight.items():
            c = numbers.get(label, numbers.get(str(label)))
            if c is None:
                hint = did_you_mean(label, classes)
                raise InputError(f'`class_weight=` names "{label}", which is not a class.{hint}')
            if not (isinstance(weight, Real) and 0 < float(weight) < math.inf):
                raise InputError(f'The weight of "{label}" must be above 0, not {weight!r}.')
            weights[c] = weight
        return weights


def whole_weights(weights: Floats, counts: Longs) -> Longs:
    """Whole numbers in the same ratios: exactly if those are simple, else as near as fits.

    >>> whole_weights(np.array([0.2, 0.5]), np.array([900, 100]))
    array([2, 5])
    """
    with np.errstate(over="ignore"):
        ratios = weights / weights.min()
        unit = int((MOST_WEIGHT - counts.sum() / 2) / (ratios * counts).sum())
    if unit:
        denominators = (
            Fraction(r).limit_denominator(unit).denominator for r in set(ratios.tolist())
        )
        unit = min(unit, math.lcm(*denominators))
    if not unit or np.abs(np.rint(ratios * unit) / (ratios * unit) - 1).max() > WEIGHT_TOLERANCE:
        raise LimitError(
            "The class weights are too far apart for so many rows: with the lightest as 1, all "
            f"rows together may weigh {MOST_WEIGHT:,}. Bring `class_weight=` closer to equal."
        )
    return np.asarray(np.rint(ratios * unit), np.int64)
