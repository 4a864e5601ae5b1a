"""The ten classification problems of Agrawal, Imielinski and Swami (1993)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools
from orebody.data.errors import InputError, check_choice, whole_number
from orebody.data.reading import Reading
from orebody.data.table import Column, Table

People = dict[str, NDArray[Any]]

_CATEGORIES = {"elevel": range(5), "car": range(1, 21), "zipcode": range(9)}
_RANGES = {
    "salary": (20_000, 150_000),
    "commission": (10_000, 75_000),
    "age": (20, 80),
    "hvalue": (50_000, 1_350_000),
    "hyears": (1, 30),
    "loan": (0, 500_000),
}


def agrawal(
    rows: int = 100_000, *, function: int = 1, perturbation: float = 0.05, seed: int = 0
) -> Table:
    """People with nine attributes, and a column `group` that one of ten functions decides.

    After the group is set, each number moves at random by up to half of `perturbation` times its
    range, either way, and is clipped to that range.

    >>> agrawal(1000, function=2).columns[-3:]
    ('hyears', 'loan', 'group')
    """
    rows = whole_number("rows", rows)
    check_choice("function", function, range(1, 11))
    if not 0 <= perturbation <= 1:
        raise InputError(f"perturbation must be from 0 to 1, not {perturbation!r}.")
    random = np.random.default_rng(whole_number("seed", seed, least=0))
    people = _draw(random, rows)
    group = (~in_group_a(people, function)).astype(np.int32)
    columns = {}
    for name, values in people.items():
        if name in _CATEGORIES:
            labels = np.array(_CATEGORIES[name])
            columns[name] = Column("category", (values - labels[0]).astype(np.int32), labels)
        else:
            columns[name] = _perturbed(random, values, *_RANGES[name], perturbation)
    columns["group"] = Column("category", group, np.array(["A", "B"], object))
    reading = Reading(source=f"Agrawal function {function}", layout="table")
    return Table(tuple(columns), rows, dict(enumerate(columns.values())), reading=reading)


def _draw(random: np.random.Generator, n: int) -> People:
    salary, zipcode = random.uniform(*_RANGES["salary"], n), random.integers(0, 9, n)
    return {
        "salary": salary,
        "commission": random.uniform(*_RANGES["commission"], n) * (salary < 75_000),
        "age": random.integers(20, 81, n),
        "elevel": random.integers(0, 5, n),
        "car": random.integers(1, 21, n),
        "zipcode": zipcode,
        "hvalue": (9 - zipcode) * 100_000 * random.uniform(0.5, 1.5, n),
        "hyears": random.integers(1, 31, n),
        "loan": random.uniform(*_RANGES["loan"], n),
    }


def _perturbed(
    random: np.random.Generator, values: NDArray[Any], low: int, high: int, share: float
) -> Column:
    """A commission of zero stays zero, and whole numbers stay whole."""
    moved = values + share * (high - low) * random.uniform(-0.5, 0.5, len(values))
    moved = moved.clip(low, high) * (values != 0)
    if values.dtype.kind == "i":
        return Column("integer", np.rint(moved).astype(np.int64))
    return Column("number", moved)


def in_group_a(people: People, function: int) -> Bools:
    """Which people the function puts in group A."""
    salary, elevel, loan = people["salary"], people["elevel"], people["loan"]
    total = salary + people["commission"]
    if function > 6:
        equity = 0.1 * people["hvalue"] * np.maximum(people["hyears"] - 20, 0)
        costs = {
            7: loan / 5 + 20_000,
            8: 5000 * elevel + 20_000,
            9: 5000 * elevel + loan / 5 + 10_000,
            10: 5000 * elevel - equity / 5 + 10_000,
        }
        return np.asarray(2 * total / 3 > costs[function])

    bracket = np.digitize(people["age"], [40, 60])

    def within(values: NDArray[Any], lows: tuple[int, int, int], width: Any, unit: int) -> Bools:
        """Whether values are in a range that begins at one of three lows, by age."""
        low = np.take(lows, bracket) * unit
        return np.asarray((low <= values) & (values <= low + width * unit))

    schooled = within(elevel, (0, 1, 2), np.where(bracket == 0, 1, 2), 1)
    paid = within(total if function == 6 else salary, (50, 75, 25), 50, 1000)
    if function == 4:
        either = within(salary, (25, 50, 50), 50, 1000), within(salary, (50, 75, 25), 50, 1000)
        return np.where(schooled, *either)
    if function == 5:
        either = within(loan, (1, 2, 3), 2, 100_000), within(loan, (2, 3, 1), 2, 100_000)
        return np.where(paid, *either)
    return bracket != 1 if function == 1 else schooled if function == 3 else paid
