"""The array: cells in a line, each of which holds one itemset."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib.memory import Memory

from orebody.fpga.core import Stage
from orebody.fpga.stages import chain, elastic
from orebody.fpga.systolic.ops import (
    CELL_ITEMS,
    COUNT_WORDS,
    HIT_BITS,
    UNANSWERED,
    VALUE_BITS,
    WORD_BITS,
    ArrayOp,
)
from orebody.fpga.words import Op


class Cell(Stage):
    """Holds one itemset, and matches it against each list of items that passes.

    `pointer` is the first item that the list has not shown yet. It stops at the `last`, where
    `is_subset` takes over. If the cell `can_mark`, a `CLEAR` with the value 1 makes it inject its
    items after each basket that holds them all.
    """

    def __init__(self, can_mark: bool) -> None:
        super().__init__(WORD_BITS)
        self._can_mark = can_mark
        self.item = Signal(VALUE_BITS)  # the one at the pointer
        self.pointer = Signal(range(CELL_ITEMS))
        self.last = Signal(range(CELL_ITEMS), reset_less=True)
        self.is_full = Signal()
        self.is_subset = Signal()
        self.was_subset = Signal()  # of the list that ended last
        self.marks = Signal()
        self.injects = Signal()
        self.count = Signal(COUNT_WORDS * VALUE_BITS, reset_less=True)
        self.unread = Signal(COUNT_WORDS)  # a bit for each word of the count

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.items = items = Memory(shape=VALUE_BITS, depth=CELL_ITEMS, init=[])
        write, read = items.write_port(), items.read_port(domain="comb")
        has_room = elastic(m, self.o, self._word_out(m), self.i.valid | self.injects)
        m.d.comb += [
            self.i.ready.eq(has_room & ~self.injects),
            read.addr.eq(self.pointer),
            self.item.eq(read.data),
            write.addr.eq(self.pointer),
            write.data.eq(self.i.payload.value),
            write.en.eq(~self.is_full),
        ]
        self._match(m, has_room)
        return m

    def _word_out(self, m: Module) -> Any:
        op, value, word = self.i.payload.op, self.i.payload.value, Signal.like(self.i.payload)
        m.d.comb += word.eq(self.i.payload)
        with m.If(self.injects):
            m.d.comb += [word.op.eq(ArrayOp.SUFFIX), word.value.eq(self.item)]
        with m.Elif(op.matches(Op.LOAD, Op.LOAD_LAST) & ~self.is_full):
            m.d.comb += word.op.eq(ArrayOp.SPENT)
        with m.Elif((op == Op.READ) & self.unread[-1]):
            half = Mux(self.unread[0], self.count[:VALUE_BITS], self.count[VALUE_BITS:])
            m.d.comb += [word.op.eq(Op.COUNT), word.value.eq(half)]
        with m.Elif(op == ArrayOp.TALLY):
            m.d.comb += word.value[:HIT_BITS].eq(value + self.was_subset)
        return word

    def _match(self, m: Module, has_room: Any) -> None:
        """The comparisons with `item` are known late in the cycle, so they meet the rest last."""
        pointer, value, is_full = self.pointer, self.i.payload.value, self.is_full

        def takes(*ops: int) -> Any:
            return self.i.valid & self.i.ready & self.i.payload.op.matches(*ops)

        at_last, is_equal = is_full & (pointer == self.last), self.item == value
        holds_all = self.is_subset | (at_last & is_equal)
        joins = takes(ArrayOp.JOIN) & at_last & (self.item > value)
        injected, filled = self.injects & has_room, takes(Op.LOAD_LAST) & ~is_full
        ends = takes(Op.LAST, ArrayOp.JOIN, Op.CLEAR)

        with m.If((ends & ~joins) | filled | (injected & at_last)):
            m.d.sync += [pointer.eq(0), self.injects.eq(0)]
        with m.Elif(
            (takes(Op.ITEM) & is_full & ~at_last & is_equal)
            | (takes(Op.LOAD) & ~is_full)
            | injected
        ):
            m.d.sync += pointer.eq(pointer + 1)
        with m.If(joins | (takes(Op.LAST) & holds_all & self.marks)):
            m.d.sync += self.injects.eq(1)
        with m.If(ends | takes(Op.ITEM)):
            m.d.sync += self.is_subset.eq(holds_all & ~ends)
        with m.If(takes(Op.LAST)):
            m.d.sync += self.was_subset.eq(holds_all)

        with m.If(~is_full):
            m.d.sync += [self.last.eq(pointer), self.count.eq(0)]
        with m.Elif(takes(Op.LAST) & holds_all):
            m.d.sync += self.count.eq(self.count + 1)
        with m.If(takes(Op.CLEAR)):
            m.d.sync += [is_full.eq(0), self.unread.eq(0), self.was_subset.eq(0)]
            m.d.sync += self.marks.eq(value[0] & self._can_mark)
        with m.Elif(filled):
            m.d.sync += [is_full.eq(1), self.unread.eq(-1)]
        with m.Elif(takes(Op.READ)):
            m.d.sync += self.unread.eq(self.unread << 1)


class Outlet(Stage):
    """Drops the words that answer nothing."""

    def __init__(self) -> None:
        super().__init__(WORD_BITS)

    def elaborate(self, platform: Any) -> Module:
        m, is_answer = Module(), ~self.i.payload.op.matches(*UNANSWERED)
        m.d.comb += self.i.ready.eq(elastic(m, self.o, self.i.payload, self.i.valid & is_answer))
        return m


class Array(Stage):
    """Cells, then any filters, then the outlet."""

    def __init__(self, n_cells: int, **filters: Stage) -> None:
        super().__init__(WORD_BITS)
        self._n_cells, self._filters = n_cells, filters

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        cells = {f"cell{j}": Cell(can_mark=bool(self._filters)) for j in range(self._n_cells)}
        chain(m, self, {**cells, **self._filters, "outlet": Outlet()})
        return m
