"""`orebody itemsets` and `orebody rules`."""

import shutil
import sys
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import orebody
from orebody.cli.devices import DeviceOptions
from orebody.cli.file_options import BasketOptions, FileArgument, FileOptions, TableOptions
from orebody.cli.options import Options, output_option, with_groups
from orebody.cli.resources import ClusterOptions
from orebody.cli.terminal import say
from orebody.data.errors import InputError, check_choice
from orebody.data.text import counted

if TYPE_CHECKING:
    from orebody.data.baskets import Baskets
    from orebody.results.patterns import Patterns

ROWS_IN_TERMINAL = 20
FORMS = ("table", "csv", "json", "txt")


def _number(explanation: str) -> Any:
    return Option(metavar="N", help=explanation)


def _items(explanation: str) -> Any:
    return Option(metavar="ITEM", help=f"{explanation} May be repeated.")


def parse_share(option: str, text: str) -> float:
    """A share, from a percentage or a fraction of 1. A bare 1 or more could mean two things.

    >>> parse_share("min_support", "0.7%"), parse_share("min_confidence", "0,5")
    (0.007, 0.5)
    """
    from orebody.api.questions import written_share

    flag, is_percentage = f"--{option.replace('_', '-')}", text.strip().endswith("%")
    if (value := written_share(text)) is None:
        raise InputError(f'{flag} takes a share such as 0.01 or 1%, not "{text}".')
    is_support = option == "min_support"
    if not is_percentage and (value > 1 or (is_support and value == 1)):
        meanings = [f"a percentage ({flag} {text}%)"] * (value <= 100)
        meanings += [f"a count (--min-count {value:.0f})"] * (is_support and value.is_integer())
        if meanings:
            raise InputError(f"By {flag} {text}, did you mean {' or '.join(meanings)}?")
    if not 0 <= value <= 1 or (is_support and value == 0):
        lowest = "above 0 and up" if is_support else "from 0"
        raise InputError(f"{flag} must be {lowest} to 100%, not {text}.")
    return value


@dataclass
class Threshold(Options):
    min_support: Annotated[
        str | None, Option(metavar="SHARE", help="The least share of baskets: 0.01 or 1%.")
    ] = None
    min_count: Annotated[int | None, _number("The least number of baskets.")] = None
    max_size: Annotated[int | None, _number("The most items in a result.")] = None
    exclude: Annotated[list[str] | None, _items("Leave this item out.")] = None
    max_results: Annotated[int | None, _number("Stop with an error past this many results.")] = None

    def keywords(self) -> dict[str, Any]:
        given = {name: value for name, value in super().keywords().items() if value != []}
        for option in given.keys() & {"min_support", "min_confidence", "alpha"}:
            given[option] = parse_share(option, given[option])
        return given


@dataclass
class ItemsetOptions(Threshold):
    top: Annotated[int | None, _number("The N most frequent, in place of a threshold.")] = None
    kind: Annotated[
        str | None,
        Option(metavar="NAME", help="all, closed, maximal or generators. [default: all]"),
    ] = None
    min_size: Annotated[int | None, _number("The fewest items in an itemset.")] = None
    require: Annotated[list[str] | None, _items("Every itemset holds this item.")] = None
    algorithm: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="auto (the default, which is eclat), apriori, dhp, partition or fpgrowth.",
        ),
    ] = None


@dataclass
class RuleOptions(Threshold):
    max_size: Annotated[
        int | None, _number("The most items in a rule. [default: 4 for best rules, else any]")
    ] = None
    top: Annotated[int | None, _number("How many best rules to give. [default: 100]")] = None
    alpha: Annotated[
        str | None,
        Option(metavar="SHARE", help="The risk that any best rule is by chance. [default: 5%]"),
    ] = None
    min_confidence: Annotated[
        str | None,
        Option(metavar="SHARE", help="The least confidence. [default: 50%; none for best rules]"),
    ] = None
    min_lift: Annotated[float | None, Option(metavar="X", help="The least lift.")] = None
    max_consequent: Annotated[int | None, _number("The most items on a rule's right.")] = None
    antecedent: Annotated[list[str] | None, _items("Only such items on the left.")] = None
    consequent: Annotated[list[str] | None, _items("Only such items on the right.")] = None


@dataclass
class Showing(Options):
    output: Annotated[
        list[str] | None,
        output_option(".html (a report), .csv, .parquet, .json or .txt. May be repeated"),
    ] = None
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Without -o: table, csv, json or txt. "
            "[default: the start of the table in a terminal, else csv]",
        ),
    ] = None
    sort: Annotated[
        str | None,
        Option(metavar="MEASURE", help="Put the highest of this measure, or the lowest p, first."),
    ] = None
    stats: Annotated[bool, Option("--stats", help="Show what the algorithm did.")] = False

    def check(self, file: str) -> None:
        """Refuse, before any work is done, what could not be shown or written."""
        from orebody.export.listings import format_of
        from orebody.runtime.files import check_target

        if self.format is not None:
            check_choice("--format", self.format, FORMS)
        for path in self.output or ():
            if self.format not in (None, format_of(path)):
                raise InputError("The suffix of -o picks the format, so leave out --format.")
            check_target(path, file)


@with_groups
def itemsets(
    file: FileArgument,
    wanted: ItemsetOptions,
    showing: Showing,
    layout: BasketOptions,
    table: TableOptions,
    reading: FileOptions,
    resources: ClusterOptions,
    device: DeviceOptions,
    count: Annotated[bool, Option("--count", help="Only say how many there are.")] = False,
) -> None:
    """Find the sets of items that are often in a basket together."""
    from orebody.api.questions import check_threshold

    options = wanted.keywords() | device.keywords()
    check_threshold(**{name: options.get(name) for name in ("min_support", "min_count", "top")})
    if count and showing.output:
        raise InputError("--count gives one number, so there is nothing for -o to write.")
    showing.check(file)
    find = orebody.count_itemsets if count else orebody.mine_itemsets
    with resources.opened() as running:
        found = find(_read(file, running, layout, table, reading), **options, **running)
    if isinstance(found, int):
        print(Decimal(found))  # Python refuses to print an int of more than 4,300 digits.
    else:
        show(found, showing)


@with_groups
def rules(
    file: FileArgument,
    wanted: RuleOptions,
    showing: Showing,
    layout: BasketOptions,
    table: TableOptions,
    reading: FileOptions,
    resources: ClusterOptions,
    device: DeviceOptions,
    significant: Annotated[
        bool, Option("--significant", help="Keep only rules with an adjusted p of at most 5%.")
    ] = False,
    without_redundant: Annotated[
        bool, Option("--without-redundant", help="Drop rules no more confident than shorter ones.")
    ] = False,
) -> None:
    """Find rules such as: baskets with bread and jam also have butter.

    With no threshold it gives the best rules: the most informative of those that neither chance
    nor a shorter rule explains. With --min-support or --min-count it gives every rule that meets
    the thresholds, unless --top or --alpha asks for the best of them.
    """
    from orebody.api.questions import check_threshold

    options = wanted.keywords() | device.keywords()
    thresholds = {name: options.get(name) for name in ("min_support", "min_count")}
    if has_threshold := bool(options.keys() & thresholds):
        check_threshold(**thresholds)
    showing.check(file)
    is_best = not has_threshold or options.keys() & {"top", "alpha"}
    if is_best:
        device.check_for_best_rules()
    find = orebody.best_rules if is_best else orebody.mine_rules
    with resources.opened() as running:
        found = find(_read(file, running, layout, table, reading), **options, **running)
    kept = found.without_redundant() if without_redundant else found
    kept = kept.significant() if significant else kept
    if len(kept) < len(found):
        say(f"Dropped {len(found) - len(kept):,} of {counted(len(found), 'rule')}.")
    show(kept, showing)
    if len(found):  # The library has already warned of an empty result.
        say(*found.notes)


def _read(file: str, running: dict[str, Any], *groups: Options) -> "Baskets":
    options = {name: value for group in groups for name, value in group.keywords().items()}
    baskets = orebody.read_baskets(file, **running, **options)
    say(*baskets.reading.describe())
    return baskets


def show(result: "Patterns[Any]", showing: Showing) -> None:
    """Say what was found, and write it to the file or the screen."""
    from orebody.export.tables import stats_table, text_table

    result = result.sort(showing.sort) if showing.sort else result
    say(f"Found {result.summary()}.", *(stats_table(result.stats) if showing.stats else ()))
    if showing.output:
        for path in showing.output:
            result.save(path)
            say(f"Wrote {path}.")
    elif showing.format not in (None, "table") or not (showing.format or sys.stdout.isatty()):
        result.write(sys.stdout.buffer, showing.format or "csv")
    elif len(result):
        shown = result if showing.format else result[:ROWS_IN_TERMINAL]
        for line in text_table(shown, shown.n_baskets, shutil.get_terminal_size().columns):
            print(line)
        if len(shown) < len(result):
            sys.stdout.flush()
            say(
                f"... and {len(result) - len(shown):,} more: add -o FILE or --format table for all."
            )
    sys.stdout.flush()
