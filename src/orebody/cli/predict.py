"""`orebody predict`: apply a saved tree to new rows, or saved rules to new baskets."""

import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import orebody
from orebody.cli.file_options import BasketOptions, FileArgument, FileOptions, TableOptions
from orebody.cli.mining import ROWS_IN_TERMINAL, Showing, show
from orebody.cli.options import Options, output_option, with_groups
from orebody.cli.resources import ResourceOptions
from orebody.cli.terminal import say
from orebody.data.errors import InputError, whole_number
from orebody.data.text import counted

if TYPE_CHECKING:
    from orebody.data.table import Column
    from orebody.results.rules import Rules
    from orebody.results.tree import Tree

RECOMMENDATIONS = 5


@dataclass
class ForTrees(Options):
    keep: Annotated[
        list[str] | None, Option(metavar="A,B", help="Tree: columns to copy to the result.")
    ] = None
    proba: Annotated[bool | None, Option("--proba", help="Tree: add each class's probability.")] = (
        None
    )
    explain: Annotated[
        bool | None, Option("--explain", help="Tree: add the premise that decided.")
    ] = None


@dataclass
class ForRules(Options):
    top: Annotated[
        int | None,
        Option(
            metavar="N", help=f"Rules: the most items for a basket. [default: {RECOMMENDATIONS}]"
        ),
    ] = None
    by: Annotated[
        str | None, Option(metavar="MEASURE", help="Rules: what ranks them. [default: confidence]")
    ] = None
    evaluate: Annotated[
        bool | None,
        Option("--evaluate", help="Rules: recommend nothing, but count them in these baskets."),
    ] = None


@with_groups
def predict(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A tree (.json), or rules (.json or .parquet).")
    ],
    file: FileArgument,
    for_trees: ForTrees,
    for_rules: ForRules,
    layout: BasketOptions,
    labelled: TableOptions,
    reading: FileOptions,
    resources: ResourceOptions,
    output: Annotated[str | None, output_option(".csv or .parquet")] = None,
) -> None:
    """Predict each row's class with a tree, or recommend items for each basket with rules.

    If the file has a tree's target too, it also says how well the tree did.
    """
    from orebody.export.listings import format_of
    from orebody.export.table_files import table_format
    from orebody.runtime.files import check_target

    if output:
        (format_of if for_rules.evaluate else table_format)(output)
        check_target(output, file)
        check_target(output, model)
    saved = orebody.load(model)
    if hasattr(saved, "predict"):
        _refuse(f"{model} holds a tree", for_rules, layout, labelled)
        _with_tree(saved, file, for_trees, reading, output, resources.keywords())
    elif hasattr(saved, "recommend"):
        _refuse(f"{model} holds rules", for_trees)
        options = layout.keywords() | labelled.keywords() | reading.keywords()
        _with_rules(saved, file, for_rules, options, output, resources.keywords())
    else:
        raise InputError(
            f"{model} holds no tree and no rules. Save one with: orebody tree FILE -o tree.json, "
            "or: orebody rules FILE -o rules.json"
        )


def _refuse(reason: str, *groups: Options) -> None:
    for group in groups:
        for name, value in group.keywords().items():
            if value:
                raise InputError(f"{reason}, so `{name}=` does not apply.")


def _deliver(pieces: Iterable[Mapping[str, "Column"]], output: str | None) -> None:
    """Write a table to the file or the pipe, or show its first rows in a terminal."""
    from orebody.export.table_files import preview, save_pieces

    if output or not sys.stdout.isatty():
        save_pieces(pieces, output)
        return
    lines, n_more = preview(pieces, ROWS_IN_TERMINAL, shutil.get_terminal_size().columns)
    print(*lines, sep="\n", flush=True)
    if n_more:
        say(f"... and {n_more:,} more: add -o FILE for all.")


def _with_rules(
    rules: "Rules",
    file: str,
    wanted: ForRules,
    options: dict[str, Any],
    output: str | None,
    resources: dict[str, Any],
) -> None:
    from orebody.runtime.resources import Resources

    if wanted.evaluate:
        _refuse("--evaluate recommends nothing", ForRules(wanted.top, wanted.by))
    top = RECOMMENDATIONS if wanted.top is None else whole_number("top", wanted.top)
    rules._resources = Resources(**resources)
    baskets = orebody.read_baskets(
        file, like=rules.items, keep_ids=not wanted.evaluate, **resources, **options
    )
    say(*baskets.reading.describe())
    if wanted.evaluate:
        scored = rules.evaluate(baskets)
        show(scored, Showing([output] if output else None))
        say(*scored.notes)
        return
    found = rules.recommend(baskets, top, by=wanted.by or "confidence")
    say(f"Made {found.summary()}, at most {top:,} for each (`top=`).")
    _deliver([found._columns()], output)
    if output:
        say(f"Wrote {output}.")


def _with_tree(
    tree: "Tree",
    file: str,
    wanted: ForTrees,
    reading: FileOptions,
    output: str | None,
    resources: dict[str, Any],
) -> None:
    from orebody.results.tree_pieces import borrowed
    from orebody.results.tree_predictions import Predictions, Wanted

    kept = FileOptions(columns=wanted.keep).keywords().get("columns", [])
    table = tree.read(file, **resources, **reading.keywords())
    with borrowed(table, file):
        say(*table.reading.describe())
        columns = Wanted(kept, bool(wanted.proba), bool(wanted.explain))
        _deliver(predictions := Predictions(tree, table, columns, resources), output)
    if output:
        say(f"Wrote {counted(len(table), 'prediction')} to {output}.")
    try:
        say(*([repr(predictions.judge.verdict())] if predictions.judge else []))
    except InputError as error:
        say(f"The predictions were not judged. {error}")
