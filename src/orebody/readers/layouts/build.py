"""From sheets to baskets: plan, read the columns, filter, make each row's items, join the rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from orebody.data.baskets import Baskets
from orebody.data.errors import InputError
from orebody.data.reading import Reading, listed, quoted
from orebody.readers import fields, sources
from orebody.readers.assemble import assemble
from orebody.readers.cells import Cells, grouped, side_by_side
from orebody.readers.formats.checks import ABOVE
from orebody.readers.frame import LINE, Frame, Sheet
from orebody.readers.layouts import lines, lists
from orebody.readers.layouts.guess import layout_of
from orebody.readers.layouts.keys import Groups, basket_of_rows, ids_of
from orebody.readers.layouts.plan import Plan, plan_for
from orebody.readers.options import Options
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

BY_COLUMN = ("onehot", "table")
"""The layouts in which columns name the items."""

_SURE_BASKETS = 5


def baskets_of(
    sheets: Iterator[Sheet], options: Options, resources: Resources, keep_ids: bool
) -> Baskets:
    """The baskets of one or more sheets. The first decides the layout of all."""
    first = next(sheets)
    plan = plan_for(first, layout_of(first, options), options)
    if plan.layout == "lines":
        later = ((sheet, plan_for(sheet, "lines", options)) for sheet in sheets)
        frames = [_read_lines(*pair, options) for pair in chain([(first, plan)], later)]
        frame = sources.joined(frames, options.where, plan.heading.names, resources)
    else:
        every_column = plan.layout in BY_COLUMN
        wanted, as_labels = [*plan.keys, *plan.items], plan.layout != "table"
        frame = sources.read_all(
            first, plan.heading, sheets, wanted, options, resources, as_labels, every_column
        )

    with Job(resources, "Making baskets") as job:
        # Splitting cells is done in Python, and shows its own progress.
        steps = 0 if plan.split else frame.steps
        return job.run(
            lambda: _build(frame, first, plan, options, resources, keep_ids), steps=steps
        )


def _read_lines(sheet: Sheet, plan: Plan, options: Options) -> Frame:
    wanted, notes = sources.needed_columns(plan.keys, plan.heading, options), list[str]()
    frame = sheet.lines(plan.heading, [*wanted, *filter(None, [plan.lead])], plan.items)
    if plan.lead and not has_own_ids(frame, basket_of_rows(frame, [plan.lead])[1], plan):
        raise repeated_lead(frame.reading.source, plan)
    if plan.odd_top:
        counts, top = lines.label_counts(frame), plan.heading.body[0]
        is_title, notes = lines.settle_odd_top(counts, top, top_place(frame), options)
        frame = frame.without(np.arange(frame.n_rows) < is_title, ABOVE)
    columns = {name: frame.columns[name] for name in (*wanted, LINE)}
    return replace(frame, columns=columns, reading=frame.reading.noting(*notes, *plan.notes))


def top_place(frame: Frame) -> str:
    return f"{frame.reading.places.name(0).capitalize()} of {frame.reading.source}"


def has_own_ids(frame: Frame, groups: Groups, plan: Plan) -> bool:
    """Whether every row begins with an id of its own, as the first rows did."""
    assert plan.lead
    are_codes = plan.heading.header or frame.text(plan.lead).words.texts.all_have_digits()
    return are_codes and len(groups.firsts) == frame.n_rows


def repeated_lead(source: str, plan: Plan) -> InputError:
    return InputError(
        f"The rows of {source} start with an id, but some repeat one or lack "
        f"one. Pass `basket={quoted(plan.lead)}` to join the rows that have the same id, or "
        f"`ignore={quoted(plan.lead)}` to take each row as a basket."
    )


def refuse_merged_ids(sheet: Sheet, plan: Plan, source: str, n_rows: int, n_without: int) -> None:
    """No id has a second row. If many rows had none, they belong to the id above them."""
    if plan.layout != "long" or plan.split or len(plan.items) > 1:
        return
    if 2 * n_without >= n_rows >= _SURE_BASKETS and plan.items[0] not in sheet.head.lists:
        raise InputError(
            f"No basket of {source} has a second row, and {n_without:,} rows have no "
            f"{listed(plan.keys)}, as when an id is written once, in merged cells. Repeat it in "
            "each of its rows. If those rows belong to no basket, leave them out with `where=`."
        )


def _build(
    frame: Frame, sheet: Sheet, plan: Plan, options: Options, resources: Resources, keep_ids: bool
) -> Baskets:
    ids, notes, unused = {}, list[str](), list[str]()
    if plan.keys:
        n_rows = frame.n_rows
        frame, groups = basket_of_rows(frame, plan.keys)
        if (n_baskets := len(groups.firsts)) == frame.n_rows:
            refuse_merged_ids(sheet, plan, frame.reading.source, n_baskets, n_rows - n_baskets)
        for name in plan.keys if keep_ids else ():
            ids[name] = np.array(ids_of(frame, name, groups).decode(), object)
    labelled = sources.labelled_columns(sheet, plan.heading.names, options)
    if plan.layout == "onehot":
        from orebody.readers.layouts.onehot import Amounts, Whole, roles_of

        amounts, labels = Amounts(frame, labelled), sheet.item_labels(plan.items)
        roles = roles_of(Whole(amounts), dict(zip(plan.items, labels, strict=True)), labelled)
        cells, notes, unused = amounts.cells(roles), roles.notes, roles.ids
    elif plan.layout == "table":
        from orebody.readers.layouts.columns import table_items

        cells, notes = table_items(frame, plan.items, labelled, options)
    else:
        cells = listed_cells(frame, plan, resources)
    if plan.keys:
        cells = grouped(cells, groups.baskets, n_baskets)
    reading = described(frame.reading, plan, frame.n_rows, notes, unused)
    return replace(assemble(cells, reading, no_items(plan, options, resources)), ids=ids)


def no_items(plan: Plan, options: Options, resources: Resources) -> Sequence[str] | None:
    """The labels that are left out."""
    if options.stop_words:
        return (*(options.missing or ()), *lists.stop_words(options.stop_words, resources))
    return None if plan.layout in BY_COLUMN else options.missing


def described(
    reading: Reading, plan: Plan, n_rows: int, notes: Sequence[str], unused: Collection[str]
) -> Reading:
    """A reading that says how so many rows became baskets."""
    used = [name for name in (*plan.keys, *plan.items) if name not in unused]
    used *= plan.layout != "lines" or plan.heading.header is not False
    summary = plan.describe(n_rows, len(used) - len(plan.keys))
    reading = replace(reading, layout=plan.layout, columns=tuple(used), summary=summary)
    return reading.noting(*plan.notes, *notes)


def listed_cells(frame: Frame, plan: Plan, resources: Resources) -> Cells:
    """Each row's items, in the layouts whose cells name them."""
    if plan.layout == "lines":
        return frame.columns[LINE]  # type: ignore[no-any-return]
    parts = [_items_of(frame, name, plan, resources) for name in plan.items]
    return side_by_side(parts, frame.n_rows)


def _items_of(frame: Frame, name: str, plan: Plan, resources: Resources) -> Cells:
    if plan.split and not fields.is_list(frame.columns[name]):
        return lists.split_cells(frame, name, plan.split, resources)
    return fields.as_cells(frame.columns[name], name, frame.n_rows)
