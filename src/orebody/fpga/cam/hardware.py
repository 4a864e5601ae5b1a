"""A chain of blocks. Each looks an item up among its keys, and adds that key's row to counters."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from orebody.fpga.cam.ops import CANDIDATES, COUNT_BITS, ITEM_BITS, KEYS, WORD_BITS, CamOp
from orebody.fpga.core import word_layout
from orebody.fpga.feedforward import Pipeline, delayed, lasting, slot_layout
from orebody.fpga.words import Op

SLOT = slot_layout(word_layout(WORD_BITS))

SETTLING = 5
"""The clocks that any other word waits after an item, for the supports to take that in."""

_LOOKING_UP = 3

_ORDERS = data.StructLayout(
    dict.fromkeys(["item", "last", "key", "row", "close", "read", "clear"], 1)
)


def latency(n_blocks: int) -> int:
    return 2 * n_blocks


def _is_item(word: data.View) -> Value:
    return word.op.matches(Op.ITEM, Op.LAST)


class Block(wiring.Component):
    """32 keys, a bitmap of 32 rows by 16 candidates, 16 match counters and 16 supports."""

    i: In(SLOT)
    o: Out(SLOT)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word, order, size = delayed(m, self.i), self._decode(m), Signal(range(KEYS + 1))
        with m.If(order.close):
            m.d.sync += size.eq(word.value)
        row = self._look_up(m, word.value, order)
        support = self._count(m, row, size, order)
        m.d.sync += self.o.eq(word)
        with m.If(order.key | order.row | order.close):
            m.d.sync += self.o.valid.eq(0)
        with m.If(order.read):
            m.d.sync += [self.o.op.eq(Op.COUNT), self.o.value.eq(support)]
        return m

    def _decode(self, m: Module) -> data.View:
        """What the block is to do with the word that it took in a clock ago."""
        order, closed, n_read = Signal(_ORDERS), Signal(), Signal(range(CANDIDATES + 1))

        def comes(op: int) -> Value:
            return self.i.valid & (self.i.op == op)

        reads = comes(Op.READ) & closed & (n_read != CANDIDATES)
        m.d.sync += [
            order.item.eq(self.i.valid & _is_item(self.i) & closed),
            order.last.eq(comes(Op.LAST) & closed),
            order.key.eq(comes(Op.LOAD) & ~closed),
            order.row.eq(comes(CamOp.ROW) & ~closed),
            order.close.eq(comes(CamOp.CLOSE) & ~closed),
            order.read.eq(reads),
            order.clear.eq(comes(Op.CLEAR)),
        ]
        with m.If(comes(Op.CLEAR)):
            m.d.sync += [closed.eq(0), n_read.eq(0)]
        with m.Elif(comes(CamOp.CLOSE)):
            m.d.sync += closed.eq(1)
        with m.Elif(reads):
            m.d.sync += n_read.eq(n_read + 1)
        return order

    def _look_up(self, m: Module, value: Value, order: data.View) -> Value:
        """The row of the key that an item equals, or zeros, `_LOOKING_UP` clocks later."""
        bitmap = m.submodules.bitmap = Memory(shape=CANDIDATES, depth=KEYS, init=[])
        write, read = bitmap.write_port(), bitmap.read_port(domain="comb")
        used, hits, item = Signal(KEYS), Signal(KEYS), value[:ITEM_BITS]
        for j in range(KEYS):
            key = Signal(ITEM_BITS, name=f"key{j}")
            with m.If(order.key & ~used[j]):
                m.d.sync += key.eq(item)
            m.d.sync += hits[j].eq(used[j] & (key == item))
        m.d.comb += [write.data.eq(value), write.en.eq(order.row)]
        with m.If(order.clear):
            m.d.sync += [used.eq(0), write.addr.eq(0)]
        with m.Elif(order.row):
            m.d.sync += [used.eq(Cat(1, used)), write.addr.eq(write.addr + 1)]

        for bit in range(len(read.addr)):
            with_bit = sum(1 << j for j in range(KEYS) if j >> bit & 1)
            m.d.sync += read.addr[bit].eq((hits & with_bit).any())
        found = delayed(m, hits.any() & delayed(m, order.item))
        return delayed(m, Mux(found, read.data, 0))

    def _count(self, m: Module, row: Value, size: Signal, order: data.View) -> Signal:
        """Count each candidate's items in a basket, and the baskets that have all.

        A read shifts the supports along. Returns the first.
        """
        ended = delayed(m, order.last, _LOOKING_UP + 1)
        restarts = delayed(m, delayed(m, order.last, _LOOKING_UP) | order.clear)
        behind = 0
        for j in reversed(range(CANDIDATES)):
            n_matched, support = Signal.like(size), Signal(COUNT_BITS, name=f"support{j}")
            m.d.sync += n_matched.eq(Mux(restarts, row[j], n_matched + row[j]))
            is_subset = delayed(m, ended & (n_matched == size))
            with m.If(order.clear):
                m.d.sync += support.eq(0)
            with m.Elif(order.read):
                m.d.sync += support.eq(behind)
            with m.Else():
                m.d.sync += support.eq(support + is_subset)
            behind = support
        return support


class Chain(Pipeline):
    """A load or a `READ` that no block takes comes out unchanged."""

    def __init__(self, n_blocks: int) -> None:
        super().__init__(WORD_BITS, latency(n_blocks))
        self._n_blocks = n_blocks

    def elaborate(self, platform: object) -> Module:
        m, word = self.frame(), self.entered
        is_item = word.valid & _is_item(word)
        settling = is_item | lasting(m, is_item, SETTLING - 1, SETTLING)
        m.d.comb += self.waits.eq(settling & ~_is_item(self.i.payload))
        for j in range(self._n_blocks):
            block = m.submodules[f"block{j}"] = Block()
            m.d.comb += block.i.eq(word)
            word = block.o
        m.d.comb += self.answer.eq(word)
        with m.If(_is_item(word) | (word.op == Op.CLEAR)):
            m.d.comb += self.answer.valid.eq(0)
        return m
