"""The lanes' words. A *piece* of a bit vector is a value of `address << PIECE_BITS | bits`."""

from enum import IntEnum

WORD_BITS = 32

PIECE_BITS, ADDRESS_BITS = 18, 10
"""The shape of one block RAM."""

TILE_PIECES = 1 << ADDRESS_BITS
TILE_BASKETS = PIECE_BITS * TILE_PIECES


class LaneOp(IntEnum):
    """With these, `READ` n gives the counts of the first n lanes, and sets every count to 0."""

    SELECT = 7  # a lane by its number
    STORE = 8  # a piece, in the selected lane
    FILL = 9  # a piece, in every lane
    AND = 10  # a piece of the prefix; each lane counts the bits that it shares with it
