"""The kernels of parallel SPRINT. Each does one step for one node, in one slice or for all."""

from typing import NamedTuple

from orebody.data.arrays import Ints, Longs
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import at, first, pointers
from orebody.trees.draft import Draft, Outcome, write_test
from orebody.trees.gini import Node, Split, better, no_split, open_node
from orebody.trees.matrices import (
    Matrix,
    count_rows,
    scan_counted_categories,
    scan_counted_numbers,
)
from orebody.trees.probe import Marks, flip, mark, marks_left, partition
from orebody.trees.schema import Packing, Rules, Schema, class_of, seek
from orebody.trees.subsets import Values
from orebody.trees.subtree import next_list, scan_lists
from orebody.trees.thresholds import N_PARTS, part_ends


class Classes(NamedTuple):
    """A node's class counts, and the scratch that its `Node` needs."""

    rules: Rules
    counts: Longs
    present: Longs
    n_present: int
    totals: Longs
    passed: Longs


@step
def node_of(classes: Classes) -> Node:
    own = pointers(classes)
    return open_node(own.rules, own.counts, own.present, own.n_present, own.totals, own.passed)


@kernel
def tally(schema: Schema, run: Longs, histograms: Ints, matrix: Matrix) -> None:
    """Count a run's classes in each part of each list, and its rows in the count matrices."""
    schema, n = pointers(schema), len(run)
    which, done = -1, seek(schema.packing, first(run), n, 1)
    count_rows(schema, first(run), done, pointers(matrix), None)
    while done < n:
        entries = at(first(run), done)
        which, length = next_list(schema, entries, n - done, which)
        missing, low_end = part_ends(schema, which, entries, length)
        ends = 0, missing, low_end, length
        for part in range(N_PARTS):
            histogram = at(first(histograms), (which * N_PARTS + part) * schema.n_classes)
            _count_classes(schema, at(entries, ends[part]), ends[part + 1] - ends[part], histogram)
        done += length


@step
def _count_classes(schema: Schema, entries: Longs, n: int, histogram: Ints) -> None:
    if schema.n_classes == 2:  # A plain sum is vectorised.
        ones = 0
        for i in range(n):
            ones += class_of(schema.packing, entries[i])
        histogram[0], histogram[1] = histogram[0] + n - ones, histogram[1] + ones
    else:
        for i in range(n):
            histogram[class_of(schema.packing, entries[i])] += 1


@kernel
def scan_slice(
    schema: Schema, classes: Classes, run: Longs, carried: Ints, best: Split, values: Values
) -> Split:
    """The better of `best` and the cuts that lie in one slice's run."""
    node, scratch = node_of(classes), pointers(values)
    return scan_lists(pointers(schema), node, scratch, first(run), len(run), first(carried), best)


@kernel
def scan_matrix(schema: Schema, classes: Classes, matrix: Matrix, values: Values) -> Split:
    """The best split of any counted column."""
    schema, node, matrix = pointers(schema), node_of(classes), pointers(matrix)
    best = scan_counted_numbers(schema, node, matrix, no_split())
    return scan_counted_categories(schema, node, matrix, pointers(values), best)


@kernel
def is_better(classes: Classes, a: Split, b: Split) -> bool:
    return better(node_of(classes), a, b).place == a.place


@kernel
def marked_side_is_left(schema: Schema, split: Split, weight: int) -> bool:
    return marks_left(pointers(schema), split, weight)


@kernel
def mark_slice(
    schema: Schema,
    run: Longs,
    split: Split,
    left: bool,
    chosen: Longs,
    marked: Longs,
    probe: Longs | None,
    counts: Ints,
) -> Marks:
    """Mark the rows that this slice can place, in any probe too, and count their classes."""
    schema = pointers(schema)
    marks = mark(schema, first(run), len(run), split, left, first(chosen), first(marked))
    if probe is not None:
        flip(schema.packing, first(marked), marks.n_marked, first(probe))
    _count_classes(schema, first(marked), marks.n_marked, first(counts))
    return marks


@kernel
def partition_slice(packing: Packing, run: Longs, probe: Longs, spill: Longs) -> int:
    return partition(packing, first(run), len(run), first(probe), first(spill))


@kernel
def draft_test(schema: Schema, classes: Classes, outcome: Outcome, draft: Draft) -> None:
    write_test(pointers(draft), 0, pointers(schema), node_of(classes), pointers(outcome))
