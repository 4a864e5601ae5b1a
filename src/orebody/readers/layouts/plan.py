"""Settling which columns identify baskets and which hold items."""

from typing import NamedTuple

from orebody.data.errors import InputError
from orebody.data.reading import listed, quoted
from orebody.data.text import counted
from orebody.readers.frame import Sheet
from orebody.readers.heading import Heading, is_number, wanted_columns
from orebody.readers.layouts import lines, lists
from orebody.readers.layouts.sample import (
    Sample,
    first_rows,
    likely_columns,
    list_columns,
    sample_of,
)
from orebody.readers.names import find_columns
from orebody.readers.options import Options

_NOT_FOR = {
    "lines": ("item", "item_sep", "stop_words", "bins", "categorical"),
    "long": ("stop_words", "bins", "categorical"),
    "onehot": ("item", "item_sep", "stop_words", "bins"),
    "table": ("item", "item_sep", "stop_words"),
    "text": ("item_sep", "bins", "categorical"),
}
_RESULT_LISTS = ("items", "itemsets", "antecedent", "antecedents")
_LEADS = {"id": "only identifies the basket", "size": "only counts the basket's items"}


class Plan(NamedTuple):
    """How to make baskets of a sheet.

    Rows with the same `keys` form one basket; without keys, each row is one. `split` parts a cell
    into items. `lead` is a first column that seems to hold an id for each line, and `odd_top`
    says that the first line may be no basket. Both are checked once the whole file is read.
    """

    layout: str
    heading: Heading
    keys: list[str]
    items: list[str]
    split: lists.Splitter | None = None
    lead: str | None = None
    odd_top: bool = False
    notes: tuple[str, ...] = ()

    def describe(self, n_rows: int, n_columns: int) -> str:
        """Where the baskets and their items were found."""
        each = f"each {listed(self.keys)}" if self.keys else "each row"
        items = {
            "lines": "its items along the row",
            "long": f"items from {listed(self.items)}",
            "onehot": f"an item for each of {counted(n_columns, 'column')}",
            "table": f"items such as column=value from {counted(n_columns, 'column')}",
            "text": f"the words of {listed(self.items)} as items",
        }[self.layout]
        rows = f", in {counted(n_rows, 'row')}" if self.keys else ""
        return f'Layout "{self.layout}": a basket for {each}, with {items}{rows}.'


def plan_for(sheet: Sheet, layout: str, options: Options) -> Plan:
    options.refuse(_NOT_FOR[layout], f"the layout {quoted(layout)}")
    source = sheet.reading.source
    is_ragged = layout == "lines" and sheet.head.names is None
    heading = lines.lines_heading(sheet.head, options) if is_ragged else sheet.heading()
    keys = find_columns(options.basket or (), heading.names, source)
    if options.item:
        items = find_columns(options.item, heading.names, source)
        if both := set(items) & set(keys):
            raise InputError(f"{quoted(min(both))} cannot be both `basket=` and `item=`.")
    else:
        items = [name for name in wanted_columns(heading, options, source) if name not in keys]
    if not items and (heading.names or sheet.head.names is not None):
        raise InputError(f"No column of {source} is left to hold the items.")
    plan = Plan(layout, heading, keys, items)
    if layout == "lines":
        return _plan_lines(sheet, plan, options)
    if layout == "long":
        return _plan_long(sheet, plan, options)
    return _plan_text(sheet, plan, options) if layout == "text" else plan


def _plan_lines(sheet: Sheet, plan: Plan, options: Options) -> Plan:
    source, heading = sheet.reading.source, plan.heading
    if sheet.head.names is not None:
        heading = heading._replace(body=sheet.head.rows, top=heading.names)
    elif sheet.reading.format == "SPMF":
        return plan
    lead = lines.leading_column(heading, options, source)
    if options.layout is None and options.columns is None:
        lines.refuse_other_columns(plan.items[bool(lead) :], source)
    if not lead:
        is_unsaid = options.header is None and options.skip is None and heading.header is False
        is_words = sheet.reading.format != "FIMI"
        return plan._replace(odd_top=is_unsaid and is_words and lines.has_odd_top(heading))
    note = f"Left out the first cell of each row, which {_LEADS[lead]}."
    return plan._replace(
        items=plan.items[1:], lead=heading.names[0] if lead == "id" else None, notes=(note,)
    )


def _plan_long(sheet: Sheet, plan: Plan, options: Options) -> Plan:
    """Items stand one to a row beside a basket's id, or several to a cell."""
    sample = sample_of(sheet, plan.heading, options)
    if not options.item:
        _refuse_results(sheet, plan.heading)
        plan = _with_item_column(sheet, plan, sample, options)
    if set(plan.items) <= set(sheet.head.lists):
        return plan
    if options.item_sep:
        return plan._replace(split=lists.splitter(options.item_sep))
    cells = [cell for name in plan.items for cell in sample.get(name, ())]
    if lists.are_bracketed(cells):
        return plan._replace(split=lists.split_bracketed)
    separator = lists.list_separator(cells)
    if separator and not _has_repeated_keys(sheet, plan):
        note = f"Split each cell of {listed(plan.items)} at {quoted(separator)}."
        return plan._replace(split=lists.splitter(separator), notes=(note,))
    if separator:
        note = (
            f"If the cells of {listed(plan.items)} are lists, pass `item_sep={quoted(separator)}`."
        )
        return plan._replace(notes=(note,))
    if not plan.keys and len(plan.items) == 1:
        others = {name: cells for name, cells in sample.items() if name not in plan.items}
        raise InputError(
            f"Say which column of {sheet.reading.source} identifies a basket, as in "
            f"`basket={quoted(likely_columns(others)[0] or 'COLUMN')}`. If each cell of "
            f'{listed(plan.items)} lists a whole basket, say what parts its items: `item_sep=","`.'
        )
    return plan


def _refuse_results(sheet: Sheet, heading: Heading) -> None:
    """A table of itemsets or rules has lists too, and mining those would go unnoticed."""
    found = [name for name in heading.names if name in _RESULT_LISTS]
    if found and "support" in heading.names:
        raise InputError(
            f'{listed(found)} and "support" show that {sheet.reading.source} holds mined itemsets '
            "or rules, not baskets. Pass the baskets, or the result of mine_itemsets() or load(). "
            f"If each row is a basket after all, pass `item={quoted(found[0])}`."
        )


def _has_repeated_keys(sheet: Sheet, plan: Plan) -> bool:
    heading = plan.heading._replace(body=first_rows(sheet, plan.heading))
    columns = [heading.column(heading.names.index(name)) for name in plan.keys]
    keys = list(zip(*columns, strict=True))
    return len(set(keys)) < len(keys)


def _with_item_column(sheet: Sheet, plan: Plan, sample: Sample, options: Options) -> Plan:
    """The plan with the only column that can hold the items."""
    separator = options.item_sep or ""
    candidates = [
        [name for name in plan.items if name in sheet.head.lists],
        [name for name, cells in sample.items() if separator and separator in "".join(cells)],
        list_columns(sample),
        list(sample) if plan.keys or separator else [],
    ]
    found = next(filter(None, candidates), [])
    if len(found) == 1:
        return plan._replace(items=found)
    basket, item = likely_columns(sample)
    if not found and len(sample) == 2:
        first, second = sample
        if basket and item:
            return plan._replace(keys=[basket], items=[item])
        if plan.heading.header is False or item == second or basket == first:
            return plan._replace(keys=[first], items=[second])
    key = "" if plan.keys or found else f"`basket={quoted(basket or 'COLUMN')}` and "
    raise InputError(
        f"Say which columns of {sheet.reading.source} to use, as in {key}"
        f"`item={quoted(found[0] if found and item not in found else item or 'COLUMN')}`. "
        f"It has {listed(plan.heading.names, 12)}."
    )


def _plan_text(sheet: Sheet, plan: Plan, options: Options) -> Plan:
    plan = plan._replace(split=lists.split_words)
    if options.item or options.columns or len(plan.items) == 1:
        return plan
    sample = sample_of(sheet, plan.heading, options)
    texts = [
        name
        for name, cells in sample.items()
        if any(" " in cell and not is_number(cell) for cell in cells)
    ]
    if len(texts) != 1:
        raise InputError(
            f"Say which column of {sheet.reading.source} holds the text, as in "
            f"`item={quoted((texts or plan.items)[-1])}`. It has {listed(plan.items, 12)}."
        )
    return plan._replace(items=texts)
