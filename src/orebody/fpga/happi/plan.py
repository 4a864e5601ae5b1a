"""Whether a filter is worth its cycles. To leave one out is always safe."""

from math import comb
from typing import NamedTuple

import numpy as np

from orebody.fpga.happi.ops import HASH_FACTORS, HASHED_ITEMS, LARGE
from orebody.itemsets.database import Database
from orebody.itemsets.levelwise.dhp import n_subsets
from orebody.itemsets.query import Query


class Plan(NamedTuple):
    n_cells: int
    table_bits: int
    query: Query

    def hashes(self, database: Database, n_candidates: int, size: int) -> bool:
        """Only if the mean bucket stays small, and at half of the most that it could save."""
        if size > len(HASH_FACTORS) or np.diff(database.starts).max(initial=0) > HASHED_ITEMS:
            return False
        n_hashed, n_words = n_subsets(database, size), n_subsets(database, 1)
        n_buckets = 1 << self.table_bits
        cycles = n_buckets + n_words + n_hashed + n_candidates * (size + 1)
        is_sparse = n_hashed < n_buckets * min(self.query.min_count, LARGE)
        return is_sparse and 2 * cycles < (n_candidates - 1) // self.n_cells * n_words

    def trims(self, database: Database, n_candidates: int, size: int) -> bool:
        """Only if a batch's marks, which take a cycle each, promise to be fewer than the items.

        A candidate is taken to be just frequent, or as common as the mean itemset of its size.
        """
        count = max(self.query.min_count, n_subsets(database, size) // comb(database.n_items, size))
        n_marks = min(n_candidates, self.n_cells) * count * size
        return size < min(self.query.max_size, n_candidates) and n_marks <= n_subsets(database, 1)
