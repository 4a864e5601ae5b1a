"""The search by equivalence class (Zaki, 2000), which no threshold or order of rows can upset.

Classes are put in *groups* whose rows fit in a task, and each group is mined by the engine. A
class that does not fit alone is split in the same way by its second item, and so on.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import LimitError
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.data.stored import discard
from orebody.itemsets.eclat.driver import CrampedError, first_items
from orebody.itemsets.passes import (
    LEAST_ROOM,
    TASKS_A_WORKER,
    Survey,
    each_batch,
    in_batches,
    room_for_entries,
    runs,
)
from orebody.itemsets.query import Query, after_prefix, check_results, check_room
from orebody.itemsets.ranking import Ranking
from orebody.itemsets.stored.class_tasks import (
    Group,
    Searched,
    condense,
    count_items,
    mine_group,
    project_wave,
    try_group,
)
from orebody.itemsets.stored.forest import Branch, as_one_tree, n_nodes_in
from orebody.itemsets.stored.forms import BITS, costs_of
from orebody.itemsets.stored.projection import BASKETS, Section
from orebody.runtime.job import Job
from orebody.runtime.memory import format_size
from orebody.runtime.scratch import Scratch
from orebody.runtime.spread import spread

GROUPS_A_WAVE = 64
"""One pass writes the rows of about this many groups at most, and twice the database."""

MOST_DEPTH = 100
SHRINKING = 4
KEPT_BYTES = 32
"""Of a node in the whole tree, while the listed ones are picked out of that."""


class StoredDatabase(NamedTuple):
    """Rows on disk, and the room that each class's rows take. The last costs are of all rows."""

    sections: list[Section]
    costs: Longs  # [class, form]

    def cost(self, classes: range) -> int:
        """The room for some classes in the cheapest form, at most."""
        return int(self.costs[classes].sum(0).min())

    def ranges(self, classes: range, room: int) -> list[range]:
        """Consecutive classes in groups that cost no more than `room`. Empty ones are left out."""
        costs = self.costs[classes, self.costs[classes].sum(0).argmin()]
        return [classes[run] for run in runs(costs.tolist(), room) if costs[run].any()]


def by_classes(
    survey: Survey, ranking: Ranking, query: Query, job: Job, *, keep: bool = True
) -> tuple[PrefixTree, int, int]:
    """What the engine would find in the whole, their number, and the groups that it took."""
    room, classes = room_for_entries(job.resources), first_items(ranking, query)
    while True:
        try:
            with Scratch(job.resources.scratch) as scratch:
                search = _Search(ranking.n_items, query, room, job, scratch.path, keep)
                database = search.condensed(survey.batches, ranking, survey.required)
                found = search.classes(database, classes, query)
                tree = as_one_tree(found.forest, survey.n_baskets)
                return tree, found.n_itemsets, search.n_groups
        except CrampedError:  # Rows that shrink slowly with depth take more than their estimate.
            if (room := room // SHRINKING) < LEAST_ROOM:
                raise


class _Search:
    def __init__(
        self, n_items: int, query: Query, room: int, job: Job, folder: str, keep: bool
    ) -> None:
        self._n_items, self._job, self._folder, self._keep = n_items, job, folder, keep
        self._max_results, self._whole_rows = query.max_results, query.kind in ("closed", "maximal")
        self._room, self._kind = room, query.kind
        self.n_groups = self._n_itemsets = self._n_nodes = self._depth = 0

    def classes(self, database: StoredDatabase, classes: range, query: Query) -> Searched:
        """Search some classes, and let go of their database."""
        found: list[Searched] = []
        if database.costs[-1].min() <= self._room:
            n_groups = TASKS_A_WORKER * self._job.resources.n_workers
            ranges = database.ranges(classes, database.cost(classes) // n_groups)
            groups = [self._group(database.sections, own, database.costs[-1]) for own in ranges]
            found = self._mined(groups, query)
        else:
            for wave in self._waves(database, classes):
                found += self._wave(database, wave, query)
        discard(*(section.weights for section in database.sections))
        n_itemsets = sum(each.n_itemsets for each in found)
        return Searched([part for each in found for part in each.forest], n_itemsets)

    def condensed(
        self, batches: list[list[Any]], ranking: Ranking, required: tuple[int, ...]
    ) -> StoredDatabase:
        sizes = np.zeros((self._n_items + 1, BASKETS + 1), np.int64)

        def add(part: tuple[list[Section], Longs]) -> list[Section]:
            np.add(sizes, part[1], out=sizes)
            return part[0]

        work = partial(condense, required, ranking, self._whole_rows, self._folder)
        parts = each_batch(self._job, "Sorting baskets", work, batches, add)
        return StoredDatabase(
            [section for part in parts for section in part], costs_of(sizes, self._kind)
        )

    def _group(self, sections: list[Section], classes: range, costs: Longs) -> Group:
        return Group(sections, classes, bool(costs[:BITS].min() > self._room))

    def _waves(self, database: StoredDatabase, classes: range) -> Iterator[list[range]]:
        room = 2 * int(database.costs[-1].min())
        groups = database.ranges(classes, max(self._room, room // GROUPS_A_WAVE))
        n_workers = self._job.resources.n_workers
        costs = [database.cost(group) for group in groups]
        return (groups[run] for run in runs(costs, max(room, 2 * self._room * n_workers)))

    def _wave(self, database: StoredDatabase, wave: list[range], query: Query) -> list[Searched]:
        work = partial(project_wave, self._n_items, wave, self._whole_rows, self._folder)
        written = each_batch(
            self._job, "Projecting baskets", work, self._batches(database.sections)
        )
        by_batch = [sections for task in written for sections in task]
        groups = [
            self._group(
                [it[j] for it in by_batch if it[j].n_rows], classes, database.costs[classes].sum(0)
            )
            for j, classes in enumerate(wave)
        ]
        fits = [database.cost(classes) <= self._room for classes in wave]
        small = iter(self._mined([it for it, ok in zip(groups, fits, strict=True) if ok], query))
        found = [
            next(small) if ok else self._split(group, query)
            for group, ok in zip(groups, fits, strict=True)
        ]
        discard(*(section.weights for sections in by_batch for section in sections))
        return found

    def _mined(self, groups: list[Group], query: Query) -> list[Searched]:
        """A group with more itemsets than a task has room for is mined again, with all memory."""
        arguments = self._n_items, query, self._folder if self._keep else None
        self.n_groups += len(groups)
        found = spread(self._job, "Mining", partial(try_group, *arguments), groups, self._counted)
        return [
            each or self._counted(mine_group(*arguments, group, self._job))
            for each, group in zip(found, groups, strict=True)
        ]

    def _split(self, group: Group, query: Query) -> Searched:
        """Search classes whose rows do not fit in a task."""
        counts, batches = np.zeros(self._n_items, np.int64), self._batches(group.sections)
        each_batch(
            self._job, "Counting", partial(count_items, self._n_items), batches, counts.__iadd__
        )
        if len(group.classes) == 1:
            return self._class(batches, counts, group.classes.start, query)
        return self.classes(self._frequent(batches, counts, query), group.classes, query)

    def _class(
        self, batches: list[list[Section]], counts: Longs, item: int, query: Query
    ) -> Searched:
        """The item itself, and below it the classes of the commoner items in its rows."""
        n_baskets, counts[item] = int(counts[item]), 0
        perfect = np.flatnonzero(counts == n_baskets)
        # A closed set holds every perfect extension, so its class is no commoner than theirs.
        lowest = int(perfect.max(initial=0)) * self._whole_rows
        is_listed = (
            query.min_size == 1
            and n_baskets >= query.min_count
            and not (query.kind == "closed" and len(perfect))
            and not (query.kind == "maximal" and counts.max() >= query.min_count)
        )
        if query.kind == "generators":
            counts[perfect] = 0
        rest, found = after_prefix(query, 1), Searched([], 0)
        if rest.max_size and counts[lowest:item].max(initial=0) >= query.min_count:
            if self._depth == MOST_DEPTH:
                room = format_size(self._job.resources.memory)
                raise LimitError(f"The search needs more than {room} (`memory=`).")
            self._depth += 1
            found = self.classes(self._frequent(batches, counts, query), range(lowest, item), rest)
            self._depth -= 1
        self._counted(Searched([], int(is_listed)))
        branch = Branch(item, n_baskets if is_listed else UNLISTED, found.forest)
        return Searched([branch] if self._keep else [], found.n_itemsets + is_listed)

    def _frequent(
        self, batches: list[list[Section]], counts: Longs, query: Query
    ) -> StoredDatabase:
        """The rows with only their frequent items, which keep their ranks."""
        same = np.arange(self._n_items, dtype=np.int32)
        ranks: Ints = np.where(counts >= query.min_count, same, np.int32(self._n_items))
        return self.condensed(batches, Ranking(same, counts, ranks), ())

    def _batches(self, sections: list[Section]) -> list[list[Section]]:
        return in_batches(sections, self._job.resources)

    def _counted(self, found: Any) -> Any:
        if found:
            self._n_itemsets += found.n_itemsets
            self._n_nodes += n_nodes_in(found.forest)
            check_results(self._n_itemsets, self._max_results)
            check_room(self._n_nodes, self._job.resources, KEPT_BYTES)
        return found
