"""The options that choose a device."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

from orebody.cli.options import Options


@dataclass
class DeviceOptions(Options):
    device: Annotated[str | None, Option(metavar="NAME", help="cpu. [default: cpu]")] = None
