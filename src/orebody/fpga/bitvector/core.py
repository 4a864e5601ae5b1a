"""The `bitvector` core and its driver. Only pieces that are not zero are stored or sent."""

from dataclasses import dataclass

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.fpga.bitvector.hardware import MOST_LANES, READ_PAUSE, Lanes, latency
from orebody.fpga.bitvector.ops import PIECE_BITS, WORD_BITS, LaneOp
from orebody.fpga.bitvector.schedule import rounds_of
from orebody.fpga.bitvector.twin import LanesTwin
from orebody.fpga.core import Stage, Twin
from orebody.fpga.counting import CountingCore
from orebody.fpga.feedforward import SYNC_CLOCKS
from orebody.fpga.port import Cost, Port
from orebody.fpga.words import NO_WORDS, Op, Words, pack, values_of


@dataclass(frozen=True)
class Bitvector(CountingCore):
    size: int = 64

    name = "bitvector"
    unit = "lanes"
    sizes = range(1, MOST_LANES + 1)
    word_bits = WORD_BITS

    def hardware(self) -> Stage:
        return Lanes(self.size)

    def twin(self) -> Twin:
        return LanesTwin(self.size)

    def count(self, port: Port, baskets: Words, sets: Ints) -> Longs:
        counts = np.zeros(len(sets), np.int64)
        for group, stored, sent in rounds_of(baskets, sets, self.size):
            pieces, n_pieces = _pieces(LaneOp.AND, sent)
            is_sent = n_pieces > 0
            reads = pack(Op.READ, group.n_read[is_sent])
            prefixes = np.insert(pieces, np.cumsum(n_pieces[is_sent]), reads)
            answers = values_of(port.exchange([pack(Op.READ, 0), _loads(stored), prefixes]))
            n_read, met = group.n_read * is_sent, is_sent[group.owners]
            places = (np.cumsum(n_read) - n_read)[group.owners] + group.lanes
            counts[group.candidates[met]] += answers[places[met]]
        return counts

    def cost_of_counting(self, tile_words: int, baskets: Words, sets: Ints) -> Cost:
        """A prefix takes as long as its own words, or as the counts of the one before."""
        cycles = n_words = 0
        for group, stored, sent in rounds_of(baskets, sets, self.size):
            n_loads = sum(stored.shape) + np.count_nonzero(stored) if len(stored) else 0
            n_pieces = np.count_nonzero(sent, axis=1)
            lengths, n_read = n_pieces[n_pieces > 0] + 1, group.n_read[n_pieces > 0]
            waits = np.maximum(n_read[:-1] + READ_PAUSE - lengths[1:], 0).sum()
            n_sent = 1 + n_loads + lengths.sum()
            cycles += int(n_sent + waits) + latency(self.size) + SYNC_CLOCKS
            n_words += int(n_sent + n_read.sum()) + 2
        return Cost(cycles, n_words * self.word_bytes)


def _pieces(op: int, vectors: Ints) -> tuple[Words, Longs]:
    """The pieces that are not zero, and how many each vector has."""
    rows, addresses = np.nonzero(vectors)
    pieces = pack(op, addresses << PIECE_BITS | vectors[rows, addresses])
    return pieces, np.bincount(rows, minlength=len(vectors))


def _loads(vectors: Ints) -> Words:
    """The words that put vectors in the first lanes."""
    if not len(vectors):
        return NO_WORDS
    pieces, n_pieces = _pieces(LaneOp.STORE, vectors)
    zeros = pack(LaneOp.FILL, np.arange(vectors.shape[1]) << PIECE_BITS)
    selects = pack(LaneOp.SELECT, np.arange(len(vectors)))
    return np.concatenate([zeros, np.insert(pieces, np.cumsum(n_pieces) - n_pieces, selects)])
