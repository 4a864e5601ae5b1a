"""`Tree`: what `grow_tree` returns."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Floats, Ints
from orebody.data.errors import InputError, whole_number
from orebody.data.reading import Reading
from orebody.data.stored_table import StoredTable
from orebody.data.table import Table
from orebody.data.text import counted, printable
from orebody.data.tree import LEAF, Model
from orebody.data.widths import wrapped
from orebody.export import tree_json, tree_sql, tree_views
from orebody.export.tables import tree_lines
from orebody.readers.targets import find_target, names_column
from orebody.report import MAX_ROWS
from orebody.results.tree_evaluation import Evaluation, Judge, evaluate
from orebody.results.tree_input import Intake, recoded, recoding, remembering
from orebody.results.tree_pieces import borrowed, is_small, pieces
from orebody.results.tree_rules import LeafRule, Rulebook, write_rules
from orebody.runtime.files import FilePath, replacing
from orebody.runtime.resources import Resources
from orebody.trees.nodes import Profile, gains, profile, with_tests
from orebody.trees.pieces import column_part
from orebody.trees.prune import informative
from orebody.trees.routing import Router, fill_shares

if TYPE_CHECKING:
    from orebody.trees.anywhere import AnyExamples

SUFFIXES = (".json", ".sql", ".svg", ".dot", ".txt", ".csv", ".html")
LINES_IN_REPR = 40
VALUES_IN_TEXT = 12


def checked_suffix(path: FilePath) -> str:
    """The suffix of a path that a tree can be saved to."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise InputError(f"Cannot tell how to write {path}: end it in {', '.join(SUFFIXES)}.")
    return suffix


def _resources(options: dict[str, Any]) -> Resources:
    return Resources(options.get("threads"), options.get("memory"))


class Tree:
    """A decision tree.

    The methods that take new data accept whatever `read_table` does, with its options. Columns are
    matched by name, and only those that the tree tests are needed. Data past `memory=` goes through
    the tree a piece at a time.

    Attributes:
        stats: What growing it took. Empty after `load`.
        reading: How its table was read, with the rows that were left out. None after `load`.
        notes: What the user should know, such as why it is a single leaf.
    """

    def __init__(
        self,
        model: Model,
        stats: dict[str, Any] | None = None,
        reading: Reading | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._model = model
        self.stats, self.reading, self.notes = stats or {}, reading, tuple(notes)

    @property
    def target(self) -> str:
        return self._model.target

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it was grown on, the target aside."""
        return self._model.columns

    @property
    def classes(self) -> tuple[Any, ...]:
        """The target's labels, ascending: the order of `predict_proba`'s columns."""
        return tuple(self._model.classes.tolist())

    @property
    def n_leaves(self) -> int:
        return len(self._model.nodes.column) // 2 + 1

    @property
    def depth(self) -> int:
        """The most tests on the way to a leaf."""
        return int(self._profile.depth.max())

    @property
    def importances(self) -> dict[str, float]:
        """Each column's share of the gini gain of all tests, the largest first."""
        model = self._model
        positions = np.array([*(feature.position for feature in model.features), 0])
        gain = gains(model.nodes, self._profile)
        sums = np.bincount(positions[model.nodes.column], gain, len(model.columns))
        shares = zip(model.columns, (sums / (sums.sum() or 1)).tolist(), strict=False)
        return dict(sorted(shares, key=lambda share: -share[1]))

    @cached_property
    def _profile(self) -> Profile:
        return profile(self._model.nodes, self._model.weights)

    @cached_property
    def _router(self) -> Router:
        is_category = [feature.kind == "category" for feature in self._model.features]
        return Router(self._intake.routed_nodes(), self._profile.rows, is_category)

    @cached_property
    def _intake(self) -> Intake:
        return Intake(self._model)

    @cached_property
    def _rulebook(self) -> Rulebook:
        return Rulebook(self._model, self._profile)

    @cached_property
    def _predictions(self) -> NDArray[Any]:
        return self._model.classes.take(self._profile.majority)

    def read(self, source: Any, **options: Any) -> Table | StoredTable:
        """Read new data with the column types that the tree was grown on."""
        return self._intake.read(source, options, also=None)

    def leaves(self, table: Any, **options: Any) -> Ints:
        """The number of the leaf that each row reaches."""
        return self._for_each_row(lambda leaves: leaves, table, options)

    def predict(self, table: Any, **options: Any) -> NDArray[Any]:
        """Each row's class."""
        return self._for_each_row(self._predictions.take, table, options)

    def predict_codes(self, table: Any, **options: Any) -> Ints:
        """Each row's class, as its position in `classes`."""
        return self._for_each_row(self._profile.majority.take, table, options)

    def predict_proba(self, table: Any, **options: Any) -> Floats:
        """For each row, each class's share of the training weight in its leaf."""
        return self._for_each_row(self._shares, table, options)

    def _shares(self, leaves: Ints) -> Floats:
        model = self._model
        shares = np.zeros((len(leaves), len(model.classes)))
        fill_shares(model.nodes, model.weights, self._profile.weight, leaves, shares)
        return shares

    def _for_each_row(
        self, outcome: Callable[[Ints], NDArray[Any]], source: Any, options: dict[str, Any]
    ) -> NDArray[Any]:
        """What is made of each row's leaf. Only that is held for all rows at once."""
        table = self._intake.read(source, options, also=[])
        if isinstance(table, Table) and is_small(table, len(self._model.features)):
            fitted = self._intake.fitted(table, recoding)
            return outcome(self._router.route(*fitted, _resources(options)))
        whole, done = np.empty(0), 0
        with borrowed(table, source):
            for _, leaves in self._routed(table, options):
                if len(own := outcome(leaves)) == len(table):
                    return own
                if not len(whole):
                    whole = np.empty((len(table), *own.shape[1:]), own.dtype)
                whole[done : (done := done + len(own))] = own
        return whole

    def _routed(
        self, table: Table | StoredTable, options: dict[str, Any]
    ) -> Iterator[tuple[Table, Ints]]:
        """A table in pieces that fit the budget, each with its rows' leaves."""
        resources, recode = _resources(options), remembering()
        for piece in pieces(table, len(self._model.features), resources):
            yield piece, self._router.route(*self._intake.fitted(piece, recode), resources)

    def explain(self, table: Any, **options: Any) -> list[LeafRule]:
        """Each row's path: every test that it met, in order, and the leaf where it ended."""
        leaves = self.leaves(table, **options).tolist()
        paths = {leaf: self._rulebook.path_to(leaf) for leaf in set(leaves)}
        return [paths[leaf] for leaf in leaves]

    def score(self, table: Any, target: Any = None, **options: Any) -> float:
        """The share of rows that are predicted rightly. See `evaluate`."""
        return self.evaluate(table, target, **options).accuracy

    def evaluate(self, table: Any, target: Any = None, **options: Any) -> Evaluation:
        """Accuracy, AUC and confusion matrix. Rows without a target are left out.

        `target` is a column's name or an array of labels; by default, the tree's own target.
        """
        target = self.target if target is None else target
        rows = self._intake.read(table, options, [target] if isinstance(target, str) else None)
        with borrowed(rows, table):
            name, column = find_target(rows, target)
            judge, done = Judge(self._model, self._profile), 0
            for piece, leaves in self._routed(rows, options):
                span = done, (done := done + len(piece))
                own = piece.column(name) if names_column(target) else column_part(column, *span)
                judge.add(leaves, own)
        return judge.verdict()

    def _judge(self, examples: "AnyExamples", resources: Resources) -> Evaluation:
        """Evaluate on other rows of the table that the tree was grown on."""
        from orebody.trees.anywhere import arrivals

        model, table = self._model, examples.table
        positions = examples.positions[[feature.position for feature in model.features]]
        labels = [table.outline(position).labels for position in positions.tolist()]
        nodes = recoded(model, lambda which, own: np.searchsorted(np.asarray(labels[which]), own))
        ends = arrivals(nodes, self._profile.rows, positions, examples, resources)
        return evaluate(model, self._profile, ends, list(self.classes))

    def simplified(self) -> "Tree":
        """The smallest tree that predicts the same classes. Its probabilities are coarser."""
        model = with_tests(self._model, informative(self._model.nodes, self._profile))
        return Tree(model, self.stats, self.reading, self.notes)

    def to_text(self, max_values: int | None = None) -> str:
        """A line for each branch. A long subset is cut to `max_values` and a count of the rest."""
        return "\n".join(tree_views.text_lines(self._model, max_values))

    def to_rules(self) -> list[LeafRule]:
        """A rule for each leaf, with one condition a column. Any row matches exactly one."""
        return list(self._rulebook.rules(np.flatnonzero(self._model.nodes.column == LEAF).tolist()))

    def to_sql(self, dialect: str = "duckdb") -> str:
        """One expression that gives `predict`'s class, for "duckdb", "sqlite" or "postgresql"."""
        simple = self.simplified()
        return tree_sql.to_sql(simple._model, simple._profile.majority, dialect)

    def to_dot(self) -> str:
        """The tree in Graphviz's language."""
        return tree_views.to_dot(self._model)

    def to_svg(self) -> str:
        """A diagram of the tree, which needs no other program to draw."""
        return tree_views.to_svg(self._model)

    def to_json(self) -> str:
        """The document that `save` writes and `orebody.load` reads."""
        return tree_json.to_json(self._model)

    def save(self, path: FilePath, dialect: str = "duckdb") -> None:
        """Write the tree as the path's suffix says.

        `.json` is what `orebody.load` opens. `.sql`, `.svg`, `.dot`, `.txt` and `.csv` (the rules)
        are exports, and `.html` is the report.
        """
        writers: dict[str, Callable[[], str]] = {
            ".json": self.to_json,
            ".sql": lambda: self.to_sql(dialect) + "\n",
            ".svg": self.to_svg,
            ".dot": self.to_dot,
            ".txt": lambda: self.to_text() + "\n",
        }
        if (suffix := checked_suffix(path)) == ".html":
            self.report(path, dialect=dialect)
            return
        with replacing(path) as file:
            if suffix == ".csv":
                write_rules(self.to_rules(), file)
            else:
                file.write(writers[suffix]().encode())

    def report(
        self,
        path: FilePath,
        *,
        holdout: Any = None,
        dialect: str = "duckdb",
        max_rows: int | None = MAX_ROWS,
    ) -> None:
        """Write a report: one HTML file that works offline.

        Args:
            holdout: Rows that the tree was not grown on, for the confusion matrix. Without them
                the report has that of the training rows, and says so.
            dialect: That of the SQL.
            max_rows: The most leaves to show; None for all. The report says if there are more.
        """
        judged = None if holdout is None else self.evaluate(holdout)
        self._report(path, judged, False, dialect, max_rows)

    def _report(
        self,
        path: FilePath,
        judged: Evaluation | None,
        by_second_tree: bool,
        dialect: str,
        max_rows: int | None = MAX_ROWS,
    ) -> None:
        from orebody.report.tree import Anatomy, page

        most = None if max_rows is None else whole_number("max_rows", max_rows)
        anatomy = Anatomy(self._model, self._profile, self._rulebook.path_to)
        with replacing(path) as file:
            file.write(page(self, anatomy, judged, by_second_tree, dialect, most).encode())

    def summary(self) -> str:
        """The tree's size in a line."""
        rows, leaves = int(self._profile.rows[0]), counted(self.n_leaves, "leaf", "leaves")
        name = printable(self.target)
        return f'A tree for "{name}" from {counted(rows, "row")}: {leaves}, depth {self.depth}'

    def __repr__(self) -> str:
        lines = list(islice(tree_views.text_lines(self._model, VALUES_IN_TEXT), LINES_IN_REPR))
        if (more := 2 * self.n_leaves - 2 - len(lines)) > 0:
            lines.append(f"... and {counted(more, 'more line')}: see to_text()")
        opening = [line for text in (self.summary(), *self._remarks()) for line in wrapped(text)]
        return "\n".join([*opening, *tree_lines(lines)])

    def _remarks(self) -> list[str]:
        left_out = self.reading.left_out if self.reading else ()
        return [*(rows.describe() for rows in left_out), *self.notes]

    def _repr_html_(self) -> str:
        from orebody.report.tree import notebook

        return notebook(self, self._model, self._profile, self._remarks())
