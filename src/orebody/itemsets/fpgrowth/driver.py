"""Building the FP-tree, and growing it on threads. Each item of its header table is a task."""

from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import LimitError
from orebody.data.prefix_tree import MOST_NODES, PrefixTree
from orebody.itemsets.database import Database, database_of
from orebody.itemsets.eclat.driver import Traversal
from orebody.itemsets.eclat.root import Root, root_node
from orebody.itemsets.eclat.worker import Room, Tasks, Worker, begin_task, end_task
from orebody.itemsets.fpgrowth.growth import TOTALS, grow
from orebody.itemsets.fpgrowth.tree import clear, insert, lay_out, link_header, tree_ints
from orebody.itemsets.query import Query
from orebody.itemsets.ranking import Census, Ranking
from orebody.runtime.flag import should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first


class _Planted(NamedTuple):
    """The memory of the whole FP-tree, and the shape that it was laid out for."""

    memory: Ints
    shape: tuple[int, int, int]


def fpgrowth(
    census: Census, ranking: Ranking, query: Query, job: Job
) -> tuple[PrefixTree, dict[str, Any]]:
    """Han, Pei and Yin's FP-Growth."""
    job.begin("Building the FP-tree")
    planted, n_nodes = _plant(database_of(census, ranking, job), job)
    keys = ranking.counts << 32 | np.arange(ranking.n_items)
    root = Root(census.rows.n_rows, min(census.longest, ranking.n_items), keys)
    search = Traversal(root, query, job, new_worker=partial(_Grower, planted))
    totals = np.sum([cast(_Grower, grower).totals for grower in search.workers], axis=0).tolist()
    stats = {"passes": 2, "tree_nodes": n_nodes - 1} | dict(zip(TOTALS, totals, strict=True))
    return search.tree(), stats


def _plant(database: Database, job: Job) -> tuple[_Planted, int]:
    """The FP-tree of a database, and its number of nodes."""
    if len(database.items) >= MOST_NODES:
        raise LimitError('These baskets are too many for an FP-tree. Use `algorithm="eclat"`.')
    shape = database.n_rows, len(database.items), database.n_items
    planted = _Planted(np.empty(_tree_ints(shape), np.int32), shape)
    return planted, job.run(
        lambda: _insert_rows(database, planted, job.flag), steps=len(database.items)
    )


@kernel
def _tree_ints(shape: tuple[int, int, int]) -> int:
    return tree_ints(*shape)


@kernel
def _insert_rows(database: Database, planted: _Planted, flag: Longs) -> int:
    tree = lay_out(first(planted.memory), *planted.shape)
    n_nodes = clear(tree, database.n_items)
    for row in range(len(database.weights)):
        if should_stop(flag):
            return 0
        start, stop = database.starts[row], database.starts[row + 1]
        path = at(first(database.items), start)
        n_nodes = insert(tree, n_nodes, path, stop - start, database.weights[row])
    link_header(tree, n_nodes, database.n_items)
    return n_nodes


class _Grower(Worker):
    """A thread that has the engine's tape and scratch memory, but searches an FP-tree."""

    def __init__(self, planted: _Planted, root: Root, query: Query, room: Room, flag: Longs):
        super().__init__(root, query, room, flag)
        self._planted = planted
        self.totals = np.zeros(32, np.int64)[: len(TOTALS)]  # Apart from other threads'.

    def work(self, tasks: Tasks) -> None:
        _grow_items(self._search, self._root, self._planted, tasks, self.totals, self._flag)


@kernel
def _grow_items(
    records: np.ndarray, root: Root, planted: _Planted, tasks: Tasks, totals: Longs, flag: Longs
) -> None:
    search, tree = records[0], lay_out(first(planted.memory), *planted.shape)
    item = begin_task(search, tasks)
    while item >= 0:
        grow(search, root_node(root), tree, item, item + 1, first(totals))
        end_task(search, tasks, item, flag)
        item = begin_task(search, tasks)
