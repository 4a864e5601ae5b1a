"""From a core to a bitstream: synthesize and map, place and route, check the timing, pack."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from orebody.data.errors import InputError, LimitError, check_choice, whole_number
from orebody.fpga.board import tools, ulx3s
from orebody.fpga.board.frames import BUFFER_WORDS, STAGING_WORDS
from orebody.fpga.board.tools import Area, ToolError
from orebody.fpga.core import Core

BOARDS = ("ulx3s",)
BUFFERS = [words for bits in range(16) if STAGING_WORDS < (words := 1 << bits) <= BUFFER_WORDS]

ROUTABLE = 0.75
"""The share of a chip's logic that a suggested size aims at. Fuller designs route badly."""

_NOUNS = "LUTs", "flip-flops", "block RAMs"


@dataclass(frozen=True)
class Target:
    """What to build for."""

    board: str = "ulx3s"
    mhz: int = 60
    buffer_words: int = BUFFER_WORDS
    seed: int = 1

    def __post_init__(self) -> None:
        check_choice("`board=`", self.board, BOARDS)
        check_choice("`buffer=`", self.buffer_words, BUFFERS)
        whole_number("`seed=`", self.seed)
        if self.mhz not in (clocks := ulx3s.CLOCKS_MHZ):
            raise InputError(f"`mhz=` must be from {clocks[0]} to {clocks[-1]}, not {self.mhz}.")


class Built(NamedTuple):
    """A bitstream that meets its timing. `used` counts the link and the buffer too."""

    bitstream: bytes
    used: Area
    available: Area
    clock_mhz: float
    fmax_mhz: float

    def summary(self) -> str:
        resources = zip(_NOUNS, self.used, self.available, strict=True)
        lines = [f"{noun:<10} {n:>7,} of {most:,} ({n / most:.0%})" for noun, n, most in resources]
        timing = f"{'Fmax':<10} {self.fmax_mhz:>7.1f} MHz, clocked at {self.clock_mhz:.4g}"
        return "\n".join([*lines, timing])


def build(core: Core, target: Target, folder: Path, tell: Callable[[str], None]) -> Built:
    """Build in a folder, which is left with the tools' files and logs. `tell` hears each stage."""
    clock, chip = ulx3s.clock_for(target.mhz), ulx3s.NEXTPNR_OPTIONS
    tell(f"Synthesizing the {_named(core)}.")
    used, available = synthesize(core, target, folder)
    check_fit(core, used, available)
    tell(f"Placing and routing {used.luts:,} LUTs. Half a chip takes many minutes.")
    tools.line_up_lanes(folder, ulx3s.RAM_SITES)
    try:
        fmax = tools.place_and_route(folder, chip, target.seed)
    except ToolError as error:
        failure = f"The {_named(core)} could not be placed and routed ({error})."
        raise LimitError(f"{failure} {_advice(core, ROUTABLE, 'another `seed=`')}") from error
    check_timing(core, clock.mhz, fmax)
    return Built(tools.pack(folder), used, available, clock.mhz, fmax)


def synthesize(core: Core, target: Target, folder: Path) -> tuple[Area, Area]:
    """The first stage. Returns what the design uses of the chip, and what the chip has."""
    for name, text in ulx3s.sources(core, ulx3s.clock_for(target.mhz), target.buffer_words).items():
        (folder / name).write_text(text, "utf-8")
    tools.synthesize(folder)
    return tools.measure(folder, ulx3s.NEXTPNR_OPTIONS)


def check_fit(core: Core, used: Area, available: Area) -> None:
    share, noun, n_used, n_available = max(
        (n / most, noun, n, most) for noun, n, most in zip(_NOUNS, used, available, strict=True)
    )
    if share > 1:
        other = "a smaller `buffer=`" if used.block_rams > available.block_rams else ""
        raise LimitError(
            f"The {_named(core)} needs {n_used:,} {noun}, and the {ulx3s.CHIP} has "
            f"{n_available:,}. {_advice(core, ROUTABLE / share, other)}"
        )


def check_timing(core: Core, clock_mhz: float, fmax_mhz: float) -> None:
    if fmax_mhz < clock_mhz:
        share = min((fmax_mhz / clock_mhz) ** 2, 0.9)  # Wires shorten with the root of the area.
        raise LimitError(
            f"The {_named(core)} runs at up to {fmax_mhz:.1f} MHz, and its clock is "
            f"{clock_mhz:.4g}. {_advice(core, share, f'`mhz={int(0.95 * fmax_mhz)}`')}"
        )


def _named(core: Core) -> str:
    return f"{core.name} core of size {core.size:,}"


def _advice(core: Core, share: float, other: str) -> str:
    """To try the largest size that has at most a share of the core's parts, or something else."""
    most = share * core.n_parts
    sizes = [size for size in core.sizes if type(core)(size).n_parts <= most]
    options = [f"`core_size={size}`" for size in sizes[-1:]] + [other]
    return f"Try {', or '.join(filter(None, options))}."
