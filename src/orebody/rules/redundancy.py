"""Which rules say no more than a shorter one."""

import numpy as np
from numba import int64

from orebody.data.arrays import Bools, Floats, Ints, Longs
from orebody.data.rows import Rows
from orebody.rules.subsets import HELD, WORST, Holder, SetTree, push_children, set_tree
from orebody.runtime.flag import advance, should_stop
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel, step
from orebody.runtime.unsafe import Pointer, at, first

_STEPS_A_RULE = 100


def redundant(antecedents: Rows, consequents: Ints, confidences: Floats, job: Job) -> Bools:
    """Whether another rule has the same consequent, fewer of the items, and no less confidence.

    A consequent, given as any number that names it, is made the first step of each path.
    """
    n_rules, n_ranks = len(consequents), int(antecedents.codes.max(initial=0)) + 1
    groups = n_ranks + np.unique(consequents, return_inverse=True)[1]
    sets = Rows(
        antecedents.starts + np.arange(n_rules + 1),
        np.insert(antecedents.codes, antecedents.starts[1:], groups),
    )
    priorities = np.unique(-confidences, return_inverse=True)[1].astype(np.int32)
    priorities[np.isnan(confidences)] = WORST
    tree, nodes = job.run(lambda: set_tree(sets, priorities), steps=len(sets.codes))
    n_marks, flags = int(groups.max(initial=0)) + 1, np.zeros(n_rules, np.bool_)

    def judge(start: int, stop: int) -> None:
        marks, stack = np.zeros(n_marks, np.int32), np.empty(len(tree.own) + 1, np.int32)
        piece = Rows(sets.starts[start : stop + 1], sets.codes)
        _judge(tree, piece, nodes[start:stop], marks, stack, flags[start:stop], job.flag)

    job.begin("Comparing rules", n_rules)
    job.map_range(judge, n_rules, steps=_STEPS_A_RULE * n_rules)
    return flags


@kernel
def _judge(
    tree: SetTree, sets: Rows, nodes: Ints, marks: Ints, stack: Ints, flags: Bools, flag: Longs
) -> None:
    for rule in range(len(nodes)):
        if should_stop(flag):
            return
        start, stop = sets.starts[rule], sets.starts[rule + 1]
        holder = Holder(at(first(sets.codes), start), stop - start, first(marks))
        for j in range(holder.size):
            holder.marks[holder.items[j]] = HELD
        flags[rule] = _is_outdone(tree, int64(nodes[rule]), holder, first(stack))
        for j in range(holder.size):
            holder.marks[holder.items[j]] = 0
    advance(flag, len(nodes))


@step
def _is_outdone(tree: SetTree, own_node: int, holder: Holder, stack: Pointer) -> bool:
    priority = int64(tree.own[own_node])
    stack[0], height = 0, int64(priority != WORST)
    while height:
        node = int64(stack[height - 1])
        if node != own_node and first(tree.own)[node] <= priority:
            return True
        height = push_children(tree, node, holder, priority + 1, stack, height - 1)
    return False
