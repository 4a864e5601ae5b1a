"""Sending a table's rows down a tree, whatever form its columns have."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from orebody.data.arrays import Floats, Ints, Longs
from orebody.data.table import Column, SparseMatrix, Table
from orebody.data.tree import NO_HALVES, Nodes
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.resources import Resources
from orebody.runtime.unsafe import at, first, pointers
from orebody.trees.cells import count_below
from orebody.trees.sums import Sums
from orebody.trees.walks import (
    CHAINLIKE,
    FLOCK,
    Grid,
    lay_routes,
    steps_and_turns,
    walk_alone,
    walk_together,
)

STEPS_WORTH_SHARING, STEPS_PER_TASK = 300_000, 10_000_000
SPARSE_BLOCK_CELLS = 2**18


def arrivals_of(leaves: Ints, y: Ints | Longs, n_nodes: int) -> Sums:
    """Counts of rows by their class times the number of nodes, plus their leaf."""
    return Sums.of(y.astype(np.int64) * n_nodes + leaves)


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
        self._steps, turns = steps_and_turns(nodes, rows)
        self._is_chainlike = self._steps > CHAINLIKE * (1 + turns)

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
            own = np.arange(len(positions))
            self._route_blocks(np.zeros_like(own), own, matrix, positions, leaves, resources)
        else:
            if matrix.dtype.kind != "f":
                matrix = matrix.take(positions, 1).astype(float)
                positions = np.arange(len(positions))
            addresses = positions * matrix.strides[1] + matrix.ctypes.data
            grid = Grid(np.empty(0, matrix.dtype), addresses, matrix.strides[0])
            self._route(grid, leaves, resources)
        return leaves

    def arrivals(self, table: Table, positions: Longs, y: Ints, resources: Resources) -> Sums:
        """How many rows of each class reach each leaf. See `arrivals_of`."""
        return arrivals_of(self.route(table, positions, resources), y, len(self._routes[0].node))

    def _floats(self, which: int, column: Column, n_rows: int) -> Column:
        """A column as contiguous float64, with NaN where a value is missing."""
        if which in self._ladders:
            column = column.dense(n_rows)
            values = np.searchsorted(self._ladders[which], column.values, "right").astype(float)
        elif column.values.dtype.kind == "f":
            return column._replace(values=np.ascontiguousarray(column.values, float))
        else:
            values = column.values.astype(float)
        values[column.is_missing()] = np.nan
        return column._replace(values=values)

    def _route_columns(self, columns: list[Column], leaves: Ints, resources: Resources) -> None:
        columns = [self._floats(which, column, len(leaves)) for which, column in enumerate(columns)]
        addresses = np.array([column.values.ctypes.data for column in columns])
        sparse = {which: c for which, c in enumerate(columns) if c.rows is not None}
        if not sparse:
            return self._route(_float_grid(addresses), leaves, resources)
        matrix = SparseMatrix(
            np.cumsum([0, *(len(column.values) for column in sparse.values())]),
            np.concatenate([np.asarray(column.rows) for column in sparse.values()]),
            np.concatenate([column.values for column in sparse.values()]),
        )
        own = np.array(list(sparse))
        return self._route_blocks(addresses, own, matrix, np.arange(len(own)), leaves, resources)

    def _route_blocks(
        self,
        addresses: Longs,
        own: Longs,
        matrix: SparseMatrix,
        positions: Longs,
        leaves: Ints,
        resources: Resources,
    ) -> None:
        """Route a block of rows at a time, spreading out the sparse columns, which are `own`."""
        matrix = matrix._replace(values=matrix.values.astype(float, copy=False))
        # A height that is a round number would put all of a row's cells in one set of the cache.
        height = min(len(leaves), max(FLOCK, SPARSE_BLOCK_CELLS // len(own)) | 8)

        def route(first_row: int, end_row: int) -> None:
            block, places = np.zeros((len(own), height)), addresses.copy()
            done, ends = matrix.starts[positions], matrix.starts[positions + 1]
            skip_rows(matrix, done, ends, first_row)
            for begin in range(first_row, end_row, height):
                places[:], before = addresses + begin * block.itemsize, done.copy()
                places[own] = block.ctypes.data + block.strides[0] * np.arange(len(own))
                _spread(matrix, done, ends, begin, block, True)
                self._walk(_float_grid(places), 0, leaves[begin : min(begin + height, end_row)])
                _spread(matrix, before, ends, begin, block, False)

        self._share(route, len(leaves), resources)

    def _route(self, grid: Grid, leaves: Ints, resources: Resources) -> None:
        self._share(lambda a, b: self._walk(grid, a, leaves[a:b]), len(leaves), resources)

    def _share(self, route: Callable[[int, int], None], n_rows: int, resources: Resources) -> None:
        """Route ranges of rows on all threads, unless there is too little to do."""
        steps = int(n_rows * self._steps)
        if steps <= (STEPS_WORTH_SHARING if resources.threads > 1 else STEPS_PER_TASK):
            return route(0, n_rows)
        n_tasks = resources.threads * (steps // (resources.threads * STEPS_PER_TASK) + 1)
        spans = pairwise(n_rows * task // n_tasks for task in range(n_tasks + 1))
        with Job(resources, "Predicting") as job:
            job.map(lambda span: route(*span), spans, steps=steps)
        return None

    def _walk(self, grid: Grid, begin: int, leaves: Ints) -> None:
        if self._is_chainlike:
            walk_alone(*self._routes, grid, begin, leaves)
        else:
            walk_together(*self._routes, grid, begin, leaves, np.empty(3 * FLOCK, np.int64))


def _float_grid(addresses: Longs) -> Grid:
    return Grid(np.empty(0), addresses, np.dtype(float).itemsize)


@kernel
def skip_rows(matrix: SparseMatrix, done: Longs, ends: Longs, row: int) -> None:
    """Move each column's place on to a row."""
    for column in range(len(done)):
        done[column] += count_below(
            at(first(matrix.rows), done[column]), ends[column] - done[column], row
        )


@kernel
def _spread(
    matrix: SparseMatrix, done: Longs, ends: Longs, begin: int, block: Floats, wanted: bool
) -> None:
    """Write the stored cells of the rows from `begin` on into a block, or zero them again."""
    for column in range(len(done)):
        i = done[column]
        while i < ends[column] and matrix.rows[i] < begin + block.shape[1]:
            block[column, matrix.rows[i] - begin] = matrix.values[i] if wanted else 0.0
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
