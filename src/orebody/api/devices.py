"""What `device=` means for a query."""

from typing import TYPE_CHECKING, Any

from orebody.data.errors import InputError, check_choice

if TYPE_CHECKING:
    from orebody.itemsets.query import Query


def with_device(query: "Query", device: Any) -> "Query":
    """The query with the device's `algorithm` and `miner`. Its threshold may not be known yet."""
    check_choice("device", device, ["cpu"])
    return query


def cpu_only(device: Any, what: str) -> None:
    """Refuse a device for work that only the CPU does."""
    if device != "cpu":
        raise InputError(f"{what} only on the CPU, so device must be 'cpu', not {device!r}.")
