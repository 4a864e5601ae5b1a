"""Growing on examples, folding and routing them: in memory if that fits, and else on disk."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.data.stored_table import StoredTable
from orebody.data.table import Table
from orebody.data.tree import Nodes
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources
from orebody.trees.examples import BYTES_PER_ROW, Examples, fits, size_of
from orebody.trees.presort import PastMemory
from orebody.trees.prune import Pruning
from orebody.trees.schema import Rules
from orebody.trees.sprint import Grown, grow

if TYPE_CHECKING:
    from orebody.trees.disk.shards import StoredExamples
    from orebody.trees.folds import Dealer
    from orebody.trees.sums import Sums

AnyExamples: TypeAlias = "Examples | StoredExamples"


@contextmanager
def examples_of(
    table: Table | StoredTable, y: Ints, n_classes: int, held: int, resources: Resources
) -> Iterator[AnyExamples]:
    """All of a table, with classes that are in memory. Any files last for the block."""
    positions = np.arange(len(table.columns))
    if isinstance(table, Table):
        yield Examples(table, positions, y, n_classes, held)
        return
    from orebody.trees.disk.shards import labelled, site

    with site(resources, held) as here:
        yield labelled(table, positions, y, n_classes, here.room, held)


def grow_anywhere(
    examples: AnyExamples, rules: Rules, pruning: Pruning, algorithm: str, resources: Resources
) -> Grown:
    """Threads share one probe, so ScalParC always has its lists in files, as workers do."""
    if isinstance(examples, Examples) and algorithm == "sprint" and resources.executor is None:
        with suppress(PastMemory):
            return grow(examples, rules, resources)
    from orebody.trees.disk.shards import on_disk
    from orebody.trees.disk.sprint import grow_on_disk

    with on_disk(examples, resources) as stored:
        return grow_on_disk(stored, rules, pruning, algorithm, resources)


def can_copy(table: Table, held: int, resources: Resources) -> bool:
    """Whether there is room to pick rows of a table in memory, and to grow on those."""
    return fits(2 * (held + size_of(table) + BYTES_PER_ROW * len(table)), resources)


@contextmanager
def folds(
    examples: AnyExamples, dealer: "Dealer", n_folds: int, resources: Resources
) -> Iterator[Iterator[tuple[AnyExamples, AnyExamples]]]:
    """For each of the first folds that has rows, the other examples and its own, in turn."""
    is_here = resources.executor is None
    if (
        is_here
        and isinstance(examples, Examples)
        and can_copy(examples.table, examples.held, resources)
    ):
        from orebody.trees.folds import shuffled_places

        counts, cells = examples.counts, len(examples.y) * len(examples.positions)
        with Job(resources, "Dealing folds") as job:
            places = job.run(partial(shuffled_places, examples), steps=10 * cells)
        dealt = dealer(places, (np.cumsum(counts) - counts)[examples.y])
        masks = (dealt == fold for fold in range(n_folds))
        yield ((examples.take(~own), examples.take(own)) for own in masks if own.any())
        return
    from orebody.trees.disk.folds import stored_folds
    from orebody.trees.disk.shards import on_disk

    with (
        on_disk(examples, resources) as stored,
        closing(stored_folds(stored, dealer, n_folds, resources)) as pairs,
    ):
        yield pairs


def arrivals(
    nodes: Nodes, rows: Longs, positions: Longs, examples: AnyExamples, resources: Resources
) -> "Sums":
    """Where examples end up in a tree that tests the table's columns at these positions.

    Its subsets have the table's codes, and `rows` has how many training rows reached each node.
    """
    from orebody.trees.routing import Router

    kinds = examples.table.kinds
    router = Router(nodes, rows, [kinds[position] == "category" for position in positions])
    if isinstance(examples, Examples):
        return router.arrivals(examples.table, positions, examples.y, resources)
    from orebody.trees.disk.folds import stored_arrivals

    return stored_arrivals(router, positions, examples, resources)
