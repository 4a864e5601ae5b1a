"""Sending a table's rows down a tree, whatever form its columns have."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Floats, Ints, Longs
from orebody.data.table import Column, SparseMatrix, Table
from orebody.data.tree import NO_HALVES, Nodes
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.resources import Resources
from orebody.runtime.unsafe import at, first, pointers
from orebody.trees.walks import FLOCK, is_chainlike, lay_routes, walk_alone, walk_together

ROWS_PER_TASK = 2**15
SPARSE_BLOCK_CELLS = 2**18

_FLOAT64 = np.dtype(np.float64)


class Router:
    """Finds rows' leaves. `rows` has how many training rows reached each node."""

    def __init__(self, nodes: Nodes, rows: Longs, is_category: Sequence[bool]) -> None:
        threshold = nodes.threshold.copy()
        self._ladders: dict[int, Longs] = {}
        """The ceilings of each column that floats cannot test. Its values are ranked on these."""
        for wide in set(nodes.column[np.abs(nodes.ceiling) >= NO_HALVES].tolist()):
            own = (nodes.column == wide) & ~np.isnan(threshold)
            self._ladders[wide], rungs = np.unique(nodes.ceiling[own], return_inverse=True)
            threshold[own] = rungs + 0.5
        self._routes = lay_routes(nodes._replace(threshold=threshold), rows, is_category)
        self._is_chainlike = is_chainlike(nodes, rows)

    def route(self, table: Table, positions: Longs, resources: Resources) -> Ints:
        """The leaves of a table's rows. `positions` says where it has each tested column.

        Its category columns have the codes that the tree's subsets use.
        """
        leaves, matrix = np.zeros(len(table), np.int32), table.matrix
        if not (len(positions) and len(table)):
            return leaves
        is_apart = table.separate and not table.separate.keys().isdisjoint(positions.tolist())
        if matrix is None or is_apart or self._ladders:
            columns = [table.column(position) for position in positions.tolist()]
            self._route_columns(columns, leaves, resources)
        elif isinstance(matrix, SparseMatrix):
            places, everywhere = np.zeros((len(positions), 2), np.int64), np.arange(len(positions))
            self._route_blocks(places, everywhere, matrix, positions, leaves, resources)
        else:
            if matrix.dtype.kind != "f":
                matrix, positions = (
                    matrix.take(positions, 1).astype(float),
                    np.arange(len(positions)),
                )
            self._route(matrix.dtype, _places(matrix, positions), leaves, resources)
        return leaves

    def _floats(self, which: int, column: Column, n_rows: int) -> Column:
        """A column as the walk reads it."""
        if which in self._ladders:
            column = column.dense(n_rows)
            values = np.searchsorted(self._ladders[which], column.values, "right").astype(float)
        else:
            values = column.values.astype(float, copy=False)
        if values is not column.values:
            values[column.is_missing()] = np.nan
        return column._replace(values=values)

    def _route_columns(self, columns: list[Column], leaves: Ints, resources: Resources) -> None:
        columns = [self._floats(which, column, len(leaves)) for which, column in enumerate(columns)]
        places = np.array([(c.values.ctypes.data, c.values.strides[0]) for c in columns])
        sparse = {which: c for which, c in enumerate(columns) if c.rows is not None}
        if not sparse:
            return self._route(_FLOAT64, places, leaves, resources)
        matrix = SparseMatrix(
            np.cumsum([0, *(len(column.values) for column in sparse.values())]),
            np.concatenate([np.asarray(column.rows) for column in sparse.values()]),
            np.concatenate([column.values for column in sparse.values()]),
        )
        own = np.array(list(sparse))
        return self._route_blocks(places, own, matrix, np.arange(len(own)), leaves, resources)

    def _route_blocks(
        self,
        places: Longs,
        own: Longs,
        matrix: SparseMatrix,
        positions: Longs,
        leaves: Ints,
        resources: Resources,
    ) -> None:
        """Route a block of rows at a time, spreading out the sparse columns, which are `own`."""
        height = max(1, min(len(leaves), SPARSE_BLOCK_CELLS // len(own)))
        block = np.zeros((height, len(own)))
        in_block = _places(block, np.arange(len(own)))
        matrix = matrix._replace(values=matrix.values.astype(float, copy=False))
        done, ends = matrix.starts[positions], matrix.starts[positions + 1]
        for begin in range(0, len(leaves), height):
            before, places[own] = done.copy(), in_block
            _spread(matrix, done, ends, begin, block, True)
            self._route(_FLOAT64, places, leaves[begin : begin + height], resources)
            _spread(matrix, before, ends, begin, block, False)
            places[:, 0] += height * places[:, 1]

    def _route(
        self, dtype: np.dtype[Any], places: Longs, leaves: Ints, resources: Resources
    ) -> None:
        def walk(span: tuple[int, int]) -> None:
            trip = self._routes, np.empty(0, dtype), places, *span, leaves
            if self._is_chainlike:
                walk_alone(*trip)
            else:
                walk_together(*trip, np.empty(2 * FLOCK, np.int64))

        if len(leaves) <= ROWS_PER_TASK:
            walk((0, len(leaves)))
        else:
            with Job(resources, "Predicting") as job:
                job.map(walk, pairwise([*range(0, len(leaves), ROWS_PER_TASK), len(leaves)]))


def _places(matrix: NDArray[Any], positions: Longs) -> Longs:
    """The address and the stride of some of a matrix's columns."""
    places = np.empty((len(positions), 2), np.int64)
    places[:, 0] = positions * matrix.strides[1] + matrix.ctypes.data
    places[:, 1] = matrix.strides[0]
    return places


@kernel
def _spread(
    matrix: SparseMatrix, done: Longs, ends: Longs, begin: int, block: Floats, wanted: bool
) -> None:
    """Write the stored cells of the rows from `begin` on into a block, or zero them again."""
    for column in range(len(done)):
        i = done[column]
        while i < ends[column] and matrix.rows[i] < begin + len(block):
            block[matrix.rows[i] - begin, column] = matrix.values[i] if wanted else 0.0
            i += 1
        done[column] = i


@kernel
def fill_shares(nodes: Nodes, weights: Longs, totals: Longs, leaves: Ints, shares: Floats) -> None:
    """For each row, each class's share of the weight in its leaf. `shares` is zero."""
    nodes, weights, totals = pointers(nodes), first(weights), first(totals)
    for row in range(len(leaves)):
        leaf, own = leaves[row], at(first(shares), row * shares.shape[1])
        for i in range(nodes.count_starts[leaf], nodes.count_starts[leaf + 1]):
            c = nodes.count_classes[i]
            own[c] = nodes.count_rows[i] * weights[c] / totals[leaf]
