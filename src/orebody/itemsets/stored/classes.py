"""The search by equivalence class (Zaki, 2000), which no threshold or order of rows can upset.

Classes are put in *groups* whose rows fit in a task, and each group is mined by the engine. A
class that does not fit alone is split in the same way by its second item, and so on.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.errors import LimitError
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.data.stored import discard
from orebody.itemsets.eclat.driver import first_items
from orebody.itemsets.passes import (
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
    WEIGHTED_COST,
    Group,
    Searched,
    StoredDatabase,
    condense,
    cost,
    count_items,
    mine_group,
    project_wave,
    try_group,
)
from orebody.itemsets.stored.forest import Branch, as_one_tree, n_nodes_in
from orebody.itemsets.stored.projection import (
    MERGED,
    UNMERGED,
    Section,
)
from orebody.runtime.job import Job
from orebody.runtime.memory import format_size
from orebody.runtime.scratch import Scratch
from orebody.runtime.spread import spread

GROUPS_A_WAVE = 64
"""One pass writes the rows of about this many groups at most, and twice the database."""

MOST_DEPTH = 100
KEPT_BYTES = 32
"""Of a node in the whole tree, while the listed ones are picked out of that."""


def by_classes(
    survey: Survey, ranking: Ranking, query: Query, job: Job, *, keep: bool = True
) -> tuple[PrefixTree, int, int]:
    """What the engine would find in the whole, their number, and the groups that it took."""
    with Scratch(job.resources.scratch) as scratch:
        search = _Search(ranking.n_items, query, job, scratch.path, keep)
        database = search.condensed(survey.batches, ranking, survey.required)
        classes = first_items(ranking, query)
        found = search.classes(database, classes, query)
        return as_one_tree(found.forest, survey.n_baskets), found.n_itemsets, search.n_groups


class _Search:
    def __init__(self, n_items: int, query: Query, job: Job, folder: str, keep: bool) -> None:
        self._n_items, self._job, self._folder, self._keep = n_items, job, folder, keep
        self._max_results, self._whole_rows = query.max_results, query.kind in ("closed", "maximal")
        self._room = room_for_entries(job.resources)
        self.n_groups = self._n_itemsets = self._n_nodes = self._depth = 0

    def classes(self, database: StoredDatabase, classes: range, query: Query) -> Searched:
        """Search some classes, and let go of their database."""
        found: list[Searched] = []
        if cost(database.sizes[-1]) <= self._room:
            n_groups = TASKS_A_WORKER * self._job.resources.n_workers
            ranges = _ranges(database, classes, cost(database.sizes[classes].sum(0)) // n_groups)
            found = self._mined([Group(database.sections, own) for own in ranges], query)
        else:
            for wave in self._waves(database, classes):
                found += self._wave(database, wave, query)
        discard(*(section.weights for section in database.sections))
        n_itemsets = sum(each.n_itemsets for each in found)
        return Searched([part for each in found for part in each.forest], n_itemsets)

    def condensed(
        self, batches: list[list[Any]], ranking: Ranking, required: tuple[int, ...]
    ) -> StoredDatabase:
        sizes = np.zeros((self._n_items + 1, 2), np.int64)

        def add(part: StoredDatabase) -> list[Section]:
            np.add(sizes, part.sizes, out=sizes)
            return part.sections

        work = partial(condense, required, ranking, self._whole_rows, self._folder)
        parts = each_batch(self._job, "Sorting baskets", work, batches, add)
        return StoredDatabase([section for part in parts for section in part], sizes)

    def _waves(self, database: StoredDatabase, classes: range) -> Iterator[list[range]]:
        room = 2 * cost(database.sizes[-1])
        groups = _ranges(database, classes, max(self._room, room // GROUPS_A_WAVE))
        n_workers = self._job.resources.n_workers
        costs = [cost(database.sizes[group].sum(0)) for group in groups]
        return (groups[run] for run in runs(costs, max(room, 2 * self._room * n_workers)))

    def _wave(self, database: StoredDatabase, wave: list[range], query: Query) -> list[Searched]:
        work = partial(project_wave, self._n_items, wave, self._whole_rows, self._folder)
        written = each_batch(
            self._job, "Projecting baskets", work, self._batches(database.sections)
        )
        by_batch = [sections for task in written for sections in task]
        groups = [
            Group([sections[j] for sections in by_batch if sections[j].n_rows], classes)
            for j, classes in enumerate(wave)
        ]
        fits = [cost(database.sizes[classes].sum(0)) <= self._room for classes in wave]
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


def _ranges(database: StoredDatabase, classes: range, room: int) -> list[range]:
    """Consecutive classes in groups that cost no more than `room`. Empty ones are left out."""
    sizes = database.sizes[classes]
    cheaper = WEIGHTED_COST * sizes[:, MERGED].sum() < sizes[:, UNMERGED].sum()
    costs = WEIGHTED_COST * sizes[:, MERGED] if cheaper else sizes[:, UNMERGED]
    return [classes[run] for run in runs(costs.tolist(), room) if costs[run].any()]
