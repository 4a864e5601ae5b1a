"""The chain of CAM blocks in software, a word at a time."""

from dataclasses import dataclass, field

import numpy as np

from orebody.data.arrays import Longs
from orebody.fpga.cam.ops import CANDIDATES, CamOp
from orebody.fpga.words import Op, Words, ops_of, pack, values_of


@dataclass
class _Block:
    size: int
    rows: dict[int, Longs]
    matched: Longs = field(default_factory=lambda: np.zeros(CANDIDATES, np.int64))
    supports: Longs = field(default_factory=lambda: np.zeros(CANDIDATES, np.int64))


class ChainTwin:
    def __init__(self, n_blocks: int) -> None:
        self._n_blocks = n_blocks
        self._clear()

    def __call__(self, words: Words) -> Words:
        answers = [
            *filter(None, map(self._take, ops_of(words).tolist(), values_of(words).tolist()))
        ]
        return pack(*np.reshape(answers, (-1, 2)).T)

    def _clear(self) -> None:
        self._closed: list[_Block] = []
        self._rows: dict[int, Longs] = {}
        self._key = self._n_read = 0

    def _take(self, op: int, value: int) -> tuple[int, int] | None:
        has_room = len(self._closed) < self._n_blocks
        if op in (Op.ITEM, Op.LAST):
            for block in self._closed:
                block.matched += block.rows.get(value, 0)
                if op == Op.LAST:
                    block.supports += block.matched == block.size
                    block.matched[:] = 0
        elif op == Op.CLEAR:
            self._clear()
        elif op == Op.LOAD and has_room:
            self._key = value
        elif op == CamOp.ROW and has_room:
            self._rows[self._key] = value >> np.arange(CANDIDATES) & 1
        elif op == CamOp.CLOSE and has_room:
            self._closed.append(_Block(value, self._rows))
            self._rows = {}
        elif op == Op.READ and self._n_read < CANDIDATES * len(self._closed):
            number, candidate = divmod(self._n_read, CANDIDATES)
            self._n_read += 1
            return Op.COUNT, self._closed[number].supports[candidate]
        else:
            return op, value
        return None
