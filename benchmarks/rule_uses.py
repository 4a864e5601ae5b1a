"""Finding the best rules, and recommending with rules. The tables go to docs/best-rules.md."""

import logging
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

import orebody
from benchmarks.basket_cases import cases
from benchmarks.harness import Run, agree, duration, note, table, timed, times
from orebody.data.baskets import Baskets
from orebody.synthetic import quest

PAGE = "best-rules.md"
N_RULES = N_BASKETS = 100_000
RECOMMENDATIONS = 5
BASKETS_AT_ONCE = 1000


def shuffled(baskets: Baskets, seed: int = 0) -> Baskets:
    """Each item keeps its count, and goes to baskets drawn at random."""
    random, n_baskets = np.random.default_rng(seed), len(baskets)
    lists = {
        item: random.choice(n_baskets, len(holders), replace=False)
        for item, holders in baskets.to_tid_lists().items()
    }
    return Baskets.from_tid_lists(lists, n_baskets=n_baskets)


def best(run: Run) -> None:
    logging.getLogger("orebody").setLevel(logging.ERROR)  # An empty result is expected of noise.
    rows, seen = [], set()
    for case in cases(run):
        if case.data_name in seen:
            continue
        seen.add(case.data_name)
        search = partial(orebody.best_rules, case.baskets)
        expected = list(search())  # Loads the kernels before the clock starts.
        (one, found), (two, found_too) = (timed(partial(search, threads=n), list) for n in (1, 2))
        agree(case.data_name, default=expected, one=found, two=found_too)
        noise, n_false = timed(partial(orebody.best_rules, shuffled(case.baskets), threads=2), len)
        shape = f"{len(case.baskets):,} x {len(case.baskets.items):,}"
        row = [case.data_name, shape, len(found), *map(duration, (one, two)), n_false]
        rows.append([*row, duration(noise)])
    header = ["Data", "Baskets x items", "Rules", "1 thread", "2 threads", "Rules if shuffled"]
    run.publish(PAGE, "best", table([*header, "2 threads"], rows))


def _matrix(sets: list[Any], code_of: dict[Any, int]) -> Any:
    from scipy.sparse import csr_array

    starts = np.cumsum([0, *map(len, sets)], dtype=np.int32)
    codes = np.array([code_of[item] for items in sets for item in items], np.int32)
    return csr_array((np.ones(len(codes), np.int8), codes, starts), (len(sets), len(code_of)))


def sparse_product(baskets: Any, antecedents: Any, items: Any, confidences: Any) -> Any:
    """The best recommendations' items. A rule fires where the product equals its antecedent's size.

    Rules come in order, from the best. Baskets go in blocks, or the product outgrows memory.
    """
    sizes, by_item = np.diff(antecedents.indptr).astype(np.int8), antecedents.T.tocsr()
    n_items, chosen = baskets.shape[1], []
    for start in range(0, baskets.shape[0], BASKETS_AT_ONCE):
        block = baskets[start : start + BASKETS_AT_ONCE]
        shared = block @ by_item
        places = np.flatnonzero(shared.data == sizes[shared.indices])
        rows, rules = np.searchsorted(shared.indptr, places, "right") - 1, shared.indices[places]
        firsts = np.full((block.shape[0], n_items), len(confidences), np.int32)
        np.minimum.at(firsts.ravel(), rows * n_items + items[rules], rules)
        firsts[block.nonzero()] = len(confidences)
        top = np.sort(np.partition(firsts, RECOMMENDATIONS)[:, :RECOMMENDATIONS])
        chosen.append(items[top[top < len(confidences)]])
    return np.concatenate(chosen)


def _rules_and_baskets(baskets: Baskets) -> tuple[Any, Baskets]:
    """The most frequent rules of 20% confidence or more, and baskets drawn from the same data."""
    mine = partial(orebody.mine_rules, baskets, min_confidence=0.2, max_consequent=1, threads=1)
    min_count = orebody.mine_itemsets(baskets, top=N_RULES).min_count
    rules = mine(min_count=min_count).sort("count")[:N_RULES]
    lists = baskets.to_item_lists()
    drawn = np.random.default_rng(0).integers(len(lists), size=N_BASKETS)
    return rules, Baskets.from_item_lists([lists[row] for row in drawn])


def _against_scipy(name: str, mined: Baskets) -> list[object]:
    rules, baskets = _rules_and_baskets(mined)
    rules[:1].recommend(baskets)
    ours, found = timed(lambda: rules[:].recommend(baskets, RECOMMENDATIONS))
    records = sorted(rules, key=lambda rule: (-rule.confidence, rule.consequent))
    labels = sorted({*baskets.items}.union(*(x + y for x, y, *_ in records)))
    code_of = {label: code for code, label in enumerate(labels)}
    baseline = partial(
        sparse_product,
        _matrix(baskets.to_item_lists(), code_of),
        _matrix([rule.antecedent for rule in records], code_of),
        np.array([code_of[rule.consequent[0]] for rule in records]),
        np.array([rule.confidence for rule in records]),
    )
    theirs, items = timed(baseline, lambda codes: np.array(labels)[codes].tolist())
    agree(name, orebody=found.to_arrow()["item"].to_pylist(), scipy=items)
    singles = list(islice(baskets.to_item_lists(), 1000))
    each = timed(lambda: [rules.recommend(one, RECOMMENDATIONS) for one in singles])[0]
    figures = duration(ours), duration(theirs), times(theirs / ours), duration(each / 1000)
    return [name, len(rules), *figures]


def recommend(run: Run) -> None:
    """Both sides start from rules and baskets in memory. Ours includes making its index."""
    makers = {"T10I4D100K, generated": partial(quest, N_BASKETS, seed=5)}
    for name in ("retail", "BMS2") if run.data else ():
        makers[name] = partial(orebody.read_baskets, min(run.data.glob(f"{name}.*")))
    rows = []
    for name, make in makers.items():
        if run.only not in name:
            continue
        note(name)
        rows.append(_against_scipy(name, make()))
    header = ["Data", "Rules", "Orebody", "SciPy", "Ratio", "A call for one basket"]
    run.publish(PAGE, "recommend", table(header, rows))


SECTIONS = {"best": best, "recommend": recommend}
