"""The array's words."""

from enum import IntEnum

from orebody.fpga.words import Op

WORD_BITS = 16
VALUE_BITS = 12
MOST_ITEMS = 1 << VALUE_BITS

CELL_ITEMS = 16
"""The longest itemset that a cell holds."""

MOST_TILE_WORDS = 1 << 15
"""The places for which `happi` keeps hits. It is far less than a cell can count."""

HIT_BITS = 5
"""The bits of a `TALLY` that count."""

COUNT_WORDS = 2
"""A count is read in this many words, the lowest bits first."""


class ArrayOp(IntEnum):
    """The opcodes that the array adds to `Op`."""

    SPENT = 7  # a word that a cell has loaded; it keeps its place, so the stream has no gaps
    JOIN = 8  # the last item of a set that is to be joined with the cells' sets
    SUFFIX = 9  # an item that a cell has injected
    TALLY = 10  # follows a list of items; each cell whose set is among them adds 1


UNANSWERED = (Op.ITEM, Op.LAST, Op.CLEAR, ArrayOp.SPENT)
"""The opcodes that do not come out."""
