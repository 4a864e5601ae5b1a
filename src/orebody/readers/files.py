"""From paths, patterns and streams to bytes, and from bytes to text."""

import codecs
import glob
import io
import mmap
import os
import sys
import weakref
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from orebody.data.arrays import Bytes
from orebody.data.errors import InputError, did_you_mean
from orebody.readers import limits
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

Content = bytes | bytearray | mmap.mmap

STANDARD_INPUT = "-"

_BLOCK_BYTES = 4_000_000
_MAPPED_BYTES = 500_000
_HEAD_BYTES = 8192
_GZIP_MARK = b"\x1f\x8b"


class _Mapped(mmap.mmap):
    """A file on disk, which can also be read without bringing its pages into the process."""

    descriptor: int

    @classmethod
    def of(cls, file: IO[bytes]) -> "_Mapped":
        mapped = cls(file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped.descriptor = os.dup(file.fileno())
        weakref.finalize(mapped, os.close, mapped.descriptor)
        return mapped


@dataclass(frozen=True)
class File:
    """A file's name as messages show it, and its content, unpacked if it was gzipped."""

    name: str
    content: Content

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    def copy_to(self, target: Bytes, begin: int) -> None:
        """Fill an array with the bytes from `begin` on."""
        if not (isinstance(self.content, _Mapped) and hasattr(os, "preadv")):
            target[:] = np.frombuffer(self.content, np.uint8, len(target), begin)
        elif os.preadv(self.content.descriptor, [target.data], begin) < len(target):
            raise InputError(f"{self.name} became shorter while it was being read.")

    def line_at(self, offset: int) -> int:
        """The number of the line that holds a byte."""
        return _count_lines(bytes(self.content[:offset]).decode("latin-1"))

    def decode(self, begin: int = 0, end: int | None = None) -> str:
        """Some whole lines of a file that `as_utf8` gave."""
        try:
            return str(memoryview(self.content)[begin:end], "utf-8")
        except UnicodeDecodeError as error:
            raise _undecodable(self.name, self.line_at(begin + error.start), error) from None

    def as_utf8(self, encoding: str | None) -> "File":
        """The file as UTF-8 with no byte-order mark. UTF-8 itself is checked as it is used."""
        content = self.content
        if encoding not in (None, "utf-8", "utf-8-sig"):
            limits.check_memory(f"Decoding {self.name}", 3 * len(content))
            try:
                content = str(content, encoding).encode()
            except UnicodeDecodeError as error:
                line = _count_lines(content[: error.start].decode(encoding, "replace"))
                raise _undecodable(self.name, line, error) from None
            except UnicodeError as error:
                raise InputError(f"{self.name} is not {encoding} text: {error}.") from None
        if content[:3] == codecs.BOM_UTF8:
            content = content[3:]
        if b"\0" in content[:_HEAD_BYTES]:
            raise InputError(
                f"{self.name} is a binary file, not text: line "
                f"{File(self.name, content).line_at(content.find(bytes(1)))} holds a zero byte. "
                'If it is text that was saved as Unicode on Windows, pass `encoding="utf-16"`.'
            )
        return replace(self, content=content)


FileSource = str | os.PathLike[str] | IO[Any] | File


def _count_lines(text: str) -> int:
    return 1 + text.count("\n") + text.count("\r") - text.count("\r\n")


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


def load(source: FileSource, resources: Resources) -> File:
    """A file's content. A plain file on disk is mapped, not copied."""
    if isinstance(source, File):
        return source
    name = _name_of(source)
    try:
        if source == STANDARD_INPUT:
            content = _drain(name, sys.stdin.buffer, resources)
        elif isinstance(source, str | os.PathLike):
            content = _map(name, Path(source), resources)
        else:
            content = _drain(name, source, resources)
        if content[:2] == _GZIP_MARK:
            content = _unzip(name, content, resources)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {name}.{_nearest_file(Path(name))}") from None
    except IsADirectoryError:
        raise InputError(f'{name} is a folder. Name a file, or several: "{name}/*.csv".') from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {name}: {getattr(error, 'strerror', '') or error}."
        ) from None
    if not content:
        raise InputError(f"{name} is empty.")
    return File(name, content)


def rereadable(source: Any, resources: Resources) -> Any:
    """A source that can be read twice: standard input and pipes are taken into memory."""
    files = files_of(source) or []
    if len(files) == 1 and not (isinstance(files[0], str) and Path(files[0]).is_file()):
        return load(files[0], resources)
    return source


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


def _map(name: str, path: Path, resources: Resources) -> Content:
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > _MAPPED_BYTES:
            return _Mapped.of(file)
        return _drain(name, file, resources)


def _unzip(name: str, content: Content, resources: Resources) -> Content:
    from isal import igzip, isal_zlib  # More than twice as fast as the standard library's.

    try:
        return _drain(name, igzip.open(io.BytesIO(content)), resources)
    except (OSError, EOFError, isal_zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.") from None


def _drain(name: str, stream: IO[Any], resources: Resources) -> Content:
    """All of a stream, in blocks, so that a line or a file without end is refused early."""
    content = bytearray()
    line_bytes = 0
    with Job(resources, f"Reading {name}") as job:
        while block := stream.read(_BLOCK_BYTES):
            block = block.encode() if isinstance(block, str) else block
            line_bytes = 0 if b"\n" in block or b"\r" in block else line_bytes + len(block)
            if line_bytes > limits.LINE_BYTES:
                raise limits.line_too_long(name, File(name, content).line_at(len(content)))
            # Its cells will take about as much again.
            limits.check_memory(f"Reading {name}", 2 * len(content))
            content += block
            job.advance(len(block))
    return content
