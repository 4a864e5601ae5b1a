"""The count matrices of the counted columns: filling them, and the best test of each."""

from typing import Any, NamedTuple

from orebody.runtime.kernel import step, subkernel
from orebody.runtime.machine import lowest_bit
from orebody.runtime.unsafe import Pointer, at, prefetch
from orebody.trees.gini import (
    Node,
    Place,
    Split,
    bar,
    better,
    is_allowed,
    is_settled,
    move_by,
    reaches,
    rewind,
    split_at,
    start,
)
from orebody.trees.schema import MOST_CODES, WORDS_PER_COLUMN, Schema, class_of, row_in
from orebody.trees.subsets import Values, search_subsets

LOOKAHEAD = 16
"""How many rows ahead the codes are fetched."""


class Matrix(NamedTuple):
    """The count matrices of all counted columns in one node."""

    counts: Any
    """[bin, class]"""
    occupied: Any
    """[counted column, word]: a bit for each code that has rows, and perhaps for others."""


@step
def _codes_of(schema: Schema, entry: int) -> Any:
    return at(schema.counted.codes, row_in(schema.packing, entry) * schema.counted.n)


@step
def count_rows(schema: Schema, rows: Pointer, n: int, gains: Any, loses: Any) -> None:
    """Add rows to one matrix and take them from another. Either may be None."""
    for i in range(n):
        prefetch(_codes_of(schema, rows[min(i + LOOKAHEAD, n - 1)]))
        codes, c = _codes_of(schema, rows[i]), class_of(schema.packing, rows[i])
        for which in range(schema.counted.n):
            code = int(codes[which])
            cell = (schema.counted.first_bin[which] + code) * schema.n_classes + c
            if gains is not None:
                gains.counts[cell] += 1
                gains.occupied[which * WORDS_PER_COLUMN + (code >> 6)] |= 1 << (code & 63)
            if loses is not None:
                loses.counts[cell] -= 1


@step
def _n_words(schema: Schema, which: int) -> int:
    return int(schema.counted.first_bin[which + 1] - schema.counted.first_bin[which] + 63) >> 6


@step
def _histogram(schema: Schema, matrix: Matrix, which: int, code: int) -> Any:
    return at(matrix.counts, (schema.counted.first_bin[which] + code) * schema.n_classes)


@subkernel
def clear(schema: Schema, matrix: Matrix, present: Pointer, n_present: int) -> None:
    """Zero a matrix, at the cost of only those cells that may be in use."""
    for which in range(schema.counted.n):
        occupied = at(matrix.occupied, which * WORDS_PER_COLUMN)
        for word in range(_n_words(schema, which)):
            bits, occupied[word] = occupied[word], 0
            while bits:
                histogram = _histogram(schema, matrix, which, 64 * word + lowest_bit(bits))
                for i in range(n_present):
                    histogram[present[i]] = 0
                bits &= bits - 1


@step
def next_code(matrix: Matrix, which: int, code: int) -> int:
    """The next occupied code of a column that was just scanned; MOST_CODES if there is none."""
    for later in range(code + 1, MOST_CODES):
        if matrix.occupied[which * WORDS_PER_COLUMN + (later >> 6)] >> (later & 63) & 1:
            return later
    return MOST_CODES


@step
def count_missing(schema: Schema, node: Node, matrix: Matrix, which: int) -> int:
    rows = 0
    if matrix.occupied[which * WORDS_PER_COLUMN] & 1:
        for i in range(node.n_present):
            rows += _histogram(schema, matrix, which, 0)[node.present[i]]
    return rows


@subkernel
def scan_counted_numbers(schema: Schema, node: Node, matrix: Matrix, best: Split) -> Split:
    """The better of `best` and the best threshold of any counted column."""
    for which in range(schema.counted.n):
        column = schema.counted.column[which]
        if schema.counted.categorical[which] or is_settled(node, best, column):
            continue
        missing = count_missing(schema, node, matrix, which)
        for missing_left in range(2 if missing else 1):
            place = Place(column, 0, missing_left, ~which)
            best = _sweep(schema, node, matrix, place, best)
    return best


@step
def _sweep(schema: Schema, node: Node, matrix: Matrix, place: Place, best: Split) -> Split:
    """Try a cut after each code, and forget the codes that prove to have no rows.

    With the missing values ahead, the cut after the last code sets them apart alone.
    """
    which, cursor, least = ~place.source, start(), bar(node, best.score)
    occupied = at(matrix.occupied, which * WORDS_PER_COLUMN)
    if place.missing_left:
        cursor = move_by(node, cursor, _histogram(schema, matrix, which, 0))
    for word in range(_n_words(schema, which)):
        bits, emptied = occupied[word] & ~int(word == 0), 0
        while bits:
            code, before = 64 * word + lowest_bit(bits), cursor.rows
            cursor = move_by(node, cursor, _histogram(schema, matrix, which, code))
            emptied |= (bits & -bits) * (cursor.rows == before)
            bits &= bits - 1
            if reaches(node, cursor, least) & is_allowed(node, cursor) & (cursor.rows > before):
                here = Place(place.column, code, place.missing_left, place.source)
                best = better(node, best, split_at(node, cursor, True, 0, here))
                least = bar(node, best.score)
        occupied[word] &= ~emptied
    rewind(node)
    return best


@subkernel
def scan_counted_categories(
    schema: Schema, node: Node, matrix: Matrix, values: Values, best: Split
) -> Split:
    """The better of `best` and the best subset of any counted column."""
    for which in range(schema.counted.n):
        column = schema.counted.column[which]
        if schema.counted.categorical[which] and not is_settled(node, best, column):
            n = _list_values(schema, node, matrix, which, values)
            if n > 1:
                best = search_subsets(node, values, n, column, ~which, best)
    return best


@step
def _list_values(schema: Schema, node: Node, matrix: Matrix, which: int, values: Values) -> int:
    """Copy a column's counts to `values`, forget its empty codes, and return how many are left."""
    n_values = n_cells = 0
    occupied = at(matrix.occupied, which * WORDS_PER_COLUMN)
    for word in range(_n_words(schema, which)):
        bits, emptied = occupied[word], 0
        while bits:
            code, before = 64 * word + lowest_bit(bits), n_cells
            histogram = _histogram(schema, matrix, which, code)
            for i in range(node.n_present):
                c = node.present[i]
                values.classes[n_cells], values.counts[n_cells] = c, histogram[c]
                n_cells += histogram[c] > 0
            values.code[n_values], values.starts[n_values] = code, before
            n_values += n_cells > before
            emptied |= (bits & -bits) * (n_cells == before)
            bits &= bits - 1
        occupied[word] &= ~emptied
    values.starts[n_values] = n_cells
    return n_values
