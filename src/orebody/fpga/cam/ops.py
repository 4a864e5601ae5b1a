"""The CAM's words. `LOAD` gives the first open block a key, and `ROW` that key's row."""

from enum import IntEnum

WORD_BITS = 24
ITEM_BITS, COUNT_BITS = 16, 20

KEYS, CANDIDATES = 32, 16
"""Of one block."""


class CamOp(IntEnum):
    """After these and the baskets, each closed block turns 16 `READ`s into its counts."""

    ROW = 7  # bit j says whether the block's candidate j holds the key
    CLOSE = 8  # the block, whose candidates have this many items
