"""The same search over baskets in shards. Pairs are mined, and other counts asked for."""

from dataclasses import replace

import numpy as np

from orebody.data.arrays import Longs
from orebody.data.baskets import Baskets
from orebody.data.rows import Rows
from orebody.itemsets import mining
from orebody.itemsets.passes import Survey, count_tree, runs
from orebody.itemsets.prefix_trees import tree_of_sets
from orebody.itemsets.query import Query, TooManyError
from orebody.itemsets.ranking import Ranking
from orebody.rules.best import answers
from orebody.rules.best.board import BestQuery
from orebody.rules.best.index import Bitmaps, Index
from orebody.rules.best.loading import index_around, sizes_around
from orebody.rules.best.pairs import TOGETHER, judge_pairs
from orebody.rules.best.search import Piecework, Search
from orebody.rules.best.soundness import NEVER, X
from orebody.runtime.job import Job
from orebody.runtime.memory import format_size

FIRST_PAIRS_A_RULE = 100
"""The commonest pairs are judged first, in the hope that the bar then turns away the rest."""

DESCENT = 8
SLOT_BYTES = 256
"""A slot takes little of this. The rest is for the tree of the questions, and for counting it."""

LEAST_BITS, MOST_BITS = 16, 23

LOADED_BYTES = 32
"""Of an entry that is loaded and indexed both ways."""

_NO_ROWS = Rows(np.zeros(1, np.int64), np.zeros(0, np.int32))


class StoredSearch(Search):
    def __init__(
        self, baskets: Baskets, survey: Survey, ranking: Ranking, query: BestQuery, job: Job
    ) -> None:
        index = Index(_NO_ROWS, _NO_ROWS, ranking.counts, survey.n_baskets)
        super().__init__(index, survey.longest, ranking, query, job)
        self._baskets, self._survey, self._ranking = baskets, survey, ranking
        bits = (job.resources.memory // SLOT_BYTES).bit_length()
        self._bits = min(max(bits, LEAST_BITS), MOST_BITS)

    def _bitmaps(self, least: int) -> Bitmaps:
        return Bitmaps(np.zeros(0, np.int64), 0, 0)

    def _pairs(self) -> Longs:
        level, pairs = self._begin(2), np.zeros((0, TOGETHER + 1), np.int64)
        left_out = tuple(np.flatnonzero(self._ranking.ranks == self._n_items).tolist())
        query, mined_at = Query(1, min_size=2, max_size=2, exclude=left_out), NEVER
        first = replace(query, top=FIRST_PAIRS_A_RULE * self._query.top)
        min_count = mining.top_count(self._baskets, first, self._job)
        while self._board.bar.least < mined_at:
            mined_at = max(min_count, self._board.bar.least)
            pairs = self._mined_pairs(replace(query, min_count=mined_at))
            self._collect(
                lambda rules, pairs=pairs: judge_pairs(
                    self._index, pairs, level, self._board.bar, rules
                ),
                X + 1,
            )
            min_count = mined_at // DESCENT
        self._sizes_searched.add(2)
        return pairs[:0] if level.is_last else pairs

    def _mined_pairs(self, query: Query) -> Longs:
        try:
            tree, codes = mining.mine(self._baskets, query, self._job)[:2]
        except TooManyError:
            raise self._refusal() from None
        nodes, ranks = np.flatnonzero(tree.parents), self._ranking.ranks[codes]
        self._check_room(len(nodes), TOGETHER + 1)
        items, partners = ranks[tree.items[tree.parents[nodes]]], ranks[tree.items[nodes]]
        return np.stack([items, partners, tree.counts[nodes]], axis=1, dtype=np.int64)

    def _from_anchors(self, search: Piecework, anchors: Longs, n_partners: Longs) -> Longs:
        """Ask, if one table holds the questions. Else each anchor goes the way of fewer passes."""
        if not len(anchors):
            return anchors
        self._sizes_searched.add(3)
        if (seeds := self._settled(search, anchors, 3)[0]) is not None:
            return seeds
        room = self._job.resources.memory // LOADED_BYTES
        sizes = np.zeros(self._n_items, np.int64)  # Where all baskets fit, any anchors' do.
        if self._survey.size(self._ranking) + self._survey.n_baskets > room:
            sizes = sizes_around(self._survey, self._ranking, self._job)
        n_tables = np.square(n_partners[anchors], dtype=float) / (1 << self._bits)
        is_loaded = sizes[anchors] / room <= np.minimum(n_tables, 1)
        loaded, asked = anchors[is_loaded], anchors[~is_loaded]
        kept = [self._in_pieces(search, asked, 3, 0)] if len(asked) else []
        for run in runs(sizes[loaded].tolist(), room):
            index = index_around(self._survey, self._ranking, loaded[run], self._job)
            kept.append(self._triples_in(index, search, loaded[run], n_partners))
            del index
            self._check_room(sum(map(len, kept)), kept[-1].shape[1])
        return np.concatenate(kept)

    def _in_pieces(self, search: Piecework, tasks: Longs, size: int, steps: int) -> Longs:
        """A piece is as large as the table of its questions allows, for each costs passes."""
        if not len(tasks):
            return tasks[:0]
        kept, start, length = [], 0, len(tasks)
        while start < len(tasks):
            found, fill = self._settled(search, tasks[start : start + length], size)
            if found is not None:
                kept.append(found)
                self._check_room(sum(map(len, kept)), found.shape[1])
                start, length = start + length, length * (2 if fill < 0.4 else 1)
            elif length > 1:
                length = (min(length, len(tasks) - start) + 1) // 2
            else:
                raise self._refusal()
        self._sizes_searched.add(size)
        return np.concatenate(kept)

    def _settled(self, search: Piecework, tasks: Longs, size: int) -> tuple[Longs | None, float]:
        """Search until no question is open. Also says what share of the table that took."""
        table = answers.blank_answers(self._bits, size)
        index = self._index._replace(answers=table)
        while True:
            self._job.begin(f"Testing rules of {size} items")
            found = self._job.run(lambda: search(index, tasks))
            if table.state[answers.IS_FULL]:
                return None, 1
            if not table.state[answers.N_OPEN]:
                return found, table.state[answers.N_ENTERED] / (1 << table.bits - 1)
            self._answer(table)

    def _refusal(self) -> TooManyError:
        room = format_size(self._job.resources.memory)
        return TooManyError(f"There are more candidates than fit in {room} (`memory=`).")

    def _answer(self, table: answers.Answers) -> None:
        slots = table.slots.reshape(-1, table.width)[:-1]
        places = np.flatnonzero(slots[:, answers.COUNT] == answers.UNKNOWN)
        sizes = slots[places, answers.N_ITEMS]
        items = slots[places, answers.ITEMS :][
            np.arange(table.width - answers.ITEMS) < sizes[:, None]
        ]
        tree, nodes = tree_of_sets(Rows(np.append(0, np.cumsum(sizes)), items))
        counts = count_tree(self._survey, self._ranking, tree, self._job)
        slots[places, answers.COUNT], table.state[answers.N_OPEN] = counts[nodes], 0
