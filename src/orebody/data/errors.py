"""The errors that Orebody raises, and the phrases that their messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class OrebodyError(Exception):
    """The base of every error that Orebody raises on purpose."""


class InputError(OrebodyError, ValueError):
    """A file, a value or an option cannot be used as given."""


class LimitError(OrebodyError):
    """The job needs more memory, or has more results, than is allowed."""


class OutputError(OrebodyError, OSError):
    """A file could not be written. Whatever was at its path is unchanged."""


class ScratchError(OrebodyError, OSError):
    """A scratch file could not be written or read back."""


class ClusterError(OrebodyError):
    """An executor's workers could not do their tasks."""


def did_you_mean(name: object, known: Iterable[object]) -> str:
    """A sentence, led by a space, that offers the nearest known name; empty if none is near.

    >>> did_you_mean("invoice", ["Country", "InvoiceNo"])
    ' Did you mean "InvoiceNo"?'
    """
    spellings = {str(option).casefold(): option for option in known}
    nearest = get_close_matches(str(name).casefold(), spellings, n=1)
    return f' Did you mean "{spellings[nearest[0]]}"?' if nearest else ""


def check_choice(option: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not one of an option's choices."""
    choices = list(choices)
    if value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise InputError(f"{option} must be one of {listed}, not {value!r}.")


def whole_number(option: str, value: object, least: int = 1) -> int:
    """The value of an option that counts something."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < least:
        raise InputError(f"{option} must be a whole number, {least} or more, not {value!r}.")
    return int(value.__index__())


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise OrebodyError(f"This needs {module}: pip install 'orebody[{extra}]'") from error
