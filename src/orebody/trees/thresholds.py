"""The best test `A < x` of one attribute list in one node.

A list is its missing values, then a low part, then, past any omitted value, a high part. Each
part is swept from its outer end, so the omitted rows are always ahead of the cursor and need no
counting. Where values are missing, each sweep is made with them ahead and with them behind.
"""

from typing import Any, NamedTuple

from orebody.runtime.kernel import step, subkernel
from orebody.runtime.unsafe import Pointer, at
from orebody.trees.gini import (
    Cursor,
    Node,
    Place,
    Split,
    bar,
    better,
    is_allowed,
    move,
    move_by,
    reaches,
    rewind,
    split_at,
    start,
)
from orebody.trees.schema import Packing, Schema, class_of, id_of, seek

BLOCK = 32
"""With two classes, this many entries are skipped at once where no cut among them can win."""

MISSING_PART, LOW_PART, HIGH_PART, N_PARTS = range(4)


class Sweep(NamedTuple):
    """One pass over a part of a list: over `entries[0]`, `entries[direction]` and so on."""

    entries: Any
    length: int
    direction: int
    most_rows: int
    """The most rows that may be behind a cut."""
    place: Place


@step
def part_ends(schema: Schema, which: int, entries: Pointer, n: int) -> tuple[int, int]:
    """Where a list's missing values end, and where its low part does."""
    missing = seek(schema.packing, entries, n, schema.lists.first_id[which] + 1)
    return missing, seek(schema.packing, entries, n, schema.lists.omitted_id[which])


@step
def scan_list(
    schema: Schema, node: Node, which: int, entries: Pointer, n: int, carried: Any, best: Split
) -> Split:
    """The better of `best` and the best threshold of a list.

    `carried` is None if this is the node's whole list. For a slice of it, it holds a class
    histogram for each part: of the entries that a sweep passes in other slices before these.
    """
    packing, column = schema.packing, schema.lists.column[which]
    missing, low_end = part_ends(schema, which, entries, n)
    all_missing = missing
    if carried is not None:
        for i in range(node.n_present):
            all_missing += carried[node.present[i]]
    for turn in range(4 if all_missing else 2):
        is_high, missing_behind = turn & 1, turn >> 1
        length = n - low_end if is_high else low_end - missing
        if length == 0:
            continue
        cursor = _pass(packing, node, start(), entries, missing * missing_behind)
        if carried is not None:
            cursor = move_by(node, cursor, at(carried, (LOW_PART + is_high) * schema.n_classes))
            cursor = move_by(node, cursor, carried) if missing_behind else cursor
        most = node.rows - max(node.min_leaf, 1 if missing_behind else 1 + all_missing)
        place = Place(column, 0, missing_behind ^ is_high if all_missing else 0, which)
        outer_end = at(entries, n - 1 if is_high else missing)
        sweep = Sweep(outer_end, length, 1 - 2 * is_high, most, place)
        best = _sweep(packing, node, sweep, cursor, best)
        _rewind(packing, node, entries, n if carried is None else node.rows)
    if all_missing:
        cursor = _pass(packing, node, start(), entries, missing)
        if carried is not None:
            cursor = move_by(node, cursor, carried)
        if is_allowed(node, cursor):
            place = Place(column, schema.lists.first_id[which + 1] - 1, 0, which)
            best = better(node, best, split_at(node, cursor, False, 0, place))
        _rewind(packing, node, entries, missing if carried is None else node.rows)
    return best


@step
def _pass(packing: Packing, node: Node, cursor: Cursor, entries: Pointer, n: int) -> Cursor:
    for i in range(n):
        cursor = move(node, cursor, class_of(packing, entries[i]), 1)
    return cursor


@step
def _rewind(packing: Packing, node: Node, entries: Pointer, n: int) -> None:
    """Rewind by the entries or by the classes, whichever are fewer."""
    if n >= node.n_present:
        rewind(node)
    else:
        for i in range(n):
            node.passed[class_of(packing, entries[i])] = 0


@step
def _sweep(packing: Packing, node: Node, sweep: Sweep, cursor: Cursor, best: Split) -> Split:
    """Try a cut after each value. In blocks if there are two classes, else in one stretch."""
    least = bar(node, best.score)
    in_blocks = node.n_present == 2 and sweep.length > 2 * BLOCK
    if in_blocks:
        least = _scout(packing, node, sweep, cursor, least)
    done, (column, _, missing_left, which) = 0, sweep.place
    while done < sweep.length:
        if in_blocks:
            done, cursor = _skip_blocks(packing, node, sweep, done, cursor, least)
        stop = min(done + BLOCK, sweep.length) if in_blocks else sweep.length
        for i in range(done, stop):
            entry = sweep.entries[i * sweep.direction]
            cursor = move(node, cursor, class_of(packing, entry), 1)
            if reaches(node, cursor, least) and _can_cut(packing, node, sweep, i, cursor.rows):
                cut = id_of(packing, entry) - (sweep.direction < 0)
                place = Place(column, cut, missing_left, which)
                best = better(node, best, split_at(node, cursor, sweep.direction > 0, 0, place))
                least = max(least, bar(node, best.score))
        done = stop
    return best


@step
def _can_cut(packing: Packing, node: Node, sweep: Sweep, i: int, rows: int) -> bool:
    """Whether the value changes after entry i, with enough rows on both sides."""
    if not node.min_leaf <= rows <= sweep.most_rows:
        return False
    if i + 1 == sweep.length:
        return True
    entry, following = sweep.entries[i * sweep.direction], sweep.entries[(i + 1) * sweep.direction]
    return id_of(packing, entry) != id_of(packing, following)


@step
def _count_first_class(packing: Packing, node: Node, sweep: Sweep, done: int) -> int:
    """How many of the next block's entries are of the node's first class."""
    block = at(sweep.entries, done if sweep.direction > 0 else 1 - done - BLOCK)
    field = (1 << packing.id_shift) - (1 << packing.class_shift)
    wanted, count = node.present[0] << packing.class_shift, 0
    for i in range(BLOCK):
        count += (block[i] & field) == wanted
    return count


@step
def _gain(node: Node, a: int, b: int) -> tuple[float, float]:
    """With weights a and b of two classes behind: score - squares / weight, as a fraction."""
    skew = float(a * node.totals[node.present[1]] - b * node.totals[node.present[0]])
    return 2 * skew * skew, float(node.weight) * ((a + b) * (node.weight - a - b))


@step
def _gains(node: Node, a: int, b: int, gain: float) -> bool:
    above, below = _gain(node, a, b)
    return above >= gain * below


@subkernel
def _scout(packing: Packing, node: Node, sweep: Sweep, cursor: Cursor, least: float) -> float:
    """Raise the bar to the best cut at the end of a block, so that most blocks fall short of it."""
    first, second = node.present[0], node.present[1]
    a, b = node.passed[first], node.passed[second]
    base = node.squares / node.weight
    gain = least - base
    for done in range(0, sweep.length - BLOCK + 1, BLOCK):
        count = _count_first_class(packing, node, sweep, done)
        a, b = a + count * node.weights[first], b + (BLOCK - count) * node.weights[second]
        end = done + BLOCK
        if _gains(node, a, b, gain) and _can_cut(packing, node, sweep, end - 1, cursor.rows + end):
            above, below = _gain(node, a, b)
            gain = above / below
    return max(least, bar(node, base + gain))


@step
def _skip_blocks(
    packing: Packing, node: Node, sweep: Sweep, done: int, cursor: Cursor, least: float
) -> tuple[int, Cursor]:
    """Pass the blocks in which no cut reaches the bar.

    Within a block the two classes' weights stay in a rectangle. The score is convex in them, so
    it is highest at a corner.
    """
    first, second = node.present[0], node.present[1]
    a, b, firsts, skipped = node.passed[first], node.passed[second], 0, 0
    gain = least - node.squares / node.weight
    while done + skipped + BLOCK <= sweep.length:
        count = _count_first_class(packing, node, sweep, done + skipped)
        a_end, b_end = a + count * node.weights[first], b + (BLOCK - count) * node.weights[second]
        on_path = _gains(node, a, b, gain) | _gains(node, a_end, b_end, gain)
        if on_path | _gains(node, a_end, b, gain) | _gains(node, a, b_end, gain):
            break
        a, b, firsts, skipped = a_end, b_end, firsts + count, skipped + BLOCK
    cursor = move(node, move(node, cursor, first, firsts), second, skipped - firsts)
    return done + skipped, cursor
