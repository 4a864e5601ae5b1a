"""The tasks of the search by class. Each reads sections, and writes sections or itemsets."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.stored import ArrayWriter
from orebody.itemsets.database import Database, database_of
from orebody.itemsets.dealing import ranked
from orebody.itemsets.eclat.driver import eclat_of_ranks
from orebody.itemsets.passes import (
    load,
)
from orebody.itemsets.query import Query, TooManyError
from orebody.itemsets.ranking import Census, Ranking, take_census
from orebody.itemsets.stored.forest import Forest, store_tree
from orebody.itemsets.stored.projection import (
    MERGED,
    UNMERGED,
    Section,
    census_of_database,
    class_sizes,
    load_sections,
    project,
    store_section,
)
from orebody.runtime.job import Job

WEIGHTED_COST = 3
"""The engine's index of weighted rows is this many times as large as that of plain ones."""

FOUND_BYTES = 100
"""A task may find an itemset for so many bytes of its budget, most of which its rows take."""


class Searched(NamedTuple):
    """Some classes' itemsets. If they were only counted, the forest is empty."""

    forest: Forest
    n_itemsets: int


class StoredDatabase(NamedTuple):
    sections: list[Section]
    sizes: Longs  # as `class_sizes` gives them


class Group(NamedTuple):
    sections: list[Section]
    classes: range


def cost(size: Longs) -> int:
    """The room that rows take in the cheaper of their two forms."""
    return int(min(WEIGHTED_COST * size[MERGED], size[UNMERGED]))


def condense(
    required: tuple[int, ...],
    ranking: Ranking,
    whole_rows: bool,
    folder: str,
    batches: list[list[Any]],
    job: Job,
) -> StoredDatabase:
    """Cut rows down to the ranked items, sort and merge them, and measure the classes."""
    database = StoredDatabase([], np.zeros((ranking.n_items + 1, 2), np.int64))
    with ArrayWriter(folder) as file:
        for batch in batches:
            if isinstance(batch[0], Section):
                census = census_of_database(load_sections(batch, ranking.n_items), job)
            else:
                census = take_census(load(batch, required), len(ranking.ranks), job)
            merged = database_of(census, ranking, job)
            np.add(database.sizes, class_sizes(merged, whole_rows), out=database.sizes)
            database.sections.append(store_section(merged, file))
    return database


def count_items(n_items: int, batches: list[list[Section]], job: Job) -> Longs:
    counts = np.zeros(n_items, np.int64)
    for batch in batches:
        counts += census_of_database(load_sections(batch, n_items), job).counts
    return counts


def project_wave(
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


def try_group(
    n_items: int, query: Query, folder: str | None, group: Group, job: Job
) -> Searched | None:
    """`mine_group`, or None if it finds more than the query allows or the task has room for."""
    if folder is not None:
        room = job.resources.memory // FOUND_BYTES
        query = replace(query, max_results=min(query.max_results or room, room))
    try:
        return mine_group(n_items, query, folder, group, job)
    except TooManyError:
        return None


def mine_group(n_items: int, query: Query, folder: str | None, group: Group, job: Job) -> Searched:
    """Search a group's classes. Without a folder for them, the itemsets are only counted."""
    census, keep = _cheaper_census(load_sections(group.sections, n_items), job), bool(folder)
    tree, n_itemsets = eclat_of_ranks(census, query, job, classes=group.classes, keep=keep)
    return Searched(store_tree(tree, folder) if folder else [], n_itemsets)


def _cheaper_census(database: Database, job: Job) -> Census:
    size = np.array(
        [len(database.items) + database.n_rows, (np.diff(database.starts) + 1) @ database.weights]
    )
    if cost(size) < size[UNMERGED]:
        return census_of_database(database, job)
    rows, same = database.rows, np.arange(database.n_items, dtype=np.int32)
    if size[MERGED] < size[UNMERGED]:
        rows = ranked(
            rows, np.repeat(np.arange(database.n_rows), database.weights), same, database.n_items
        )
    return take_census(rows, database.n_items, job)
