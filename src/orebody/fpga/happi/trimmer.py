"""The trimming filter. It adds up the array's marks for each place in a tile, over all batches."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib.memory import Memory

from orebody.fpga.core import Stage
from orebody.fpga.feedforward import delayed
from orebody.fpga.happi import counters
from orebody.fpga.happi.ops import FilterOp
from orebody.fpga.stages import elastic
from orebody.fpga.systolic.ops import (
    HIT_BITS,
    MOST_ITEMS,
    MOST_TILE_WORDS,
    WORD_BITS,
    ArrayOp,
)
from orebody.fpga.words import Op

QUEUE_WORDS = 64
_LOOKUP = 2
_VERDICT = _LOOKUP + counters.LATENCY + 1
"""The cycles until a word's place is known, and until it is known whether its item stays."""

LATENCY = _VERDICT + 3


class Trimmer(Stage):
    """Items are numbered by their place since the last `CLEAR` or `TRIM`.

    After `CLEAR 1`, each mark adds a hit at the place where its item was seen last. After
    `TRIM k`, an item stays if its place has k hits, and a basket if more than k of its items do.
    That leaves the hits at zero for the next tile.
    """

    def __init__(self) -> None:
        super().__init__(WORD_BITS)
        self.kept = Signal.like(self.i.payload)
        self.pushes = Signal()
        self.commits = Signal()
        self.rolls_back = Signal()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        word, is_valid = delayed(m, self.i.payload), delayed(m, self.i.valid & self.i.ready)
        place = Signal(range(MOST_TILE_WORDS))
        marking = Signal()
        trimming = Signal()
        is_item = is_valid & word.op.matches(Op.ITEM, Op.LAST)
        is_mark, is_trimmed = is_valid & (word.op == ArrayOp.SUFFIX) & marking, is_item & trimming
        with m.If(is_valid & word.op.matches(Op.CLEAR, FilterOp.TRIM)):
            m.d.sync += [place.eq(0), trimming.eq(word.op == FilterOp.TRIM)]
            m.d.sync += marking.eq((word.op == Op.CLEAR) & word.value[0])
        with m.Elif(is_item):
            m.d.sync += place.eq(place + 1)

        m.submodules.places = places = Memory(shape=len(place), depth=MOST_ITEMS, init=[])
        write = places.write_port()
        read = places.read_port(transparent_for=[write])
        m.d.comb += [write.addr.eq(word.value), write.data.eq(place), write.en.eq(is_item)]
        m.d.comb += read.addr.eq(word.value)

        m.submodules.hits = hits = counters.Counters(HIT_BITS, len(place))
        m.d.comb += [
            hits.address.eq(delayed(m, read.data)),  # An item reads the place that it writes.
            hits.adds.eq(delayed(m, is_mark, _LOOKUP)),
            hits.sets.eq(delayed(m, is_trimmed, _LOOKUP)),
        ]
        late = (delayed(m, x, _VERDICT - 1) for x in (word, is_valid & ~is_mark, is_trimmed))
        self._select(m, hits.before, *late)
        self._queue(m)
        return m

    def _select(self, m: Module, hits: Any, word: Any, is_valid: Any, is_trimmed: Any) -> None:
        """Push the items that stay, and commit them once their basket is sure to."""
        least = Signal(HIT_BITS)
        n_kept = Signal(HIT_BITS)  # up to `least`
        is_later = Signal()
        begins = is_valid & (word.op == FilterOp.TRIM)
        with m.If(begins):
            m.d.sync += least.eq(word.value)
        stays, ends = delayed(m, is_trimmed & (hits >= least)), is_trimmed & (word.op == Op.LAST)
        passes = delayed(m, is_valid & ~is_trimmed & ~begins)
        word, begins, ends = (delayed(m, x) for x in (word, begins, ends))
        with m.If(begins | ends):
            m.d.sync += [n_kept.eq(0), is_later.eq(0)]
        with m.Elif(stays):
            m.d.sync += [n_kept.eq(n_kept + (n_kept != least)), is_later.eq(1)]
        m.d.comb += [
            self.kept.op.eq(Mux(passes, word.op, Mux(is_later, FilterOp.KEPT, FilterOp.TRIM))),
            self.kept.value.eq(word.value),
            self.pushes.eq(passes | stays),
            self.commits.eq(passes | (stays & (n_kept == least))),
            self.rolls_back.eq(begins | ends),
        ]

    def _queue(self, m: Module) -> None:
        """Only committed words leave. The queue has room for all that are in the pipeline."""
        m.submodules.queue = queue = Memory(shape=WORD_BITS, depth=QUEUE_WORDS, init=[])
        write, read = queue.write_port(), queue.read_port(domain="comb")
        pushed = Signal(range(QUEUE_WORDS))
        committed = Signal.like(pushed)
        popped = Signal.like(pushed)
        m.d.comb += [write.addr.eq(pushed), write.data.eq(self.kept), write.en.eq(self.pushes)]
        m.d.comb += read.addr.eq(popped)
        with m.If(self.commits):
            m.d.sync += [pushed.eq(pushed + 1), committed.eq(pushed + 1)]
        with m.Elif(self.rolls_back):
            m.d.sync += pushed.eq(committed)
        with m.Elif(self.pushes):
            m.d.sync += pushed.eq(pushed + 1)
        has_room = elastic(m, self.o, read.data, popped != committed)
        with m.If(has_room & (popped != committed)):
            m.d.sync += popped.eq(popped + 1)
        is_crowded = (pushed - popped)[: len(pushed)] >= QUEUE_WORDS - 2 * _VERDICT
        m.d.comb += self.i.ready.eq(~delayed(m, is_crowded))
