"""The command's entry point: its subcommands, and how it ends."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated

from typer import Exit, Option, Typer

import orebody
from orebody.cli.fpga import fpga
from orebody.cli.generate import generate
from orebody.cli.inspect import inspect
from orebody.cli.mining import itemsets, rules
from orebody.cli.predict import predict
from orebody.cli.terminal import Notices, say
from orebody.cli.tree import tree
from orebody.data.errors import OrebodyError
from orebody.runtime.address_space import address_limit

CLOSED_PIPE, BAD_INPUT, INTERRUPTED = 1, 2, 130
YOUNG_OBJECTS = 200_000

app = Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(inspect)
app.command()(itemsets)
app.command()(rules)
app.command()(tree)
app.command()(predict)
app.add_typer(generate, name="generate")
app.add_typer(fpga, name="fpga")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"orebody {orebody.__version__}")
        raise Exit


@app.callback()
def _orebody(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Exact data mining: frequent itemsets, association rules and decision trees."""


def main() -> None:
    """Run the command. Bad input ends in a message and status 2, never a traceback."""
    # Being told to end must clean up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("orebody")
    log.setLevel(logging.INFO)
    log.addHandler(Notices())
    # Nothing here uses BLAS, whose threads take time and address space to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes many objects and no garbage, and the exit need not look for any.
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)
    try:
        _run()
    except OrebodyError as error:
        say(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:
        # What could not be written is still in its buffer, and would fail again at the exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(CLOSED_PIPE)
        say(f"Error: {error.strerror or error}{f': {error.filename}' * bool(error.filename)}.")
        sys.exit(BAD_INPUT)
    except MemoryError:
        say("Error: the machine ran out of memory.")
        sys.exit(BAD_INPUT)


def _run() -> None:
    address_limit()
    try:
        app(prog_name="orebody")
    except SystemExit as end:
        if end.code == INTERRUPTED:
            from orebody.runtime.scratch import remove_all

            remove_all()
            os._exit(INTERRUPTED)  # A plain exit would wait for a thread that is compiling.
        sys.stdout.flush()
        raise
