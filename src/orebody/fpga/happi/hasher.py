"""The hash filter. It takes the subsets of a basket at one a cycle."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib.memory import Memory

from orebody.fpga.core import Stage
from orebody.fpga.feedforward import delayed, landing
from orebody.fpga.happi import counters
from orebody.fpga.happi.ops import (
    BUCKET_BITS,
    HASH_FACTORS,
    HASHED_ITEMS,
    SIZE_BITS,
    Action,
    FilterOp,
)
from orebody.fpga.systolic.ops import VALUE_BITS, WORD_BITS
from orebody.fpga.words import Op

_HASHING = 5
_ANSWER = _HASHING + counters.LATENCY + 1
"""The cycles until a subset's bucket is known, and until its answer is."""

LATENCY = _ANSWER + 2


class Hasher(Stage):
    """Keeps a list of items until it ends, then takes no word while it goes through the subsets.

    Item j of a subset is at place `digits[j] + j`, so the digits never fall. They count like an
    odometer, and those above the subset's size stay at the highest value. A list that is too long
    spoils the table: every bucket counts as large until the next wipe.
    """

    def __init__(self, table_bits: int) -> None:
        super().__init__(WORD_BITS)
        self.size = Signal(SIZE_BITS)  # 0 while lists only pass
        self.probes = Signal()
        self.length = Signal(range(HASHED_ITEMS + 1))
        self.digits = [
            Signal(range(HASHED_ITEMS), name=f"digit{j}") for j in range(len(HASH_FACTORS) + 1)
        ]
        self.enumerates = Signal()
        self.wipes = Signal()
        self.wiped = Signal(table_bits)
        self.is_spoiled = Signal()

    def elaborate(self, platform: Any) -> Module:
        m, word, takes = Module(), self.i.payload, self.i.valid & self.i.ready
        stores = takes & word.op.matches(Op.ITEM, Op.LAST) & (self.size != 0)
        self._obey(m, takes)
        self._enumerate(m, stores)

        start = Signal(BUCKET_BITS)
        with m.If(takes & (word.op == FilterOp.START)):
            m.d.sync += start.eq(Cat(word.value, start))
        m.submodules.buckets = buckets = counters.Counters(BUCKET_BITS, len(self.wiped))
        m.d.comb += [
            buckets.address.eq(self._bucket(m, stores)),
            buckets.adds.eq(delayed(m, self.enumerates & ~self.probes, _HASHING)),
            buckets.sets.eq(delayed(m, self.wipes, _HASHING)),
            buckets.start.eq(delayed(m, start, _HASHING)),
        ]

        passes = takes & ~stores & ~word.op.matches(FilterOp.START, FilterOp.HASH)
        word, passes, is_probe, is_spoiled = (
            delayed(m, x, _ANSWER - 1)
            for x in (word, passes, self.enumerates & self.probes, self.is_spoiled)
        )
        answer = Signal.like(word)
        m.d.sync += answer.op.eq(Mux(is_probe, FilterOp.HASH, word.op))
        m.d.sync += answer.value.eq(Mux(is_probe, buckets.before[-1] | is_spoiled, word.value))
        has_room = landing(m, answer, delayed(m, passes | is_probe), self.o, _ANSWER + 1)
        m.d.comb += self.i.ready.eq(has_room & ~self.enumerates & ~self.wipes)
        return m

    def _obey(self, m: Module, takes: Any) -> None:
        op, value = self.i.payload.op, self.i.payload.value
        action = value[SIZE_BITS : SIZE_BITS + 2]
        with m.If(takes & op.matches(Op.CLEAR, FilterOp.HASH)):
            m.d.sync += [self.size.eq(Mux(op == Op.CLEAR, 0, value)), self.length.eq(0)]
            m.d.sync += self.probes.eq(action == Action.PROBE)
            m.d.sync += self.wipes.eq((op == FilterOp.HASH) & (action == Action.WIPE))
        with m.If(self.wipes):
            m.d.sync += [self.wiped.eq(self.wiped + 1), self.wipes.eq(~self.wiped.all())]
            m.d.sync += self.is_spoiled.eq(0)

    def _enumerate(self, m: Module, stores: Any) -> None:
        """A probe takes only a list's first subset, which is the list if it has that size."""
        digits, is_overlong = self.digits, self.length[-1]
        n_spare = self.length + 1 - self.size
        with m.If(stores & is_overlong):
            m.d.sync += self.is_spoiled.eq(1)
        with m.If(stores & (self.i.payload.op == Op.LAST)):
            m.d.sync += [self.length.eq(0), self.enumerates.eq(~n_spare[-1] & ~is_overlong)]
        with m.Elif(stores & ~is_overlong):
            m.d.sync += self.length.eq(self.length + 1)
        with m.If(~self.enumerates):
            m.d.sync += [digit.eq(n_spare) for digit in digits]
            for j, digit in enumerate(digits[:-1]):
                with m.If(j < self.size):
                    m.d.sync += digit.eq(0)
        for j, digit in enumerate(digits[:-1]):
            with m.Elif(digit != digits[j + 1]):
                m.d.sync += [digit.eq(digit + 1), *(lower.eq(0) for lower in digits[:j])]
        with m.Else():
            m.d.sync += self.enumerates.eq(0)
        with m.If(self.enumerates & self.probes):
            m.d.sync += self.enumerates.eq(0)

    def _bucket(self, m: Module, stores: Any) -> Any:
        """The address for this cycle's subset or wipe, `_HASHING` cycles later.

        Each item of a subset is read from its own copy of the list.
        """
        stored = [delayed(m, x) for x in (self.length[:-1], self.i.payload.value, stores)]
        terms = []
        for j, factor in enumerate(HASH_FACTORS):
            m.submodules[f"list{j}"] = copy = Memory(shape=VALUE_BITS, depth=HASHED_ITEMS, init=[])
            write = copy.write_port()
            read = copy.read_port(transparent_for=[write])
            m.d.comb += Cat(write.addr, write.data, write.en).eq(Cat(stored))
            m.d.comb += read.addr.eq(delayed(m, self.digits[j] + j))
            item = delayed(m, Mux(delayed(m, j < self.size, 2), read.data, 0))
            terms.append(delayed(m, (item * factor)[: len(self.wiped)]))
        wipes, wiped = (delayed(m, x, _HASHING - 1) for x in (self.wipes, self.wiped))
        return delayed(m, Mux(wipes, wiped, sum(terms))[: len(self.wiped)])
