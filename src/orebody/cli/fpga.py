"""`orebody fpga`: the cores as files for other tools and for boards."""

import sys
from typing import Annotated

from typer import Argument, Typer

from orebody.cli.devices import CORE_NAMES, CoreSize
from orebody.cli.fpga_build import build
from orebody.cli.options import output_option
from orebody.cli.terminal import say
from orebody.data.errors import InputError
from orebody.fpga.catalog import core_named

fpga = Typer(
    help="Write an FPGA core as Verilog or a bitstream.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@fpga.command()
def verilog(
    core: Annotated[str, Argument(metavar="CORE", help=f"{CORE_NAMES}.")],
    core_size: CoreSize = None,
    output: Annotated[str | None, output_option(".v; standard output by default")] = None,
) -> None:
    """Write a core as Verilog with AXI4-Stream ports."""
    from orebody.runtime.files import check_target, replacing

    chosen = core_named(core, core_size)
    from orebody.fpga.verilog import verilog_of

    if output is None:
        sys.stdout.write(verilog_of(chosen))
        return
    if not output.lower().endswith((".v", ".sv")):
        raise InputError(f"A Verilog file's name ends in .v, and {output} does not.")
    check_target(output)
    with replacing(output) as file:
        file.write(verilog_of(chosen).encode())
    say(f"Wrote {output}: the module orebody_{core}, with {chosen.size:,} {chosen.unit}.")


fpga.command()(build)
