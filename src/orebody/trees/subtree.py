"""Growing a whole subtree from a run that one thread holds.

It goes depth first, which keeps a node's entries in the processor's cache until its leaves are
reached. Only the smaller child is entered by recursion, and only its rows are counted: the larger
takes over its parent's counts, less those. So the stack is under 32 frames for any depth of tree.
"""

from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.runtime.flag import advance, should_stop
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.unsafe import Pointer, at, pointers
from orebody.trees.cells import count_below
from orebody.trees.draft import THRESHOLD_LENGTH, Draft, Outcome, write_leaf, write_test
from orebody.trees.gini import NO_COLUMN, Node, Split, is_settled, no_split, open_node
from orebody.trees.matrices import (
    Matrix,
    clear,
    count_rows,
    scan_counted_categories,
    scan_counted_numbers,
)
from orebody.trees.probe import flip, mark, marks_left, partition, probe_words
from orebody.trees.schema import (
    MOST_CODES,
    WORDS_PER_COLUMN,
    Rules,
    Schema,
    class_of,
    id_of,
    seek,
)
from orebody.trees.subsets import Values, count_list, search_subsets
from orebody.trees.thresholds import N_PARTS, scan_list


class Frames(NamedTuple):
    """For each level of recursion, the counts of its node. All zero when not in use."""

    counts: Longs
    present: Longs
    matrices: Ints
    occupied: Longs


class Workspace(NamedTuple):
    """One thread's scratch."""

    frames: Frames
    totals: Longs
    passed: Longs
    values: Values
    probe: Longs
    marked: Longs
    spill: Longs

    @classmethod
    def for_runs(cls, schema: Schema, longest_run: int) -> "Workspace":
        n_rows, n_classes, lists = schema.n_rows, schema.n_classes, schema.lists
        depth, n_cells = n_rows.bit_length() + 1, int(schema.counted.first_bin[-1]) * n_classes
        frames = Frames(
            np.zeros(depth * n_classes, np.int64),
            np.zeros(depth * n_classes, np.int64),
            np.zeros(depth * n_cells, np.int32),
            np.zeros(depth * schema.counted.n * WORDS_PER_COLUMN, np.int64),
        )
        n_values = max(MOST_CODES, n_rows * int(lists.categorical.any()))
        return cls(
            frames,
            totals=np.zeros(n_classes, np.int64),
            passed=np.zeros(n_classes, np.int64),
            values=Values.with_room(n_values, max(n_values, n_cells)),
            probe=np.zeros(probe_words(n_rows), np.int64),
            marked=np.empty(n_rows + 1 + MOST_CODES, np.int64),
            spill=np.empty(longest_run + 1, np.int64),
        )


class Bud(NamedTuple):
    """A node that is still to be grown."""

    number: int
    depth: int
    rows: int
    n_present: int
    run: Any
    length: int


class Frame(NamedTuple):
    counts: Any
    present: Any
    matrix: Matrix


def grow_subtree(
    schema: Schema,
    rules: Rules,
    work: Workspace,
    run: Longs,
    counts: Longs,
    depth: int,
    flag: Longs,
) -> Draft:
    """The subtree of a node with these entries and class counts. It reorders `run`."""
    rows = int(counts.sum())
    leaves = min(rows, 2 ** min(rules.max_depth - depth, 32))
    n_details = 2 * rows + THRESHOLD_LENGTH * leaves
    if schema.lists.categorical.any() or schema.counted.categorical.any():
        n_details += rows * rows.bit_length()  # A row can be on the smaller side so many times.
    draft = Draft.with_room(2 * leaves, n_details)
    present = np.flatnonzero(counts)
    work.frames.counts[: len(counts)], work.frames.present[: len(present)] = counts, present
    _grow_root(schema, rules, work, draft, Bud(0, depth, rows, len(present), run, len(run)), flag)
    return draft.trimmed()


@kernel
def _grow_root(
    schema: Schema, rules: Rules, work: Workspace, draft: Draft, root: Bud, flag: Longs
) -> None:
    _grow(
        pointers(schema), pointers(rules), pointers(work), pointers(draft), 0, pointers(root), flag
    )


@subkernel
def _grow(
    schema: Schema, rules: Rules, work: Workspace, draft: Draft, level: int, bud: Bud, flag: Longs
) -> None:
    """SPRINT's Partition(S). The frame of this level holds the bud's counts, and is left zero."""
    frame, inner = _frame(schema, work.frames, level), _frame(schema, work.frames, level + 1)
    if level == 0 and is_open(rules, bud.n_present, bud.rows, bud.depth):
        count_rows(schema, bud.run, bud.rows if schema.counted.n else 0, frame.matrix, None)
    while is_open(rules, bud.n_present, bud.rows, bud.depth):
        if should_stop(flag):
            return
        node = open_node(
            rules, frame.counts, frame.present, bud.n_present, work.totals, work.passed
        )
        best = scan_counted_numbers(schema, node, frame.matrix, no_split())
        best = scan_lists(schema, node, work.values, bud.run, bud.length, None, best)
        best = scan_counted_categories(schema, node, frame.matrix, work.values, best)
        if best.place.column == NO_COLUMN:
            clear(schema, frame.matrix, frame.present, bud.n_present)
            break
        smaller, bud = _split(schema, rules, work, draft, node, best, bud, frame, inner)
        _grow(schema, rules, work, draft, level + 1, smaller, flag)
    write_leaf(draft, bud.number, frame.counts, frame.present, bud.n_present)
    for i in range(bud.n_present):
        frame.counts[frame.present[i]] = 0
    advance(flag, bud.rows)


@step
def _frame(schema: Schema, frames: Frames, level: int) -> Frame:
    counted, n_classes = schema.counted, schema.n_classes
    matrix = Matrix(
        at(frames.matrices, level * counted.first_bin[counted.n] * n_classes),
        at(frames.occupied, level * counted.n * WORDS_PER_COLUMN),
    )
    return Frame(
        at(frames.counts, level * n_classes), at(frames.present, level * n_classes), matrix
    )


@kernel
def is_open(rules: Rules, n_present: int, rows: int, depth: int) -> bool:
    """Whether a node may be split."""
    return n_present > 1 and rows >= 2 * rules.min_leaf and depth < rules.max_depth


@step
def next_list(schema: Schema, entries: Pointer, n: int, previous: int) -> tuple[int, int]:
    """The list that some entries begin with, which comes after `previous`, and its length."""
    lists, which, value_id = schema.lists, previous + 1, id_of(schema.packing, entries[0])
    if value_id >= lists.first_id[which + 1]:
        which += count_below(at(lists.first_id, which + 1), lists.n - which, value_id + 1)
    return which, seek(schema.packing, entries, n, lists.first_id[which + 1])


@subkernel
def scan_lists(
    schema: Schema, node: Node, values: Values, run: Pointer, n: int, carried: Any, best: Split
) -> Split:
    """The better of `best` and the best split of any list in a run. See `scan_list`."""
    lists, which, done = schema.lists, -1, seek(schema.packing, run, n, 1)
    while done < n:
        entries = at(run, done)
        which, length = next_list(schema, entries, n - done, which)
        done += length
        if is_settled(node, best, lists.column[which]):
            break
        if lists.categorical[which]:
            n_values = count_list(schema.packing, entries, length, lists.first_id[which], values)
            best = search_subsets(node, values, n_values, lists.column[which], which, best)
        elif carried is None:
            best = scan_list(schema, node, which, entries, length, None, best)
        else:
            own = at(carried, which * N_PARTS * schema.n_classes)
            best = scan_list(schema, node, which, entries, length, own, best)
    return best


@step
def _split(
    schema: Schema,
    rules: Rules,
    work: Workspace,
    draft: Draft,
    node: Node,
    best: Split,
    bud: Bud,
    frame: Frame,
    inner: Frame,
) -> tuple[Bud, Bud]:
    """Split a bud into its smaller child, counted in `inner`, and its larger, in `frame`."""
    packing, chosen, left = (
        schema.packing,
        work.values.chosen,
        marks_left(schema, best, node.weight),
    )
    marks = mark(schema, bud.run, bud.length, best, left, chosen, work.marked)
    marked, others = marks.n_marked, bud.rows - marks.n_marked
    outcome = Outcome(best, marked if left else others, marks, chosen, frame.matrix)
    child = write_test(draft, bud.number, schema, node, outcome)

    for i in range(marked):
        inner.counts[class_of(packing, work.marked[i])] += 1
    small_classes, large_classes = _share_counts(frame, inner, bud.n_present, marked > others)
    small_is_open = is_open(rules, small_classes, min(marked, others), bud.depth + 1)
    large_is_open = is_open(rules, large_classes, max(marked, others), bud.depth + 1)
    if not large_is_open:
        clear(schema, frame.matrix, frame.present, bud.n_present)
    _list_present(frame, inner, bud.n_present)

    kept = 0
    if small_is_open or large_is_open:
        flip(packing, work.marked, marked, work.probe)
        kept = partition(packing, bud.run, bud.length, work.probe, work.spill)
        flip(packing, work.marked, marked, work.probe)
    classes = (small_classes, large_classes) if marked <= others else (large_classes, small_classes)
    behind = at(bud.run, kept)
    small = Bud(child + 1 - left, bud.depth + 1, marked, classes[0], behind, bud.length - kept)
    large = Bud(child + left, bud.depth + 1, others, classes[1], bud.run, kept)
    if marked > others:
        small, large = large, small
    if schema.counted.n:
        _share_matrix(schema, small, frame, inner, small_is_open, large_is_open)
    return small, large


@step
def _share_counts(frame: Frame, inner: Frame, n_present: int, swap: bool) -> tuple[int, int]:
    """Take the counts in `inner` from `frame`, swapping the two if asked. Count their classes."""
    in_inner = in_frame = 0
    for i in range(n_present):
        c = frame.present[i]
        taken = frame.counts[c] - inner.counts[c] if swap else inner.counts[c]
        inner.counts[c], frame.counts[c] = taken, frame.counts[c] - taken
        in_inner, in_frame = in_inner + (taken > 0), in_frame + (frame.counts[c] > 0)
    return in_inner, in_frame


@step
def _list_present(frame: Frame, inner: Frame, n_present: int) -> None:
    """Deal the parent's list of classes to the children that have them."""
    in_inner = in_frame = 0
    for i in range(n_present):
        c = inner.present[in_inner] = frame.present[in_frame] = frame.present[i]
        in_inner, in_frame = in_inner + (inner.counts[c] > 0), in_frame + (frame.counts[c] > 0)


@subkernel
def _share_matrix(
    schema: Schema, small: Bud, frame: Frame, inner: Frame, small_is_open: bool, large_is_open: bool
) -> None:
    """Move the smaller child's rows out of its parent's matrix and into its own, as needed."""
    if small_is_open and large_is_open:
        count_rows(schema, small.run, small.rows, inner.matrix, frame.matrix)
    elif small_is_open:
        count_rows(schema, small.run, small.rows, inner.matrix, None)
    elif large_is_open:
        count_rows(schema, small.run, small.rows, None, frame.matrix)
