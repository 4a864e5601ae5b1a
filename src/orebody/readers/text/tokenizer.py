"""The kernels that find the cells and rows of delimited text.

The text is looked at 64 bytes at a time, and only separators, quotes and line ends are visited.
Rows may have any number of cells. A quote opens a cell only at its start, so `12" pan` is plain
text; inside quotes, a doubled quote stands for one.
"""

from typing import NamedTuple

from orebody.data.arrays import Bytes, Ints
from orebody.runtime.kernel import kernel, step, subkernel
from orebody.runtime.machine import lowest_bit
from orebody.runtime.unsafe import PADDING, Pointer, first, load_word, matching_bytes, store_word

TAB, LINE_FEED, RETURN, SPACE, QUOTE = b'\t\n\r "'

WHOLE, OPEN_QUOTE, STRAY_QUOTE = range(3)
"""How a scan ends: at the end of the text, inside quotes, or at text after a closing quote."""

_LITERAL = 3
_HIGH_BITS = int.from_bytes(b"\x80" * 8, signed=True)
_NO_BREAK = tuple("\xa0".encode())


class Marks(NamedTuple):
    """Where the cells and rows of some text are.

    Cell c is `text[begins[c]:ends[c]]`. Row r has the cells from `starts[r]` to `starts[r + 1]`,
    of which the last that is not blank is number `filled[r]`, and `lines[r]` line ends before it.
    """

    begins: Ints
    ends: Ints
    starts: Ints
    filled: Ints
    lines: Ints


@step
def is_space(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB)


@step
def after_spaces(text: Pointer, position: int, end: int) -> int:
    while position < end and is_space(text[position]):
        position += 1
    return position


@step
def before_spaces(text: Pointer, begin: int, position: int) -> int:
    while position > begin and is_space(text[position - 1]):
        position -= 1
    return position


@step
def _is_blank(text: Pointer, begin: int, end: int) -> bool:
    """Whether a cell has only spaces, counting the no-break space of spreadsheets and web pages."""
    while begin < end:
        if is_space(text[begin]):
            begin += 1
        elif (text[begin] == _NO_BREAK[0]) & (text[begin + 1] == _NO_BREAK[1]):
            begin += 2
        else:
            return False
    return True


@step
def _ends_cell(byte: int, separator: int) -> bool:
    return (byte == separator) | (byte == LINE_FEED) | (byte == RETURN)


@step
def _refilled(text: Pointer, base: int, stops: int, separator: int, other: int) -> tuple[int, int]:
    """Move on until `stops` has a bit set, for a byte from `base` on that ends or quotes a cell."""
    while stops == 0:
        base += PADDING
        stops = matching_bytes(text, base, LINE_FEED) | matching_bytes(text, base, RETURN)
        stops |= matching_bytes(text, base, separator) | matching_bytes(text, base, other)
        stops |= matching_bytes(text, base, QUOTE)
    return base, stops


@subkernel
def _unquote(text: Pointer, opening: int, size: int, separator: int) -> tuple[int, int, int, int]:
    """Read a quoted cell, leaving its content from `opening + 1`, with doubled quotes made single.

    Returns the outcome, the end of the content, the byte that ends the cell, and the line ends
    inside it. Quotes around only the start of a cell, as in `"A" grade`, are text.
    """
    closing, doubled, lines, parted = opening + 1, False, 0, False
    while closing < size and (text[closing] != QUOTE or text[closing + 1] == QUOTE):
        byte = text[closing]
        doubled |= byte == QUOTE
        parted |= byte == separator
        lines += (byte == LINE_FEED) | ((byte == RETURN) & (text[closing + 1] != LINE_FEED))
        closing += 1 + (byte == QUOTE)
    if closing >= size:
        return OPEN_QUOTE, 0, 0, 0
    stop = closing + 1
    while separator != SPACE and text[stop] != separator and is_space(text[stop]):
        stop += 1
    if not _ends_cell(text[stop], separator) and text[stop] != TAB:
        return STRAY_QUOTE if parted or lines else _LITERAL, 0, 0, 0
    end = closing
    if doubled:
        end = source = opening + 1
        while source < closing:
            text[end] = text[source]
            source += 1 + (text[source] == QUOTE)
            end += 1
    return WHOLE, end, stop, lines


@kernel
def find_cells(buffer: Bytes, size: int, separator: int, marks: Marks) -> tuple[int, int, int, int]:
    """Mark the cells of `size` bytes that end in a line end. Blank rows are left out.

    A space as the separator stands for any run of spaces and tabs. Each array of `marks` has room
    for one more entry than there are separators and line ends. Returns the outcome, and the rows,
    bytes and line ends that came before the row at which the scan ended.
    """
    text, begins, ends = first(buffer), first(marks.begins), first(marks.ends)
    other = TAB if separator == SPACE else separator
    keeps_empty = separator != SPACE
    n_rows = n_cells = row_start = row_begin = row_line = line = begin = 0
    marks.starts[0] = 0
    base, stops = -PADDING, 0
    while begin < size:
        base, stops = _refilled(text, base, stops, separator, other)
        end = stop = base + lowest_bit(stops)
        stops &= stops - 1
        if text[stop] == QUOTE:
            if before_spaces(text, begin, stop) > begin:
                continue
            base, stops = _refilled(text, base, stops, separator, other)
            end = base + lowest_bit(stops)
            if text[end] == QUOTE and _ends_cell(text[end + 1], separator):  # The usual case.
                base, stops = _refilled(text, base, stops & (stops - 1), separator, other)
                begin, stop, stops = stop + 1, end + 1, stops & (stops - 1)
            else:
                outcome, end, after, inner_lines = _unquote(text, stop, size, separator)
                if outcome == _LITERAL:
                    continue
                if outcome != WHOLE:
                    return outcome, n_rows, row_begin, row_line
                begin, stop, line = stop + 1, after, line + inner_lines
                base, stops = after + 1 - PADDING, 0
        begins[n_cells], ends[n_cells] = begin, end
        n_cells += keeps_empty | (end > begin)
        begin = stop + 1
        if (text[stop] == separator) | (text[stop] == other):
            continue
        last = n_cells
        while last > row_start and _is_blank(text, begins[last - 1], ends[last - 1]):
            last -= 1
        if last > row_start:
            marks.filled[n_rows], marks.lines[n_rows] = last - row_start, row_line
            n_rows += 1
            marks.starts[n_rows] = row_start = n_cells
        line += (text[stop] == LINE_FEED) | (text[begin] != LINE_FEED)
        n_cells, row_begin, row_line = row_start, begin, line
    return WHOLE, n_rows, size, line


@kernel
def copy_non_ascii(buffer: Bytes, size: int, out: Bytes) -> int:
    """Copy all that decides whether text is valid UTF-8, and return its length.

    That is each run of 64 bytes that is not all ASCII, and the run after it.
    """
    text, kept, n_kept, follows = first(buffer), first(out), 0, False
    for base in range(0, size + 1, PADDING):
        bits = 0
        for offset in range(0, PADDING, 8):
            bits |= load_word(text, base + offset)
        if follows or bits & _HIGH_BITS:
            for offset in range(0, PADDING, 8):
                store_word(kept, n_kept + offset, load_word(text, base + offset))
            n_kept += PADDING
        follows = bits & _HIGH_BITS != 0
    return n_kept
