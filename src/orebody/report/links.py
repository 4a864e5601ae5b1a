"""The picture of which items go together: a column of items, joined by arcs.

Unlike a network that is laid out by forces, it cannot hide one label under another, fits a phone,
and comes out the same each time.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import NamedTuple

from orebody.data.baskets import Label

MOST_ITEMS = 22
MOST_ARCS = 36

Links = dict[tuple[Label, Label], float]


class Bond(NamedTuple):
    """Each item on one side goes with each other item on the other, so strongly."""

    strength: float
    one: Sequence[Label]
    other: Sequence[Label]


class Arc(NamedTuple):
    """Joins two rows. `reach` is a percentage of the width; `group` is None between groups."""

    top: int
    bottom: int
    reach: int
    thickness: float
    group: int | None


class Picture(NamedTuple):
    """Items from the top down, each with the number of its group. `span` is the longest arc's."""

    items: dict[Label, int]
    arcs: list[Arc]
    span: int


def picture(bonds: Iterable[Bond]) -> Picture | None:
    """The strongest links, with the items that belong together next to each other."""
    if not (links := _strongest(bonds)):
        return None
    items = {item: number for number, group in enumerate(_groups(links)) for item in group}
    rows = {item: row for row, item in enumerate(items)}
    longest = max(abs(rows[a] - rows[b]) for a, b in links)
    strongest, arcs = max(links.values()), []
    for (a, b), strength in reversed(links.items()):
        top, bottom = sorted((rows[a], rows[b]))
        reach = round(96 * ((bottom - top) / longest) ** 0.8)
        thickness = round(0.6 + 3.4 * strength / strongest, 1)
        arcs.append(Arc(top, bottom, reach, thickness, items[a] if items[a] == items[b] else None))
    return Picture(items, arcs, longest)


def _strongest(bonds: Iterable[Bond]) -> Links:
    """As many links as can be read, the strongest first."""
    links: Links = {}
    items: set[Label] = set()
    for strength, *sides in sorted(bonds, key=lambda bond: -bond.strength):
        # The items that are in the picture go first, as a side may hold thousands.
        one, other = (sorted(side, key=lambda i: i not in items)[:MOST_ITEMS] for side in sides)
        for a, b in product(one, other):
            if a != b and (b, a) not in links and len(items | {a, b}) <= MOST_ITEMS:
                items |= {a, b}
                links.setdefault((a, b), strength)
                if len(links) == MOST_ARCS:
                    return links
    return links


def _groups(links: Links) -> list[list[Label]]:
    """Merge groups for as long as two are linked more than their sizes explain (modularity)."""
    groups = [[item] for item in dict.fromkeys(item for pair in links for item in pair)]
    total = 2 * math.fsum(links.values())

    def strength(one: list[Label], other: list[Label]) -> float:
        return math.fsum(links.get((a, b), 0) + links.get((b, a), 0) for a in one for b in other)

    everything = [group[0] for group in groups]
    while len(groups) > 1:
        shares = [strength(group, everything) / total for group in groups]
        gains = {
            (i, j): strength(groups[i], groups[j]) / total - shares[i] * shares[j]
            for i, j in combinations(range(len(groups)), 2)
        }
        i, j = max(gains, key=gains.__getitem__)
        if gains[i, j] <= 0:
            break
        groups[i] = _joined(groups[i], groups.pop(j), links)
    return groups


def _joined(one: list[Label], other: list[Label], links: Links) -> list[Label]:
    """Two columns of items end to end, turned so that the strong arcs are short."""

    def length(column: list[Label]) -> float:
        rows = {item: row for row, item in enumerate(column)}
        inside = [(a, b) for a, b in links if a in rows and b in rows]
        return math.fsum(links[a, b] * abs(rows[a] - rows[b]) for a, b in inside)

    return min((a + b for a in (one, one[::-1]) for b in (other, other[::-1])), key=length)
