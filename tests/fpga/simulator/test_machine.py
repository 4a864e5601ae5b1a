"""The compiled simulator against Amaranth's own, on every kind of logic that it translates."""

import operator

import numpy as np
import pytest
from amaranth.hdl import Array, Cat, Module, Mux, Signal, signed
from amaranth.lib.memory import Memory
from amaranth.sim import Simulator

from orebody.fpga.simulator.machine import Machine
from orebody.fpga.simulator.program import program_of

BINARY = ["add", "sub", "mul", "and_", "or_", "xor", "eq", "ne", "lt", "le", "gt", "ge"]


def operators(m, a, b):
    for width in (5, 32, 47):
        negative = Signal(signed(width))
        m.d.comb += negative.eq(a)
        for x, y in ((a[:width], b[: width - 2]), (negative, b[:3].as_signed())):
            names = [name for name in BINARY if name != "mul" or width < 47]
            yield from (getattr(operator, name)(x, y) for name in names)
            yield from (-x, ~x, x.any(), x.all(), x.xor(), x << b[:3], x >> b[:6], Mux(b[0], x, y))
            yield from (x.bit_select(b[:6], 4), x.word_select(b[:3], 7))
    yield from (a // b[:2], a[:9] % b[:3], a.bit_select(b[:4], 40), a[:5].matches("1-0--", 7))


def registers(m, a, b):
    wide, low = Signal(150, init=5 << 97), Signal(signed(7), init=-3)
    with m.Switch(a[:3]):
        with m.Case(0, 1):
            m.d.sync += wide.eq(Cat(b, wide))
        with m.Case("-1-"):
            m.d.sync += [wide[20:70].eq(a), low.eq(low - 1)]
        with m.Default(), m.If(b[0]):
            m.d.sync += wide.word_select(b[1:3], 33).eq(~a)
    yield from (wide[:64], wide[64:128], wide[128:], low, Array([a[:4], 3, low])[b[:2]])


def memories(m, a, b):
    for width, depth in ((6, 5), (48, 4)):
        memory = Memory(shape=width, depth=depth, init=[3, 2**width - 1])
        m.submodules += memory
        write = memory.write_port(granularity=width // 2)
        m.d.comb += [write.addr.eq(a[:3]), write.data.eq(b[8:]), write.en.eq(a[3:5])]
        for options in ({"domain": "comb"}, {}, {"transparent_for": [write]}):
            read = memory.read_port(**options)
            m.d.comb += read.addr.eq(b[:2])
            if "domain" not in options:
                m.d.comb += read.en.eq(b[3])
            yield read.data


def equal_modules(m, a, b):
    """A line of 21, and 19 with irregular wires and constants. Neither fills whole vectors."""
    random = np.random.default_rng(0)
    for n_modules, is_regular in ((21, True), (19, False)):
        totals = [Signal(40) for _ in range(n_modules)]
        for j, total in enumerate(totals):
            inner, memory = Module(), Memory(shape=8, depth=4, init=[j])
            inner.submodules += memory
            m.submodules += inner
            other = totals[j - 1 if is_regular else random.integers(n_modules)]
            constant = 2**31 + (j if is_regular else int(random.integers(2**31)))
            read, write = memory.read_port(domain="comb"), memory.write_port()
            inner.d.comb += [read.addr.eq(total), write.addr.eq(a), write.data.eq(other)]
            inner.d.comb += write.en.eq(b[:5] == j)
            inner.d.sync += total.eq((other ^ constant) + read.data + (total < a[:40]))
        yield from totals


def design_of(logic):
    m, a, b, outputs = Module(), Signal(64), Signal(64), {}
    m.d.sync += Signal().eq(1)
    for j, value in enumerate(list(logic(m, a, b))):
        outputs[f"o{j}"] = Signal(min(len(value), 64))
        m.d.comb += outputs[f"o{j}"].eq(value)
    return m, {"a": a, "b": b}, outputs


@pytest.mark.parametrize("logic", [operators, registers, memories, equal_modules])
def test_each_cycle_is_as_in_amaranths_simulator(logic):
    a, b = np.random.default_rng(1).integers(2**64, size=(2, 300), dtype=np.uint64)
    a[::7], b[::11], b[5::13] = 2**64 - 1, 0, a[5::13]
    design, inputs, outputs = design_of(logic)
    expected = {name: [] for name in outputs}

    async def bench(context):
        for levels in zip(a.tolist(), b.tolist(), strict=True):
            context.set(Cat(inputs.values()), levels[0] | levels[1] << 64)
            for name, pin in outputs.items():
                expected[name].append(context.get(pin))
            await context.tick()

    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    machine = Machine(program_of(*design_of(logic)))
    first, rest = machine.drive(a=a[:101], b=b[:101]), machine.drive(a=a[101:], b=b[101:])
    for name, levels in expected.items():
        assert [*first[name].tolist(), *rest[name].tolist()] == levels, name
