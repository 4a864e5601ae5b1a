"""`orebody fpga build`: a bitstream of a core."""

from contextlib import ExitStack
from typing import Annotated

from typer import Argument, Option

from orebody.cli.devices import CORE_NAMES, CoreSize
from orebody.cli.options import output_option
from orebody.cli.terminal import say
from orebody.data.errors import InputError, OutputError, import_extra


def build(
    core: Annotated[str, Argument(metavar="CORE", help=f"{CORE_NAMES}.")],
    board: Annotated[str, Option(metavar="NAME", help="ulx3s, with an ECP5-85F.")] = "ulx3s",
    core_size: CoreSize = None,
    mhz: Annotated[int, Option(metavar="F", help="The clock, which the design must meet.")] = 60,
    buffer: Annotated[
        int, Option(metavar="WORDS", help="The replay buffer: 4096, 8192, 16384 or 32768.")
    ] = 32768,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives another placement.")] = 1,
    keep: Annotated[
        str | None, Option(metavar="FOLDER", help="Keep the tools' files and logs here.")
    ] = None,
    output: Annotated[str | None, output_option(".bit; CORE.bit by default")] = None,
) -> None:
    """Synthesize, place, route and pack a core with its serial link, and report area and Fmax."""
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from orebody.fpga.catalog import core_named
    from orebody.runtime.files import check_target, replacing

    chosen = core_named(core, core_size)
    import_extra("amaranth_boards", "fpga")
    flow = import_extra("orebody.fpga.board.flow", "fpga")
    target, output = flow.Target(board, mhz, buffer, seed), output or f"{core}.bit"
    if Path(output).suffix.lower() != ".bit":
        raise InputError(f"A bitstream's name ends in .bit, and {output} does not.")
    check_target(output)
    with ExitStack() as stack:
        folder = Path(keep or stack.enter_context(TemporaryDirectory(prefix="orebody-")))
        try:
            folder.expanduser().mkdir(exist_ok=True)
            built = flow.build(chosen, target, folder.expanduser(), say)
        except OSError as error:
            raise OutputError(f"Cannot build in {folder}: {error.strerror}.") from error
    with replacing(output) as file:
        file.write(built.bitstream)
    print(built.summary())
    say(f"Wrote {output}. Load it with: openFPGALoader -b {board} {output}")
