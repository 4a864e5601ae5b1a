"""`best_rules` against its definition, on noise, and on planted rules."""

import numpy as np
import pytest

import orebody
from orebody.rules.best import index, search
from tests.naive import best_rules as naive


def tangled(seed, n_baskets=400, n_items=9):
    """Baskets in which later items follow from one to four earlier ones, some exactly."""
    random = np.random.default_rng(seed)
    flags = random.random((n_baskets, n_items)) < random.uniform(0.3, 0.85, n_items)
    for item in range(3, n_items):
        causes = flags[:, random.choice(item, random.integers(1, min(item, 4) + 1), replace=False)]
        effect = [causes.all(axis=1), causes.all(axis=1), causes.sum(axis=1) % 2 == 1][seed % 3]
        flags[:, item] = effect ^ (random.random(n_baskets) < random.choice([0, 0.03, 0.15]))
    flags[:, 0] |= seed % 7 == 0
    return [np.flatnonzero(row).tolist() for row in flags[:, random.permutation(n_items)]]


def found(baskets, **options):
    return [rule[:5] for rule in orebody.best_rules(baskets, **options)]


@pytest.mark.parametrize("top", [1, 7, 1000])
def test_the_search_finds_what_the_definition_gives(top):
    sizes = set()
    for seed in range(24):
        baskets, max_size = tangled(seed), [4, 4, 2, 3, 5, None][seed // 4]
        expected = naive.best_rules(baskets, top=top, max_size=max_size, alpha=0.5)
        assert found(baskets, top=top, max_size=max_size, alpha=0.5) == expected, seed
        sizes |= {len(rule[0]) for rule in expected}
    assert top < 1000 or sizes >= {1, 2, 3, 4}


@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 90},
        {"min_confidence": 0.9},
        {"min_lift": 1.8},
        {"alpha": 1e-9},
        {"consequent": [2, 5]},
        {"antecedent": [0, 1, 3, 4, 7]},
        {"antecedent": []},
        {"exclude": [1, 6]},
    ],
    ids=str,
)
def test_options_narrow_the_search_and_not_its_result(options):
    for seed in range(30, 36):
        baskets = tangled(seed)
        assert found(baskets, top=8, **options) == naive.best_rules(baskets, top=8, **options)


def test_few_baskets_give_what_the_definition_gives():
    n_rules = 0
    for seed in range(60):
        baskets = tangled(seed, n_baskets=6 + seed // 2, n_items=4)
        expected = naive.best_rules(baskets, alpha=1)
        assert found(baskets, alpha=1) == expected, seed
        n_rules += len(expected)
    assert n_rules > 20


@pytest.mark.parametrize("sparsest", [1, 2, 3])
def test_items_without_bitmaps_are_counted_alike(monkeypatch, sparsest):
    monkeypatch.setattr(index, "SPARSEST_BITMAP", sparsest)
    for seed in range(6):
        baskets = tangled(seed)
        assert found(baskets, max_size=5) == naive.best_rules(baskets, max_size=5)


def test_threads_pieces_room_and_row_order_change_nothing(monkeypatch):
    baskets = tangled(1, n_baskets=6000, n_items=40)
    expected = found(baskets, top=300, threads=1)
    assert len(expected) == 300
    monkeypatch.setattr(search, "FIRST_ROOM", 2)
    monkeypatch.setattr(search, "_PIECE_STEPS", 1000)
    for threads in (1, 2, 5):
        assert found(baskets[::-1], top=300, threads=threads) == expected
    assert found(baskets, top=20) == expected[:20]


def test_rare_pairs_in_a_large_vocabulary_are_counted_apart():
    common = [[item] for item in range(900)] * 9
    rare = [[0, item] for item in range(1000, 1010)] * 8
    rules = orebody.best_rules(common + rare)
    assert [rule[:3] for rule in rules] == [((item,), (0,), 8) for item in range(1000, 1010)]


def noise(seed):
    random = np.random.default_rng(seed)
    return random.random((10_000, 150)) < 0.3 / np.arange(1, 151) ** 0.6


def test_independent_items_give_no_rule():
    assert sum(len(orebody.best_rules(noise(seed))) > 0 for seed in range(20)) <= 1


def test_rules_planted_in_noise_are_found_even_if_no_pair_shows_them():
    flags, random = noise(0), np.random.default_rng(1)
    flags[:, 60] |= flags[:, 50] & (random.random(10_000) < 0.3)
    flags[:, 70] |= flags[:, 3] & flags[:, 4] & (random.random(10_000) < 0.7)
    flags[:, 80:82] = random.random((10_000, 2)) < 0.5
    flags[:, 82] = flags[:, 80] == flags[:, 81]
    itemsets = {frozenset(rule[0] + rule[1]) for rule in found(flags)}
    assert itemsets >= {frozenset(s) for s in ({50, 60}, {3, 4, 70}, {80, 81, 82})}


def test_a_search_past_the_memory_budget_says_what_to_change():
    with pytest.raises(orebody.LimitError, match=r"memory=.*max_size="):
        orebody.best_rules(noise(0), memory="10kB")


def test_pairs_that_the_bar_has_since_passed_do_not_count_against_the_budget(monkeypatch):
    monkeypatch.setattr(search, "_PIECE_STEPS", 5000)
    noise = np.random.default_rng(0).random((4000, 260)) < 0.06
    twins = np.tile(np.random.default_rng(1).random((4000, 1)) < 0.03, 160)
    baskets = orebody.read_baskets(np.hstack([noise, twins]))
    expected = orebody.best_rules(baskets, top=10)
    assert list(orebody.best_rules(baskets, top=10, memory="4MB", threads=1)) == list(expected)
