"""`read_baskets`: from any source to `Baskets`."""

from collections.abc import Iterable
from typing import Any

from orebody.data.baskets import Baskets
from orebody.data.errors import InputError
from orebody.data.reading import Reading
from orebody.readers.assemble import assemble
from orebody.readers.cells import Cells, starts_of
from orebody.readers.files import files_of, load
from orebody.readers.matrices import is_matrix, onehot_cells
from orebody.readers.objects import cells_from_objects
from orebody.readers.options import Options
from orebody.readers.text.scan import Block, scan
from orebody.readers.text.separator import find_separator, head_end
from orebody.readers.text.spans import merge
from orebody.runtime.resources import Resources


def read_baskets(
    source: Any, *, threads: int | None = None, progress: bool | None = None, **given: Any
) -> Baskets:
    """Read baskets from a file, an iterable of iterables, or a matrix."""
    if isinstance(source, Baskets) and all(value is None for value in given.values()):
        return source
    options, resources = Options.checked(**given), Resources(threads, progress=progress)
    options.allow_only(["layout", "sep", "encoding", "missing", "names"], "this source")
    if files := files_of(source):
        file = load(files[0], resources).as_utf8(options.encoding)
        separator = options.sep or find_separator(file, 0, head_end(file, 0)) or ","
        found = scan(file, separator, Block.cells, resources)
        if not len(found.lines):
            raise InputError(f"{file.name} is empty.")
        codes, distinct = merge(found.harvests)
        cells = Cells(starts_of(found.widths), codes, distinct.decode())
        return assemble(cells, Reading(file.name, separator=separator), options.missing)
    if is_matrix(source):
        return assemble(onehot_cells(source, options), Reading("the array", "onehot"))
    if isinstance(source, Iterable):
        return assemble(cells_from_objects(source, resources), Reading("the lists"))
    raise InputError(f"Cannot read baskets from a {type(source).__name__}.")
