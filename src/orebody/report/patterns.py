"""Reports of itemsets and of rules."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from orebody.report.links import Bond, picture
from orebody.report.plot import plot
from orebody.report.rendering import render
from orebody.report.wording import origin

if TYPE_CHECKING:
    from orebody.results.itemsets import Itemset
    from orebody.results.patterns import Patterns
    from orebody.results.rules import Rule

MOST_BARS = 12


def page(noun: str, result: "Patterns[Any]", max_rows: int | None) -> str:
    """The report of some "itemsets" or "rules", which shows the first `max_rows`."""
    rows = list(result[:max_rows])
    figures = _of_rules(rows) if noun == "rules" else _of_itemsets(rows, result)
    return render(
        f"{noun}.html", result=result, rows=rows, origin=origin(result.reading), **figures
    )


def notebook(noun: str, result: "Patterns[Any]", max_rows: int) -> str:
    """The start of the report's table, with no script."""
    return render("notebook_patterns.html", noun=noun, result=result, rows=list(result[:max_rows]))


def _of_rules(rules: Sequence["Rule"]) -> dict[str, Any]:
    bonds = (Bond(r.leverage, r.antecedent, r.consequent) for r in rules if r.leverage > 0)
    order = _order(rules, ("confidence", "lift", "count", "leverage"))
    return {"plot": plot(rules), "links": picture(bonds), "order": order}


def _of_itemsets(itemsets: Sequence["Itemset"], whole: "Patterns[Any]") -> dict[str, Any]:
    bonds = (Bond(itemset.count, itemset.items, itemset.items) for itemset in itemsets)
    sizes = _size_bars(whole.measure("size")) if itemsets else []
    return {"sizes": sizes, "links": picture(bonds), "order": _order(itemsets, ("count",))}


def _order(rows: Sequence[Any], measures: Sequence[str]) -> str | None:
    """The first of the measures that never rises from one row to the next."""
    for name in measures:
        if all(getattr(a, name) >= getattr(b, name) for a, b in pairwise(rows)):
            return name
    return None


def _size_bars(sizes: Any) -> list[tuple[str, int]]:
    """How many itemsets have each size or, if there are many sizes, each range of them.

    >>> _size_bars(np.array([1, 1, 3]))
    [('1 item', 2), ('2 items', 0), ('3 items', 1)]
    """
    counts, least = np.bincount(sizes), int(sizes.min())
    step = -(-(len(counts) - least) // MOST_BARS)
    bars = []
    for first in range(least, len(counts), step):
        last = min(first + step, len(counts)) - 1
        name = f"{first:,} to " * (first < last) + f"{last:,} item" + "s" * (last > 1)
        bars.append((name, int(counts[first : last + 1].sum())))
    return bars
