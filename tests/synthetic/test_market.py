import numpy as np
import pytest

import orebody
from orebody.synthetic import market, quest


def rows_of(baskets):
    labels = [int(baskets.items[code]) for code in baskets.rows.codes]
    return [sorted(row) for row in np.split(labels, baskets.rows.starts[1:-1])]


@pytest.mark.parametrize(("size", "pattern_size"), [(5, 2), (10, 4), (40, 10)])
def test_baskets_have_about_the_mean_size_asked_for(size, pattern_size):
    sizes = np.diff(quest(20_000, size=size, pattern_size=pattern_size).rows.starts)
    assert (len(sizes), sizes.min() > 0) == (20_000, True)
    assert sizes.mean() == pytest.approx(size, rel=0.06)


def test_patterns_make_itemsets_far_longer_than_chance_would():
    # Two of 1,000 independent items would share about 2 of these baskets.
    assert orebody.count_itemsets(quest(20_000), min_count=30, min_size=6) > 100


def test_the_seed_decides_the_baskets(monkeypatch):
    monkeypatch.setattr(market, "ITEMS_A_CHUNK", 1000)
    first, again, other = (rows_of(quest(500, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert first[:100] != first[100:200]


@pytest.mark.parametrize("name", ["q.dat", "q.csv.gz"])
def test_the_command_writes_the_baskets_of_the_function(command, tmp_path, name):
    assert command("generate", "quest", "--baskets", "2K", "--seed", 3, "-o", name).returncode == 0
    assert rows_of(orebody.read_baskets(tmp_path / name)) == rows_of(quest(2000, seed=3))


def test_a_basket_cannot_be_larger_than_the_shop():
    with pytest.raises(orebody.InputError, match="size"):
        quest(10, size=50, items=20)
