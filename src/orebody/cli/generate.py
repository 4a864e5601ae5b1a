"""`orebody generate`: the classic benchmark data."""

import gzip
import sys
from contextlib import ExitStack
from typing import Annotated, Any

from typer import Option, Typer

from orebody.cli.options import output_option
from orebody.cli.terminal import say
from orebody.data.errors import InputError
from orebody.data.text import counted

generate = Typer(
    help="Make the classic benchmark data.", no_args_is_help=True, rich_markup_mode=None
)

_SCALES = {"k": 10**3, "m": 10**6, "": 1}


def parse_amount(option: str, text: str) -> int:
    """A number that may end in K or M, as the names of data sets do.

    >>> parse_amount("--baskets", "100K"), parse_amount("--baskets", "2.5m")
    (100000, 2500000)
    """
    digits = text.lower().rstrip("km")
    try:
        return round(float(digits) * _SCALES[text.lower()[len(digits) :]])
    except (ValueError, KeyError, OverflowError):
        raise InputError(
            f'{option} takes a number such as 5000, 100K or 10M, not "{text}".'
        ) from None


@generate.command()
def quest(
    baskets: Annotated[
        str, Option(metavar="D", help="How many baskets: 5000, 100K, 10M.")
    ] = "100K",
    size: Annotated[float, Option(metavar="T", help="The mean size of a basket.")] = 10,
    pattern_size: Annotated[float, Option(metavar="I", help="The mean size of a pattern.")] = 4,
    items: Annotated[int, Option(metavar="N", help="How many different items.")] = 1000,
    patterns: Annotated[int, Option(metavar="L", help="How many patterns.")] = 2000,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same baskets.")] = 0,
    output: Annotated[
        str | None, output_option("one basket a line; gzipped if it ends in .gz")
    ] = None,
) -> None:
    """Market baskets by Agrawal and Srikant's method. The defaults make T10I4D100K."""
    from pathlib import Path

    from orebody.export.joining import Joiner
    from orebody.runtime.files import replacing
    from orebody.runtime.job import Job
    from orebody.runtime.resources import Resources
    from orebody.synthetic.market import Quest

    suffixes = Path(output or "").name.lower().split(".")[1:]
    if other := {"parquet", "json", "jsonl", "xlsx"}.intersection(suffixes):
        raise InputError(f"Baskets are written as lines of text, not .{other.pop()}. Try .dat.")
    recipe = Quest(parse_amount("--baskets", baskets), size, pattern_size, items, patterns, seed)
    separator = "," if "csv" in suffixes else "\t" if "tsv" in suffixes else " "
    join = Joiner(map(str, range(items)), "", separator, "\n")

    def encode(start: int) -> bytes:
        lines = bytes(join(recipe.chunk(start)))
        return gzip.compress(lines, 1, mtime=0) if suffixes[-1:] == ["gz"] else lines

    with ExitStack() as stack:
        file: Any = stack.enter_context(replacing(output)) if output else sys.stdout.buffer
        job = stack.enter_context(Job(Resources(), "Generating", len(recipe.chunks)))
        for lines in job.stream(encode, recipe.chunks):
            file.write(lines)
            job.advance(1)
        file.flush()
    if output:
        say(f"Wrote {counted(recipe.n_baskets, 'basket')} to {output}.")


@generate.command()
def agrawal(
    rows: Annotated[str, Option(metavar="N", help="How many rows: 5000, 100K, 10M.")] = "100K",
    function: Annotated[int, Option(metavar="F", help="Which function, from 1 to 10.")] = 1,
    perturbation: Annotated[
        float, Option(metavar="SHARE", help="Noise in the numbers, as a share of their range.")
    ] = 0.05,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same rows.")] = 0,
    output: Annotated[str | None, output_option(".csv or .parquet")] = None,
) -> None:
    """People in two groups, by Agrawal, Imielinski and Swami's method. The target is "group"."""
    from orebody import synthetic
    from orebody.export.table_files import save_table, table_format

    table_format(output)
    n_rows = parse_amount("--rows", rows)
    table = synthetic.agrawal(n_rows, function=function, perturbation=perturbation, seed=seed)
    save_table({name: table.column(name) for name in table.columns}, output)
    if output:
        say(f"Wrote {counted(n_rows, 'row')} to {output}.")
