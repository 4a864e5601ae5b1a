"""SPMF's transaction files: FIMI, with comments and the items' names on lines of their own."""

import re
from functools import partial

from orebody.data.errors import InputError
from orebody.data.reading import Places, Reading
from orebody.readers.files import File
from orebody.readers.formats.delimited import TextSheet
from orebody.readers.options import Options
from orebody.readers.text.scan import block_bounds
from orebody.runtime.resources import Resources

_REMARK = re.compile(rb"(?<![^\r\n])[@#%][^\r\n]*+")
_NUMBERS = re.compile(rb"[\d\s]*")
_ITEM = re.compile(r"@ITEM=(-?\d+)=(.*)")
_HEAD_BYTES = 32_000
_OTHER_KINDS = {
    "sequences": re.compile(rb"(?:\s*+(?:(?:\d+ +)++-1 +)++-2)++\s*"),
    "utilities": re.compile(rb"(?:\s*+\d+(?: \d+)*+:\d+:\d+(?: \d+)*+)++\s*"),
}


def is_spmf(file: File, options: Options) -> bool:
    """Whether a file is numbers among remarks. SPMF's files of other kinds are refused."""
    head = bytes(file.content[:_HEAD_BYTES])
    if options.sep or not (head[:1].isdigit() or head.lstrip()[:1] in (b"@", b"#", b"%")):
        return False
    data, n_remarks = _REMARK.subn(b"", head) if any(mark in head for mark in b"@#%") else (head, 0)
    if len(head) == _HEAD_BYTES:
        data = data[: data.rfind(b"\n") + 1]
    is_spaced = b" " in data
    for kind, pattern in _OTHER_KINDS.items():
        if options.layout is None and is_spaced and pattern.fullmatch(data):
            raise InputError(
                f"{file.name} holds SPMF {kind}, not baskets. To take every number on a line as "
                'an item, pass `layout="lines"`, and leave marks out with `missing=`.'
            )
    has_data = bool(data.strip()) or head.startswith((b"@CONVERTED", b"@ITEM"))
    return n_remarks > 0 and has_data and bool(_NUMBERS.fullmatch(data))


def open_spmf(file: File, options: Options, resources: Resources) -> TextSheet:
    options.refuse(["header", "skip", "sheet"], "an SPMF file")
    names = {}

    def take_name(begin: int, remark: re.Match[bytes]) -> bytes:
        if item := _ITEM.fullmatch(file.decode(begin + remark.start(), begin + remark.end())):
            names[item[1]] = item[2]
        return b""

    text = file.rewritten(
        _REMARK.sub(partial(take_name, begin), file.read(begin, end).tobytes())
        for begin, end in block_bounds(file, resources, None)
    )
    reading = Reading(file.name, "lines", "SPMF", places=Places("line"))
    return TextSheet(text, " ", reading, options, resources, relabel=names)
