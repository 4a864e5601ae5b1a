"""A block RAM of counters, of which one can be changed in every cycle."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Component, In, Out

from orebody.fpga.feedforward import delayed

LATENCY = 4


class Counters(Component):
    """Each cycle `adds` 1 at the address, `sets` it to `start`, or only looks.

    `before` is what the counter held, `LATENCY` cycles later. A counter saturates: its top bit
    stays once it is set. Updates that are still on their way to the RAM are forwarded.
    """

    def __init__(self, width: int, address_bits: int) -> None:
        inputs = {"address": In(address_bits), "adds": In(1), "sets": In(1), "start": In(width)}
        super().__init__({**inputs, "before": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = Memory(shape=len(self.start), depth=1 << len(self.address), init=[])
        write = ram.write_port()
        read = ram.read_port(transparent_for=[write])
        addresses, writes = [self.address], [self.adds | self.sets]  # by their age in cycles
        for _ in range(LATENCY):
            addresses.append(delayed(m, addresses[-1]))
            writes.append(delayed(m, writes[-1]))
        last, second_last = (
            delayed(m, writes[age] & (addresses[age] == addresses[2])) for age in (3, 4)
        )
        after = Signal.like(self.start)
        before = Mux(last, after, Mux(second_last, delayed(m, after), delayed(m, read.data)))
        more, start = before[:-1] + 1, delayed(m, self.start, 3)
        with m.If(delayed(m, self.sets, 3)):
            m.d.sync += after.eq(start)
        with m.Else():
            m.d.sync += after.eq(Cat(more[:-1], more[-1] | before[-1]))
        m.d.sync += self.before.eq(before)
        m.d.comb += [read.addr.eq(addresses[1]), write.addr.eq(addresses[4])]
        m.d.comb += [write.data.eq(after), write.en.eq(writes[4])]
        return m
