"""Counting given rules in other baskets."""

from collections.abc import Iterable, Mapping
from unicodedata import normalize

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.baskets import Baskets, Label
from orebody.data.prefix_tree import PrefixTree
from orebody.data.reading import listed
from orebody.data.rows import Rows, stacked
from orebody.itemsets.family import Family
from orebody.itemsets.passes import census_of, count_tree
from orebody.itemsets.prefix_trees import spell, tree_of_sets
from orebody.itemsets.ranking import ranking_of
from orebody.rules.generation import RuleArrays
from orebody.runtime.job import Job


def ranks_by_text(family: Family) -> dict[str, int]:
    """An integer and its digits name the same item, so rules from a list fit a file."""
    return {str(family.labels[code]): rank for rank, code in enumerate(family.codes.tolist())}


def ranks_of(labels: Iterable[Label], known: Mapping[str, int]) -> Ints:
    """Each label's rank among the rules' items, or -1."""
    return np.array([known.get(str(label), -1) for label in labels], np.int32)


def absent_items(labels: Iterable[Label], baskets: Baskets) -> str:
    """A sentence on those of the rules' items that are in no basket; empty if there are none."""
    known = set(map(str, baskets.items))
    if not (absent := [label for label in labels if str(label) not in known]):
        return ""
    hint = " A table's numbers are cut into ranges afresh for each file, so those may differ."
    return f"No new basket holds {listed(absent, 3)}." + hint * (baskets.reading.layout == "table")


def look_alikes(labels: Iterable[Label], baskets: Baskets) -> str:
    """A sentence on the new labels that are the rules' but for case or form; empty if none are."""

    def folded(text: str) -> str:
        return normalize("NFKC", text).casefold()

    known = set(map(str, labels))
    forms = set(map(folded, known))
    alike = [it for it in map(str, baskets.items) if it not in known and folded(it) in forms]
    if not alike:
        return ""
    return f"The rules spell {listed(alike, 3)} in another letter case or form, and do not match."


def recount(
    family: Family, rules: RuleArrays, baskets: Baskets, job: Job
) -> tuple[PrefixTree, RuleArrays]:
    """The same rules over a new tree, with the same ranks. Any count may be 0."""
    ranks, n_ranks = ranks_of(baskets.items, ranks_by_text(family)), len(family.codes)
    codes = np.arange(len(ranks), len(ranks) + n_ranks, dtype=np.int32)  # Those of no basket.
    codes[ranks[ranks >= 0]] = np.flatnonzero(ranks >= 0)
    steps, both = 10 * len(rules.counts), [rules.antecedents, rules.consequents]
    sides, places = job.run(lambda: np.unique(both, return_inverse=True), steps=steps)

    def grow() -> tuple[PrefixTree, Ints]:
        left, right = spell(family.tree, rules.antecedents), spell(family.tree, rules.consequents)
        return tree_of_sets(stacked([spell(family.tree, sides), _unions(left, right)]))

    tree, nodes = job.run(grow, steps=steps)
    census = census_of(baskets.rows, len(ranks) + n_ranks, job)
    job.begin("Counting rules", tree.n_nodes)
    tree.counts[:] = count_tree(census, ranking_of(codes, census.counts), tree, job)
    (antecedents, consequents), wholes = nodes[places], nodes[len(sides) :]
    return tree, RuleArrays(antecedents, consequents, tree.counts[wholes])


def _unions(one: Rows, other: Rows) -> Rows:
    """Row by row, the rising items of two sets that share none."""
    rows = np.arange(one.n_rows) << 32
    keys = np.concatenate([np.repeat(rows, np.diff(it.starts)) | it.codes for it in (one, other)])
    keys.sort()
    return Rows(one.starts + other.starts, keys.astype(np.int32))
