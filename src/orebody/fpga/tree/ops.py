"""The tree's words. `ITEM` writes an item of a basket, and `READ` counts what was scanned."""

from enum import IntEnum

WORD_BITS = 24
ITEM_BITS, COUNT_BITS = 4, 20


class TreeOp(IntEnum):
    END = 7  # of a basket, which may be empty
    SCAN = 8  # an item of an itemset; they rise
    SPILLED = 9  # answers in place of `COUNT` if, since `CLEAR`, an item found no element
