"""Writing baskets as shards, each with its own items, and giving them one vocabulary."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from orebody.data.baskets import Baskets
from orebody.data.reading import Reading
from orebody.data.rows import Rows
from orebody.data.shards import Shards, StoredRows, store_rows
from orebody.data.stored import ArrayWriter
from orebody.data.stored_table import StoredLabels
from orebody.readers.assemble import count_empty, itemised, summarised
from orebody.readers.cells import Cells
from orebody.readers.room import Room
from orebody.readers.stored.labels import Vocabularies, recodes

_ITEMS = "items"


class Written(NamedTuple):
    """Some baskets, and the items that their codes stand for."""

    shards: list[StoredRows]
    items: StoredLabels
    n_empty: int


def write(items: Sequence[Any], rows: Rows, folder: str, most: int | None = None) -> Written:
    """Write rows as one shard, or as several of about the `most` entries and rows."""
    cuts = [0, rows.n_rows]
    if most:
        sizes = rows.starts + np.arange(len(rows.starts))
        cuts[1:1] = sorted(set(np.searchsorted(sizes, range(most, sizes[-1], most)).tolist()))
    with ArrayWriter(folder) as file:
        parts = (Rows(rows.starts[a : b + 1], rows.codes) for a, b in pairwise(cuts))
        shards = [store_rows(part, len(items), file) for part in parts]
        return Written(shards, StoredLabels.of(np.array(items, object), file), count_empty(rows))


def numbered(written: Written, vocabularies: Vocabularies) -> Written:
    """Shards whose `recode` has the numbers of their items."""
    numbers = vocabularies.add(_ITEMS, written.items, "The distinct items")
    return written._replace(shards=[shard._replace(recode=numbers) for shard in written.shards])


def with_one_vocabulary(
    parts: Sequence[Written], vocabularies: Vocabularies, room: Room
) -> tuple[list[Any], list[StoredRows]]:
    """All the items, and the shards of numbered parts with their final codes."""
    items, positions = vocabularies.pop(_ITEMS)
    shards = [shard for part in parts for shard in part.shards]
    with ArrayWriter(room.kept.path) as file:
        written = recodes([shard.recode for shard in shards if shard.recode], positions, file)
    return items, [shard._replace(recode=own) for shard, own in zip(shards, written, strict=True)]


def stored_baskets(
    items: Sequence[Any], shards: Sequence[StoredRows], n_empty: int, reading: Reading, room: Room
) -> Baskets:
    rows = Shards(tuple(shard for shard in shards if shard.n_rows) or (shards[0],), room.kept)
    return Baskets(tuple(items), rows, summarised(reading, items, rows.n_rows, n_empty))


def baskets_of_runs(
    runs: Iterable[Cells], reading: Reading, missing: Sequence[str] | None, room: Room
) -> Baskets:
    """The baskets of cells that come one run after another."""
    with Vocabularies(room) as vocabularies:
        parts = []
        for cells in runs:
            written = write(*itemised(cells, missing), room.kept.path, room.piece_bytes // 2)
            parts.append(numbered(written, vocabularies))
            del cells
    items, shards = with_one_vocabulary(parts, vocabularies, room)
    return stored_baskets(items, shards, sum(part.n_empty for part in parts), reading, room)
