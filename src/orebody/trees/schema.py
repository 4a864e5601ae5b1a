"""How a presorted table is laid out, and the rules that a tree is grown by.

An *entry* of an attribute list is one int64:

    value id | class | row

Value ids rise with the value within a list, and from each list to the next. So the lists of a
node lie end to end as one sorted *run*, and a node costs what its entries cost, however many
columns there are. A list's first id stands for a missing value. A list may *omit* its commonest
value, whose rows are then all those that it does not name.

A column with few values has no list. It is *counted*: each row has a one-byte code, 0 if missing,
and each node a count matrix. The entries of id 0, one for each row, lead to those codes.
"""

from typing import NamedTuple

from orebody.data.arrays import Bools, Bytes, Longs
from orebody.runtime.kernel import step
from orebody.runtime.unsafe import Pointer
from orebody.trees.cells import count_below

MOST_CODES = 256
WORDS_PER_COLUMN = MOST_CODES // 64
PENALTY_SCALE = 2**20


class Packing(NamedTuple):
    """Where the fields of an entry begin."""

    class_shift: int
    id_shift: int


class Lists(NamedTuple):
    """For each attribute list, in the order of the columns."""

    n: int
    column: Longs
    categorical: Bools
    first_id: Longs
    """With one more at the end. A category's id is its list's first, plus 1, plus its code."""
    omitted_id: Longs
    """The next list's first id if nothing is omitted."""
    omitted_row: Longs
    """A row that has the omitted value."""


class Counted(NamedTuple):
    """For each counted column, in the order of the columns."""

    n: int
    column: Longs
    categorical: Bools
    first_bin: Longs
    """With one more at the end. A code's row of the count matrix is this plus the code."""
    meaning: Longs
    """For each bin: its category's code in the table, or a row that has its number."""
    codes: Bytes
    """[row, counted column]"""


class Schema(NamedTuple):
    packing: Packing
    n_rows: int
    n_classes: int
    lists: Lists
    counted: Counted


class Rules(NamedTuple):
    """What decides the tree, apart from the data."""

    weights: Longs
    """Of one row of each class. All rows together weigh less than 2**31."""
    min_leaf: int
    max_depth: int
    penalty: int
    """The subset penalty times PENALTY_SCALE."""


@step
def id_of(packing: Packing, entry: int) -> int:
    return entry >> packing.id_shift


@step
def class_of(packing: Packing, entry: int) -> int:
    return (entry & ((1 << packing.id_shift) - 1)) >> packing.class_shift


@step
def row_in(packing: Packing, entry: int) -> int:
    return entry & ((1 << packing.class_shift) - 1)


@step
def seek(packing: Packing, entries: Pointer, n: int, value_id: int) -> int:
    """How many entries have a lower id. It gallops, so a short way costs little."""
    limit, reach = value_id << packing.id_shift, 1
    if n == 0 or entries[n - 1] < limit:
        return n
    if entries[0] >= limit:
        return 0
    while reach < n and entries[reach] < limit:
        reach *= 8
    return count_below(entries, min(reach, n), limit)
