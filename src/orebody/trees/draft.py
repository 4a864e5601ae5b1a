"""A tree as growth writes it down: nodes in any order, each with a few numbers of detail."""

from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.table import NO_CODE
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.unsafe import Pointer, at
from orebody.trees.gini import NO_COLUMN, Node, Split
from orebody.trees.matrices import Matrix, count_missing, next_code
from orebody.trees.probe import NO_ENTRY_ABOVE, Marks, is_subset
from orebody.trees.schema import MOST_CODES, Schema, id_of, row_in

COLUMN, LEFT_CHILD, DETAIL, LENGTH, N_VALUES, N_FIELDS = range(6)
"""A node's fields. Its right child follows its left.

Pruning needs N_VALUES: for a subset, the values in the node; for a threshold, those in the table.
"""

ROW_BELOW, ROW_ABOVE, MISSING_LEFT, THRESHOLD_LENGTH = range(4)
"""A threshold's detail: rows with the nearest values on each side, and where missing ones go."""

NO_ROW = -2
"""The row above a test that only sets missing values apart."""


class Draft(NamedTuple):
    nodes: Longs
    """[node, field]"""
    details: Ints
    """For a leaf, classes and their counts in turn. For a subset, its codes in the table."""
    used: Longs
    """How many nodes, and how much of `details`."""

    @classmethod
    def with_room(cls, n_nodes: int, n_details: int) -> "Draft":
        """A draft of one node, still to be written. Room that stays unused costs no memory."""
        nodes = np.empty((n_nodes, N_FIELDS), np.int64)
        return cls(nodes, np.empty(n_details, np.int32), np.array([1, 0]))

    def trimmed(self) -> "Draft":
        return Draft(self.nodes[: self.used[0]], self.details[: self.used[1]], self.used)


def leaf_draft(counts: Longs) -> Draft:
    """A tree that is one leaf."""
    present = np.flatnonzero(counts)
    details = np.c_[present, counts[present]].ravel().astype(np.int32)
    nodes = np.zeros((1, N_FIELDS), np.int64)
    nodes[0, COLUMN], nodes[0, LENGTH] = NO_COLUMN, len(details)
    return Draft(nodes, details, np.array([1, len(details)]))


def graft(pieces: list[tuple[int, Draft]]) -> Draft:
    """Join drafts. Each but the first has its root put in place of a node of the whole."""
    if len(pieces) == 1:
        return pieces[0][1]
    nodes = np.concatenate([piece.nodes for _, piece in pieces])
    details = np.concatenate([piece.details for _, piece in pieces])
    n_nodes = n_details = 0
    for place, piece in pieces:
        own = nodes[n_nodes : n_nodes + len(piece.nodes)]
        own[:, LEFT_CHILD] += n_nodes
        own[:, DETAIL] += n_details
        nodes[place] = own[0]
        n_nodes, n_details = n_nodes + len(own), n_details + len(piece.details)
    return Draft(nodes, details, np.array([n_nodes, n_details]))


@step
def write_node(draft: Draft, node: int, column: int, length: int, n_values: int) -> Any:
    """Write a node's fields, and return the room for its detail."""
    fields = at(draft.nodes, node * N_FIELDS)
    fields[COLUMN], fields[LEFT_CHILD] = column, draft.used[0]
    fields[DETAIL], fields[LENGTH], fields[N_VALUES] = draft.used[1], length, n_values
    draft.used[1] += length
    return at(draft.details, fields[DETAIL])


@subkernel
def write_leaf(draft: Draft, node: int, counts: Pointer, present: Pointer, n_present: int) -> None:
    detail = write_node(draft, node, NO_COLUMN, 2 * n_present, 0)
    for i in range(n_present):
        detail[2 * i], detail[2 * i + 1] = present[i], counts[present[i]]


class Outcome(NamedTuple):
    """A node's winning split, with what is needed to put it in terms of the table."""

    split: Split
    left_rows: int
    marks: Marks
    chosen: Any
    matrix: Matrix


@subkernel
def write_test(draft: Draft, index: int, schema: Schema, node: Node, outcome: Outcome) -> int:
    """Write a test, and return the number of its left child."""
    (column, cut, missing_left, source), chosen = outcome.split.place, outcome.chosen
    meaning = at(schema.counted.meaning, schema.counted.first_bin[~source] if source < 0 else 0)
    if is_subset(schema, outcome.split):
        detail = write_node(draft, index, column, chosen[0], outcome.split.extra_values + 2)
        for i in range(chosen[0]):
            code = chosen[1 + i]
            detail[i] = NO_CODE if code == 0 else code - 1 if source >= 0 else meaning[code]
    else:
        ids = at(
            schema.lists.first_id if source >= 0 else schema.counted.first_bin, max(source, ~source)
        )
        detail = write_node(draft, index, column, THRESHOLD_LENGTH, ids[1] - ids[0] - 1)
        if source >= 0:
            n_missing = outcome.marks.n_missing
            _find_neighbours(schema, source, cut, outcome.marks, node.rows, detail)
        else:
            n_missing = count_missing(schema, node, outcome.matrix, ~source)
            above = next_code(outcome.matrix, ~source, cut)
            detail[ROW_BELOW] = meaning[cut]
            detail[ROW_ABOVE] = meaning[above] if above < MOST_CODES else NO_ROW
        detail[MISSING_LEFT] = missing_left if n_missing else 2 * outcome.left_rows > node.rows
    draft.used[0] += 2
    return int(draft.used[0] - 2)


@step
def _find_neighbours(
    schema: Schema, which: int, cut: int, marks: Marks, rows: int, detail: Pointer
) -> None:
    """The rows beside a cut are the list's, unless the omitted value lies between."""
    packing, omitted = schema.packing, schema.lists.omitted_id[which]
    detail[ROW_BELOW] = row_in(packing, marks.below)
    detail[ROW_ABOVE] = NO_ROW if marks.above == NO_ENTRY_ABOVE else row_in(packing, marks.above)
    if marks.n_listed < rows and id_of(packing, marks.below) < omitted < id_of(
        packing, marks.above
    ):
        detail[ROW_BELOW if omitted <= cut else ROW_ABOVE] = schema.lists.omitted_row[which]
