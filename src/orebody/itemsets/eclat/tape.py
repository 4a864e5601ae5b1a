"""From the search's tapes to a prefix tree, with perfect extensions written out in their places."""

from typing import NamedTuple

import numpy as np
from numba import int32, int64

from orebody.data.arrays import Ints, Longs
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.itemsets.eclat.root import Root
from orebody.itemsets.eclat.search import PERFECT, RECORD_INTS
from orebody.itemsets.query import ANY_SIZE, Query, check_room
from orebody.runtime.flag import should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.unsafe import Pointer, at, first, pointer

SIZE, ITEM, COUNT = range(RECORD_INTS)

_BEYOND_MIN_SIZE = 33
"""A larger itemset has more subsets of `min_size` and up than a tree can hold."""


class _Replay(NamedTuple):
    """A stretch of tape and the tree that it goes to. A pass that only measures does not write."""

    tape: Pointer
    end: int
    writes: bool
    parents: Pointer
    items: Pointer
    counts: Pointer
    min_size: int
    max_size: int
    width: int  # more than any itemset's size
    scratch: Pointer  # rows of that width: one for `_reach`, then one for each level of the tape
    flag: Longs


class _Place(NamedTuple):
    """A node of the tree, and what may extend it."""

    size: int
    n_rows: int
    perfect: Pointer  # rising
    n_perfect: int
    position: int  # where its children start on the tape
    level: int  # the size that the tape gives them
    bound: int  # only items below this


def build_tree(stretches: Longs, n_itemsets: int, root: Root, query: Query, job: Job) -> PrefixTree:
    """Replay the tasks' stretches of tape into one tree."""
    width = root.longest + 2
    max_size = query.max_size if query.max_size < root.longest else ANY_SIZE

    def replay(tree: PrefixTree, cursors: Longs, steps: int) -> None:
        def replay_piece(start: int, stop: int) -> None:
            scratch = np.empty((min(width, query.min_size + _BEYOND_MIN_SIZE) + 2, width), np.int32)
            piece = stretches[start:stop], cursors[start:stop]
            _replay(*piece, tree, query.min_size, max_size, scratch, job.flag)

        job.map_range(replay_piece, len(stretches), steps=steps)

    if query.kind != "all":  # Only that kind folds perfect extensions.
        sizes = stretches[:, 1]
    elif query.min_size == 1 and max_size == ANY_SIZE and not query.top:
        sizes = stretches[:, 2]
    else:
        sizes = np.zeros(len(stretches), np.int64)
        replay(_blank_tree(0), sizes, n_itemsets + int(stretches[:, 1].sum()))
    n_nodes = 1 + int(sizes.sum())
    check_room(n_nodes - 1, job.resources)
    tree = _blank_tree(n_nodes)
    tree.parents[0], tree.items[0], tree.counts[0] = 0, 0, root.n_rows
    replay(tree, 1 + np.cumsum(sizes) - sizes, 2 * n_nodes)
    return tree


@kernel
def drop_infrequent(stretches: Longs, min_count: int) -> None:
    """Take off the tape what a threshold let through before it rose."""
    for j in range(len(stretches)):
        tape, end, dropped_size = pointer(stretches[j, 0], int32), 0, ANY_SIZE
        for position in range(0, RECORD_INTS * stretches[j, 1], RECORD_INTS):
            if tape[position + SIZE] > dropped_size:
                continue
            infrequent = UNLISTED < tape[position + COUNT] < min_count
            dropped_size = tape[position + SIZE] if infrequent else ANY_SIZE
            for field in range(RECORD_INTS):
                tape[end + field] = tape[position + field]
            end += 0 if infrequent else RECORD_INTS
        stretches[j, 1] = end // RECORD_INTS


def _blank_tree(n_nodes: int) -> PrefixTree:
    return PrefixTree(*np.empty((3, n_nodes), np.int32))


@kernel
def _replay(
    stretches: Longs,
    cursors: Longs,
    tree: PrefixTree,
    min_size: int,
    max_size: int,
    scratch: Ints,
    flag: Longs,
) -> None:
    """Write each stretch's nodes from its cursor on, and move the cursor past them."""
    arrays = len(tree.parents) > 0, first(tree.parents), first(tree.items), first(tree.counts)
    limits, path = (min_size, max_size, scratch.shape[1]), first(scratch)
    path[0] = 0
    for j in range(len(stretches)):
        tape, end = pointer(stretches[j, 0], int32), RECORD_INTS * stretches[j, 1]
        replay = _Replay(tape, end, *arrays, *limits, at(path, scratch.shape[1]), flag)
        position, node = 0, cursors[j]
        while position < end and not should_stop(flag):
            size, count = tape[position + SIZE], tape[position + COUNT]
            _write(replay, node, path[size - 1], tape[position + ITEM], size, count)
            path[size], node = node, node + 1
            if position + RECORD_INTS < end and tape[position + RECORD_INTS + COUNT] == PERFECT:
                place = _enter(replay, position, size, path, 0)
                node, position = _expand(replay, place, node)
            else:
                position += RECORD_INTS
        cursors[j] = node


@step
def _write(replay: _Replay, node: int, parent: int, item: int, size: int, count: int) -> None:
    if replay.writes:
        replay.parents[node], replay.items[node] = parent, item
        replay.counts[node] = count if size >= replay.min_size else UNLISTED


@step
def _enter(
    replay: _Replay, position: int, size: int, inherited: Pointer, n_inherited: int
) -> _Place:
    """The place of a record, with its perfect extensions among those inherited."""
    tape = replay.tape
    level, count, bound = tape[position + SIZE], tape[position + COUNT], tape[position + ITEM]
    position += RECORD_INTS
    perfect, n_perfect = inherited, n_inherited
    if position < replay.end and tape[position + COUNT] == PERFECT:
        perfect, n_perfect, n_taken = at(replay.scratch, level * replay.width), 0, 0
        while True:
            is_own = position < replay.end and tape[position + COUNT] == PERFECT
            if n_taken < n_inherited and not (
                is_own and tape[position + ITEM] < inherited[n_taken]
            ):
                perfect[n_perfect], n_taken = inherited[n_taken], n_taken + 1
            elif is_own:
                perfect[n_perfect], position = tape[position + ITEM], position + RECORD_INTS
            else:
                break
            n_perfect += 1
    return _Place(int64(size), int64(count), perfect, n_perfect, position, level + 1, int64(bound))


@subkernel
def _expand(replay: _Replay, place: _Place, node: int) -> tuple[int, int]:
    """Write, from `node` on, the descendants of the node before it, which is at `place`.

    Its children are those on the tape and its perfect extensions, merged in rising order.
    Returns the next free node, and the position after the children on the tape.
    """
    tape, position, parent, n_passed = replay.tape, place.position, node - 1, 0
    size = place.size + 1
    while not should_stop(replay.flag):
        on_tape = position < replay.end and tape[position + SIZE] == place.level
        item = min(tape[position + ITEM], place.bound) if on_tape else place.bound
        if n_passed < place.n_perfect and place.perfect[n_passed] < item:
            item, n_passed = int64(place.perfect[n_passed]), n_passed + 1
            if size >= replay.min_size and replay.max_size == ANY_SIZE:
                node = _double(replay, parent, node, item, place.n_rows)
                continue
            child = _Place(
                size, place.n_rows, place.perfect, n_passed - 1, place.position, place.level, item
            )
        elif item < place.bound:
            child = _enter(replay, position, size, place.perfect, n_passed)
            position = child.position
        else:
            return node, position
        reached = position
        if size <= replay.max_size and (
            size >= replay.min_size or _reaches_min_size(replay, child)
        ):
            _write(replay, node, parent, item, size, child.n_rows)
            node += 1
            has_children = (
                child.position < replay.end and tape[child.position + SIZE] == child.level
            )
            if size < replay.max_size and (has_children or child.n_perfect):
                node, reached = _expand(replay, child, node)
        position = max(position, reached)
        while position < replay.end and tape[position + SIZE] > place.level:
            position += RECORD_INTS
    return node, replay.end


@step
def _double(replay: _Replay, parent: int, node: int, item: int, count: int) -> int:
    """Repeat a node and its descendants so far with a perfect extension added."""
    shift = node - parent
    if replay.writes:
        replay.parents[node], replay.items[node], replay.counts[node] = parent, item, count
        for j in range(parent + 1, node):
            replay.parents[j + shift] = replay.parents[j] + shift
            replay.items[j + shift], replay.counts[j + shift] = replay.items[j], replay.counts[j]
    return node + shift


@step
def _reaches_min_size(replay: _Replay, place: _Place) -> bool:
    """Whether a place has a descendant that is large enough to be listed."""
    missing = replay.min_size - place.size - place.n_perfect
    tape, gained, position = replay.tape, replay.scratch, place.position
    gained[place.level - 1] = most = 0
    while most < missing and position < replay.end and tape[position + SIZE] >= place.level:
        level = tape[position + SIZE]
        if level == place.level and tape[position + ITEM] >= place.bound:
            break
        owner = level - 1 if tape[position + COUNT] == PERFECT else level
        gained[owner] = gained[level - 1] + 1
        most, position = max(most, gained[owner]), position + RECORD_INTS
    return most >= missing
