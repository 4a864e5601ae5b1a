"""What a command says beside its result. All of it goes to standard error."""

import logging
import re
import shutil
import sys

from orebody.data.text import printable
from orebody.data.widths import wrapped
from orebody.runtime.progress import COMPILING

_KEYWORD = re.compile(r"`([a-z_]+)=([^`]*)`")


def say(*messages: str) -> None:
    """Print messages, with the library's keywords spelled as options.

    In a terminal they wrap between words. A log keeps each on one line.
    """
    width = shutil.get_terminal_size().columns if sys.stderr.isatty() else sys.maxsize
    for message in messages:
        for line in as_options(message).split("\n"):
            print(*wrapped(printable(line), width), sep="\n", file=sys.stderr, flush=True)


def as_options(message: str) -> str:
    """Respell each keyword that a library message quotes in backticks.

    >>> as_options('Raise `min_count=`, or pass `layout="long"`.')
    'Raise --min-count, or pass --layout "long".'
    """

    def respell(match: re.Match[str]) -> str:
        return f"--{match[1].replace('_', '-')} {match[2]}".rstrip()

    return _KEYWORD.sub(respell, message)


class Notices(logging.Handler):
    """Passes on the library's warnings, and explains the first pause for compilation."""

    def __init__(self) -> None:
        super().__init__()
        self._said = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            say(record.getMessage())
        elif not self._said:
            self._said = True
            say(COMPILING)
