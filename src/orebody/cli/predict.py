"""`orebody predict`: apply a saved tree to new rows."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import orebody
from orebody.cli.file_options import FileArgument, FileOptions
from orebody.cli.options import output_option, with_groups
from orebody.cli.terminal import say
from orebody.data.errors import InputError
from orebody.data.text import counted

if TYPE_CHECKING:
    from orebody.data.table import Column, Table
    from orebody.results.tree import Tree


@with_groups
def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A tree that was saved as .json.")],
    file: FileArgument,
    reading: FileOptions,
    output: Annotated[str | None, output_option(".csv or .parquet")] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="A,B", help="Columns to copy beside the predictions.")
    ] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    explain: Annotated[bool, Option("--explain", help="Add the rule that decided.")] = False,
    threads: Annotated[
        int | None, Option(metavar="N", help="Threads to use. [default: all cores]")
    ] = None,
) -> None:
    """Predict a class for each row. If the file has the target too, say how well that went."""
    from orebody.export.table_files import save_table, table_format
    from orebody.readers.names import find_columns, match_columns
    from orebody.results.tree import Tree
    from orebody.runtime.files import check_target

    table_format(output)
    if output:
        check_target(output, file)
    tree = orebody.load(model)
    if not isinstance(tree, Tree):
        raise InputError(f"{model} holds no tree. Save one with: orebody tree FILE -o tree.json")
    kept = FileOptions(columns=keep).keywords().get("columns", [])
    table = tree.read(file, threads=threads, **reading.keywords())
    say(*table.reading.describe())

    names = find_columns(kept, table.columns, table.reading.source)
    columns = {name: table.column(name).dense(len(table)) for name in names}
    for name, column in _outcomes(tree, table, proba, explain, threads).items():
        if name in columns:
            raise InputError(f'`keep=` names "{name}", which is a column of the result too.')
        columns[name] = column
    save_table(columns, output)
    if output:
        say(f"Wrote {counted(len(table), 'prediction')} to {output}.")
    if match_columns([tree.target], table.columns):
        try:
            say(repr(tree.evaluate(table, threads=threads)))
        except InputError as error:
            say(f"The predictions were not judged. {error}")


def _outcomes(
    tree: "Tree", table: "Table", proba: bool, explain: bool, threads: int | None
) -> "dict[str, Column]":
    import numpy as np

    from orebody.data.table import Column

    labels = np.array(tree.classes, object if isinstance(tree.classes[0], str) else None)
    columns = {"prediction": Column("category", tree.predict_codes(table, threads=threads), labels)}
    if proba:
        shares = zip(tree.classes, tree.predict_proba(table, threads=threads).T, strict=True)
        columns |= {f"p({label})": Column("number", share) for label, share in shares}
    if explain:
        rules, leaves = tree.to_rules(), tree.leaves(table, threads=threads)
        places = np.searchsorted([rule.leaf for rule in rules], leaves).astype(np.int32)
        columns["rule"] = Column("category", places, np.array([r.premise for r in rules], object))
    return columns
