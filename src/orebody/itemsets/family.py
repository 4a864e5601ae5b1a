"""A mined family of itemsets, with what it takes to name its items and count any others."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_

import numpy as np

from orebody.data.arrays import Ints
from orebody.data.baskets import Baskets, Vocabulary
from orebody.data.errors import InputError
from orebody.data.labels import Items, UnknownItemError, codes_of
from orebody.data.prefix_tree import UNLISTED, PrefixTree
from orebody.itemsets.lattice import Children, children_of
from orebody.itemsets.passes import census_of, count_tree
from orebody.itemsets.prefix_trees import canonical_order, spell
from orebody.itemsets.ranking import ranking_of
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

ASK_FOR_BASKETS = (
    "That needs a count which these itemsets do not hold. "
    "Give them their baskets: orebody.load(path, baskets=...)."
)


@dataclass(frozen=True, eq=False)
class Family:
    """A tree whose rank r is the item `labels[codes[r]]`. With `baskets`, the labels are theirs."""

    tree: PrefixTree
    codes: Ints
    labels: Vocabulary
    baskets: Baskets | None = None
    complete: bool = False
    every_closed: bool = False  # whether it lists just the closed sets above some count

    @property
    def n_baskets(self) -> int:
        return int(self.tree.counts[0])

    def count_of(self, items: Items, resources: Resources) -> int:
        """The number of baskets that hold all the items."""
        try:
            codes = np.array(codes_of(self.labels, items), np.int32)
        except UnknownItemError as error:
            if self.baskets is None:
                raise InputError(ASK_FOR_BASKETS) from error
            raise
        ranks = np.sort(self._ranks[codes])[::-1]
        if (count := self._look_up(ranks)) != UNLISTED:
            return count
        places = np.arange(len(codes) + 1, dtype=np.int32)
        chain = PrefixTree(np.maximum(places - 1, 0), np.append(places[:1], places[-2::-1]), places)
        with Job(resources, "Counting") as job:
            return int(self.count(chain, job, codes)[-1])

    def count(self, tree: PrefixTree, job: Job, codes: Ints | None = None) -> Ints:
        """The counts of all nodes of another ordered tree, whose ranks stand for `codes`."""
        codes = self.codes if codes is None else codes
        if self.baskets is not None:
            census = census_of(self.baskets.rows, len(self.labels), job)
            return count_tree(census, ranking_of(codes, census.counts), tree, job)
        if not self.every_closed:
            raise InputError(ASK_FOR_BASKETS)
        return self._count_from_closed(tree, codes)

    def _look_up(self, ranks: Ints) -> int:
        """The count at the end of a path, or UNLISTED."""
        starts, nodes, items = self._children
        node = 0
        for rank in ranks:
            place = starts[node] + items[starts[node] : starts[node + 1]].searchsorted(rank)
            if place == starts[node + 1] or items[place] != rank:
                return UNLISTED
            node = nodes[place]
        return int(self.tree.counts[node])

    def _count_from_closed(self, tree: PrefixTree, codes: Ints) -> Ints:
        """A frequent itemset has the count of its most frequent closed superset."""
        closed_counts, holders = self._holders
        sets = spell(tree, np.arange(1, tree.n_nodes, dtype=np.int32), codes)
        counts = [self.n_baskets]
        for members in np.split(sets.codes, sets.starts[1:])[:-1]:
            supersets = reduce(and_, (holders.get(code, 0) for code in members.tolist()))
            if not supersets:
                raise InputError(ASK_FOR_BASKETS)
            counts.append(closed_counts[-supersets.bit_length()])
        return np.array(counts, np.int32)

    @cached_property
    def _holders(self) -> tuple[Ints, dict[int, int]]:
        """The listed counts, falling, and by code a bit for each itemset, from the highest."""
        nodes = canonical_order(self.tree)
        sets = spell(self.tree, nodes, self.codes)
        bits = np.repeat(np.arange(len(nodes))[::-1], np.diff(sets.starts))[np.argsort(sets.codes)]
        holders = {}
        for code, places in enumerate(np.split(bits, np.cumsum(np.bincount(sets.codes)))):
            flags = np.packbits(np.bincount(places, minlength=1), bitorder="little")
            holders[code] = int.from_bytes(flags.tobytes(), "little")
        return self.tree.counts[nodes], holders

    @cached_property
    def _children(self) -> Children:
        return children_of(self.tree)

    @cached_property
    def _ranks(self) -> Ints:
        return ranking_of(self.codes, np.zeros(len(self.labels), np.int64)).ranks
