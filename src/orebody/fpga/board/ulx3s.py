"""The ULX3S board, with a Lattice ECP5-85F, a 25 MHz oscillator and an FTDI serial port."""

from itertools import product
from typing import Any, NamedTuple

from amaranth import ClockDomain, Elaboratable, Instance, Module, Signal
from amaranth.lib import io
from amaranth_boards.ulx3s import ULX3S_85F_Platform

from orebody.fpga.board.frames import BAUD
from orebody.fpga.board.shell import Shell
from orebody.fpga.core import Core

CHIP = "ECP5-85F"
NEXTPNR_OPTIONS = ("--85k", "--package", "CABGA381", "--speed", "6")
OSCILLATOR_MHZ = 25
CLOCKS_MHZ = range(20, 201)

_RAM_COLUMNS = [(x + 2 * j, j) for x in (*range(4, 59, 9), *range(69, 115, 9)) for j in range(4)]
RAM_SITES = [
    f"X{x}/Y{y}/EBR{j}"
    for y, direction in ((22, 1), (46, -1), (70, 1), (82, -1))
    for x, j in _RAM_COLUMNS[::direction]
]
"""The chip's block RAMs, in one line that winds along its four rows of them."""

_VCO_MHZ = range(400, 801, OSCILLATOR_MHZ)


class Clock(NamedTuple):
    """The PLL multiplies the oscillator up to `vco_mhz`, and divides that."""

    vco_mhz: int
    divisor: int

    @property
    def mhz(self) -> float:
        return self.vco_mhz / self.divisor


def clock_for(mhz: float) -> Clock:
    """The fastest clock that the PLL makes, up to `mhz`, with its VCO nearest to mid-range.

    >>> clock_for(60), clock_for(99).mhz
    (Clock(vco_mhz=600, divisor=10), 96.875)
    """
    clocks = (Clock(*pair) for pair in product(_VCO_MHZ, range(1, 129)))
    slow_enough = (clock for clock in clocks if clock.mhz <= mhz)
    return max(slow_enough, key=lambda clock: (clock.mhz, -abs(clock.vco_mhz - 600)))


def _pll(clock: Clock, oscillator: Signal, output: Signal, locked: Signal) -> Instance:
    """CLKOP closes the loop at the oscillator's rate, and CLKOS is the output."""
    feedback, multiplier = Signal(), clock.vco_mhz // OSCILLATOR_MHZ
    return Instance(
        "EHXPLLL",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        p_CLKI_DIV=1,
        p_CLKFB_DIV=1,
        p_FEEDBK_PATH="CLKOP",
        p_CLKOP_ENABLE="ENABLED",
        p_CLKOP_DIV=multiplier,
        p_CLKOP_CPHASE=multiplier - 1,
        p_CLKOS_ENABLE="ENABLED",
        p_CLKOS_DIV=clock.divisor,
        p_CLKOS_CPHASE=clock.divisor - 1,
        i_RST=0,
        i_STDBY=0,
        i_CLKI=oscillator,
        i_CLKFB=feedback,
        o_CLKOP=feedback,
        o_CLKOS=output,
        o_LOCK=locked,
    )


class Top(Elaboratable):
    """LED 0 shows that the clock runs, and LED 1 that the core is at work.

    The bitstream sets every register, so no reset has to cross the chip.
    """

    def __init__(self, core: Core, clock: Clock, buffer_words: int) -> None:
        self._clock, self._shell = clock, Shell(core, clock.mhz * 1e6 / BAUD, buffer_words)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain()
        shell = m.submodules.shell = self._shell

        def buffered(direction: str, port: Any) -> Any:
            m.submodules += (buffer := io.Buffer(direction, port))
            return getattr(buffer, direction)

        oscillator, locked = buffered("i", platform.request("clk25", dir="-")), Signal()
        m.submodules.pll = _pll(self._clock, oscillator, sync.clk, locked)
        uart = platform.request("uart", dir="-")
        m.d.comb += [
            shell.rx.eq(buffered("i", uart.rx) | ~locked),
            buffered("o", uart.tx).eq(shell.tx),
            buffered("o", platform.request("led", 0, dir="-")).eq(locked),
            buffered("o", platform.request("led", 1, dir="-")).eq(shell.busy),
        ]
        return m


def sources(core: Core, clock: Clock, buffer_words: int) -> dict[str, str]:
    """The design as `top.il`, and its pins and oscillator as `top.lpf`."""
    files = ULX3S_85F_Platform().prepare(Top(core, clock, buffer_words), "top").files
    return {name: files[name] for name in ("top.il", "top.lpf")}
