"""From paths, patterns and streams to bytes, and from bytes to text."""

import codecs
import glob
import io
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from orebody.data.arrays import Bytes
from orebody.data.errors import InputError, ScratchError, did_you_mean
from orebody.readers import limits
from orebody.readers.contents import Content, OnDisk, Spool, count_line_ends
from orebody.readers.room import Room
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

STANDARD_INPUT = "-"

_BLOCK_BYTES = 1_000_000
_HELD_BYTES = 500_000
_HEAD_BYTES = 8192
_GZIP_MARK = b"\x1f\x8b"


@dataclass(frozen=True)
class File:
    """A file's name as messages show it, and its content, unpacked if it was gzipped.

    If it has a `room`, whatever it is rewritten as goes there when it is large.
    """

    name: str
    content: Content
    room: Room | None = None

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def copy_to(self, target: Bytes, begin: int) -> None:
        """Fill an array with the bytes from `begin` on."""
        if isinstance(self.content, OnDisk):
            self.content.copy_to(target, begin)
        else:
            target[:] = np.frombuffer(self.content, np.uint8, len(target), begin)

    def read(self, begin: int, end: int) -> Bytes:
        """A copy of some bytes."""
        copy = np.empty(max(min(end, len(self.content)) - begin, 0), np.uint8)
        self.copy_to(copy, begin)
        return copy

    def blocks(self, begin: int = 0, end: int | None = None) -> Iterator[bytes]:
        end = len(self.content) if end is None else end
        for start in range(begin, end, _BLOCK_BYTES):
            yield self.read(start, min(start + _BLOCK_BYTES, end)).tobytes()

    def open(self) -> IO[bytes]:
        content = self.content
        return content.path.open("rb") if isinstance(content, OnDisk) else io.BytesIO(content)

    def rewritten(self, blocks: Iterable[bytes]) -> "File":
        """The file with other content."""
        with Spool(self.name, self.room) as spool:
            for block in blocks:
                spool.add(block)
            return replace(self, content=spool.content())

    def line_at(self, offset: int) -> int:
        """The number of the line that holds a byte."""
        return _count_lines(self.blocks(0, offset))

    def decode(self, begin: int = 0, end: int | None = None) -> str:
        """Some whole lines of a file that `as_utf8` gave."""
        try:
            return str(self.read(begin, len(self.content) if end is None else end).data, "utf-8")
        except UnicodeDecodeError as error:
            raise _undecodable(self.name, self.line_at(begin + error.start), error) from None

    def as_utf8(self, encoding: str | None) -> "File":
        """The file as UTF-8 with no byte-order mark. UTF-8 itself is checked as it is used."""
        file = self
        if encoding not in (None, "utf-8", "utf-8-sig"):
            file = self.rewritten(_transcoded(self, encoding))
        if file.content[:3] == codecs.BOM_UTF8:
            whole = file.content
            rest = replace(whole, n_skipped=3) if isinstance(whole, OnDisk) else whole[3:]
            file = replace(file, content=rest)
        if (zero := file.content[:_HEAD_BYTES].find(0)) >= 0:
            raise InputError(
                f"{self.name} is a binary file, not text: line "
                f"{file.line_at(zero)} holds a zero byte. "
                'If it is text that was saved as Unicode on Windows, pass `encoding="utf-16"`.'
            )
        return file


FileSource = str | os.PathLike[str] | IO[Any] | File


def _count_lines(blocks: Iterable[bytes]) -> int:
    n_lines, last = 1, b""
    for block in filter(None, blocks):
        n_lines += count_line_ends(np.frombuffer(block, np.uint8)) - (last + block[:1] == b"\r\n")
        last = block[-1:]
    return n_lines


def _transcoded(file: File, encoding: str) -> Iterator[bytes]:
    """A file's text as blocks of UTF-8."""
    if encoding in ("utf-16", "utf-32"):
        marks = ("\N{BYTE ORDER MARK}".encode(encoding + order) for order in ("-le", "-be"))
        encoding += "" if file.content[:4].startswith(tuple(marks)) else "-le"
    decoder, done = codecs.getincrementaldecoder(encoding)(), 0
    for block in file.blocks():
        done += len(block)
        try:
            yield decoder.decode(block, done == len(file.content)).encode()
        except UnicodeDecodeError as error:
            before = file.blocks(0, done - len(error.object) + error.start)
            line = _count_lines(map(str.encode, codecs.iterdecode(before, encoding, "replace")))
            raise _undecodable(file.name, line, error) from None
        except UnicodeError as error:
            raise InputError(f"{file.name} is not {encoding} text: {error}.") from None


def _undecodable(name: str, line: int, error: UnicodeDecodeError) -> InputError:
    expected = "text in that encoding" if error.encoding == "charmap" else error.encoding.upper()
    return InputError(
        f"Line {line} of {name} is not {expected} (byte 0x{error.object[error.start]:02X}). "
        'Give the file\'s encoding, such as `encoding="cp1252"` for most Windows exports. '
        "If it is a binary file, it is not of a kind that Orebody reads."
    )


def files_of(source: object) -> list[FileSource] | None:
    """The files that a source names, or None if it is data in memory."""
    if isinstance(source, io.IOBase | File):
        return [source]  # type: ignore[list-item]
    if isinstance(source, str | os.PathLike):
        return _expand(source)
    if not isinstance(source, list | tuple) or not source:
        return None
    if not all(isinstance(path, str | os.PathLike) for path in source):
        return None
    if isinstance(source[0], str) and not (Path(source[0]).suffix or os.path.lexists(source[0])):
        raise InputError(
            f"A list of strings is a list of files, and there is no file {source[0][:60]!r}. "
            'Baskets are a list of lists, such as [["tea", "milk"], ["tea"]].'
        )
    return [path for pattern in source for path in _expand(pattern)]


def _expand(path: str | os.PathLike[str]) -> list[FileSource]:
    """The matches of a pattern in order. A name such as `a[1].csv` is first tried as it is."""
    name = os.path.expanduser(path)  # noqa: PTH111 - Path would rewrite "./-" and "".
    if os.path.lexists(name) or not set(name) & set("*?["):
        return [name]
    matches = sorted(filter(os.path.isfile, glob.glob(name, recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"No file matches {path}.")
    return [*matches]


def load(source: FileSource, resources: Resources, room: Room | None = None) -> File:
    """A file's content. A plain file on disk stays there, unless it is small."""
    if isinstance(source, File):
        return replace(source, room=room)
    file = File(name := _name_of(source), b"", room)
    try:
        if source == STANDARD_INPUT:
            file = _drain(file, sys.stdin.buffer, resources)
        elif isinstance(source, str | os.PathLike):
            file = _find(file, Path(source), resources)
        else:
            file = _drain(file, source, resources)
        if file.content[:2] == _GZIP_MARK:
            file = _unzip(file, resources)
    except (InputError, ScratchError):
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {name}.{_nearest_file(Path(name))}") from None
    except IsADirectoryError:
        raise InputError(f'{name} is a folder. Name a file, or several: "{name}/*.csv".') from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {name}: {getattr(error, 'strerror', '') or error}."
        ) from None
    if not file.content:
        raise InputError(f"{name} is empty.")
    return file


def rereadable(source: Any, room: Room) -> Any:
    """A source that can be read twice: standard input and pipes are taken into a room."""
    files = files_of(source) or []
    return (
        load(files[0], room.resources, room)
        if len(files) == 1 and not size_on_disk(files[0])
        else source
    )


def size_on_disk(source: FileSource) -> int:
    """The size of a plain file, and 0 for anything else, which may not be read twice."""
    is_named = isinstance(source, str) and source != STANDARD_INPUT
    return Path(str(source)).stat().st_size if is_named and os.path.isfile(str(source)) else 0  # noqa: PTH113


def _name_of(source: FileSource) -> str:
    if source == STANDARD_INPUT:
        return "standard input"
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "the stream"


def _nearest_file(path: Path) -> str:
    try:
        return did_you_mean(path.name, (sibling.name for sibling in path.parent.iterdir()))
    except OSError:
        return ""


def _find(file: File, path: Path, resources: Resources) -> File:
    with path.open("rb") as stream:
        if (status := os.fstat(stream.fileno())).st_size > _HELD_BYTES:
            return replace(file, content=OnDisk(path.absolute(), status))
        return _drain(file, stream, resources)


def _unzip(file: File, resources: Resources) -> File:
    from isal import igzip, isal_zlib  # More than twice as fast as the standard library's.

    try:
        with file.open() as raw:
            return _drain(file, igzip.open(raw), resources)
    except ScratchError:
        raise
    except (OSError, EOFError, isal_zlib.error) as error:
        raise InputError(f"{file.name} is a damaged gzip file: {error}.") from None


def _drain(file: File, stream: IO[Any], resources: Resources) -> File:
    """All of a stream, in blocks, so that a line without end is refused early."""
    line_bytes = 0
    with (
        Job(resources, f"Reading {file.name}") as job,
        Spool(file.name, file.room) as spool,
    ):
        while block := stream.read(_BLOCK_BYTES):
            block = block.encode() if isinstance(block, str) else block
            line_bytes = 0 if b"\n" in block or b"\r" in block else line_bytes + len(block)
            if line_bytes > limits.LINE_BYTES:
                file = replace(file, content=spool.content())
                raise limits.line_too_long(file.name, file.line_at(len(file.content)))
            spool.add(block)
            job.advance(len(block))
        return replace(file, content=spool.content())
