"""The tasks of the search by class. Each reads sections, and writes sections or itemsets."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.stored import ArrayWriter
from orebody.itemsets.database import database_of
from orebody.itemsets.eclat.driver import eclat_of_ranks
from orebody.itemsets.eclat.root import build_root
from orebody.itemsets.passes import in_batches, load
from orebody.itemsets.query import Query, TooManyError
from orebody.itemsets.ranking import Ranking, take_census
from orebody.itemsets.stored.forest import Forest, store_tree
from orebody.itemsets.stored.forms import bitmap_root, cheaper_census
from orebody.itemsets.stored.projection import (
    BASKETS,
    Section,
    census_of_database,
    class_sizes,
    load_sections,
    project,
    store_section,
)
from orebody.runtime.job import Job

FOUND_BYTES = 100
"""A task may find an itemset for so many bytes of its budget, most of which its rows take."""


class Searched(NamedTuple):
    """Some classes' itemsets. If they were only counted, the forest is empty."""

    forest: Forest
    n_itemsets: int


class Group(NamedTuple):
    """Some classes, and the rows that they need."""

    sections: list[Section]
    classes: range
    needs_bits: bool  # whether the rows fit in no other form


def condense(
    required: tuple[int, ...],
    ranking: Ranking,
    whole_rows: bool,
    folder: str,
    batches: list[list[Any]],
    job: Job,
) -> tuple[list[Section], Longs]:
    """Cut rows down to the ranked items, sort and merge them, and measure the classes."""
    sections, sizes = [], np.zeros((ranking.n_items + 1, BASKETS + 1), np.int64)
    with ArrayWriter(folder) as file:
        for batch in batches:
            if isinstance(batch[0], Section):
                census = census_of_database(load_sections(batch, ranking.n_items), job)
            else:
                census = take_census(load(batch, required), len(ranking.ranks), job)
            database = database_of(census, ranking, job)
            sizes += class_sizes(database, whole_rows)
            sections.append(store_section(database, file))
    return sections, sizes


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
    if group.needs_bits:
        batches = in_batches(group.sections, job.resources)
        counts, root_of = count_items(n_items, batches, job), partial(bitmap_root, batches, job=job)
    else:
        census = cheaper_census(load_sections(group.sections, n_items), job)
        counts, root_of = census.counts, partial(build_root, census, query=query, job=job)
    tree, n_itemsets = eclat_of_ranks(
        counts, root_of, query, job, classes=group.classes, keep=bool(folder)
    )
    return Searched(store_tree(tree, folder) if folder else [], n_itemsets)
