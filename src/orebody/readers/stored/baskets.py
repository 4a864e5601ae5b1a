"""From a source to baskets in shards, by the same steps as in memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from orebody.data.baskets import Baskets
from orebody.readers.assemble import itemised
from orebody.readers.cells import Cells, grouped
from orebody.readers.layouts import build
from orebody.readers.layouts.guess import layout_of
from orebody.readers.layouts.keys import NO_ID, ids_of
from orebody.readers.layouts.plan import plan_for
from orebody.readers.stored import shards
from orebody.readers.stored.gathering import Gatherer, apply_where
from orebody.readers.stored.ids import StoredIds, count_repeats, find_repeats, new_seed, store_ids
from orebody.readers.stored.joining import first_ids, joined_rows
from orebody.readers.stored.labels import Vocabularies
from orebody.readers.stored.layouts import making_of, pieces_of_lines
from orebody.readers.stored.pieces import Part

_ROW_WEIGHT = 4
"""Joining takes as much for a row as for so many entries."""

_ID_BYTES = 160


class _Writer(NamedTuple):
    """Writes a piece's baskets to a folder, and their ids to a passing one."""

    keys: Sequence[str]
    no_items: Sequence[str] | None
    seed: int
    folder: str
    passing: str

    def write(
        self, make: Callable[[Part], Cells], part: Part
    ) -> tuple[shards.Written, StoredIds | None]:
        cells, groups = make(part), part.groups
        if groups is None:
            return shards.write(*itemised(cells, self.no_items), self.folder), None
        items, rows = itemised(grouped(cells, groups.baskets, len(groups.firsts)), self.no_items)
        texts = [ids_of(part.frame, name, groups) for name in self.keys]
        ids = store_ids(texts, np.diff(rows.starts) + _ROW_WEIGHT, self.seed, self.passing)
        return shards.write(items, rows, self.folder), ids


def baskets_in_pieces(gatherer: Gatherer, keep_ids: bool) -> Baskets:
    """The first file decides the layout of all."""
    sheet, options, room, job = gatherer.first, gatherer.options, gatherer.room, gatherer.job
    plan = plan_for(sheet, layout_of(sheet, options), options)
    if plan.layout == "lines":
        pieces = pieces_of_lines(gatherer, plan)
    else:
        wanted, every_column = [*plan.keys, *plan.items], plan.layout in build.BY_COLUMN
        pieces = gatherer.columns(plan.heading, wanted, plan.layout != "table", every_column)
    apply_where(pieces, options.where, plan.heading.names)
    pieces.steps = pieces.steps._replace(keys=plan.keys)
    making = making_of(pieces, sheet, plan, gatherer)
    no_items = build.no_items(plan, options, room.resources)
    writer = _Writer(plan.keys, no_items, new_seed(), room.kept.path, room.passing)
    works = {index: partial(writer.write, make) for index, make in enumerate(making.makers)}
    with Vocabularies(room) as vocabularies:
        outcomes = pieces.map(
            "Making baskets", works, lambda _, own: (shards.numbered(own[0], vocabularies), own[1])
        )
    written, ids = zip(*outcomes, strict=True)
    reading, kept = pieces.whole_reading, {}
    items, rows = shards.with_one_vocabulary(written, vocabularies, room)
    n_empty = sum(own.n_empty for own in written)
    if plan.keys:
        found = find_repeats(ids, room, job, room.piece_bytes // 2)
        n_baskets = sum(shard.n_rows for shard in rows) - count_repeats(found)
        if n_baskets == pieces.n_rows:
            n_without = pieces.n_left_out(NO_ID)
            build.refuse_merged_ids(sheet, plan, reading.source, n_baskets, n_without)
        if keep_ids:
            need = _ID_BYTES * n_baskets * len(plan.keys)
            room.require(need, "The baskets' ids", "Read fewer baskets at a time")
            kept = {name: first_ids(ids, found, at) for at, name in enumerate(plan.keys)}
        if count_repeats(found):
            rows, n_empty = joined_rows(rows, ids, found, len(items), room, job)
    reading = build.described(reading, plan, pieces.n_rows, making.notes, making.unused)
    return replace(shards.stored_baskets(items, rows, n_empty, reading, room), ids=kept)
