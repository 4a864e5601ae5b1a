"""The options that choose a device."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from orebody.cli.options import Options
from orebody.data.errors import InputError
from orebody.fpga.catalog import CORES

CORE_NAMES = f"{', '.join(list(CORES)[:-1])} or {list(CORES)[-1]}"

CoreSize = Annotated[
    int | None, Option(metavar="N", help="How many cells, blocks, items or lanes the core has.")
]


@dataclass
class DeviceOptions(Options):
    device: Annotated[
        str | None,
        Option(metavar="NAME", help=f"cpu, or fpga:CORE with CORE {CORE_NAMES}. [default: cpu]"),
    ] = None
    core_size: CoreSize = None
    vcd: Annotated[
        str | None, Option(metavar="FILE", help="Write the simulated core's waveforms.")
    ] = None
    port: Annotated[
        str | None,
        Option(metavar="PATH", help="A board's serial port. Without it, the core is simulated."),
    ] = None

    def check_for_best_rules(self) -> None:
        if self.keywords() not in ({}, {"device": "cpu"}):
            raise InputError(
                "The best rules are found only on the CPU. To use a device, give --min-support "
                "or --min-count, and neither --top nor --alpha."
            )
