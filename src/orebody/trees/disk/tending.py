"""Pruning subtrees as they are grown, so that the whole unpruned tree is never in memory."""

from dataclasses import dataclass, field, replace

import numpy as np

from orebody.data.arrays import Bools, Longs
from orebody.data.errors import LimitError
from orebody.data.tree import LEAF, Nodes
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import at, first, pointers
from orebody.trees.cells import CODE
from orebody.trees.draft import (
    COLUMN,
    DETAIL,
    LENGTH,
    N_FIELDS,
    N_VALUES,
    Draft,
    write_leaf,
    write_node,
)
from orebody.trees.nodes import class_scratch, in_preorder, sum_counts
from orebody.trees.probe import copy
from orebody.trees.prune import Pruning


@dataclass
class Tender:
    """Cuts from subtrees what pruning the whole tree would cut, and refuses a tree too large."""

    pruning: Pruning
    storage: Longs
    most_nodes: int
    _sizes: list[tuple[int, int]] = field(default_factory=list)
    """The nodes that each subtree kept, and the leaves that it lost. Threads append to it."""

    def anew(self) -> "Tender":
        return replace(self, _sizes=[])

    @property
    def n_pruned(self) -> int:
        return sum(lost for _, lost in self._sizes)

    def tend(self, draft: Draft) -> Draft:
        pruned = draft
        if (own := self.pruning.of_subtrees()).has_effect:
            nodes, origins = in_preorder(draft, self.storage)
            _, keep = own.choose(nodes, draft.nodes[origins, N_VALUES], self.storage == CODE)
            pruned = Draft.with_room(len(origins), len(draft.details))
            scratch = np.zeros(len(origins) + 1, np.int64), *class_scratch(len(own.counts))
            _cut_back(draft, nodes, origins, keep, pruned, *scratch)
        pruned = Draft._make(array.copy() for array in pruned.trimmed())
        self.note(pruned, (len(draft.nodes) - len(pruned.nodes)) // 2)
        return pruned

    def note(self, draft: Draft, n_pruned: int) -> None:
        self._sizes.append((len(draft.nodes), n_pruned))
        if sum(kept for kept, _ in self._sizes) > self.most_nodes:
            raise LimitError(
                f"The tree has over {self.most_nodes // 2:,} leaves, which is more than the memory "
                "budget holds. Raise `memory=`, or keep the tree smaller with `min_leaf=`, "
                '`max_depth=` or `max_leaves=`. With `prune="pessimistic"` or `prune="mdl"`, '
                "and no `max_leaves=`, only the pruned tree has to fit."
            )


@kernel
def _cut_back(
    draft: Draft,
    nodes: Nodes,
    origins: Longs,
    keep: Bools,
    out: Draft,
    stack: Longs,
    counts: Longs,
    present: Longs,
) -> None:
    """As `nodes.collapse`, but to a draft. `stack` has the places that are still to be written."""
    draft, nodes, out = pointers(draft), pointers(nodes), pointers(out)
    node, height = 0, 1
    while height:
        height -= 1
        if keep[node] and nodes.column[node] != LEAF:
            fields = at(draft.nodes, origins[node] * N_FIELDS)
            detail = write_node(
                out, stack[height], fields[COLUMN], fields[LENGTH], fields[N_VALUES]
            )
            copy(at(draft.details, fields[DETAIL]), fields[LENGTH], detail)
            stack[height], stack[height + 1] = out.used[0] + 1, out.used[0]
            node, height, out.used[0] = node + 1, height + 2, out.used[0] + 2
        else:
            n_present = sum_counts(nodes, node, first(counts), first(present))
            write_leaf(out, stack[height], first(counts), first(present), n_present)
            for i in range(n_present):
                counts[present[i]] = 0
            node = nodes.end[node]
