"""The classic algorithms against pyfim's and each other. The tables go to docs/algorithms.md."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

import orebody
from benchmarks.basket_cases import Case, cases
from benchmarks.harness import Run, agree, duration, mean_and_least, table, timed, times

PAGE = "algorithms.md"
ALGORITHMS = {
    "Eclat": "eclat",
    "Apriori": "apriori",
    "DHP": "dhp",
    "Partition": "partition",
    "FP-Growth": "fpgrowth",
}


def _mine(case: Case, algorithm: str) -> tuple[float, int]:
    call = partial(orebody.mine_itemsets, algorithm=algorithm, threads=1)
    call([[0, 1, 2, 3]] * 4, min_count=4)  # Loads the kernels before the clock starts.
    return timed(partial(call, case.baskets, min_count=case.min_count), len)


def _count(peer: Callable[..., Any], case: Case, min_count: int) -> tuple[float, int]:
    call = partial(peer, case.lists, supp=-min_count, report="#")
    return timed(call, lambda spectrum: round(sum(dict(spectrum).values())), budget=0.3)


def _against_pyfim(run: Run, algorithm: str, peers: list[Callable[..., Any]]) -> None:
    """We list the itemsets; pyfim only counts them, so that Python's tuples do not slow it."""
    rows = []
    for group, members in groupby(cases(run), lambda case: case.group):
        ratios = []
        for case in members:
            ours, n_ours = _mine(case, algorithm)
            theirs, n_theirs = min(_count(peer, case, case.min_count) for peer in peers)
            agree(case.name, orebody=n_ours, pyfim=n_theirs, known=case.known.get("all", n_ours))
            reading = _count(peers[0], case, len(case.lists))[0]
            ratios.append((theirs / ours, max(theirs - reading, 1e-6) / ours))
            rows.append([case.name, duration(ours), duration(theirs), *map(times, ratios[-1])])
        means = map(mean_and_least, zip(*ratios, strict=True))
        rows.append([f"**Geometric mean, {group}**", "", "", *means])
    header = ["Case", "Orebody", "pyfim", "Ratio", "Less pyfim's reading"]
    run.publish(PAGE, algorithm, table(header, rows))


def apriori(run: Run) -> None:
    import fim

    _against_pyfim(run, "apriori", [fim.apriori])


def fpgrowth(run: Run) -> None:
    import fim

    _against_pyfim(run, "fpgrowth", [fim.fpgrowth, partial(fim.fpgrowth, algo="c")])


def race(run: Run) -> None:
    """The quickest time is in bold, and the quickest of the other four in italics."""
    rows = []
    for case in cases(run, hard=True):
        seconds, sizes = zip(*(_mine(case, name) for name in ALGORITHMS.values()), strict=True)
        agree(case.name, **dict(zip(ALGORITHMS, sizes, strict=True)))
        marks = {min(seconds[1:]): "*", min(seconds): "**"}
        cells = (f"{marks.get(t, '')}{duration(t)}{marks.get(t, '')}" for t in seconds)
        rows.append([case.name, sizes[0], *cells])
    run.publish(PAGE, "race", table(["Case", "Itemsets", *ALGORITHMS], rows))


SECTIONS = {"race": race, "apriori": apriori, "fpgrowth": fpgrowth}
