"""Pipelines that never stall. A queue at the far end holds whatever is in flight instead.

So back-pressure reaches only a pipeline's first word, and no enable has to cross the chip.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.fifo import SyncFIFOBuffered

from orebody.fpga.core import Stage
from orebody.fpga.words import Op

_SLACK = 6
"""More than the clocks by which `landing`'s verdict is out of date, or a free queue's level."""

SYNC_CLOCKS = 5
"""What an exchange takes of a `Pipeline` beyond its words, its waits and its `latency`."""


def delayed(m: Module, value: Any, clocks: int = 1) -> Any:
    """A value as it was some clocks ago."""
    for _ in range(clocks):
        later = Signal.like(value, name="delayed")
        m.d.sync += later.eq(value)
        value = later
    return value


def lasting(m: Module, start: Value, clocks: Any, most: int) -> Value:
    """High for some clocks, at `most` so many, after the last one in which `start` was."""
    further = Signal(range(-1, most + 1), init=-1)
    with m.If(start):
        m.d.sync += further.eq(clocks - 1)
    with m.Elif(~further[-1]):
        m.d.sync += further.eq(further - 1)
    return ~further[-1]


def landing(m: Module, word: Any, valid: Value, out: Any, most_in_flight: int) -> Signal:
    """Queue a pipeline's words for a stream. Returns whether there is room to start on more.

    Room is never lacking while the stream is always ready.
    """
    depth = 1 << (most_in_flight + 2 * _SLACK - 1).bit_length()
    m.submodules += (queue := SyncFIFOBuffered(width=len(Value.cast(word)), depth=depth + 1))
    room = Signal(init=1)
    m.d.sync += room.eq(queue.level < depth - most_in_flight - _SLACK)
    m.d.comb += [queue.w_data.eq(word), queue.w_en.eq(valid)]
    m.d.comb += [out.payload.eq(queue.r_data), out.valid.eq(queue.r_rdy), queue.r_en.eq(out.ready)]
    return room


def slot_layout(word: data.Layout) -> data.StructLayout:
    """A place in a pipeline, which holds a word or none."""
    return data.StructLayout({"valid": 1, **{name: field.shape for name, field in word}})


class Pipeline(Stage):
    """The two ends of a core that never stalls within. It builds on what `frame` returns.

    A word is `entered` a clock after it is `taken`, unless it `waits`. The core gives at most one
    `answer` a clock, and its last at most `latency` clocks after the word that asked was entered.
    """

    def __init__(self, word_bits: int, latency: int) -> None:
        super().__init__(word_bits)
        self.latency, slot = latency, slot_layout(self.i.payload.shape())
        self.entered, self.answer, self.waits = Signal(slot), Signal(slot), Signal()
        self.taken = self.i.valid & self.i.ready

    def frame(self) -> Module:
        """A `SYNC` waits until the pipeline is empty, and then goes round it."""
        m, word, last = Module(), self.i.payload, Signal.like(self.i.payload)
        is_sync, entered, answer = word.op == Op.SYNC, self.entered, self.answer
        m.d.sync += [entered.valid.eq(self.taken & ~is_sync), entered.op.eq(word.op)]
        m.d.sync += entered.value.eq(word.value)
        syncs = delayed(m, self.taken & is_sync)
        m.d.sync += last.op.eq(Mux(syncs, Op.SYNC, answer.op))
        m.d.sync += last.value.eq(Mux(syncs, entered.value, answer.value))
        room = landing(m, last, delayed(m, answer.valid | syncs), self.o, self.latency + 2)
        busy = entered.valid | lasting(m, entered.valid, self.latency - 1, self.latency)
        m.d.comb += self.i.ready.eq(room & ~self.waits & ~(is_sync & busy))
        return m
