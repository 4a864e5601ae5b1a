"""Options that several commands share, and the means to share them.

Nothing in `cli` imports NumPy or Numba until a command runs, so that `--help` is quick.
"""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from typing import Any

from typer import Option


@dataclass
class Options:
    """A group of options. A command takes it as one parameter; see `with_groups`."""

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as the library's keyword arguments."""
        return {name: value for name, value in asdict(self).items() if value is not None}


def output_option(formats: str) -> Any:
    """The `-o` option of a command that writes these formats."""
    return Option("--output", "-o", metavar="OUT", help=f"The file to write: {formats}.")


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of a command's `Options` parameters as options of its own."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if is_dataclass(parameter.annotation) and isinstance(parameter.annotation, type):
            fields = inspect.signature(parameter.annotation).parameters
            groups[name] = parameter.annotation, list(fields)
            parameters += fields.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def flat(**values: Any) -> None:
        for name, (group, fields) in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields})
        command(**values)

    named = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    flat.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in named}
    return flat
