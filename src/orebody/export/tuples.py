"""Sets of items as Python tuples, which a kernel makes several times sooner than Python does."""

from typing import Any

from orebody.data.baskets import Label, Vocabulary
from orebody.data.rows import Rows
from orebody.runtime.cpython import (
    add_reference,
    clear_error,
    new_tuple,
    release_gil,
    set_list_item,
    set_tuple_item,
    take_gil,
    tuple_item,
    untrack,
)
from orebody.runtime.kernel import kernel
from orebody.runtime.unsafe import first


def tuples_of(sets: Rows, labels: Vocabulary) -> list[tuple[Label, ...]]:
    """Each row's labels."""
    if len(sets.codes) and sets.codes.max() >= len(labels):
        raise IndexError("An item has no label.")
    tuples: list[Any] = [None] * sets.n_rows
    known = tuple(labels)
    if not _fill(id(tuples), sets, id(known)):
        raise MemoryError
    return tuples


@kernel
def _fill(tuples: int, sets: Rows, labels: int) -> bool:
    """Labels refer to nothing, so the collector of cycles is spared their tuples."""
    state, starts, made = take_gil(), first(sets.starts), 1
    for row in range(len(sets.starts) - 1):
        size = starts[row + 1] - starts[row]
        made = new_tuple(size)
        if not made:
            clear_error()
            break
        for j in range(size):
            label = tuple_item(labels, first(sets.codes)[starts[row] + j])
            add_reference(label)
            set_tuple_item(made, j, label)
        if size:
            untrack(made)
        set_list_item(tuples, row, made)
    release_gil(state)
    return made != 0
