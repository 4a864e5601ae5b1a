"""Packing candidates into blocks. Neighbours in rank order share most of their items."""

from typing import NamedTuple

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.fpga.cam.ops import CANDIDATES, ITEM_BITS, KEYS, CamOp
from orebody.fpga.words import Op, Words, pack
from orebody.runtime.kernel import kernel


class Blocks(NamedTuple):
    """Block b is loaded by `words[starts[b]:starts[b + 1]]`. Its counts are at `16 * b` onwards."""

    words: Words
    starts: Longs
    places: Longs  # of each candidate's count

    @property
    def n_blocks(self) -> int:
        return len(self.starts) - 1


def pack_blocks(sets: Ints) -> Blocks:
    """Blocks for itemsets of at most `KEYS` items, one to a row."""
    places, size = np.empty(len(sets), np.int64), sets.shape[1]
    _place(np.ascontiguousarray(sets), np.full(sets.max() + 1, -1, np.int64), places)
    blocks, columns = np.divmod(places, CANDIDATES)
    keys, numbers = np.unique(blocks[:, None] << ITEM_BITS | sets, return_inverse=True)
    rows = np.bincount(numbers.ravel(), np.repeat(1 << columns, size))
    loads = pack([Op.LOAD, CamOp.ROW], np.column_stack([keys & (1 << ITEM_BITS) - 1, rows]))
    n_loads = 2 * np.bincount(keys >> ITEM_BITS)
    words = np.insert(loads, np.cumsum(n_loads), pack(CamOp.CLOSE, size))
    return Blocks(words, np.concatenate([[0], np.cumsum(n_loads + 1)]), places)


@kernel
def _place(sets: Ints, last_blocks: Longs, places: Longs) -> None:
    """Greedily: a candidate that its block has no room or no keys for is the next one's first."""
    block = n_candidates = n_keys = 0
    for j in range(len(sets)):
        for item in sets[j]:
            n_keys += last_blocks[item] != block
        if n_candidates == CANDIDATES or n_keys > KEYS:
            block, n_candidates, n_keys = block + 1, 0, sets.shape[1]
        for item in sets[j]:
            last_blocks[item] = block
        places[j] = block * CANDIDATES + n_candidates
        n_candidates += 1
