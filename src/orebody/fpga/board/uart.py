"""A serial line of eight data bits, no parity and one stop bit.

A bit's time is kept by a phase accumulator, so the clock need not be a multiple of the baud rate.
"""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from orebody.fpga.board.frames import BITS_A_BYTE

TURN = 1 << 16


def _ticks(m: Module, running: Signal, clocks_a_bit: float, first: float) -> Signal:
    """A pulse for each bit while `running`, from `first` of a bit's time after that rose."""
    step = round(TURN / clocks_a_bit)
    phase, tick = Signal(range(TURN)), Signal()
    with m.If(running):
        m.d.sync += Cat(phase, tick).eq(phase + step)
    with m.Else():
        m.d.sync += [phase.eq(round(TURN * (1 - first)) + step), tick.eq(0)]
    return tick


class Receiver(wiring.Component):
    """`byte` is new when `strobe` is high, and stays for at least half a bit's time."""

    pin: In(1, init=1)
    byte: Out(8)
    strobe: Out(1)

    def __init__(self, clocks_a_bit: float) -> None:
        super().__init__()
        self._clocks_a_bit = clocks_a_bit

    def elaborate(self, platform: object) -> Module:
        m = Module()
        line, running, n_seen = Signal(init=1), Signal(), Signal(range(BITS_A_BYTE))
        m.submodules.synchronizer = FFSynchronizer(self.pin, line, init=1)
        tick = _ticks(m, running, self._clocks_a_bit, first=0.5)
        m.d.sync += self.strobe.eq(0)
        with m.If(~running):
            m.d.sync += [running.eq(~line), n_seen.eq(0)]
        with m.Elif(tick & (n_seen == BITS_A_BYTE - 1)):
            m.d.sync += [running.eq(0), self.strobe.eq(1)]
        with m.Elif(tick):
            m.d.sync += [self.byte.eq(Cat(self.byte[1:], line)), n_seen.eq(n_seen + 1)]
        return m


class Transmitter(wiring.Component):
    bytes: In(stream.Signature(8))
    pin: Out(1, init=1)

    def __init__(self, clocks_a_bit: float) -> None:
        super().__init__()
        self._clocks_a_bit = clocks_a_bit

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rest, running = Signal(BITS_A_BYTE - 1), Signal()
        tick = _ticks(m, running, self._clocks_a_bit, first=1)
        m.d.comb += self.bytes.ready.eq(~running)
        with m.If(~running & self.bytes.valid):
            m.d.sync += [self.pin.eq(0), rest.eq(Cat(self.bytes.payload, 1)), running.eq(1)]
        with m.Elif(tick & rest.any()):
            m.d.sync += Cat(self.pin, rest).eq(rest)
        with m.Elif(tick):
            m.d.sync += running.eq(0)
        return m
