"""`orebody inspect`."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import orebody
from orebody.cli.file_options import (
    BasketOptions,
    FileArgument,
    FileOptions,
    TableOptions,
    as_arguments,
)
from orebody.cli.options import with_groups
from orebody.cli.resources import ResourceOptions
from orebody.cli.terminal import as_options
from orebody.data.errors import InputError
from orebody.data.text import counted, printable
from orebody.data.widths import WIDTH, aligned, shortened

if TYPE_CHECKING:
    from orebody.api.inspection import BasketSurvey
    from orebody.data.stored_table import StoredTable
    from orebody.data.table import Table
    from orebody.readers.layouts.doubt import LayoutError

_MOST_COLUMNS = 60
_MOST_CLASSES = 20
_LABEL_WIDTH = 44
_NAME_WIDTH = 24


@with_groups
def inspect(
    file: FileArgument,
    layout: BasketOptions,
    table: TableOptions,
    reading: FileOptions,
    resources: ResourceOptions,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="Look at a table, for a tree of this column.")
    ] = None,
) -> None:
    """Show how a file is read, what it holds, and what to try next."""
    from orebody.api.inspection import read_either, survey
    from orebody.runtime.resources import Resources

    options, running = table.keywords() | reading.keywords(), Resources(**resources.keywords())
    if target is not None:
        if layout.keywords():
            raise InputError("--target is for tables, so leave out the options for baskets.")
        read = orebody.read_table(file, **running.keywords(), **options)
        _show(*_table_lines(read), *_target_lines(read, target))
        _show("", "Try next:", _command("tree", file, options | {"target": target}))
        return
    found = read_either(file, layout.keywords(), options, running)
    if isinstance(found, tuple):
        _show(*_table_lines(found[0]), "", *_choice_lines(*found, file, layout.keywords(), options))
    else:
        _show(*map(as_options, found.reading.describe()))
        _show(*_basket_lines(survey(found, running), file, layout.keywords() | options))


def _show(*lines: str) -> None:
    print("\n".join(map(printable, lines)), flush=True)


def _command(name: str, file: str, options: Mapping[str, Any]) -> str:
    return "  " + shlex.join(["orebody", name, file, *as_arguments(options)])


def _cut(text: object, width: int) -> str:
    return shortened(printable(text), width)


def _aligned(rows: Sequence[Sequence[str]], sides: str) -> Iterator[str]:
    return ("  " + line for line in aligned(rows, sides, WIDTH - 2))


def _share_lines(counts: Sequence[tuple[object, int]], total: int) -> Iterator[str]:
    rows = [(f"{n:,}", f"{n / total:.1%}", _cut(label, _LABEL_WIDTH)) for label, n in counts]
    return _aligned(rows, ">><")


def _basket_lines(found: "BasketSurvey", file: str, options: dict[str, Any]) -> Iterator[str]:
    if not found.commonest:
        yield from ("", "No basket holds an item. To see the file's columns:")
        yield _command("inspect", file, {"layout": "table"})
        return
    yield from ("", "Commonest items", *_share_lines(found.commonest, len(found.baskets)))
    least, median, ninth, most, mean = found.sizes
    yield from ("", "Items in a basket")
    yield f"  {least:,} to {most:,}; median {median:,}, mean {mean:.1f}; 90% have up to {ninth:,}"
    rows = [
        (f"{rung.percent:g}%", f"{rung.min_count:,}", rung.why_not or f"{rung.n_itemsets:,}")
        for rung in found.ladder
    ]
    yield from (
        "",
        "Frequent itemsets",
        *_aligned([("support", "baskets", "itemsets"), *rows], ">>>"),
    )
    yield from ("", "Try next:", "  # the best rules, with no threshold to choose")
    yield _command("rules", file, options)
    if rung := found.suggestion:
        yield "  # every rule down to a support that gives few enough to read"
        yield _command("rules", file, options | {"min_support": f"{rung.percent:g}%"})
    else:
        yield "  # the commonest itemsets"
        yield _command("itemsets", file, options | {"top": 100, "kind": "closed"})


def _table_lines(table: "Table | StoredTable") -> Iterator[str]:
    rows = [("column", "kind", "missing", "values")]
    for position, name in enumerate(table.columns[:_MOST_COLUMNS]):
        kind, n_missing = table.kinds[position], f"{table.n_missing(position):,}"
        rows.append((_cut(name, _NAME_WIDTH), kind, n_missing, _values(table, position)))
    yield from (*map(as_options, table.reading.describe()), "", *_aligned(rows, "<<><"))
    if len(table.columns) > _MOST_COLUMNS:
        yield f"  and {counted(len(table.columns) - _MOST_COLUMNS, 'more column')}"


def _values(table: "Table | StoredTable", position: int) -> str:
    """A column's commonest labels, or its range."""
    from orebody.api.inspection import commonest_values, value_range

    if table.kinds[position] in ("category", "boolean"):
        counts, n_values = commonest_values(table, position, 5)
        return _cut(f"{n_values:,}: " + ", ".join(str(label) for label, _ in counts), _LABEL_WIDTH)
    return " to ".join(value_range(table, position))


def _target_lines(table: "Table | StoredTable", target: str) -> Iterator[str]:
    from orebody.api.inspection import commonest_values

    counts, n_values = commonest_values(table, table.position(target), _MOST_CLASSES)
    yield from ("", f"{counted(n_values, 'class', 'classes')} in {_cut(target, _NAME_WIDTH)}")
    yield from _share_lines(counts, len(table))


def _choice_lines(
    table: "Table | StoredTable",
    doubt: "LayoutError",
    file: str,
    given: dict[str, Any],
    options: dict[str, Any],
) -> Iterator[str]:
    from orebody.api.inspection import likely_target

    yield "This could hold baskets in more than one way, or be a table. Try next:"
    for choice in doubt.choices:
        yield f"  # {choice.meaning}"
        yield _command("inspect", file, given | choice.options | options)
    yield "  # to predict one column from the others"
    yield _command("tree", file, options | {"target": likely_target(table) or "COLUMN"})
