"""Growing patterns: from an FP-tree to each item's pattern base, and on to its conditional tree.

What is found is recorded as the depth-first engine records it, by `visit`. That also takes out
the items that are in every path of a base, which need no search.
"""

from typing import NamedTuple

from numba import int32, int64

from orebody.itemsets.cells import harvest
from orebody.itemsets.eclat.mask_rows import Masks
from orebody.itemsets.eclat.node import LOW, Node, visit
from orebody.itemsets.eclat.search import Search, take_ints, take_words
from orebody.itemsets.eclat.table import mine_table, table_items
from orebody.itemsets.fpgrowth.tree import (
    FPTree,
    clear,
    insert,
    is_single_path,
    lay_out,
    link_header,
    tree_ints,
)
from orebody.runtime.kernel import step, subkernel
from orebody.runtime.unsafe import Pointer, at, pointer, prefetch

TOTALS = ("conditional_trees", "conditional_nodes", "single_paths", "tables")
_TREES, _NODES, _SINGLE_PATHS, _TABLES = range(len(TOTALS))

TABLE_PATHS = 8
"""In a conditional tree, a base of this many paths and few items goes to a table of subsets."""

LOOK_AHEAD = 4


class PatternBase(NamedTuple):
    """The paths that lead to an item. Path p is `entries[starts[p]:starts[p + 1]]`, rising."""

    entries: Pointer
    starts: Pointer
    counts: Pointer
    n_paths: int


@subkernel
def grow(search: Search, node: Node, tree: FPTree, start: int, stop: int, totals: Pointer) -> None:
    """Find the itemsets that extend a node by one of its tree's items from `start` to `stop`."""
    single_path = is_single_path(tree, node.n_items)
    totals[_SINGLE_PATHS] += single_path and stop == node.n_items
    for item in range(start, stop):
        mark, found = search.arena_at, take_words(search, item)
        if single_path:  # Any choice of the items above goes with this one, and keeps its count.
            for above in range(item):
                found[above] = node.keys[item] & ~LOW | above
            visit(search, node, item, found, item)
        else:
            base = _pattern_base(search, tree, item)
            child = visit(search, node, item, found, _frequent_items(search, item, found))
            if child.n_open:
                _keep_items(search, base, found, child.n_open)
                has_few_items = child.n_open <= table_items(base.n_paths)
                if node.size and has_few_items and base.n_paths >= TABLE_PATHS:
                    totals[_TABLES] += 1
                    mine_table(search, child, _as_masks(search, base), child.n_open)
                else:
                    conditional = _conditional_tree(search, base, child.n_open, totals)
                    grow(search, child, conditional, int64(0), child.n_open, totals)
        search.arena_at = mark


@step
def _pattern_base(search: Search, tree: FPTree, item: int) -> PatternBase:
    """Climb from each of an item's nodes to the root, and count what is met in the cells."""
    nodes = at(tree.node_links, tree.header[item])
    n_paths = tree.header[item + 1] - tree.header[item]
    starts, counts = take_words(search, n_paths + 1), take_ints(search, n_paths)
    starts[0] = 0
    for path in range(n_paths):
        starts[path + 1] = starts[path] + tree.depths[nodes[path]] - 1
        counts[path] = tree.counts[nodes[path]]
    entries, cells = take_ints(search, starts[n_paths]), pointer(search.cells_at, int32)
    for path in range(n_paths):
        later = nodes[min(path + LOOK_AHEAD, n_paths - 1)]
        prefetch(at(tree.parents, later))
        prefetch(at(tree.items, later))
        node, count = nodes[path], counts[path]
        for place in range(starts[path + 1] - 1, starts[path] - 1, -1):
            node = tree.parents[node]
            above = entries[place] = tree.items[node]
            cells[above] += count
    return PatternBase(entries, starts, counts, n_paths)


@step
def _frequent_items(search: Search, n_items: int, found: Pointer) -> int:
    """Put in `found` the keys of the items whose cells are frequent, and clear the cells."""
    items, counts = take_ints(search, n_items), take_ints(search, n_items)
    n_found = harvest(pointer(search.cells_at, int32), n_items, search.min_count, items, counts)
    for j in range(n_found):
        found[j] = counts[j] << 32 | items[j]
    return n_found


@step
def _keep_items(search: Search, base: PatternBase, positions: Pointer, n_items: int) -> None:
    """Renumber item `positions[j]` as j, and drop the others."""
    cells, start, length = pointer(search.cells_at, int32), 0, 0
    for j in range(n_items):
        cells[positions[j] & LOW] = j + 1
    for path in range(base.n_paths):
        for place in range(start, base.starts[path + 1]):
            renumbered = cells[base.entries[place]]
            base.entries[length] = renumbered - 1
            length += renumbered > 0
        start, base.starts[path + 1] = base.starts[path + 1], length
    for j in range(n_items):
        cells[positions[j] & LOW] = 0


@step
def _conditional_tree(search: Search, base: PatternBase, n_items: int, totals: Pointer) -> FPTree:
    shape = base.n_paths, base.starts[base.n_paths], n_items
    tree = lay_out(take_ints(search, tree_ints(*shape)), *shape)
    n_nodes = clear(tree, n_items)
    for path in range(base.n_paths):
        start, stop = base.starts[path], base.starts[path + 1]
        n_nodes = insert(tree, n_nodes, at(base.entries, start), stop - start, base.counts[path])
    link_header(tree, n_nodes, n_items)
    totals[_TREES] += 1
    totals[_NODES] += n_nodes - 1
    return tree


@step
def _as_masks(search: Search, base: PatternBase) -> Masks:
    masks = take_words(search, base.n_paths)
    for path in range(base.n_paths):
        mask = 0
        for place in range(base.starts[path], base.starts[path + 1]):
            mask |= 1 << base.entries[place]
        masks[path] = mask
    return Masks(masks, base.counts, base.n_paths)
