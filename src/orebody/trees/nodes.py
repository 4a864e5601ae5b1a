"""From a draft to a tree's flat arrays, and what can be read off or cut from those."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Bools, Floats, Ints, Longs
from orebody.data.table import NO_CODE
from orebody.data.tree import LEAF, NO_HALVES, Model, Nodes
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import at, first, pointers
from orebody.trees.cells import CODE, INT64, floats_of
from orebody.trees.draft import (
    COLUMN,
    DETAIL,
    LEFT_CHILD,
    LENGTH,
    MISSING_LEFT,
    N_FIELDS,
    N_VALUES,
    NO_ROW,
    ROW_ABOVE,
    ROW_BELOW,
    Draft,
)

_POWERS = np.array([float(10**digits) for digits in range(23)])
"""The powers of ten that floats hold exactly."""

KeysAt = Callable[[Longs, Longs], Longs]
"""Gives the keys of the cells at some columns and rows."""


class Profile(NamedTuple):
    """What the training rows say of each node."""

    depth: Ints
    rows: Longs
    weight: Longs
    squares: Longs
    """The sum of the classes' weights, squared."""
    majority: Ints
    """The heaviest class; the first of them in a tie."""
    majority_weight: Longs


def empty_nodes(n_nodes: int, n_codes: int, n_counts: int) -> Nodes:
    return Nodes(
        column=np.empty(n_nodes, np.int32),
        end=np.empty(n_nodes, np.int32),
        threshold=np.zeros(n_nodes),
        ceiling=np.zeros(n_nodes, np.int64),
        missing_left=np.zeros(n_nodes, bool),
        subset_starts=np.zeros(n_nodes + 1, np.int64),
        subset_codes=np.empty(n_codes, np.int32),
        count_starts=np.zeros(n_nodes + 1, np.int64),
        count_classes=np.empty(n_counts, np.int32),
        count_rows=np.empty(n_counts, np.int32),
    )


def _trimmed(nodes: Nodes, n: int) -> Nodes:
    codes, counts = nodes.subset_starts[n], nodes.count_starts[n]
    arrays: tuple[Any, ...] = nodes
    lengths = n, n, n, n, n, n + 1, codes, n + 1, counts, counts
    return Nodes._make(array[:length].copy() for array, length in zip(arrays, lengths, strict=True))


def in_preorder(draft: Draft, storage: Longs) -> tuple[Nodes, Longs]:
    """A draft's nodes in an order that is the same however it was grown, without thresholds.

    With them comes each one's place in the draft.
    """
    size = len(draft.nodes)
    nodes = empty_nodes(size, len(draft.details), len(draft.details))
    origins, stack = np.empty((2, size), np.int64)
    n = _lay_out(draft, storage, nodes, origins, stack)
    return _trimmed(nodes, n), origins[:n]


def from_draft(draft: Draft, storage: Longs, keys_at: KeysAt) -> tuple[Nodes, Longs]:
    """The tree that a draft describes, and the draft's N_VALUES of each node."""
    nodes, origins = in_preorder(draft, storage)
    tests = np.flatnonzero(np.append(storage != CODE, False)[nodes.column])
    details = draft.nodes[origins[tests], DETAIL]
    nodes.missing_left[tests] = draft.details[details + MISSING_LEFT]
    nodes.threshold[tests] = np.nan
    has_cut = draft.details[details + ROW_ABOVE] != NO_ROW
    tests, rows = tests[has_cut], draft.details[details[has_cut] + [[ROW_BELOW], [ROW_ABOVE]]]
    columns = nodes.column[tests].astype(np.int64)
    keys = keys_at(np.concatenate([columns, columns]), rows.astype(np.int64).ravel())
    _set_thresholds(nodes, tests, storage[columns] == INT64, *keys.reshape(rows.shape))
    return nodes, draft.nodes[origins, N_VALUES]


def _set_thresholds(nodes: Nodes, tests: Longs, whole: Bools, below: Longs, above: Longs) -> None:
    """Put each test's threshold between two keys."""
    nodes.threshold[tests[~whole]] = between(floats_of(below[~whole]), floats_of(above[~whole]))
    tests, below, above = tests[whole], below[whole], above[whole]
    ceiling = nodes.ceiling[tests] = (below >> 1) + (above >> 1) + ((below | above) & 1)
    halves = (np.abs(ceiling) < NO_HALVES) * ((below ^ above) & 1)
    nodes.threshold[tests] = ceiling - 0.5 * halves


def between(below: Floats, above: Floats) -> Floats:
    """Thresholds t with below < t <= above: midpoints, less the digits that say nothing.

    >>> between(np.array([23, 0.1, 7.25, -np.inf, 5]), np.array([32, 0.2, 7.8958, 3, np.inf]))
    array([27.5  ,  0.15 ,  7.573,  3.   , 10.   ])
    """
    with np.errstate(all="ignore"):
        largest = np.finfo(float).max
        middle = np.where(
            above == np.inf, below + np.maximum(np.abs(below), 1), below / 2 + above / 2
        )
        middle = np.where((below == -np.inf) & (above == np.inf), 0, np.minimum(middle, largest))
        digits = np.searchsorted(_POWERS[1:-1], 100 / (above - below)) + 1
        rounded = np.rint(middle * _POWERS[digits]) / _POWERS[digits]
        best = np.where((below < middle) & (middle <= above), middle, above)
        is_good = (below < rounded) & (rounded < above) & (np.abs(middle) < 1e15)
        return np.where(is_good, rounded, best) + 0.0


@kernel
def _lay_out(draft: Draft, storage: Longs, nodes: Nodes, origins: Longs, stack: Longs) -> int:
    """Copy the nodes in preorder, but for thresholds, noting each one's origin. Count them."""
    draft, out = pointers(draft), pointers(nodes)
    n, height, stack[0] = 0, 1, 0
    while height:
        height -= 1
        fields = at(draft.nodes, stack[height] * N_FIELDS)
        detail, column = at(draft.details, fields[DETAIL]), fields[COLUMN]
        n_codes, n_counts, origins[n] = out.subset_starts[n], out.count_starts[n], stack[height]
        if column == LEAF:
            for i in range(0, fields[LENGTH], 2):
                out.count_classes[n_counts], out.count_rows[n_counts] = detail[i], detail[i + 1]
                n_counts += 1
        elif storage[column] == CODE:
            out.missing_left[n] = has_missing = detail[0] == NO_CODE
            for i in range(int(has_missing), fields[LENGTH]):
                out.subset_codes[n_codes] = detail[i]
                n_codes += 1
        if column != LEAF:
            stack[height], stack[height + 1] = fields[LEFT_CHILD] + 1, fields[LEFT_CHILD]
            height += 2
        out.column[n], out.subset_starts[n + 1], out.count_starts[n + 1] = column, n_codes, n_counts
        n += 1
    _find_ends(out, n)
    return n


@step
def _find_ends(nodes: Nodes, n: int) -> None:
    for node in range(n - 1, -1, -1):
        nodes.end[node] = node + 1 if nodes.column[node] == LEAF else nodes.end[nodes.end[node + 1]]


@step
def sum_counts(nodes: Nodes, node: int, counts: Longs, present: Longs) -> int:
    """Add a node's rows to `counts`, which is zero, and list its classes. Return how many."""
    n_present = 0
    for i in range(nodes.count_starts[node], nodes.count_starts[nodes.end[node]]):
        c = present[n_present] = nodes.count_classes[i]
        n_present += counts[c] == 0
        counts[c] += nodes.count_rows[i]
    return n_present


def class_scratch(n_classes: int) -> tuple[Longs, Longs]:
    """The two arrays that `sum_counts` needs."""
    return np.zeros(n_classes, np.int64), np.zeros(n_classes + 1, np.int64)


def profile(nodes: Nodes, weights: Longs) -> Profile:
    kinds = np.int32, int, int, int, np.int32, int
    found = Profile._make(np.zeros(len(nodes.column), kind) for kind in kinds)
    _profile(nodes, weights, found, *class_scratch(len(weights)))
    return found


@kernel
def _profile(nodes: Nodes, weights: Longs, found: Profile, scratch: Longs, present: Longs) -> None:
    n, nodes, found, counts = len(nodes.column), pointers(nodes), pointers(found), first(scratch)
    for node in range(n):
        if nodes.column[node] != LEAF:
            found.depth[node + 1] = found.depth[nodes.end[node + 1]] = found.depth[node] + 1
        rows = weight = squares = heaviest = majority = 0
        for i in range(sum_counts(nodes, node, counts, first(present))):
            c = present[i]
            own = counts[c] * weights[c]
            rows, weight, squares = rows + counts[c], weight + own, squares + own * own
            counts[c] = 0
            if own > heaviest or (own == heaviest and c < majority):
                heaviest, majority = own, c
        found.rows[node], found.weight[node], found.squares[node] = rows, weight, squares
        found.majority[node], found.majority_weight[node] = majority, heaviest


def gains(nodes: Nodes, found: Profile) -> Floats:
    """For each test, how far it lowers the sum of weight times gini; 0 for a leaf."""
    purity, tests = found.squares / found.weight, np.flatnonzero(nodes.column != LEAF)
    gain = np.zeros(len(purity))
    gain[tests] = purity[tests + 1] + purity[nodes.end[tests + 1]] - purity[tests]
    return np.maximum(gain, 0)


def collapse(nodes: Nodes, keep: Bools, n_classes: int) -> Nodes:
    """The tree in which each test that is not to be kept has become a leaf."""
    out = empty_nodes(len(keep), len(nodes.subset_codes), len(nodes.count_rows))
    return _trimmed(out, _collapse(nodes, keep, out, *class_scratch(n_classes)))


@kernel
def _collapse(nodes: Nodes, keep: Bools, out: Nodes, counts: Longs, present: Longs) -> int:
    nodes, out = pointers(nodes), pointers(out)
    node = n = 0
    while node < len(keep):
        n_codes, n_counts = out.subset_starts[n], out.count_starts[n]
        if keep[node] and nodes.column[node] != LEAF:
            out.column[n], out.missing_left[n] = nodes.column[node], nodes.missing_left[node]
            out.threshold[n], out.ceiling[n] = nodes.threshold[node], nodes.ceiling[node]
            for i in range(nodes.subset_starts[node], nodes.subset_starts[node + 1]):
                out.subset_codes[n_codes] = nodes.subset_codes[i]
                n_codes += 1
            node += 1
        else:
            for i in range(sum_counts(nodes, node, first(counts), first(present))):
                c = out.count_classes[n_counts] = present[i]
                out.count_rows[n_counts], counts[c] = counts[c], 0
                n_counts += 1
            out.column[n], node = LEAF, nodes.end[node]
        out.subset_starts[n + 1], out.count_starts[n + 1] = n_codes, n_counts
        n += 1
    _find_ends(out, n)
    return n


def with_used_columns(nodes: Nodes) -> tuple[Nodes, list[int]]:
    """Number only the columns that are tested, and say which those were."""
    is_used = np.bincount(nodes.column + 1) > 0
    numbers = np.cumsum(is_used, dtype=np.int32) - 2  # A leaf's LEAF stays as it is.
    return nodes._replace(column=numbers[nodes.column + 1]), np.flatnonzero(is_used[1:]).tolist()


def with_tests(model: Model, keep: Bools) -> Model:
    """The model with only these tests, and only the columns that they need."""
    nodes, used = with_used_columns(collapse(model.nodes, keep, len(model.classes)))
    return replace(model, nodes=nodes, features=tuple(model.features[which] for which in used))
