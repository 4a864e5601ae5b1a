"""`orebody tree`: grow a tree, show it, and say how well it does."""

import shutil
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from orebody.cli.file_options import FileArgument, FileOptions, TableOptions
from orebody.cli.options import Options, output_option, with_groups
from orebody.cli.resources import ClusterOptions
from orebody.cli.terminal import say
from orebody.data.errors import InputError
from orebody.data.text import printable

if TYPE_CHECKING:
    from orebody.results.tree import Tree

VALUES_SHOWN = 20
COLUMNS_SHOWN = 5


@dataclass
class TreeOptions(Options):
    prune: Annotated[
        str | None,
        Option(metavar="METHOD", help="auto, pessimistic, mdl, cv or none. [default: auto]"),
    ] = None
    max_depth: Annotated[
        int | None, Option(metavar="N", help="The most tests on the way to a leaf.")
    ] = None
    max_leaves: Annotated[int | None, Option(metavar="N", help="The most leaves.")] = None
    min_leaf: Annotated[
        int | None, Option(metavar="N", help="The fewest rows in a leaf. [default: 1]")
    ] = None
    subset_penalty: Annotated[
        float | None,
        Option(metavar="X", help="How far columns with many labels are held back. [default: 1.25]"),
    ] = None
    class_weight: Annotated[
        str | None, Option(metavar="WEIGHTS", help='"balanced", or such as "fraud=20,ok=1".')
    ] = None
    algorithm: Annotated[
        str | None, Option(metavar="NAME", help="sprint or scalparc. [default: sprint]")
    ] = None

    def keywords(self) -> dict[str, Any]:
        given = super().keywords()
        if self.class_weight not in (None, "balanced"):
            given["class_weight"] = _weights(str(self.class_weight))
        return given


def _weights(text: str) -> dict[str, float]:
    """Weights by label. A label may hold "=".

    >>> _weights("<=50K=1, >50K=2.5")
    {'<=50K': 1.0, '>50K': 2.5}
    """
    try:
        pairs = (pair.rsplit("=", 1) for pair in text.split(","))
        return {label.strip(): float(weight) for label, weight in pairs}
    except ValueError:
        raise InputError(
            f'`class_weight=` takes "balanced", or pairs such as "yes=5,no=1", not "{text}".'
        ) from None


@with_groups
def tree(
    file: FileArgument,
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    settings: TreeOptions,
    table: TableOptions,
    reading: FileOptions,
    resources: ClusterOptions,
    output: Annotated[
        list[str] | None,
        output_option(
            ".html (a report), .json (for predict), .sql, .svg, .dot, .txt or .csv. May be repeated"
        ),
    ] = None,
    dialect: Annotated[
        str, Option(metavar="NAME", help="For .sql: duckdb, sqlite or postgresql.")
    ] = "duckdb",
    holdout: Annotated[
        float, Option(metavar="SHARE", help="Rows to judge a second tree on; 0 for none.")
    ] = 0.3,
) -> None:
    """Grow a decision tree on all rows, and judge a second one on rows held out from it."""
    from orebody.api.problems import read_problem
    from orebody.export.tree_sql import checked_dialect
    from orebody.results.tree import checked_suffix
    from orebody.runtime.files import check_target
    from orebody.runtime.resources import Resources
    from orebody.trees.settings import Settings

    chosen = Settings(**settings.keywords())
    checked_dialect(dialect)
    for path in output or ():
        checked_suffix(path)
        check_target(path, file)
    if not 0 <= holdout < 1:
        raise InputError(f"`holdout=` must be a share from 0 to below 1, not {holdout}.")
    options = table.keywords() | reading.keywords()
    reports = [path for path in output or () if checked_suffix(path) == ".html"]
    exports = [path for path in output or () if path not in reports]
    with (
        resources.opened() as given,
        read_problem(file, target, limits := Resources(**given), **options) as problem,
    ):
        say(*problem.reading.describe())
        grown = problem.grow(chosen, limits)
        for path in exports:
            grown.save(path, dialect)
        _show(grown)
        say(*(f"Wrote {path}." for path in exports))
        judged = problem.hold_out(holdout, chosen, limits) if holdout else None
    if holdout:
        opening = f"A second tree, grown without {holdout:.0%} of the rows and judged on those:"
        say("", *([opening, repr(judged)] if judged else ["Too few rows to hold any out."]))
    for path in reports:
        grown._report(path, judged, True, dialect)
        say(f"Wrote {path}.")


def _show(grown: "Tree") -> None:
    from orebody.export.tables import tree_lines

    lines, width = grown.to_text(VALUES_SHOWN).split("\n"), shutil.get_terminal_size().columns
    print("\n".join(tree_lines(lines, width) if sys.stdout.isatty() else lines), flush=True)
    method = grown.stats["prune"]
    pruning = f" ({grown.stats['leaves_grown']:,} leaves before {method} pruning)" if method else ""
    say("", f"{grown.summary()}{pruning}.", *grown.notes)
    if leading := [pair for pair in grown.importances.items() if pair[1]][:COLUMNS_SHOWN]:
        shares = (f"{printable(name)} {share:.0%}" for name, share in leading)
        say(f"The columns that matter most: {', '.join(shares)}.")
