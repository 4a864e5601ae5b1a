"""What `Itemsets` and `Rules` share: a sequence of rows that can be cut, sorted and exported."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cached_property
from itertools import chain, repeat
from typing import Any, BinaryIO, ClassVar, Generic, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from orebody.data.arrays import Bools, Ints, Longs
from orebody.data.errors import InputError, did_you_mean, import_extra, whole_number
from orebody.data.labels import Items, codes_of
from orebody.data.listing import Columns, Listing
from orebody.data.ordering import stable_order
from orebody.data.rows import Rows
from orebody.data.text import counted, printable
from orebody.data.widths import wrapped
from orebody.export.tables import text_table
from orebody.export.tuples import tuples_of
from orebody.itemsets.family import Family
from orebody.itemsets.prefix_trees import items_used, node_sizes, spell
from orebody.report import MAX_ROWS
from orebody.runtime.files import FilePath, replacing
from orebody.runtime.job import Job
from orebody.runtime.resources import Resources

Record = TypeVar("Record", bound=tuple[Any, ...])
Outcome = TypeVar("Outcome")

ROWS_SHOWN = 10
ROWS_AT_ONCE = 4096
MANY_ROWS = 100_000
FEW_ITEMS = 1 << 14


class Patterns(ABC, Generic[Record]):
    """Rows, each with one or two sets of items and their counts. Never changed once made."""

    _NOUN: ClassVar[str]
    _RECORD: type[Record]
    _MEASURES: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        family: Family,
        length: int,
        resources: Resources,
        stats: dict[str, Any],
        notes: tuple[str, ...],
    ) -> None:
        self._family, self._length, self._resources = family, length, resources
        self.stats = stats
        """What the run did."""
        self.notes = notes
        """What a user should know, such as why there are no rows."""
        self.reading = None if family.baskets is None else family.baskets.reading
        """How the baskets were read. None after `load`."""

    @abstractmethod
    def _canonical_rows(self) -> Ints:
        """Every row, in the order of a fresh result."""

    @abstractmethod
    def _nodes(self, rows: Ints) -> dict[str, Ints]:
        """The tree's nodes for each column of sets."""

    @abstractmethod
    def _numbers(self, rows: Ints, names: Iterable[str]) -> Iterator[NDArray[Any]]:
        """Counts and measures."""

    @cached_property
    def _rows(self) -> Ints:
        return self._waited("Sorting", self._canonical_rows)

    def _waited(self, description: str, work: Callable[[], Outcome]) -> Outcome:
        """Work on every row, done off this thread if it is long, so that Ctrl-C is heard."""
        if self._length < MANY_ROWS:
            return work()
        with Job(self._resources, description) as job:
            return job.run(work)

    def _with_rows(self, rows: Ints) -> Self:
        other = copy(self)
        other._rows, other._length = rows, len(rows)
        return other

    @property
    def n_baskets(self) -> int:
        """The number of baskets that were mined."""
        return self._family.n_baskets

    @property
    def counts(self) -> Longs:
        """The number of baskets that hold all the items of each row."""
        return self.measure("count")

    def measure(self, name: str) -> NDArray[Any]:
        """A count or a measure, for each row. "size" is the number of items."""
        if name == "size":
            sizes = node_sizes(self._family.tree).astype(np.int64)
            return np.sum([sizes[nodes] for nodes in self._nodes(self._rows).values()], axis=0)  # type: ignore[no-any-return]
        if name not in self._MEASURES:
            known = (*self._MEASURES, "size")
            hint = did_you_mean(name, known) or f" There are {', '.join(known)}."
            raise InputError(f"{self._NOUN.capitalize()} have no measure {name!r}.{hint}")
        return self._waited("Measuring", self._numbers(self._rows, [name]).__next__)

    def sort(self, by: str | Iterable[str] = "count", *, descending: bool = True) -> Self:
        """The rows by one measure or several, from the highest. Ties keep their order."""
        result = self
        for name in reversed([by] if isinstance(by, str) else list(by)):
            values = result.measure(name)
            result = result._ordered(-values if descending else values)
        return result

    def _ordered(self, keys: NDArray[Any]) -> Self:
        return self._with_rows(self._waited("Sorting", lambda: self._rows[stable_order(keys)]))

    def filter(
        self,
        keep: Callable[[Record], object] | Iterable[bool] | None = None,
        /,
        *,
        require: Items = (),
        exclude: Items = (),
        **bounds: float,
    ) -> Self:
        """The rows that meet every condition.

        Args:
            keep: A flag for each row, or a function that gives one from its record.
            require: Items that a row must all hold.
            exclude: Items of which a row must hold none.
            **bounds: `min_` or `max_` and the name of a measure, such as `min_lift=2`. Inclusive.
        """
        if keep is None:
            kept = np.ones(len(self), np.bool_)
        else:
            kept = np.array(list(map(keep, self) if callable(keep) else keep), np.bool_)
        if kept.shape != (len(self),):
            raise InputError(f"filter needs one flag for each of the {len(self):,} {self._NOUN}.")
        if required := codes_of(self._family.labels, require):
            kept &= sum(self._n_among(required).values()) == len(required)
        if excluded := codes_of(self._family.labels, exclude):
            kept &= sum(self._n_among(excluded).values()) == 0
        for option, bound in bounds.items():
            side, _, name = option.partition("_")
            if side not in ("min", "max"):
                raise InputError(
                    f"filter takes bounds such as min_count or max_size, not {option}."
                )
            kept &= self.measure(name) >= bound if side == "min" else self.measure(name) <= bound
        return self._with_rows(self._rows[kept])

    def _n_among(self, codes: tuple[int, ...], invert: bool = False) -> dict[str, Ints]:
        """For each column of sets, how many of each row's items are among some, or are not."""
        counted_ranks: Bools = np.isin(self._family.codes, codes, invert=invert)
        sizes = node_sizes(self._family.tree, counted_ranks)
        return {name: sizes[nodes] for name, nodes in self._nodes(self._rows).items()}

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Record: ...

    @overload
    def __getitem__(self, index: slice | list[int] | NDArray[Any]) -> Self: ...

    def __getitem__(self, index: Any) -> Record | Self:
        rows = self._rows[index]
        return self._with_rows(rows) if rows.ndim else next(iter(self._with_rows(rows[None])))

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(map(self._records, range(0, len(self), ROWS_AT_ONCE)))

    def _records(self, start: int) -> Iterator[Record]:
        columns = self._columns(self._rows[start : start + ROWS_AT_ONCE], self._family.codes)
        fields = zip(*map(self._as_list, columns.values()), strict=True)
        # Skipping the named tuple's own constructor halves the time.
        return map(tuple.__new__, repeat(self._RECORD), fields)

    def _as_list(self, column: Rows | NDArray[Any]) -> list[Any]:
        if isinstance(column, Rows):
            return tuples_of(column, self._family.labels)
        return column.tolist()  # type: ignore[no-any-return]

    def _columns(self, rows: Ints, codes: Ints) -> Columns:
        tree, nodes = self._family.tree, self._nodes(rows)
        names = [name for name in self._RECORD.__annotations__ if name not in nodes]
        sets: Columns = {name: spell(tree, column, codes) for name, column in nodes.items()}
        return sets | dict(zip(names, self._numbers(rows, names), strict=True))

    def _facts(self) -> dict[str, Any]:
        return {"baskets": self.n_baskets}

    def _items_used(self) -> Bools:
        columns = list(self._nodes(self._rows).values())
        return items_used(self._family.tree, columns, len(self._family.codes))

    def _listing(self) -> Listing:
        family, rows = self._family, self._rows
        used = self._items_used()
        by_rank = [family.labels[code] for code in family.codes[used].tolist()]
        places = np.zeros(len(family.codes), np.int32)
        places[used] = np.argsort(np.argsort(family.codes[used]))
        facts = self._facts() | {"items": by_rank}
        labels: Any = tuple(sorted(by_rank))
        # Measuring the sets takes a pass, which pays only where it would allow larger batches.
        longest = len(labels) if len(labels) < FEW_ITEMS else int(node_sizes(family.tree).max())
        return Listing(
            self._NOUN,
            labels,
            len(rows),
            longest,
            lambda cut: self._columns(rows[cut], places),
            facts,
        )

    def to_arrow(self) -> Any:
        """A PyArrow table, with a list of labels for each set. Text is dictionary-encoded."""
        return self._table(plain=False)

    def to_polars(self) -> Any:
        """A Polars frame, with a list of labels for each set."""
        return import_extra("polars", "polars").from_arrow(self._table(plain=True))

    def to_pandas(self) -> Any:
        """A pandas frame, with a tuple of labels for each set."""
        pandas = import_extra("pandas", "pandas")
        columns: dict[str, NDArray[Any]] = {}
        for start in range(0, max(len(self), 1), MANY_ROWS):
            rows = self._rows[start : start + MANY_ROWS]
            for name, column in self._columns(rows, self._family.codes).items():
                if isinstance(column, Rows):
                    column = np.fromiter(self._as_list(column), object, len(rows))
                if not start:
                    columns[name] = np.empty(len(self), column.dtype)
                columns[name][start : start + MANY_ROWS] = column
        return pandas.DataFrame(columns, copy=False)

    def _table(self, plain: bool) -> Any:
        from orebody.export.arrow import to_table

        with Job(self._resources, "Converting") as job:
            return to_table(self._listing(), job, plain=plain)

    def save(self, path: FilePath) -> None:
        """Write the rows in the format that the suffix names.

        `orebody.load` opens .parquet and .json; .csv and .txt are for other programs; and .html
        is the report.
        """
        from orebody.export.listings import format_of

        if (form := format_of(path)) == "html":
            self.report(path)
            return
        with replacing(path) as file:
            self.write(file, form)

    def report(self, path: FilePath, *, max_rows: int | None = MAX_ROWS) -> None:
        """Write a report: one HTML file that works offline.

        It shows the first `max_rows`, and says so at the top if there are more. None shows all.
        """
        from orebody.report.patterns import page

        most = None if max_rows is None else whole_number("max_rows", max_rows)
        with replacing(path) as file:
            file.write(page(self._NOUN, self, most).encode())

    def write(self, file: BinaryIO, format: str = "csv") -> None:
        """Write the rows to an open binary file, as "csv", "json", "parquet" or "txt"."""
        from orebody.export.listings import write_listing

        threads = self._resources.n_workers  # Each holds a batch, so a small budget has fewer.
        with Job(Resources(threads, progress=self._resources.progress), "Writing") as job:
            write_listing(self._listing(), file, format, job)

    def summary(self) -> str:
        """How many rows there are, in a phrase."""
        return f"{counted(len(self), self._NOUN[:-1])} from {counted(self.n_baskets, 'basket')}"

    def __repr__(self) -> str:
        lines = [*wrapped(self.summary()), *text_table(self[:ROWS_SHOWN], self.n_baskets)]
        if len(self) > ROWS_SHOWN:
            lines.append(f"... and {len(self) - ROWS_SHOWN:,} more")
        return "\n".join(lines + [line for note in self.notes for line in wrapped(printable(note))])

    def _repr_html_(self) -> str:
        from orebody.report.patterns import notebook

        return notebook(self._NOUN, self, ROWS_SHOWN)
