"""Settling, for each layout, what only the whole of a source can tell."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from orebody.data.stored_table import TableShard
from orebody.readers import sources
from orebody.readers.asked import Asked
from orebody.readers.cells import Cells, side_by_side
from orebody.readers.formats.checks import ABOVE
from orebody.readers.frame import Sheet
from orebody.readers.layouts import build, lines
from orebody.readers.layouts.columns import Cuts
from orebody.readers.layouts.keys import NO_ID, ids_of
from orebody.readers.layouts.onehot import Amounts, Roles, roles_of
from orebody.readers.layouts.plan import Plan, plan_for
from orebody.readers.stored.gathering import Gatherer
from orebody.readers.stored.ids import StoredIds, count_repeats, find_repeats, new_seed, store_ids
from orebody.readers.stored.pieces import Ask, Part, Pieces
from orebody.readers.stored.ranks import stored_ranges
from orebody.readers.stored.table import stored_table
from orebody.readers.text.spans import Packed
from orebody.runtime.spread import spread


class Making(NamedTuple):
    """What makes each piece's cells, notes on that, and the columns that give no items."""

    makers: Sequence[Callable[[Part], Cells]]
    notes: Sequence[str] = ()
    unused: Collection[str] = ()


def pieces_of_lines(gatherer: Gatherer, plan: Plan) -> Pieces:
    """The lines of all the files, each of which has its own heading."""
    options, plans = gatherer.options, dict[int, Plan]()
    notes = dict[int, list[str]]()

    def ask_of(sheet: Sheet) -> Ask:
        own, file = plan_for(sheet, "lines", options) if notes else plan, len(notes)
        notes[file] = list(own.notes)
        if own.lead or own.odd_top:
            plans[file] = own
        wanted = sources.needed_columns(own.keys, own.heading, options)
        return Ask(own.heading, dict(zip(wanted, wanted, strict=True)), own.items)

    pieces = gatherer.pieces(ask_of)
    for file, own in plans.items():
        if own.lead:
            ask = Ask(own.heading, {own.lead: own.lead}, own.items)
            _check_lead(pieces.of_file(file, ask, [own.lead]), own)
        if own.odd_top:
            notes[file][:0] = _settle_odd_top(pieces, file, own)
    pieces.notes = notes
    return pieces


def _check_lead(pieces: Pieces, plan: Plan) -> None:
    work = partial(_lead_ids, plan, new_seed(), pieces.room.passing)
    ids = pieces.map("Reading ids", work)
    if not all(ids) or pieces.n_left_out(NO_ID) or _has_repeats(ids, pieces):
        raise build.repeated_lead(pieces.files[0], plan)


def _lead_ids(plan: Plan, seed: int, folder: str, part: Part) -> StoredIds | None:
    assert plan.lead
    assert part.groups
    if not build.has_own_ids(part.frame, part.groups, plan):
        return None
    return store_ids([ids_of(part.frame, plan.lead, part.groups)], None, seed, folder)


def _has_repeats(ids: Sequence[StoredIds], pieces: Pieces) -> bool:
    return count_repeats(find_repeats(ids, pieces.room, pieces.job)) > 0


def _settle_odd_top(whole: Pieces, file: int, plan: Plan) -> list[str]:
    pieces, counts = whole.of_file(file, Ask(plan.heading, {}, plan.items)), Counter[str]()

    def take(piece: int, outcome: tuple[Counter[str], str]) -> str:
        counts.update(outcome[0])
        whole.room.require(400 * len(counts), "The distinct items", "Pass `header=`")
        return outcome[1]

    place = next(filter(None, pieces.map("Counting items", _count_labels, take)))
    options = whole.steps.conventions.options
    is_title, notes = lines.settle_odd_top(counts, plan.heading.body[0], place, options)
    if is_title:
        first = next(index for index, piece in enumerate(whole.pieces) if piece.file == file)
        first += next(index for index, size in enumerate(pieces.sizes) if size)
        whole.pieces[first] = whole.pieces[first]._replace(dropped=(0, ABOVE))
    return notes


def _count_labels(part: Part) -> tuple[Counter[str], str]:
    return lines.label_counts(part.frame), build.top_place(part.frame) if part.frame.n_rows else ""


def making_of(pieces: Pieces, sheet: Sheet, plan: Plan, gatherer: Gatherer) -> Making:
    n_pieces, options = len(pieces.pieces), gatherer.options
    if plan.layout not in build.BY_COLUMN:
        return Making([partial(_listed_cells, plan)] * n_pieces)
    labelled = sources.labelled_columns(sheet, plan.heading.names, options)
    if plan.layout == "onehot":
        labels = dict(zip(plan.items, sheet.item_labels(plan.items), strict=True))
        roles = roles_of(_OnehotParts(pieces, labelled), labels, labelled)
        return Making([partial(_onehot_cells, labelled, roles)] * n_pieces, roles.notes, roles.ids)
    folder, cuts = pieces.room.passing, Cuts(options)
    asked = Asked(dict.fromkeys(labelled, "category"))
    table, notes = stored_table(pieces, plan.items, asked, folder, None)
    stored = [shard.stored for shard in table.shards]
    tasks = {
        name: (stored, j, cuts.bins, folder)
        for j, name in enumerate(table.columns)
        if cuts.needs_ranges(name, table.kinds[j])
    }
    ranges = spread(pieces.job, "Finding ranges", stored_ranges, tasks.values())
    cuts.ranges = dict(zip(tasks, ranges, strict=True))
    return Making(
        [partial(_table_cells, shard, cuts) for shard in table.shards], notes + cuts.notes()
    )


def _listed_cells(plan: Plan, part: Part) -> Cells:
    return build.listed_cells(part.frame, plan, part.resources)


def _onehot_cells(labelled: Collection[str], roles: Roles, part: Part) -> Cells:
    return Amounts(part.frame, labelled).cells(roles)


def _table_cells(shard: TableShard, cuts: Cuts, part: Part) -> Cells:
    parts = [cuts.items(name, shard.load([j]).column(0)) for j, name in enumerate(shard.names)]
    return side_by_side(parts, shard.n_rows)


class _OnehotParts(NamedTuple):
    pieces: Pieces
    labelled: Collection[str]

    @property
    def n_rows(self) -> int:
        return self.pieces.n_rows

    def ask(self, question: Callable[[Amounts], Any]) -> list[Any]:
        return self.pieces.map("Reading values", partial(_answer, question, self.labelled))

    def are_distinct(self, ids: Callable[[Amounts], Packed]) -> bool:
        stored = self.ask(partial(_column_ids, ids, new_seed(), self.pieces.room.passing))
        return not _has_repeats(stored, self.pieces)


def _answer(question: Callable[[Amounts], Any], labelled: Collection[str], part: Part) -> Any:
    return question(Amounts(part.frame, labelled))


def _column_ids(
    ids: Callable[[Amounts], Packed], seed: int, folder: str, amounts: Amounts
) -> StoredIds:
    return store_ids([ids(amounts)], None, seed, folder)
