"""Baskets from Python's own lists, tuples, sets and iterators.

Every way that Python or Arrow offers to copy items out of lists takes 8 ns an item or more,
which is as long as mining them. So two kernels walk the lists themselves. They hold the GIL, and
call only functions of CPython's stable ABI, which check the types and bounds that they are given.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from orebody.data.arrays import Bytes, Ints, Longs
from orebody.data.errors import InputError
from orebody.data.reading import quoted
from orebody.readers.cells import Cells, integer_cells, starts_of
from orebody.readers.text.spans import Encoded, Packed, encode, merge, translated
from orebody.runtime.cpython import (
    as_integer,
    as_utf8,
    clear_error,
    error,
    list_item,
    list_size,
    release_gil,
    take_gil,
)
from orebody.runtime.job import Job
from orebody.runtime.kernel import kernel
from orebody.runtime.resources import Resources
from orebody.runtime.unsafe import PADDING, first, pointer

_BATCH_ROWS = 1 << 15
_BATCH_ITEMS = 1 << 17
_CACHE_SLOTS = 1 << 14
_NO_ROOM, _OTHER_TYPE = -1, -2


class _Strings(NamedTuple):
    """Copies of strings, and a cache by address, so that a shared string is copied once."""

    buffer: Bytes
    offsets: Ints
    cached_addresses: Longs
    cached_copies: Ints
    length: Longs


@kernel
def _measure(rows: int, starts: Longs) -> bool:
    """Add up the lengths of a list of lists. False if a row is not a list."""
    state, size = take_gil(), 0
    for row in range(len(starts) - 1):
        size = list_size(list_item(rows, row))
        if size < 0:
            clear_error()
            break
        starts[row + 1] = starts[row] + size
    release_gil(state)
    return size >= 0


@kernel
def _copy_integers(rows: int, starts: Longs, values: Longs, true: int, false: int) -> bool:
    """Copy the items out. False at one that is not a whole number of 64 bits."""
    state, out, fits = take_gil(), first(values), True
    for row in range(len(starts) - 1):
        items, start = list_item(rows, row), starts[row]
        for position in range(starts[row + 1] - start):
            item = list_item(items, position)
            out[start + position] = value = as_integer(item)
            if (value == -1 and error()) or (item == true) | (item == false):
                fits = False
                break
        if not fits:
            clear_error()
            break
    release_gil(state)
    return fits


@kernel
def _copy_strings(rows: int, starts: Longs, strings: _Strings, copies: Ints) -> int:
    """Note which copy each item is. Returns the number of copies, _NO_ROOM or _OTHER_TYPE."""
    buffer, offsets, out = first(strings.buffer), first(strings.offsets), first(copies)
    addresses, cached = first(strings.cached_addresses), first(strings.cached_copies)
    length, room = first(strings.length), len(strings.buffer) - PADDING
    state, n_copies, size = take_gil(), 0, 0
    for row in range(len(starts) - 1):
        items, start = list_item(rows, row), starts[row]
        for position in range(starts[row + 1] - start):
            item = list_item(items, position)
            slot = (item >> 4 ^ item >> 18) & (_CACHE_SLOTS - 1)
            if addresses[slot] != item or item == 0:
                address = as_utf8(item, length) if item else 0
                if address == 0 or size + length[0] > room:
                    clear_error()
                    release_gil(state)
                    return _NO_ROOM if address else _OTHER_TYPE
                text, begin = pointer(address, np.uint8), 0
                while True:  # A loop that LLVM would vectorise is slower on texts this short.
                    buffer[size + begin] = text[begin]
                    if text[begin] == 0 and begin >= length[0]:
                        break
                    begin += 1
                size += begin
                addresses[slot], cached[slot] = item, n_copies
                n_copies += 1
                offsets[n_copies] = size
            out[start + position] = cached[slot]
    release_gil(state)
    return n_copies


def _integers(rows: list[Any], starts: Longs) -> Longs | None:
    values = np.empty(starts[-1], np.int64)
    return values if _copy_integers(id(rows), starts, values, id(True), id(False)) else None


def _strings(rows: list[Any], starts: Longs) -> Encoded | None:
    copies, offsets = np.empty(starts[-1], np.int32), np.empty(starts[-1] + 1, np.int32)
    offsets[0], room = 0, 32 * len(copies) + 2 * PADDING
    while True:
        cache = np.zeros(_CACHE_SLOTS, np.int64), np.empty(_CACHE_SLOTS, np.int32)
        buffer = np.empty(min(room, np.iinfo(np.int32).max), np.uint8)
        strings = _Strings(buffer, offsets, *cache, np.zeros(1, np.int64))
        n_copies = _copy_strings(id(rows), starts, strings, copies)
        if n_copies >= 0:
            codes, distinct = encode(Packed(buffer, offsets[: n_copies + 1]).spans)
            return Encoded(translated(copies, codes), distinct)
        if n_copies == _OTHER_TYPE or len(buffer) < room:
            return None
        room *= 4


def is_missing(item: object) -> bool:
    return (
        item is None
        or type(item).__name__ in ("NAType", "NaTType")
        or (isinstance(item, Real) and item != item)
    )


def _as_list(basket: Any, number: int) -> list[Any]:
    if isinstance(basket, np.ndarray) and basket.ndim == 1:
        return basket.tolist()  # type: ignore[no-any-return]
    if isinstance(basket, Iterable) and not isinstance(basket, str | bytes | Mapping):
        return list(basket)
    if is_missing(basket):
        return []
    raise InputError(
        f"Basket {number} is {quoted(basket)}, of type {type(basket).__name__}. "
        'Each basket must be a list of items, as in [["tea", "milk"], ["tea"]].'
    )


def _as_label(item: Any, number: int) -> str | int:
    if isinstance(item, str):
        return item
    whole = isinstance(item, Integral) or (isinstance(item, Real) and float(item).is_integer())
    if whole and not isinstance(item, bool) and -(2**63) <= int(item) < 2**63:
        return int(item)
    advice = " For true and false, pass a NumPy array." * isinstance(item, bool | np.bool_)
    raise InputError(
        f"Basket {number} holds {quoted(item)}, of type {type(item).__name__}. "
        f"Items must be strings, or whole numbers that fit in 64 bits.{advice}"
    )


def _convert(rows: list[Any], first_number: int) -> tuple[Longs, Longs | Encoded]:
    """The sizes and items of some baskets. What the kernels decline is first put in order."""
    starts = np.zeros(len(rows) + 1, np.int64)
    if not _measure(id(rows), starts):
        if set(map(type, rows)) <= {list, tuple, set, frozenset}:
            return _convert(list(map(list, rows)), first_number)
        return _convert(
            [_as_list(*row[::-1]) for row in enumerate(rows, first_number)], first_number
        )
    for copy in (_integers, _strings):
        if (items := copy(rows, starts)) is not None:
            return np.diff(starts), items
    rows = [
        [_as_label(item, number) for item in row if not is_missing(item)]
        for number, row in enumerate(rows, first_number)
    ]
    starts = starts_of([len(row) for row in rows])
    for copy in (_integers, _strings):
        if (items := copy(rows, starts)) is not None:
            return np.diff(starts), items
    raise _mixed_labels()


def _mixed_labels() -> InputError:
    return InputError(
        "Items must be all whole numbers or all valid Unicode strings, and these are not. "
        "Convert the numbers with str() first. If each row is a basket's id and one item, pass "
        '`layout="long"`.'
    )


def _batches(baskets: Iterable[Any]) -> Iterator[list[Any]]:
    if isinstance(baskets, list | tuple):
        for begin in range(0, len(baskets), _BATCH_ROWS):
            batch = baskets[begin : begin + _BATCH_ROWS]
            yield batch if isinstance(batch, list) else list(batch)
        return
    # An iterator may refill one list, or, like `groupby`, spoil a basket when it gives the next.
    batch, n_items = [], 0
    for number, basket in enumerate(baskets, 1):
        batch.append(items := list(basket) if type(basket) is list else _as_list(basket, number))
        if (n_items := n_items + len(items) + 1) >= _BATCH_ITEMS:
            yield batch
            batch, n_items = [], 0
    yield batch


def cells_from_objects(baskets: Iterable[Any], resources: Resources) -> Cells:
    """The cells of an iterable of iterables, which is gone through once."""
    [(cells, _)] = runs_of_cells(baskets, resources, lambda n_cells: True)
    return cells


def runs_of_cells(
    baskets: Iterable[Any], resources: Resources, fits: Callable[[int], bool]
) -> Generator[tuple[Cells, bool], None, None]:
    """The same in runs, each ending where its cells and rows no longer fit, or as the last."""
    sizes, parts, kinds, n_rows, n_held = list[Longs](), list[Any](), set[type](), 0, 0
    total = len(baskets) if isinstance(baskets, list | tuple) else None
    with Job(resources, "Reading baskets", total) as job:
        for batch in _batches(baskets):
            batch_sizes, items = _convert(batch, 1 + n_rows)
            sizes.append(batch_sizes)
            if n_items := len(items.codes if isinstance(items, Encoded) else items):
                parts.append(items)
                kinds.add(type(items))
            if len(kinds) > 1:
                raise _mixed_labels()
            n_rows, n_held = n_rows + len(batch), n_held + len(batch) + n_items
            job.advance(len(batch))
            if not fits(n_held):
                yield _taken(sizes, parts), False
                n_held = 0
    yield _taken(sizes, parts), True


def _taken(sizes: list[Longs], parts: list[Any]) -> Cells:
    """The cells of some batches, which are given up."""
    starts = starts_of(np.concatenate([np.empty(0, np.int64), *sizes]))
    if parts and isinstance(parts[0], Encoded):
        codes, distinct = merge(parts)
        cells = Cells(starts, codes, distinct.decode())
    else:
        cells = integer_cells(starts, parts)
    sizes.clear()
    parts.clear()
    return cells
