"""Itemsets and rules against pyfim and rusket. The tables go to docs/performance.md."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import orebody
from benchmarks.basket_cases import Case, cases
from benchmarks.harness import Run, agree, chart, duration, mean_and_least, table, timed, times

PAGE = "performance.md"
MIN_CONFIDENCE = 0.8
MOST_RULES = 3_000_000


class Row(NamedTuple):
    """A case's cells, of which the floats are ratios."""

    name: str
    group: str
    cells: list[Any]


def _best(calls: Iterable[Callable[[], Any]], summarise: Callable[[Any], Any]) -> tuple[float, Any]:
    return min(timed(call, summarise, budget=0.3) for call in calls)


def _publish(run: Run, name: str, header: list[str], rows: list[Row]) -> None:
    lines = []
    for group, members in groupby(rows, lambda row: row.group):
        members = list(members)
        for row in members:
            lines.append([row.name, *(times(c) if isinstance(c, float) else c for c in row.cells)])
        columns = zip(*(row.cells for row in members), strict=True)
        means = (mean_and_least(c) if isinstance(c[0], float) else "" for c in columns)
        lines.append([f"**Geometric mean, {group}**", *means])
    run.publish(PAGE, name, table(["Case", *header], lines))


def _total(spectrum: dict[Any, float]) -> int:
    return round(sum(spectrum.values())) if spectrum else 0


def counting(run: Run) -> None:
    import fim

    rows = []
    for case in cases(run, hard=True, untuned=True):
        call = partial(orebody.count_itemsets, case.baskets, min_count=case.min_count, threads=1)
        call()
        ours, n_ours = timed(call)
        theirs, n_theirs = _best(case.pyfim_calls(report="#"), _total)
        agree(case.name, orebody=n_ours, pyfim=n_theirs, known=case.known.get("all", n_ours))
        reading = timed(
            partial(fim.eclat, case.lists, supp=-len(case.lists), algo="o", report="#")
        )[0]
        from_lists, n_lists = timed(partial(call.func, case.lists, **call.keywords))
        agree(case.name, baskets=n_ours, lists=n_lists)
        ratios = theirs / ours, max(theirs - reading, 1e-6) / ours, theirs / from_lists
        rows.append(Row(case.name, case.group, [n_ours, duration(ours), duration(theirs), *ratios]))
    header = ["Itemsets", "Orebody", "pyfim", "Ratio", "Less pyfim's reading", "Both from lists"]
    _publish(run, "counting", header, rows)


def listing(run: Run) -> None:
    rows = []
    for case in cases(run, untuned=True):
        call = partial(orebody.mine_itemsets, case.baskets, min_count=case.min_count)
        call().to_arrow()
        ours, found = timed(call, lambda itemsets: (len(itemsets), int(itemsets.counts.sum())))
        with_arrow = timed(lambda call=call: call().to_arrow(), len)[0]
        pyfim, by_pyfim = _best(
            case.pyfim_calls(), lambda sets: (len(sets), sum(s[1] for s in sets))
        )
        case.matrix  # noqa: B018  Built before the clock starts.
        rusket, n_rusket = timed(case.rusket_itemsets, len)
        agree(case.name, orebody=found, pyfim=by_pyfim)
        agree(case.name, orebody=found[0], rusket=n_rusket)
        best = min(pyfim, rusket)
        cells = [*map(duration, (ours, pyfim, rusket)), best / ours, best / with_arrow]
        rows.append(Row(case.name, case.group, cells))
    _publish(run, "listing", ["Orebody", "pyfim", "rusket", "Ratio", "With `.to_arrow()`"], rows)
    if run.write:
        series = {"mine_itemsets": 3, "with .to_arrow()": 4}
        ratios = {label: [row.cells[j] for row in rows] for label, j in series.items()}
        chart("itemsets", "Listing all frequent itemsets", [row.name for row in rows], ratios)


def kinds(run: Run) -> None:
    import fim

    rows = []
    for case in cases(run, untuned=True):
        mine, cells = partial(orebody.mine_itemsets, case.baskets, threads=1), []
        for kind in ("closed", "maximal", "generators"):
            call = partial(mine, min_count=case.min_count, kind=kind)
            call()
            ours, n_ours = timed(call, len)
            calls = case.pyfim_calls(target=kind[0])
            calls.append(partial(fim.fpgrowth, case.lists, supp=-case.min_count, target=kind[0]))
            theirs, n_theirs = _best(calls, len)
            # The empty basket makes pyfim take what is in every other basket for a generator.
            if kind == "generators" and orebody.count_itemsets(
                case.baskets, min_count=len(case.baskets)
            ):
                n_theirs = len(fim.fpgrowth(case.lists[:-1], supp=-case.min_count, target="g"))
            agree(case.name, orebody=n_ours, pyfim=n_theirs, known=case.known.get(kind, n_ours))
            cells += [duration(ours), theirs / ours]
        top, min_count = timed(partial(mine, top=1000), lambda itemsets: itemsets.min_count)
        cells.append(top / timed(partial(mine, min_count=min_count))[0])
        rows.append(Row(case.name, case.group, cells))
    header = ["Closed", "Ratio", "Maximal", "Ratio", "Generators", "Ratio", "Cost of `top=1000`"]
    _publish(run, "kinds", header, rows)


def _with_few_enough_rules(case: Case) -> Case:
    """The case, with its threshold raised until the peers' rules fit in memory."""
    baskets = case.baskets
    while True:
        try:
            orebody.count_itemsets(baskets, min_count=case.min_count, max_results=MOST_RULES // 3)
            orebody.mine_rules(
                baskets,
                min_count=case.min_count,
                min_confidence=MIN_CONFIDENCE,
                max_results=MOST_RULES,
            )
            return case
        except orebody.LimitError:
            step = min(case.min_count, len(baskets) - case.min_count) // 8 + 1
            case = replace(case, make=lambda: baskets, min_count=case.min_count + step)


def rules(run: Run) -> None:
    import rusket

    rows, seen = [], set()
    for case in map(_with_few_enough_rules, cases(run, untuned=True)):
        if case.data_name in seen:
            continue
        seen.add(case.data_name)
        mine = partial(
            orebody.mine_rules,
            case.baskets,
            min_count=case.min_count,
            min_confidence=MIN_CONFIDENCE,
        )
        one, n_one = timed(partial(mine, max_consequent=1), len)
        options = {"conf": 100 * MIN_CONFIDENCE - 1e-9, "mode": "o", "zmin": 2, "report": "acl"}
        pyfim, n_pyfim = _best(case.pyfim_calls(target="r", **options), len)
        every, n_every = timed(mine, len)

        def by_rusket(case: Case = case) -> Any:
            return rusket.association_rules(
                case.rusket_itemsets(),
                len(case.baskets),
                min_threshold=MIN_CONFIDENCE - 1e-11,
                return_metrics=["support", "confidence", "lift"],
            )

        case.matrix  # noqa: B018  Built before the clock starts.
        theirs, n_theirs = timed(by_rusket, len)
        agree(case.name, orebody=n_one, pyfim=n_pyfim)
        agree(case.name, orebody=n_every, rusket=n_theirs)
        cells = [
            n_one,
            duration(one),
            min(pyfim, theirs) / one,
            n_every,
            duration(every),
            theirs / every,
        ]
        rows.append(Row(case.name, case.group, cells))
    _publish(
        run, "rules", ["One-item rules", "Orebody", "Ratio", "All rules", "Orebody", "Ratio"], rows
    )


SECTIONS = {"counting": counting, "listing": listing, "kinds": kinds, "rules": rules}
