"""Running the search on threads, within its limits."""

from collections.abc import Callable
from math import comb

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.errors import LimitError
from orebody.data.prefix_tree import NODE_BYTES, UNLISTED, PrefixTree
from orebody.itemsets.eclat.root import Root, build_root
from orebody.itemsets.eclat.search import OutOfRoomError
from orebody.itemsets.eclat.tape import build_tree, drop_infrequent
from orebody.itemsets.eclat.worker import RECORD_BYTES, Room, Tasks, Worker
from orebody.itemsets.prefix_trees import empty_tree
from orebody.itemsets.query import Query, TooManyError, check_results, check_room
from orebody.itemsets.ranking import MOST_BASKETS, Census, Ranking, ranking_of
from orebody.runtime.job import Job
from orebody.runtime.memory import format_size

FIRST_ROOM = 1 << 28
LEAST_ARENA = 1 << 20
GROWTH = 16


class CrampedError(LimitError):
    """The conditional databases outgrew the budget."""


def eclat(
    census: Census, ranking: Ranking, query: Query, job: Job, *, keep: bool = True
) -> "Traversal":
    """Search at least one ranked item. Unless told to `keep` them, the itemsets are only counted.

    Generators come out among a few other itemsets: those whose spare item is implied only by
    items later on their path. `lattice.of_kind` tells them apart.
    """
    root = build_root(census, ranking, query, job)
    return Traversal(root, query, job, keep=keep, classes=first_items(ranking, query))


def first_items(ranking: Ranking, query: Query) -> range:
    """Items of `one_of` rank last, so every itemset that holds one of them starts with one."""
    n_others = int(np.isin(ranking.codes, query.one_of, invert=True).sum()) if query.one_of else 0
    return range(n_others, ranking.n_items)


def eclat_of_ranks(
    counts: Longs,
    root_of: Callable[[Ranking], Root],
    query: Query,
    job: Job,
    *,
    classes: range | None = None,
    keep: bool = True,
) -> tuple[PrefixTree, int]:
    """Search some rows of a larger whole, whose codes are its ranks, from all items or `classes`.

    The rows are known by their items' `counts`, and by what indexes them for some of the items.
    Returns the itemsets, in those ranks and with no count for the empty set, and their number.
    """
    ranks = np.flatnonzero(counts >= query.min_count).astype(np.int32)
    ends = (0, len(counts)) if classes is None else (classes.start, classes.stop)
    if not (own := range(*ranks.searchsorted(ends))):
        return empty_tree(UNLISTED), 0
    root = root_of(ranking_of(ranks, counts))
    if len(root.masks):  # Its table would take an item that is in all these rows for no generator.
        root = root._replace(n_rows=MOST_BASKETS)
    search = Traversal(root, query, job, keep=keep, classes=own)
    tree = search.tree() if keep else empty_tree(UNLISTED)
    tree.counts[0], tree.items[1:] = UNLISTED, ranks.take(tree.items[1:])
    return tree, search.n_itemsets


class Traversal:
    """A finished depth-first search by workers of any kind, from the root items of `classes`."""

    def __init__(
        self,
        root: Root,
        query: Query,
        job: Job,
        *,
        keep: bool = True,
        classes: range | None = None,
        new_worker: Callable[[Root, Query, Room, Longs], Worker] = Worker,
    ) -> None:
        self._root, self._query, self._job, self._keep = root, query, job, keep
        self._new_worker = new_worker
        self.workers: list[Worker] = []
        classes = range(len(root.keys)) if classes is None else classes
        items = np.arange(classes.start, classes.stop)
        # The commonest items have the least to search, so they go last, unless they can lift
        # the threshold for the others.
        items = items if query.top else items[::-1].copy()
        self._tasks = Tasks(items, np.zeros(1, np.int64), np.zeros((len(root.keys), 3), np.int64))
        self._search_with_enough_room()
        self.n_nodes = sum(int(worker.tally.sum()) for worker in self.workers)
        self.min_count, self.n_itemsets = (
            self._cut() if query.top else (query.min_count, self._so_far())
        )

    def tree(self) -> PrefixTree:
        """The itemsets."""
        self._check(self.n_itemsets)
        if self._query.top:
            drop_infrequent(self._tasks.stretches, self.min_count)
        self._job.begin("Listing itemsets")
        return build_tree(
            self._tasks.stretches, self.n_itemsets, self._root, self._query, self._job
        )

    def _search_with_enough_room(self) -> None:
        budget = self._job.resources.memory
        share = min(budget // (4 * self._job.threads), FIRST_ROOM)
        room = Room(max(share, LEAST_ARENA), max(share, RECORD_BYTES) if self._keep else 0)
        while True:
            try:
                return self._search(room)
            except OutOfRoomError:
                self._watch()
                room = self._more(room, budget)

    def _search(self, room: Room) -> None:
        job, tasks = self._job, self._tasks
        job.begin("Mining", len(tasks.items))
        tasks.n_taken[0] = 0
        self.workers.clear()
        for _ in range(max(min(job.threads, len(tasks.items)), 1)):
            self.workers.append(self._new_worker(self._root, self._query, room, job.flag))
        job.map(lambda worker: worker.work(tasks), self.workers, watch=self._watch)

    def _more(self, room: Room, budget: int) -> Room:
        if any(worker.tape_is_full for worker in self.workers):
            if room.tape >= budget:
                raise TooManyError(f"The itemsets do not fit in {format_size(budget)} (`memory=`).")
            return room._replace(tape=min(GROWTH * room.tape, budget))
        # Conditional databases are a few times the size of the data, whatever the result.
        data_bytes = sum(array.nbytes for array in self._root if isinstance(array, np.ndarray))
        most = max(budget, 16 * LEAST_ARENA + 8 * data_bytes)
        if room.arena >= most:
            raise CrampedError(f"The search needs more than {format_size(most)} (`memory=`).")
        return room._replace(arena=min(GROWTH * room.arena, most))

    def _watch(self) -> None:
        if not self._query.top:
            self._check(self._so_far())

    def _check(self, n_itemsets: int) -> None:
        check_results(n_itemsets, self._query.max_results)
        if self._keep and n_itemsets:  # The tapes are still held when the tree is laid out.
            taped = RECORD_BYTES * sum(worker.tape_length for worker in self.workers)
            check_room(n_itemsets, self._job.resources, NODE_BYTES + taped // n_itemsets)

    def _so_far(self) -> int:
        return sum(_count_tallied(worker.tally, self._query) for worker in self.workers)

    def _cut(self) -> tuple[int, int]:
        """The highest count that `top` itemsets reach, and how many do. The lowest if fewer."""
        least = max(worker.min_count for worker in self.workers)
        by_count = sum((worker.by_count[least:] for worker in self.workers), np.int64(0))
        counts = np.flatnonzero(by_count)[::-1]
        if not len(counts):
            return least, 0
        n_reaching = np.cumsum(np.asarray(by_count)[counts])
        cut = min(int(np.searchsorted(n_reaching, self._query.top)), len(counts) - 1)
        return least + int(counts[cut]), int(n_reaching[cut])


def _count_tallied(tally: Longs, query: Query) -> int:
    """The itemsets of the wanted sizes that tallied nodes stand for, as an unbounded integer."""
    total = 0
    sizes, perfects = np.nonzero(tally.copy())
    for size, n_perfect in zip(sizes.tolist(), perfects.tolist(), strict=True):
        least = max(query.min_size - size, 0) if len(tally) > 1 else 0
        most = query.max_size - size
        if most < n_perfect:
            choices = sum(comb(n_perfect, k) for k in range(least, most + 1))
        else:
            choices = 2**n_perfect - sum(comb(n_perfect, k) for k in range(least))
        total += choices * int(tally[size, n_perfect])
    return total
