"""The `cam` core and its driver: each tile of baskets is replayed to each batch of blocks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from orebody.data.arrays import Ints, Longs
from orebody.fpga.cam.hardware import SETTLING, Chain, latency
from orebody.fpga.cam.ops import CANDIDATES, COUNT_BITS, ITEM_BITS, KEYS, WORD_BITS
from orebody.fpga.cam.packing import Blocks, pack_blocks
from orebody.fpga.cam.twin import ChainTwin
from orebody.fpga.core import Stage, Twin
from orebody.fpga.counting import CountingCore
from orebody.fpga.feedforward import SYNC_CLOCKS
from orebody.fpga.port import REPLAY, Cost, Part, Port
from orebody.fpga.words import Op, Words, pack, tiles_of, values_of


@dataclass(frozen=True)
class Cam(CountingCore):
    size: int = 8

    name = "cam"
    unit = "blocks"
    sizes = range(1, 257)
    word_bits = WORD_BITS

    def hardware(self) -> Stage:
        return Chain(self.size)

    def twin(self) -> Twin:
        return ChainTwin(self.size)

    def count(self, port: Port, baskets: Words, sets: Ints) -> Longs:
        blocks, counts = self._pack(sets), np.zeros(len(sets), np.int64)
        parts: list[Part] = []
        for start in range(0, blocks.n_blocks, self.size):
            stop = min(start + self.size, blocks.n_blocks)
            loads = blocks.words[blocks.starts[start] : blocks.starts[stop]]
            reads = pack(np.full(CANDIDATES * (stop - start), Op.READ))
            parts += np.concatenate([pack(Op.CLEAR), loads]), REPLAY, reads
        for tile in _tiles(baskets, port.tile_words):
            port.hold(tile)
            counts += values_of(port.exchange(parts))[blocks.places]
        return counts

    def cost_of_counting(self, tile_words: int, baskets: Words, sets: Ints) -> Cost:
        blocks, n_tiles = self._pack(sets), sum(1 for _ in _tiles(baskets, tile_words))
        n_batches, n_reads = -(-blocks.n_blocks // self.size), CANDIDATES * blocks.n_blocks
        n_sent = n_batches + len(blocks.words) + n_reads
        waits = n_batches * SETTLING + latency(self.size) + SYNC_CLOCKS
        cycles = n_batches * len(baskets) + n_tiles * (n_sent + waits)
        return Cost(cycles, (len(baskets) + n_tiles * (n_sent + n_reads + 2)) * self.word_bytes)

    def _pack(self, sets: Ints) -> Blocks:
        self.check_items(int(sets.max()) + 1, 1 << ITEM_BITS)
        self.check_length(sets.shape[1], KEYS)
        return pack_blocks(sets)


def _tiles(baskets: Words, tile_words: int) -> Iterator[Words]:
    """No tile has more baskets than a support can count."""
    return tiles_of(baskets, min(tile_words, (1 << COUNT_BITS) - 1))
