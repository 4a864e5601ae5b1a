"""A target that is too long for memory: its distinct values, and each row's class in files."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Ints, Longs
from orebody.data.stored import ArrayWriter
from orebody.data.stored_table import StoredColumn
from orebody.data.table import NO_CODE, Column
from orebody.runtime.job import Job
from orebody.trees.disk.shards import Labelling, Site, Source, checking, spans_of
from orebody.trees.pieces import column_part
from orebody.trees.sums import Sums, summed

MOST_CLASSES = 2**18
PLACES_NOTED = 10


class Target(NamedTuple):
    """The target's values for the rows of one source."""

    source: Source
    values: StoredColumn
    first_row: int

    def read(self) -> Column:
        return Column(self.values.kind, self.values.read())


def targets_of(sources: Sequence[Source], column: Column | int, folder: str) -> list[Target]:
    """The target in parts. It is a column in memory, or the position of one in table shards."""
    targets = []
    with ArrayWriter(folder) as file:
        for source, span in zip(sources, spans_of(sources), strict=True):
            if isinstance(column, Column):
                part = column_part(column, span.start, span.stop).dense(source.n_rows)
                values = StoredColumn.of(part, file)
            else:
                values = source.stored[column]  # type: ignore[union-attr]
            targets.append(Target(source, values, span.start))
    return targets


def distinct_values(targets: list[Target], site: Site) -> Sums:
    """The values and their rows. Past MOST_CLASSES values, only some of the rows are counted."""
    return summed(site.over("Finding the classes", _distinct, targets), MOST_CLASSES)


def _distinct(targets: Sequence[Target], job: Job) -> Sums:
    columns = (target.read() for target in checking(job, targets))
    return summed((Sums.of(own.values[~own.is_missing()]) for own in columns), MOST_CLASSES)


def classify(
    targets: list[Target], values: NDArray[Any], codes: Ints, site: Site
) -> tuple[list[Labelling], Longs]:
    """Give rows the class codes of their values. With them come the first rows that have none."""
    found = site.each("Finding the classes", partial(_classify, values, codes), targets)
    return [part for part, _ in found], np.concatenate([rows for _, rows in found])[:PLACES_NOTED]


def _classify(
    values: NDArray[Any], codes: Ints, target: Target, file: ArrayWriter
) -> tuple[Labelling, Longs]:
    column = target.read()
    y = codes.take(np.searchsorted(values, column.values), mode="clip")
    y[missing := np.flatnonzero(column.is_missing())] = NO_CODE
    labelling = Labelling.of(target.source, y, int(codes.max()) + 1, file)
    return labelling, missing[:PLACES_NOTED] + target.first_row
