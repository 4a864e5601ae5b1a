import numpy as np
import pytest

from orebody import InputError
from orebody.synthetic import agrawal


def people(table):
    columns = [table.column(name) for name in table.columns]
    values = [(c.values if c.labels is None else c.labels[c.values]).tolist() for c in columns]
    return list(zip(*values, strict=True))


def in_group_a(function, salary, commission, age, elevel, car, zipcode, hvalue, hyears, loan):
    """The paper's predicates, a person at a time."""

    def by_age(young, middle, old):
        return young if age < 40 else middle if age < 60 else old

    def earns(low, high, amount=salary):
        return low * 1000 <= amount <= high * 1000

    def owes(low, high):
        return earns(low, high, loan)

    total = salary + commission
    equity = 0.1 * hvalue * max(hyears - 20, 0)
    return [
        by_age(True, False, True),
        by_age(earns(50, 100), earns(75, 125), earns(25, 75)),
        by_age(elevel in (0, 1), elevel in (1, 2, 3), elevel in (2, 3, 4)),
        by_age(
            earns(25, 75) if elevel in (0, 1) else earns(50, 100),
            earns(50, 100) if elevel in (1, 2, 3) else earns(75, 125),
            earns(50, 100) if elevel in (2, 3, 4) else earns(25, 75),
        ),
        by_age(
            owes(100, 300) if earns(50, 100) else owes(200, 400),
            owes(200, 400) if earns(75, 125) else owes(300, 500),
            owes(300, 500) if earns(25, 75) else owes(100, 300),
        ),
        by_age(earns(50, 100, total), earns(75, 125, total), earns(25, 75, total)),
        2 * total / 3 - loan / 5 - 20_000 > 0,
        2 * total / 3 - 5000 * elevel - 20_000 > 0,
        2 * total / 3 - 5000 * elevel - loan / 5 - 10_000 > 0,
        2 * total / 3 - 5000 * elevel + equity / 5 - 10_000 > 0,
    ][function - 1]


@pytest.mark.parametrize("function", range(1, 11))
def test_each_function_decides_the_group(function):
    for *person, group in people(agrawal(3000, function=function, perturbation=0)):
        assert (group == "A") == in_group_a(function, *person)


def test_perturbation_moves_numbers_within_their_ranges_and_leaves_the_group():
    plain, moved = (agrawal(5000, function=2, perturbation=share) for share in (0, 0.2))
    assert np.array_equal(plain.column("group").values, moved.column("group").values)
    before, after = plain.column("salary").values, moved.column("salary").values
    assert 12_000 < np.abs(after - before).max() <= 13_000
    assert (after.min(), after.max()) == (20_000, 150_000)
    assert np.array_equal(moved.column("commission").values == 0, before >= 75_000)


def test_a_seed_decides_the_rows():
    assert people(agrawal(50, seed=1)) == people(agrawal(50, seed=1)) != people(agrawal(50, seed=2))


@pytest.mark.parametrize("options", [{"function": 11}, {"perturbation": 2}, {"rows": 0}])
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        agrawal(**options)
