"""The lanes in software, a word at a time."""

import numpy as np

from orebody.fpga.bitvector.ops import PIECE_BITS, TILE_PIECES, LaneOp
from orebody.fpga.words import NO_WORDS, Op, Words, ops_of, pack, values_of


class LanesTwin:
    def __init__(self, n_lanes: int) -> None:
        self._tiles = np.zeros((TILE_PIECES, n_lanes), np.int64)
        self._counts, self._selected = np.zeros(n_lanes, np.int64), 0

    def __call__(self, words: Words) -> Words:
        answers = [NO_WORDS]
        for op, value in zip(ops_of(words).tolist(), values_of(words).tolist(), strict=True):
            address, bits = divmod(value, 1 << PIECE_BITS)
            if op == LaneOp.SELECT:
                self._selected = value
            elif op == LaneOp.STORE:
                self._tiles[address, self._selected] = bits
            elif op == LaneOp.FILL:
                self._tiles[address] = bits
            elif op == LaneOp.AND:
                self._counts += np.bitwise_count(self._tiles[address] & bits)
            elif op == Op.READ:
                answers.append(pack(Op.COUNT, self._counts[:value]))
                self._counts[:] = 0
            elif op == Op.SYNC:
                answers.append(pack(op, value))
        return np.concatenate(answers)
