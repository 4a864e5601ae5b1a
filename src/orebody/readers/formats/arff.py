"""Weka's ARFF. Its data, dense or sparse, is rewritten as CSV line for line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from orebody.data.errors import InputError
from orebody.data.reading import Places, Reading, quoted
from orebody.readers import limits
from orebody.readers.files import File
from orebody.readers.formats.delimited import TextSheet
from orebody.readers.frame import Frame
from orebody.readers.heading import Heading, renamed
from orebody.readers.options import Options
from orebody.readers.text.scan import line_blocks
from orebody.readers.values.marks import FLAGS
from orebody.runtime.resources import Resources

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"\s*+({_QUOTED}|[^,%'\"][^,%]*+|)\s*+(,|%.*|$)")
_ENTRY = re.compile(rf"\s*+(\d{{1,9}})\s++({_QUOTED}|[^,}}]*+)\s*+[,}}]")
_NOMINAL = re.compile(rf"""\{{((?:{_QUOTED}|[^}}'"]|(?<=\w)')*+)\}}""")
_NEEDS_REWRITING = re.compile(r"""['"%{]""")
_ESCAPE = re.compile(r"\\(.)")
_SPACES = dict.fromkeys("nrt", " ")
_NUMBER_TYPES = ("numeric", "real", "integer")
_CELLS_A_BLOCK = 100_000


class _Attribute(NamedTuple):
    """A column. `values` are those of a nominal one; `zero` is what a sparse row leaves out."""

    name: str
    type: str
    values: list[str]

    @property
    def zero(self) -> str:
        return self.values[0] if self.values else "0" * (self.type in _NUMBER_TYPES)

    @property
    def is_flag(self) -> bool:
        return bool(self.values) and all(
            value.casefold() in FLAGS or value == "?" for value in self.values
        )


@dataclass(frozen=True)
class ArffSheet(TextSheet):
    """Text whose cells must be what its attributes declare."""

    attributes: Sequence[_Attribute] = ()

    @property
    def labelled(self) -> tuple[int, ...]:
        kinds = enumerate(attribute.type for attribute in self.attributes)
        return tuple(position for position, kind in kinds if kind in ("nominal", "string"))

    def heading(self) -> Heading:
        names = renamed([column.name for column in self.attributes], self.options, self.file.name)
        return Heading(names, first_line=self.first_line, body=self.head.rows)

    def frame(self, heading: Heading, wanted: Sequence[str], as_labels: bool) -> Frame:
        frame = super().frame(heading, wanted, as_labels)
        attribute_of = dict(zip(heading.names, self.attributes, strict=True))
        for name in wanted:
            attribute, text = attribute_of[name], frame.text(name)
            if attribute.type in _NUMBER_TYPES:
                text.numbers(insist=True)
            elif attribute.values:
                known = {*attribute.values, *frame.conventions.marks.anywhere}
                for position, value in enumerate(text.words.texts.each()):
                    if value not in known:
                        raise text.misfit(position, "among the values that it declares")
        return frame


def open_arff(file: File, options: Options, resources: Resources) -> TextSheet:
    options.refuse(["sep", "header", "skip", "sheet"], "an ARFF file")
    blocks = line_blocks(file, resources)
    lines = chain.from_iterable(enumerate(lines, first) for first, lines in blocks)
    attributes, data_line = _declarations(file.name, lines)
    names = tuple(attribute.name for attribute in attributes)
    reading = Reading(file.name, _layout(attributes), "ARFF", places=Places("line"))
    text = file.rewritten(chain([b"\n" * data_line], _csv_blocks(file.name, lines, attributes)))
    options = replace(options, missing=("", "?", *(options.missing or ())))
    return ArffSheet(
        text, ",", reading, options, resources, data_line + 1, names, attributes=attributes
    )


def _invalid(name: str, number: int, error: ValueError) -> InputError:
    return InputError(f"Line {number} of {name} is not valid ARFF: {error}.")


def _declarations(name: str, lines: Iterator[tuple[int, str]]) -> tuple[list[_Attribute], int]:
    """The attributes, and the number of the line that says @data."""
    attributes = list[_Attribute]()
    for number, line in lines:
        line = line.strip()
        if line[:5].lower() == "@data":
            if attributes:
                return attributes, number
            break
        if line and line[0] != "%" and line[:9].lower() != "@relation":
            try:
                attributes.append(_attribute(line))
            except ValueError as error:
                raise _invalid(name, number, error) from None
            limits.check_columns(name, len(attributes))
    raise InputError(f"{name} is not valid ARFF: it lacks @attribute lines or @data.")


def _csv_blocks(
    name: str, lines: Iterator[tuple[int, str]], attributes: list[_Attribute]
) -> Iterator[bytes]:
    while block := list(islice(lines, 1 + _CELLS_A_BLOCK // (len(attributes) + 10))):
        rows = []
        for number, line in block:
            try:
                rows.append(_as_csv(line.strip(), attributes))
            except ValueError as error:
                raise _invalid(name, number, error) from None
        yield "\n".join([*rows, ""]).encode()


def _layout(attributes: list[_Attribute]) -> str:
    """One-hot if most columns are flags, a table if some have other labels, and else in doubt."""
    flags = sum(attribute.is_flag for attribute in attributes)
    if any(attribute.type in _NUMBER_TYPES for attribute in attributes):
        return "table" if any(attribute.values for attribute in attributes) else ""
    return "onehot" if 2 * flags > len(attributes) else "table"


def _attribute(line: str) -> _Attribute:
    if not (parts := _ATTRIBUTE.fullmatch(line)):
        raise ValueError(f"{quoted(line)} is no @attribute")
    name, kind = _unquoted(parts[1]), parts[2].split()[0].lower()
    if nominal := _NOMINAL.match(parts[2]):
        return _Attribute(name, "nominal", [value.strip() for value in _values(nominal[1])])
    if not kind.startswith((*_NUMBER_TYPES, "string", "date")):
        raise ValueError(f"the type {quoted(kind)} is not supported")
    return _Attribute(name, kind.split("%")[0].split("[")[0], [])


def _unquoted(value: str) -> str:
    if value[:1] not in ("'", '"'):
        return value.strip()
    return _ESCAPE.sub(lambda escape: _SPACES.get(escape[1], escape[1]), value[1:-1])


def _values(line: str) -> list[str]:
    values, position = [], 0
    while found := _VALUE.match(line, position):
        values.append(_unquoted(found[1]))
        if found[2] != ",":
            return values
        position = found.end()
    raise ValueError("a quote is not closed, or has text after it")


def _sparse_values(line: str, attributes: list[_Attribute]) -> list[str]:
    values, position = [attribute.zero for attribute in attributes], 1
    while entry := _ENTRY.match(line, position):
        if int(entry[1]) >= len(values):
            raise ValueError(f"there is no attribute number {entry[1]}")
        values[int(entry[1])], position = _unquoted(entry[2]), entry.end()
    if (line[position - 1] + line[position:].split("%")[0]).replace(" ", "") not in ("}", "{}"):
        raise ValueError("a sparse row is {index value, ...}, with nothing after it")
    return values


def _as_csv(line: str, attributes: list[_Attribute]) -> str:
    if not _NEEDS_REWRITING.search(line):
        return line
    if line[0] == "%":
        return ""
    values = _sparse_values(line, attributes) if line[0] == "{" else _values(line)
    return ",".join(
        '"' + value.replace('"', '""') + '"' if "," in value or '"' in value else value or "?"
        for value in values
    )
