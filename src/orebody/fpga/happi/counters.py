"""A block RAM of counters, of which one can be changed in every cycle."""

from typing import Any

from amaranth.hdl import Array, Cat, Module, Mux, Signal
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import Component, In, Out

from orebody.fpga.feedforward import delayed

LATENCY = 5

BANK_BITS = 14
"""A bank is as deep as a block RAM, whose slow output can then go straight into a register."""


class Counters(Component):
    """Each cycle `adds` 1 at the address, `sets` it to `start`, or only looks.

    `before` is what the counter held, `LATENCY` cycles later. A counter saturates: its top bit
    stays once it is set. Updates that are still on their way to the RAM are forwarded.
    """

    def __init__(self, width: int, address_bits: int) -> None:
        inputs = {"address": In(address_bits), "adds": In(1), "sets": In(1), "start": In(width)}
        super().__init__({**inputs, "before": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m, after = Module(), Signal.like(self.start)
        addresses, writes = [self.address], [self.adds | self.sets]  # by their age in cycles
        for _ in range(LATENCY):
            addresses.append(delayed(m, addresses[-1]))
            writes.append(delayed(m, writes[-1]))

        def follows(age: int, distance: int) -> Any:
            """Whether the access of that age is to the counter changed so many cycles before."""
            other = age - 1 + distance
            return delayed(m, writes[other] & (addresses[other] == addresses[age - 1]))

        rows = []
        for bank in range(1 << len(self.address[BANK_BITS:])):
            depth = 1 << len(self.address[:BANK_BITS])
            m.submodules[f"bank{bank}"] = ram = Memory(shape=len(after), depth=depth, init=[])
            write = ram.write_port()
            read = ram.read_port(transparent_for=[write])
            m.d.comb += [read.addr.eq(addresses[1]), write.addr.eq(addresses[5])]
            m.d.comb += write.data.eq(after)
            m.d.comb += write.en.eq(delayed(m, writes[4] & (addresses[4][BANK_BITS:] == bank)))
            rows.append(delayed(m, read.data))
        stored = Array(rows)[addresses[3][BANK_BITS:]]
        stored = Mux(follows(3, 2), after, Mux(follows(3, 3), delayed(m, after), stored))
        before = Mux(follows(4, 1), after, delayed(m, stored))
        more, start = before[:-1] + 1, delayed(m, self.start, 4)
        more = Cat(more[:-1], more[-1] | before[-1])
        m.d.sync += [after.eq(Mux(delayed(m, self.sets, 4), start, more)), self.before.eq(before)]
        return m
