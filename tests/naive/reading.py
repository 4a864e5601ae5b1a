"""Plain views of what the readers give, and a tokenizer that goes one character at a time."""

import re
from itertools import pairwise

import numpy as np


def contents(baskets):
    """Each basket as a sorted list of its items."""
    codes = baskets.rows.codes.tolist()
    bounds = pairwise(baskets.rows.starts.tolist())
    return [sorted(baskets.items[code] for code in codes[begin:end]) for begin, end in bounds]


def values(table, name):
    """A column as Python values, with None where one is missing."""
    column = table.column(name).dense(len(table))
    if column.kind == "category":
        return [None if code < 0 else column.labels.tolist()[code] for code in column.values]
    dtype = {"date": "M8[D]", "timestamp": "M8[us]"}.get(column.kind)
    cells = np.asarray(column.values).view(dtype) if dtype else column.values
    convert = bool if column.kind == "boolean" else lambda value: value
    pairs = zip(cells.tolist(), column.is_missing(), strict=True)
    return [None if missing else convert(value) for value, missing in pairs]


def columns(table):
    return {name: values(table, name) for name in table.columns}


def said(read):
    return "\n".join(read.reading.describe())


class BrokenQuoteError(Exception):
    """Carries the line of the row that cannot be finished."""


def tokenize(text, separator):
    """The line and cells of each row that is not blank."""
    marks = " \t" if separator == " " else separator
    spaces = "".join(space for space in " \t" if space != separator)
    rows, cells, position, row_begin = [], [], 0, 0
    text += "\n"
    while position < len(text):
        line = 1 + len(re.findall("\r\n|\r|\n", text[:row_begin]))
        end = position
        while text[end] not in marks + "\r\n":
            end += 1
        cell, is_quoted = text[position:end], False
        if cell.lstrip(" \t").startswith('"'):
            quoted = re.compile(r'[ \t]*"((?:[^"]|"")*+)"').match(text, position)
            if not quoted:
                raise BrokenQuoteError(line)
            after = len(text) - len(text[quoted.end() :].lstrip(spaces * (separator != " ")))
            if text[after] in marks + "\r\n":
                cell, end, is_quoted = quoted[1].replace('""', '"'), after, True
            elif set(quoted[1]) & set(separator + "\r\n"):
                raise BrokenQuoteError(line)
        if cell or separator != " " or (is_quoted and cell):
            cells.append(cell)
        position = end + 1 + (text[end : end + 2] == "\r\n")
        if text[end] in "\r\n":
            if any(cell.strip(" \t") for cell in cells):
                rows.append((line, cells))
            cells, row_begin = [], position
    return rows
