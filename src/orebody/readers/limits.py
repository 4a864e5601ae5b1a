"""The largest input that is read. Each limit is far above real use; docs/reading.md lists them."""

from orebody.data.errors import LimitError
from orebody.runtime.memory import available_memory, format_size

LINE_BYTES = 32_000_000
COLUMNS = 200_000
ITEMS = 20_000_000
WORKBOOK_BYTES = 2_000_000_000
WORKBOOK_CELLS = 100_000_000

_ALWAYS_FITS = 50_000_000


def check_columns(source: str, n_columns: int) -> None:
    if n_columns > COLUMNS:
        raise LimitError(
            f"{source} has {n_columns:,} columns, and the limit is {COLUMNS:,}. "
            "Keep data this wide as one row for each basket and item, or as a sparse matrix."
        )


def check_items(n_items: int) -> None:
    if n_items > ITEMS:
        raise LimitError(
            f"There are more than {ITEMS:,} distinct items, which is the limit. "
            "If ids or timestamps are among them, leave those out with `ignore=`."
        )


def check_memory(what: str, n_bytes: int) -> None:
    """Refuse a step that needs more memory than is left, before it takes any."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (free := available_memory()):
        raise LimitError(
            f"{what} needs {format_size(n_bytes)} of memory or more, "
            f"and {format_size(free)} is free."
        )


def line_too_long(source: str, line: int) -> LimitError:
    return LimitError(
        f"Line {line} of {source} is longer than {format_size(LINE_BYTES)}, which is the limit."
    )
