"""Plain text with one document to a line, in which quotes and commas mean nothing."""

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import Places, Reading
from orebody.readers.fields import Words
from orebody.readers.files import File
from orebody.readers.formats.typed_sheet import TypedSheet
from orebody.readers.options import Options
from orebody.readers.text.scan import Span, line_blocks, line_end, span_from
from orebody.readers.text.spans import packed_of
from orebody.runtime.resources import Resources


def open_documents(
    file: File, options: Options, resources: Resources, span: Span | None = None
) -> TypedSheet:
    """The documents of a file, or of a span of its `document_lines`."""
    numbered = {
        number: line
        for first_line, lines in line_blocks(file, resources, span or document_lines(file, options))
        for number, line in enumerate(lines, first_line)
        if line.strip()
    }
    words = Words(None, packed_of(numbered.values()))
    places = Places("line", np.fromiter(numbered, np.int64))
    reading = Reading(file.name, "text", "text", encoding=options.encoding, places=places)
    return TypedSheet(["text"], len(numbered), lambda _: words, reading, options)


def document_lines(file: File, options: Options) -> Span:
    """The lines from the first document on."""
    (begin, last, number), is_header = span_from(file, 1 + (options.skip or 0)), options.header
    while begin < last:
        end = line_end(file, begin)
        if file.decode(begin, end).strip():
            if not is_header:
                return Span(begin, last, number)
            is_header = False
        begin, number = end, number + 1
    raise InputError(f"{file.name} is empty.")
