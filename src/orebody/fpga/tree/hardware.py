"""An FP-tree of n items as 2**n - 1 elements, each wired to its first child and its next sibling.

If baskets come in lexical order, a node's children come in the order of their items. An element
that may hold any of m items then leaves at most m - 1 to its child, and as many to its sibling,
so the wires form a complete binary tree. In any order, 9 items would need 986,409 elements.
"""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from orebody.fpga.feedforward import Pipeline, delayed, lasting
from orebody.fpga.tree.ops import COUNT_BITS, ITEM_BITS, WORD_BITS, TreeOp
from orebody.fpga.words import Op


class Mode(enum.Enum, shape=3):  # type: ignore[call-arg]
    """Those with the top bit set end a basket or an itemset, and go to every element."""

    NONE = 0
    WRITE = 1
    SCAN = 2
    END = 4
    COUNT = 5
    CLEAR = 6


SUM = data.StructLayout({"count": COUNT_BITS, "spilled": 1})


def _summing(height: int) -> int:
    """The clocks from `COUNT` at an element until its sum: a hop down and two adders a level."""
    return 1 + 3 * height


def latency(n_items: int) -> int:
    return 1 + _summing(n_items - 1) + 1


class Element(wiring.Component):
    """A node of the FP-tree, with `height` elements below it on any path."""

    mode: In(Mode)
    item: In(ITEM_BITS)
    to_child: Out(Mode)
    to_sibling: Out(Mode)
    passed: Out(ITEM_BITS)
    of_child: In(SUM)
    of_sibling: In(SUM)
    sum: Out(SUM)

    def __init__(self, height: int) -> None:
        super().__init__()
        self._height = height

    def elaborate(self, platform: object) -> Module:
        m = Module()
        held, count, is_leaf = Signal(ITEM_BITS), Signal(COUNT_BITS), Signal()
        full, match, in_path, door = Signal(), Signal(), Signal(init=1), Signal(init=1)
        writes, clears = self.mode == Mode.WRITE, delayed(m, self.mode == Mode.CLEAR)
        is_equal, is_less = self.item == held, _is_less(self.item, held)
        takes = writes & (~full | is_equal & in_path)

        m.d.sync += [self.to_child.eq(Mode.NONE), self.to_sibling.eq(Mode.NONE)]
        m.d.sync += self.passed.eq(self.item)
        with m.If(~full):
            m.d.sync += held.eq(self.item)
        with m.If(self.mode.as_value()[-1]):
            m.d.sync += [match.eq(0), in_path.eq(1), door.eq(1), is_leaf.eq(0)]
            m.d.sync += [self.to_child.eq(self.mode), self.to_sibling.eq(self.mode)]
            m.d.sync += full.eq(full & (self.mode != Mode.CLEAR))
        with m.Elif(takes):
            m.d.sync += [full.eq(1), match.eq(1)]
        with m.Elif(writes & ~match):
            m.d.sync += [in_path.eq(0), self.to_sibling.eq(Mode.WRITE)]
        with m.Elif(writes):
            m.d.sync += self.to_child.eq(Mode.WRITE)
        with m.Elif(self.mode == Mode.SCAN):
            m.d.sync += [self.to_sibling.eq(Mode.SCAN), is_leaf.eq(is_equal & door)]
            m.d.sync += door.eq(door & ~is_less)
            with m.If(door & ~is_less & ~is_equal):
                m.d.sync += self.to_child.eq(Mode.SCAN)
        m.d.sync += count.eq(Mux(clears, 0, count + delayed(m, takes)))
        self._add_up(m, count, is_leaf & (self.mode == Mode.COUNT), clears)
        return m

    def _add_up(self, m: Module, count: Signal, is_counted: Value, clears: Signal) -> None:
        """Add the count just as the sums from below arrive, so that itemsets can follow closely."""
        is_due = delayed(m, is_counted, _summing(self._height) - bool(self._height))
        own, child, sibling = Mux(is_due, count, 0), self.of_child, self.of_sibling
        if self._height:
            below = Signal(COUNT_BITS)
            m.d.sync += [below.eq(child.count + sibling.count), self.sum.count.eq(below + own)]
            m.d.sync += self.sum.spilled.eq(child.spilled | sibling.spilled)
        else:
            spills = (self.to_child == Mode.WRITE) | (self.to_sibling == Mode.WRITE)
            m.d.comb += self.sum.count.eq(own)
            m.d.sync += self.sum.spilled.eq(~clears & (self.sum.spilled | spills))


def _is_less(one: Value, other: Value) -> Value:
    """Spelled as gates, since a carry chain is slower for so few bits."""
    less = ~one[0] & other[0]
    for mine, theirs in zip(one[1:], other[1:], strict=True):
        less = Mux(mine == theirs, less, theirs)
    return less


class SystolicTree(Pipeline):
    """The elements below a root that counts the baskets, which is the empty itemset's count.

    Counts must stand still while they are summed, so a write or a `CLEAR` waits for that.
    """

    def __init__(self, n_items: int) -> None:
        super().__init__(WORD_BITS, latency(n_items))
        self._n_items = n_items

    def elaborate(self, platform: object) -> Module:
        m, word, mode = self.frame(), self.entered, Signal(Mode)
        ops = Op.ITEM, TreeOp.SCAN, TreeOp.END, Op.READ, Op.CLEAR
        m.d.sync += mode.eq(Mode.NONE)
        for op, chosen in zip(ops, list(Mode)[1:], strict=True):
            with m.If(word.valid & (word.op == op)):
                m.d.sync += mode.eq(chosen)
        reads = word.valid & (word.op == Op.READ)
        summing = reads | lasting(m, reads, self.latency - 1, self.latency)
        m.d.comb += self.waits.eq(summing & ~self.i.payload.op.matches(TreeOp.SCAN, Op.READ))

        n_baskets, scanned = Signal(COUNT_BITS), Signal()
        m.d.sync += n_baskets.eq(Mux(mode == Mode.CLEAR, 0, n_baskets + (mode == Mode.END)))
        m.d.sync += scanned.eq((scanned | (mode == Mode.SCAN)) & ~mode.as_value()[-1])
        height = self._n_items - 1
        total = self._grow(m, "element", height, mode, delayed(m, word.value[:ITEM_BITS]))
        is_empty = ~delayed(m, scanned, _summing(height))
        m.d.sync += [
            self.answer.valid.eq(delayed(m, mode == Mode.COUNT, _summing(height))),
            self.answer.op.eq(Mux(total.spilled, TreeOp.SPILLED, Op.COUNT)),
            self.answer.value.eq(Mux(is_empty, n_baskets, total.count)),
        ]
        return m

    def _grow(self, m: Module, name: str, height: int, mode: Signal, item: Signal) -> data.View:
        """Add an element and all below it. Returns their sum."""
        element = m.submodules[name] = Element(height)
        m.d.comb += [element.mode.eq(mode), element.item.eq(item)]
        if height:
            child = self._grow(m, f"{name}_c", height - 1, element.to_child, element.passed)
            sibling = self._grow(m, f"{name}_s", height - 1, element.to_sibling, element.passed)
            m.d.comb += [element.of_child.eq(child), element.of_sibling.eq(sibling)]
        return element.sum
