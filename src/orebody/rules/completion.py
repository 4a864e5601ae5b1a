"""Rules from a family that lacks some subsets of its itemsets, such as the closed ones.

The generator says which sides it could not find. Those are counted and added to the tree, and it
runs again: once for each size of consequent, and never over more subsets than confident rules
lead to.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.prefix_tree import PrefixTree
from orebody.data.rows import stacked
from orebody.itemsets.prefix_trees import spell, tree_of_sets, without
from orebody.itemsets.query import check_results, check_room
from orebody.rules.generation import RuleArrays, RuleQuery, generate
from orebody.runtime.job import Job

_BYTES_AN_ITEM = 40
_BYTES_A_SET = 100


def generate_by_asking(
    known: PrefixTree,
    sources: Ints,
    codes: Ints,
    query: RuleQuery,
    count: Callable[[PrefixTree], Ints],
    job: Job,
) -> tuple[PrefixTree, RuleArrays]:
    """The rules of some nodes of any tree, and the tree that holds their sides.

    `count` gives the count of every node of an ordered tree. It is called only if one is lacking.
    """
    source_sets, source_counts = spell(known, sources), known.counts[sources]
    tree, nodes = tree_of_sets(source_sets)
    tree.counts[0], tree.counts[nodes] = known.counts[0], source_counts
    asked, n_sources = source_sets, len(sources)
    while True:
        rules = generate(tree, nodes[:n_sources], codes, replace(query, max_results=None), job)
        questions = np.flatnonzero(rules.counts < 0)
        check_results(len(rules.counts) - len(questions), query.max_results, "rules")
        if not len(questions):
            return tree, rules
        each = 2 * (_BYTES_A_SET + _BYTES_AN_ITEM * int(np.diff(source_sets.starts).mean()))
        check_room(len(questions), job.resources, each, "rules to examine")
        items = ~rules.counts[questions]
        antecedents = without(spell(tree, rules.antecedents[questions]), items)
        grown = PrefixTree(
            np.concatenate([tree.parents, rules.consequents[questions]]),
            np.concatenate([tree.items, items]),
            tree.counts,
        )
        consequents = spell(grown, np.arange(tree.n_nodes, grown.n_nodes, dtype=np.int32))
        asked = stacked([asked, antecedents, consequents])
        tree, nodes = job.run(partial(tree_of_sets, asked), steps=len(asked.codes))
        job.begin("Counting subsets")
        tree.counts[:] = count(tree)
