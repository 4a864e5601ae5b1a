"""From sheets to baskets: plan, read the columns, filter, make each row's items, join the rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from orebody.data.baskets import Baskets
from orebody.data.errors import InputError
from orebody.data.reading import listed, quoted
from orebody.readers import fields, sources
from orebody.readers.assemble import assemble
from orebody.readers.cells import Cells, grouped, side_by_side
from orebody.readers.frame import LINE, Frame, Sheet
from orebody.readers.layouts import lines, lists
from orebody.readers.layouts.columns import DEFAULT_BINS, ColumnItems
from orebody.readers.layouts.guess import layout_of
from orebody.readers.layouts.keys import basket_of_rows, ids_of
from orebody.readers.layouts.plan import Plan, plan_for
from orebody.readers.options import Options
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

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
        frame = sources.joined(frames, options.where, plan.heading.names)
    else:
        every_column = plan.layout in ("onehot", "table")
        wanted, as_labels = [*plan.keys, *plan.items], plan.layout != "table"
        frame = sources.read_all(
            first, plan.heading, sheets, wanted, options, as_labels, every_column
        )

    with Job(resources, "Making baskets") as job:
        # Splitting cells is done in Python, and shows its own progress.
        steps = 0 if plan.split else frame.n_rows * len(frame.columns) // 10
        return job.run(
            lambda: _build(frame, first, plan, options, resources, keep_ids), steps=steps
        )


def _read_lines(sheet: Sheet, plan: Plan, options: Options) -> Frame:
    conditions = sources.condition_columns(options.where, plan.heading.names)
    wanted = list(dict.fromkeys([*plan.keys, *conditions]))
    frame = sheet.lines(plan.heading, [*wanted, *filter(None, [plan.lead])], plan.items)
    if plan.lead:
        _check_ids(frame, plan.lead, is_named=bool(plan.heading.header))
    if plan.odd_top:
        frame = lines.without_odd_top(frame, plan.heading.body[0], options)
    columns = {name: frame.columns[name] for name in (*wanted, LINE)}
    return replace(frame, columns=columns, reading=frame.reading.noting(*plan.notes))


def _check_ids(frame: Frame, name: str, is_named: bool) -> None:
    """The first rows each began with an id of their own. Refuse if the rest do not."""
    with_ids, _, n_baskets = basket_of_rows(frame, [name])
    are_codes = is_named or frame.text(name).words.texts.all_have_digits()
    if not (are_codes and n_baskets == with_ids.n_rows == frame.n_rows):
        raise InputError(
            f"The rows of {frame.reading.source} start with an id, but some repeat one or lack "
            f"one. Pass `basket={quoted(name)}` to join the rows that have the same id, or "
            f"`ignore={quoted(name)}` to take each row as a basket."
        )


def _refuse_merged_ids(frame: Frame, plan: Plan, n_without: int) -> None:
    """No id has a second row. If many rows had none, they belong to the id above them."""
    if plan.layout != "long" or plan.split or len(plan.items) > 1:
        return
    is_many = 2 * n_without >= frame.n_rows >= _SURE_BASKETS
    if is_many and not fields.is_list(frame.columns[plan.items[0]]):
        raise InputError(
            f"No basket of {frame.reading.source} has a second row, and {n_without:,} rows have no "
            f"{listed(plan.keys)}, as when an id is written once, in merged cells. Repeat it in "
            "each of its rows. If those rows belong to no basket, leave them out with `where=`."
        )


def _build(
    frame: Frame, sheet: Sheet, plan: Plan, options: Options, resources: Resources, keep_ids: bool
) -> Baskets:
    ids = {}
    if plan.keys:
        n_rows = frame.n_rows
        frame, baskets, n_baskets = basket_of_rows(frame, plan.keys)
        if n_baskets == frame.n_rows:
            _refuse_merged_ids(frame, plan, n_rows - frame.n_rows)
        ids = {name: ids_of(frame, name, baskets, n_baskets) for name in plan.keys if keep_ids}
    used, notes, no_items = [*plan.keys, *plan.items], plan.notes, options.missing
    if plan.layout == "lines":
        cells, used = frame.columns[LINE], used * (plan.heading.header is not False)
    elif plan.layout in ("onehot", "table"):
        made = ColumnItems(frame, sources.labelled_columns(sheet, plan.heading.names, options))
        if plan.layout == "onehot":
            cells = made.onehot(plan.items, sheet.item_labels(plan.items))
        else:
            cells = made.table(plan.items, options.bins or DEFAULT_BINS, options.like)
        used, notes, no_items = [n for n in used if n not in made.ids], (*notes, *made.notes), None
    else:
        parts = [_items_of(frame, name, plan, resources) for name in plan.items]
        cells = side_by_side(parts, frame.n_rows)
    if options.stop_words:
        no_items = (*(no_items or ()), *lists.stop_words(options.stop_words, resources))
    if plan.keys:
        cells = grouped(cells, baskets, n_baskets)
    summary = plan.describe(frame.n_rows, len(used) - len(plan.keys))
    reading = replace(frame.reading, layout=plan.layout, columns=tuple(used), summary=summary)
    return replace(assemble(cells, reading.noting(*notes), no_items), ids=ids)


def _items_of(frame: Frame, name: str, plan: Plan, resources: Resources) -> Cells:
    if plan.split and not fields.is_list(frame.columns[name]):
        return lists.split_cells(frame, name, plan.split, resources)
    return fields.as_cells(frame.columns[name], name, frame.n_rows)
