"""Plain text with one document to a line, in which quotes and commas mean nothing."""

import numpy as np

from orebody.data.errors import InputError
from orebody.data.reading import Places, Reading
from orebody.readers.fields import Words
from orebody.readers.files import File
from orebody.readers.formats.memory import TypedSheet
from orebody.readers.options import Options
from orebody.readers.text.scan import line_blocks
from orebody.readers.text.spans import packed_of
from orebody.runtime.resources import Resources


def open_documents(file: File, options: Options, resources: Resources) -> TypedSheet:
    skipped = options.skip or 0
    numbered = {
        number: line
        for first_line, lines in line_blocks(file, resources)
        for number, line in enumerate(lines, first_line)
        if number > skipped and line.strip()
    }
    if options.header and numbered:
        del numbered[min(numbered)]
    if not numbered:
        raise InputError(f"{file.name} is empty.")
    words = Words(None, packed_of(numbered.values()))
    places = Places("line", np.fromiter(numbered, np.int64))
    reading = Reading(file.name, "text", "text", encoding=options.encoding, places=places)
    return TypedSheet(["text"], len(numbered), lambda _: words, reading, options)
