"""The cores by name."""

from importlib import import_module
from typing import TYPE_CHECKING

from orebody.data.errors import InputError, check_choice, import_extra, whole_number

if TYPE_CHECKING:
    from orebody.fpga.core import Core

CORES = {
    "systolic": "Systolic",
    "cam": "Cam",
    "happi": "Happi",
    "tree": "Tree",
    "bitvector": "Bitvector",
}
"""Each core's class, which is in `orebody.fpga.NAME.core` and imported only when asked for."""

ALGORITHMS = {
    "systolic": "apriori",
    "cam": "apriori",
    "happi": "dhp",
    "tree": "fpgrowth",
    "bitvector": "eclat",
}
"""The `algorithm=` that each core is a form of."""


def core_named(name: str, size: int | None = None) -> "Core":
    """A core, at its default size unless one is given."""
    check_choice("The core", name, CORES)
    import_extra("amaranth", "fpga")
    core: Core = getattr(import_module(f"orebody.fpga.{name}.core"), CORES[name])()
    if size is None:
        return core
    if whole_number("`core_size=`", size) not in core.sizes:
        raise InputError(
            f"The {name} core has from {core.sizes[0]:,} to {core.sizes[-1]:,} {core.unit}, "
            f"so it cannot take `core_size={size}`."
        )
    return type(core)(int(size))
