"""The gini score of a split, and the exact order of splits.

With l and r the weights of the classes on each side, a split's *score* is

    sum(l**2) / sum(l) + sum(r**2) / sum(r) - the subset penalty.

Without the penalty the weighted gini index is 1 - score / weight, so the highest score wins.
Scores are compared as floats where that leaves no doubt, and otherwise as fractions.
"""

from typing import Any, NamedTuple

from orebody.runtime.kernel import step, subkernel
from orebody.runtime.unsafe import Pointer
from orebody.runtime.wide import sign_of_sum
from orebody.trees.schema import PENALTY_SCALE, Rules

DOUBT = 1e-11
"""Scores closer than this share of the node's weight are compared exactly."""

NO_COLUMN = -1


class Penalty(NamedTuple):
    """Each value past the second costs rate * spread / (PENALTY_SCALE * divisor)."""

    rate: int
    spread: int
    divisor: int
    per_value: float


class Node(NamedTuple):
    """A node whose split is sought."""

    rows: int
    weight: int
    squares: int
    n_present: int
    present: Any
    """The classes that it has, ascending."""
    totals: Any
    """The weight of each class that it has."""
    passed: Any
    """SPRINT's C_below: each class's weight behind the cursor. All zero between scans."""
    weights: Any
    min_leaf: int
    penalty: Penalty


class Cursor(NamedTuple):
    """Sums over `Node.passed`. C_above is the totals less those, so it needs no histogram."""

    rows: int
    weight: int
    squares: int
    products: int
    """The sum of passed * totals."""


class Place(NamedTuple):
    """Which split it is. Among splits of equal score, the least place wins."""

    column: int
    cut: int
    """The last value id or code that goes left; for a subset, its turn in the search."""
    missing_left: int
    source: int
    """The list's number, or the complement (~) of the counted column's."""


class Split(NamedTuple):
    score: float
    left_weight: int
    left_squares: int
    right_squares: int
    extra_values: int
    """How many values are charged the penalty."""
    place: Place


@step
def no_split() -> Split:
    return Split(-1e300, 0, 0, 0, 0, Place(NO_COLUMN, 0, 0, 0))


@subkernel
def open_node(
    rules: Rules, counts: Pointer, present: Pointer, n_present: int, totals: Any, passed: Any
) -> Node:
    """The node with these class counts. It fills `totals`."""
    rows = weight = squares = heaviest = row_squares = 0
    for i in range(n_present):
        c = present[i]
        totals[c] = counts[c] * rules.weights[c]
        rows += counts[c]
        weight += totals[c]
        squares += totals[c] * totals[c]
        row_squares += totals[c] * rules.weights[c]
        heaviest = max(heaviest, totals[c])
    # Unequal weights make a node as noisy as one of fewer rows: Kish's effective size.
    divisor = weight * (rows if row_squares == weight else weight * weight // row_squares)
    spread = min(weight * weight - squares, weight * heaviest)
    per_value = rules.penalty / PENALTY_SCALE * spread / divisor
    penalty = Penalty(rules.penalty, spread, divisor, per_value)
    weights, least = rules.weights, rules.min_leaf
    return Node(rows, weight, squares, n_present, present, totals, passed, weights, least, penalty)


@step
def start() -> Cursor:
    return Cursor(0, 0, 0, 0)


@step
def move(node: Node, cursor: Cursor, c: int, rows: int) -> Cursor:
    """The cursor after passing some rows of class c, or going back over them if negative."""
    weight, before = rows * node.weights[c], node.passed[c]
    node.passed[c] = before + weight
    return Cursor(
        cursor.rows + rows,
        cursor.weight + weight,
        cursor.squares + weight * (2 * before + weight),
        cursor.products + weight * node.totals[c],
    )


@step
def move_by(node: Node, cursor: Cursor, histogram: Pointer) -> Cursor:
    """The cursor after passing the rows that a class histogram counts."""
    for i in range(node.n_present):
        cursor = move(node, cursor, node.present[i], histogram[node.present[i]])
    return cursor


@step
def rewind(node: Node) -> None:
    for i in range(node.n_present):
        node.passed[node.present[i]] = 0


@step
def _squares_ahead(node: Node, cursor: Cursor) -> int:
    return node.squares - 2 * cursor.products + cursor.squares


@step
def bar(node: Node, score: float) -> float:
    """What a score must reach in floating point, to have a chance against this one."""
    return score - DOUBT * node.weight


@step
def reaches(node: Node, cursor: Cursor, least: float) -> bool:
    """Whether a cut at the cursor scores at least this, before any penalty. It does not divide."""
    behind, ahead = float(cursor.weight), float(node.weight - cursor.weight)
    return cursor.squares * ahead + _squares_ahead(node, cursor) * behind >= least * behind * ahead


@step
def is_allowed(node: Node, cursor: Cursor) -> bool:
    """Whether a cut at the cursor leaves enough rows on both sides."""
    return node.min_leaf <= cursor.rows <= node.rows - node.min_leaf


@step
def split_at(node: Node, cursor: Cursor, passed_left: bool, extra: int, place: Place) -> Split:
    """The split between the rows that the cursor has passed and the others."""
    weight, left, right = cursor.weight, cursor.squares, _squares_ahead(node, cursor)
    if not passed_left:
        weight, left, right = node.weight - weight, right, left
    score = left / weight + right / (node.weight - weight) - extra * node.penalty.per_value
    return Split(score, weight, left, right, extra, place)


@step
def better(node: Node, a: Split, b: Split) -> Split:
    """The better of two splits. No two compare equal, so the order of meeting does not matter."""
    if b.score < bar(node, a.score):
        return a
    if a.score < bar(node, b.score):
        return b
    return a if _beats(node.weight, node.penalty, a, b) else b


@subkernel
def _beats(weight: int, penalty: Penalty, a: Split, b: Split) -> bool:
    """Compare two scores over their common denominator, and then the places."""
    a_right, b_right = weight - a.left_weight, weight - b.left_weight
    a_under, b_under = a.left_weight * a_right, b.left_weight * b_right
    extra = b.extra_values - a.extra_values
    if extra == 0 and weight < 1 << 12:  # Most ties are in nodes so small that 64 bits will do.
        sign = (a.left_squares * a_right + a.right_squares * a.left_weight) * b_under
        sign -= (b.left_squares * b_right + b.right_squares * b.left_weight) * a_under
    else:
        sign = sign_of_sum(
            (
                (a.left_squares, a_right, b_under, penalty.divisor, PENALTY_SCALE),
                (a.right_squares, a.left_weight, b_under, penalty.divisor, PENALTY_SCALE),
                (-b.left_squares, b_right, a_under, penalty.divisor, PENALTY_SCALE),
                (-b.right_squares, b.left_weight, a_under, penalty.divisor, PENALTY_SCALE),
                (extra, penalty.rate, penalty.spread, a_under, b_under),
            )
        )
    return sign > 0 or (sign == 0 and a.place < b.place)


@step
def is_settled(node: Node, best: Split, column: int) -> bool:
    """Whether the best split leaves both sides pure, so that this later column cannot win."""
    is_perfect = best.extra_values == 0 and best.score >= bar(node, node.weight)
    return is_perfect and best.place.column < column
