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
from orebody.data.stored import ArrayWriter, discard
from orebody.itemsets.dealing import ranked
from orebody.itemsets.eclat.driver import eclat_of_ranks, first_items
from orebody.itemsets.passes import (
    TASKS_A_WORKER,
    Survey,
    each_batch,
    in_batches,
    load,
    room_for_entries,
    runs,
)
from orebody.itemsets.prefix_trees import below, empty_tree, side_by_side
from orebody.itemsets.query import Query, TooManyError, after_prefix, check_results, check_room
from orebody.itemsets.ranking import Census, Ranking, take_census
from orebody.itemsets.shard import Shard, shard_of
from orebody.itemsets.stored.projection import (
    MERGED,
    UNMERGED,
    Section,
    census_of_shard,
    class_sizes,
    load_sections,
    project,
    store_section,
)
from orebody.runtime.job import Job
from orebody.runtime.memory import format_size
from orebody.runtime.scratch import Scratch
from orebody.runtime.spread import spread

WEIGHTED_COST = 3
"""The engine's index of weighted rows is this many times as large as that of plain ones."""

GROUPS_A_WAVE = 64
"""One pass writes the rows of about this many groups at most, and twice the database."""

MOST_DEPTH = 100
KEPT_BYTES = 48
"""Of a node that the driver holds while tasks run, and then copies into the whole tree."""


class Searched(NamedTuple):
    """Some classes' itemsets. If they were only counted, the tree is empty."""

    tree: PrefixTree
    n_itemsets: int


class _Database(NamedTuple):
    sections: list[Section]
    sizes: Longs  # as `class_sizes` gives them


class _Group(NamedTuple):
    sections: list[Section]
    classes: range


def by_classes(
    survey: Survey, ranking: Ranking, query: Query, job: Job, *, keep: bool = True
) -> tuple[Searched, int]:
    """What the engine would find in the whole, and the number of groups that it took."""
    with Scratch(job.resources.scratch) as scratch:
        search = _Search(ranking.n_items, query, job, scratch.path, keep)
        database = search.condensed(survey.batches, ranking, survey.required)
        classes = first_items(ranking, query)
        found = search.classes(database, classes, query)
    found.tree.counts[0] = survey.n_baskets
    return found, search.n_groups


class _Search:
    def __init__(self, n_items: int, query: Query, job: Job, folder: str, keep: bool) -> None:
        self._n_items, self._job, self._folder, self._keep = n_items, job, folder, keep
        self._max_results, self._whole_rows = query.max_results, query.kind in ("closed", "maximal")
        self._room = room_for_entries(job.resources)
        self.n_groups = self._n_itemsets = self._n_nodes = self._depth = 0

    def classes(self, database: _Database, classes: range, query: Query) -> Searched:
        """Search some classes, and let go of their database."""
        found: list[Searched] = []
        if _cost(database.sizes[-1]) <= self._room:
            n_groups = TASKS_A_WORKER * self._job.resources.n_workers
            ranges = _ranges(database, classes, _cost(database.sizes[classes].sum(0)) // n_groups)
            found = self._mined([_Group(database.sections, own) for own in ranges], query)
        else:
            for wave in self._waves(database, classes):
                found += self._wave(database, wave, query)
        discard(*(section.weights for section in database.sections))
        n_itemsets = sum(each.n_itemsets for each in found)
        return Searched(side_by_side([each.tree for each in found]), n_itemsets)

    def condensed(
        self, batches: list[list[Any]], ranking: Ranking, required: tuple[int, ...]
    ) -> _Database:
        """Cut rows down to the ranked items, sort and merge them, and measure the classes."""
        sizes = np.zeros((self._n_items + 1, 2), np.int64)

        def add(part: _Database) -> list[Section]:
            np.add(sizes, part.sizes, out=sizes)
            return part.sections

        work = partial(_condense, required, ranking, self._whole_rows, self._folder)
        parts = each_batch(self._job, "Sorting baskets", work, batches, add)
        return _Database([section for part in parts for section in part], sizes)

    def _waves(self, database: _Database, classes: range) -> Iterator[list[range]]:
        room = 2 * _cost(database.sizes[-1])
        groups = _ranges(database, classes, max(self._room, room // GROUPS_A_WAVE))
        n_workers = self._job.resources.n_workers
        costs = [_cost(database.sizes[group].sum(0)) for group in groups]
        return (groups[run] for run in runs(costs, max(room, 2 * self._room * n_workers)))

    def _wave(self, database: _Database, wave: list[range], query: Query) -> list[Searched]:
        work = partial(_project, self._n_items, wave, self._whole_rows, self._folder)
        written = each_batch(
            self._job, "Projecting baskets", work, self._batches(database.sections)
        )
        by_batch = [sections for task in written for sections in task]
        groups = [
            _Group([sections[j] for sections in by_batch if sections[j].n_rows], classes)
            for j, classes in enumerate(wave)
        ]
        fits = [_cost(database.sizes[classes].sum(0)) <= self._room for classes in wave]
        small = iter(self._mined([it for it, ok in zip(groups, fits, strict=True) if ok], query))
        found = [
            next(small) if ok else self._split(group, query)
            for group, ok in zip(groups, fits, strict=True)
        ]
        discard(*(section.weights for sections in by_batch for section in sections))
        return found

    def _mined(self, groups: list[_Group], query: Query) -> list[Searched]:
        """A group with more itemsets than a task has room for is mined again, with all memory."""
        arguments = self._n_items, query, self._keep
        self.n_groups += len(groups)
        found = spread(self._job, "Mining", partial(_try, *arguments), groups, self._counted)
        return [
            each or self._counted(_mine(*arguments, group, self._job))
            for each, group in zip(found, groups, strict=True)
        ]

    def _split(self, group: _Group, query: Query) -> Searched:
        """Search classes whose rows do not fit in a task."""
        counts, batches = np.zeros(self._n_items, np.int64), self._batches(group.sections)
        each_batch(self._job, "Counting", partial(_count, self._n_items), batches, counts.__iadd__)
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
        rest, found = after_prefix(query, 1), Searched(empty_tree(0), 0)
        if rest.max_size and counts[lowest:item].max(initial=0) >= query.min_count:
            if self._depth == MOST_DEPTH:
                room = format_size(self._job.resources.memory)
                raise LimitError(f"The search needs more than {room} (`memory=`).")
            self._depth += 1
            found = self.classes(self._frequent(batches, counts, query), range(lowest, item), rest)
            self._depth -= 1
        self._counted(Searched(empty_tree(0), int(is_listed)))
        tree = below(item, n_baskets if is_listed else UNLISTED, found.tree)
        return Searched(tree if self._keep else found.tree, found.n_itemsets + is_listed)

    def _frequent(self, batches: list[list[Section]], counts: Longs, query: Query) -> _Database:
        """The rows with only their frequent items, which keep their ranks."""
        same = np.arange(self._n_items, dtype=np.int32)
        ranks: Ints = np.where(counts >= query.min_count, same, np.int32(self._n_items))
        return self.condensed(batches, Ranking(same, counts, ranks), ())

    def _batches(self, sections: list[Section]) -> list[list[Section]]:
        return in_batches(sections, self._job.resources)

    def _counted(self, found: Any) -> Any:
        if found:
            self._n_itemsets += found.n_itemsets
            self._n_nodes += found.tree.n_nodes - 1
            check_results(self._n_itemsets, self._max_results)
            check_room(self._n_nodes, self._job.resources, KEPT_BYTES)
        return found


def _cost(size: Longs) -> int:
    """The room that rows take in the cheaper of their two forms."""
    return int(min(WEIGHTED_COST * size[MERGED], size[UNMERGED]))


def _ranges(database: _Database, classes: range, room: int) -> list[range]:
    """Consecutive classes in groups that cost no more than `room`. Empty ones are left out."""
    sizes = database.sizes[classes]
    cheaper = WEIGHTED_COST * sizes[:, MERGED].sum() < sizes[:, UNMERGED].sum()
    costs = WEIGHTED_COST * sizes[:, MERGED] if cheaper else sizes[:, UNMERGED]
    return [classes[run] for run in runs(costs.tolist(), room) if costs[run].any()]


def _condense(
    required: tuple[int, ...],
    ranking: Ranking,
    whole_rows: bool,
    folder: str,
    batches: list[list[Any]],
    job: Job,
) -> _Database:
    database = _Database([], np.zeros((ranking.n_items + 1, 2), np.int64))
    with ArrayWriter(folder) as file:
        for batch in batches:
            if isinstance(batch[0], Section):
                census = census_of_shard(load_sections(batch, ranking.n_items), job)
            else:
                census = take_census(load(batch, required), len(ranking.ranks), job)
            shard = shard_of(census, ranking, job)
            np.add(database.sizes, class_sizes(shard, whole_rows), out=database.sizes)
            database.sections.append(store_section(shard, file))
    return database


def _count(n_items: int, batches: list[list[Section]], job: Job) -> Longs:
    counts = np.zeros(n_items, np.int64)
    for batch in batches:
        counts += census_of_shard(load_sections(batch, n_items), job).counts
    return counts


def _project(
    n_items: int,
    wave: list[range],
    whole_rows: bool,
    folder: str,
    batches: list[list[Section]],
    job: Job,
) -> list[list[Section]]:
    written = []
    with ArrayWriter(folder) as file:
        for batch in batches:
            job.check()
            written.append(project(load_sections(batch, n_items), wave, whole_rows, file))
    return written


def _try(n_items: int, query: Query, keep: bool, group: _Group, job: Job) -> Searched | None:
    try:
        return _mine(n_items, query, keep, group, job)
    except TooManyError:
        return None


def _mine(n_items: int, query: Query, keep: bool, group: _Group, job: Job) -> Searched:
    census = _cheaper_census(load_sections(group.sections, n_items), job)
    return Searched(*eclat_of_ranks(census, query, job, classes=group.classes, keep=keep))


def _cheaper_census(shard: Shard, job: Job) -> Census:
    size = np.array([len(shard.items) + shard.n_rows, (np.diff(shard.starts) + 1) @ shard.weights])
    if _cost(size) < size[UNMERGED]:
        return census_of_shard(shard, job)
    rows, same = shard.rows, np.arange(shard.n_items, dtype=np.int32)
    if size[MERGED] < size[UNMERGED]:
        rows = ranked(rows, np.repeat(np.arange(shard.n_rows), shard.weights), same, shard.n_items)
    return take_census(rows, shard.n_items, job)
