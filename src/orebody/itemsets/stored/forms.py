"""The three forms in which a task can load a stored database, and the room that each takes.

    WEIGHTED  rows as they are stored          where many baskets are equal
    PLAIN     a row for each basket            sparse baskets
    BITS      a bit for each basket and item   dense baskets

Room is counted in the entries of plain rows.
"""

from collections.abc import Sequence

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.itemsets.database import Database
from orebody.itemsets.dealing import ranked
from orebody.itemsets.eclat.bitmaps import bitmap_of
from orebody.itemsets.eclat.mask_rows import MOST_ITEMS
from orebody.itemsets.eclat.root import Root, root_bitmaps
from orebody.itemsets.ranking import Census, Ranking, take_census
from orebody.itemsets.stored.projection import BASKETS, Section, census_of_database, load_sections
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first
from orebody.runtime.vectors import WORD_LANES

WEIGHTED, PLAIN, BITS = range(3)

WEIGHTED_COST = 3
"""The engine's index of weighted rows is this many times as large as that of plain ones."""

BASKET_COST, BITS_AN_ENTRY, TOTALS_AN_ENTRY = 2, 64, 6
"""Below the root's bitmaps, the search holds masks, smaller bitmaps and perhaps totals."""


def costs_of(sizes: Longs, kind: str) -> Longs:
    """By [class, form], the room that rows take whose sizes are as `class_sizes` gives them."""
    n_items = int(np.count_nonzero(sizes[:-1, BASKETS]))
    n_totals = min(n_items, MOST_ITEMS) * (kind == "maximal")
    a_basket = BASKET_COST + n_items / BITS_AN_ENTRY + n_totals / TOTALS_AN_ENTRY
    return np.ceil(np.multiply(sizes, (WEIGHTED_COST, 1, a_basket))).astype(np.int64)


def cheaper_census(database: Database, job: Job) -> Census:
    """The rows, weighted or plain."""
    n_stored = len(database.items) + database.n_rows
    n_plain = (np.diff(database.starts) + 1) @ database.weights
    if WEIGHTED_COST * n_stored < n_plain:
        return census_of_database(database, job)
    rows, n_items = database.rows, database.n_items
    if n_stored < n_plain:
        repeated = np.repeat(np.arange(database.n_rows), database.weights)
        rows = ranked(rows, repeated, np.arange(n_items, dtype=np.int32), n_items)
    return take_census(rows, n_items, job)


def bitmap_root(batches: Sequence[Sequence[Section]], ranking: Ranking, job: Job) -> Root:
    """A root with a bitmap for every ranked item. Only one batch is ever held as rows."""
    n_baskets = sum(int(section.weights.read().sum()) for batch in batches for section in batch)
    n_items, n_blocks = ranking.n_items, ranking.n_items // WORD_LANES + 1
    words = np.zeros(n_blocks * WORD_LANES * -(-n_baskets // 64), np.int64)
    keys = ranking.counts << 32 | np.arange(n_items)
    root, basket = Root(n_baskets, n_items, keys, n_head=n_items, words=words), 0
    for batch in batches:
        job.check()
        basket = _set_bits(load_sections(batch, len(ranking.ranks)), ranking.ranks, root, basket)
    return root


@kernel
def _set_bits(database: Database, ranks: Ints, root: Root, basket: int) -> int:
    """Set bits from `basket` on, and return the next. A spare bitmap takes the unranked items'."""
    starts, items, bitmaps = first(database.starts), first(database.items), root_bitmaps(root)
    for row in range(len(database.weights)):
        for _ in range(database.weights[row]):
            word, bit = WORD_LANES * (basket >> 6), 1 << (basket & 63)
            for j in range(starts[row], starts[row + 1]):
                bitmap_of(bitmaps, first(ranks)[items[j]])[word] |= bit
            basket += 1
    return basket
