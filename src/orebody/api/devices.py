"""What `device=` means for a query."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orebody.data.errors import InputError, check_choice, import_extra
from orebody.fpga.catalog import ALGORITHMS, CORES
from orebody.runtime.files import FilePath, check_target

if TYPE_CHECKING:
    from orebody.itemsets.query import Query

DEVICES = ("cpu", *(f"fpga:{name}" for name in CORES))


def with_device(
    query: "Query",
    device: Any,
    core_size: int | None = None,
    vcd: FilePath | None = None,
    port: str | None = None,
) -> "Query":
    """The query with the device's `algorithm` and `miner`. Its threshold may not be known yet."""
    check_choice("device", device, DEVICES)
    if device == "cpu":
        without_core(core_size=core_size, vcd=vcd, port=port)
        return query
    name = device.removeprefix("fpga:")
    if query.algorithm not in ("auto", ALGORITHMS[name]):
        raise InputError(
            f'The {name} core runs "{ALGORITHMS[name]}", not "{query.algorithm}". '
            "Leave out `algorithm=`."
        )
    if port is not None and not (isinstance(port, str | os.PathLike) and port):
        raise InputError(f"`port=` names a serial port, such as /dev/ttyUSB0, not {port!r}.")
    if vcd is not None:
        _check_vcd(vcd, port)
    import_extra("amaranth", "fpga")
    from orebody.fpga.coprocessor import Coprocessor

    return replace(query, algorithm=device, miner=Coprocessor(name, core_size, vcd, port))


def without_core(**options: Any) -> None:
    """Refuse the options of an FPGA core."""
    for option, value in options.items():
        if value is not None:
            raise InputError(f'`{option}=` needs an FPGA core, such as `device="fpga:bitvector"`.')


def _check_vcd(vcd: FilePath, port: str | None) -> None:
    if port is not None:
        raise InputError("Only the simulator gives waveforms, so leave out `vcd=` or `port=`.")
    if not isinstance(vcd, str | os.PathLike) or Path(vcd).suffix.lower() != ".vcd":
        raise InputError(f"`vcd=` names a file that ends in .vcd, not {vcd}.")
    check_target(vcd)


def cpu_only(device: Any, what: str) -> None:
    """Refuse a device for work that only the CPU does."""
    if device != "cpu":
        raise InputError(f"{what} only on the CPU, so device must be 'cpu', not {device!r}.")
