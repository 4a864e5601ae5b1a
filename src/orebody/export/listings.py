"""Writing itemsets and rules, in each format. docs/formats.md describes them."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from orebody.data.errors import InputError, check_choice
from orebody.data.listing import METADATA_KEY, Columns, Listing
from orebody.data.reading import quoted
from orebody.data.rows import Rows
from orebody.export.arrow import label_array, numbers, record_batch, strings, words
from orebody.export.joining import Joiner
from orebody.export.labels import set_member
from orebody.export.spreadsheet import csv_header, csv_rows
from orebody.runtime.files import FilePath
from orebody.runtime.job import Job

VERSION = 1
ROWS_A_BATCH = 1 << 17
BATCH_BYTES = 1 << 23
"""Encoding takes a few times this. Parquet's bytes depend on it, so it cannot follow the budget."""

NUMBER_BYTES, CODE_BYTES = 16, 8
SAMPLED_ONE_IN = 256

_HIGH_CONTROLS = re.compile(r"[\x7f-\x9f]")

Writer = Callable[[Listing, BinaryIO, Job], None]


def heading(listing: Listing) -> dict[str, Any]:
    """What a saved file says of itself."""
    return {
        "format": f"orebody.{listing.noun}",
        "version": VERSION,
        "rows": listing.n_rows,
    } | listing.facts


def _batches(listing: Listing, item_bytes: int) -> Iterator[slice]:
    """Runs of rows that come to about `BATCH_BYTES` at most, going by a sample of them."""
    for block in listing.batches(ROWS_A_BATCH):
        rows, n_parts = range(listing.n_rows)[block], 1
        if len(rows) > SAMPLED_ONE_IN:
            sample = listing.columns(slice(rows.start, rows.stop, SAMPLED_ONE_IN)).values()
            n_bytes = sum(
                item_bytes * it.n_entries if isinstance(it, Rows) else NUMBER_BYTES * len(it)
                for it in sample
            )
            n_parts = min(max(round(n_bytes * SAMPLED_ONE_IN / BATCH_BYTES), 1), len(rows))
        bounds = (rows.start + len(rows) * part // n_parts for part in range(n_parts + 1))
        yield from starmap(slice, pairwise(bounds))


def _each_batch(
    listing: Listing,
    item_bytes: int,
    job: Job,
    encode: Callable[[Columns], Any],
    write: Callable[[Any], object],
) -> None:
    """Encode batches on the job's threads while this one writes them."""
    batches = list(_batches(listing, item_bytes))
    job.begin(f"Writing {listing.noun}", len(batches))
    for encoded in job.stream(lambda rows: encode(listing.columns(rows)), batches):
        write(encoded)
        job.advance(1)


def write_parquet(listing: Listing, file: BinaryIO, job: Job) -> None:
    from orebody.export.parquet_parts import PartJoiner, encode_part

    labels = label_array(listing.labels)

    def encode(columns: Columns) -> Any:
        # Labels are packed as small codes already, so compressing them is slow and gains little.
        compression = {name: "snappy" for name, c in columns.items() if not isinstance(c, Rows)}
        # A dictionary is written whole in each part, however little of it the part uses.
        n_entries = min(c.n_entries for c in columns.values() if isinstance(c, Rows))
        encoded = labels.type == pa.string() and len(labels) <= n_entries
        return encode_part(
            record_batch(columns, labels, encoded=encoded),
            compression=compression,
            store_schema=False,
            write_statistics=False,
            write_page_checksum=True,
            write_batch_size=ROWS_A_BATCH // 8,
        )

    joiner = PartJoiner(file, {METADATA_KEY: json.dumps(heading(listing))})
    _each_batch(listing, CODE_BYTES, job, encode, joiner.add)
    joiner.finish()


def write_csv(listing: Listing, file: BinaryIO, job: Job) -> None:
    # The braces keep a spreadsheet from reading a label as a formula, a number or a date.
    join = Joiner(map(set_member, listing.labels), "{", ", ", "}")

    def encode(columns: Columns) -> Any:
        cells = [_cells(column, join) for column in columns.values()]
        return csv_rows(pa.RecordBatch.from_arrays(cells, names=list(columns)))

    file.write(csv_header(list(listing.columns(slice(0)))))
    _each_batch(listing, join.item_bytes, job, encode, file.write)


def write_txt(listing: Listing, file: BinaryIO, job: Job) -> None:
    texts = [str(label) for label in listing.labels]
    for text in texts:
        if " " in text or not text.isprintable():
            raise InputError(
                f"In .txt, spaces separate the items, so it cannot hold {quoted(text)}. "
                "Write .csv, .parquet or .json."
            )
    template = {"items": " (", "antecedent": " => ", "consequent": " (", "count": ")\n"}
    join = Joiner(texts, "", " ", "")
    _each_batch(
        listing,
        join.item_bytes,
        job,
        lambda columns: _lines(columns, join, "", template),
        file.write,
    )


def _json_text(value: Any) -> str:
    """JSON with letters as they are, unless a terminal could obey one of them."""
    text = json.dumps(value, ensure_ascii=False)
    return json.dumps(value) if _HIGH_CONTROLS.search(text) else text


def write_json(listing: Listing, file: BinaryIO, job: Job) -> None:
    join = Joiner(map(_json_text, listing.labels), "[", ", ", "]")
    columns = listing.columns(slice(0))
    names = [name for name, c in columns.items() if isinstance(c, Rows) or c.dtype.kind == "i"]
    template = dict(zip(names, [*(f', "{name}": ' for name in names[1:]), "}"], strict=True))
    file.write(_json_text(heading(listing) | {listing.noun: []})[:-2].encode())
    commas_to_skip = iter([1])
    _each_batch(
        listing,
        join.item_bytes,
        job,
        lambda columns: _lines(columns, join, f',\n{{"{names[0]}": ', template),
        lambda lines: file.write(lines[next(commas_to_skip, 0) :]),
    )
    file.write(b"\n]}\n")


def _cells(column: Rows | NDArray[Any], join: Joiner) -> Any:
    return strings(join(column)) if isinstance(column, Rows) else numbers(column, nan_is_null=True)


def _lines(columns: Columns, join: Joiner, opening: str, template: dict[str, str]) -> memoryview:
    """For each row, `opening`, then each column that the template names and what follows it."""
    import pyarrow.compute as pc

    parts = [words([opening])[0]] if opening else []
    for name, column in columns.items():
        if name in template:
            parts.append(_cells(column, join).cast(pa.large_string()))
            parts.append(words([template[name]])[0])
    lines = pc.binary_join_element_wise(*parts, words([""])[0])
    _, offsets, text = lines.buffers()
    return memoryview(text or b"")[: np.frombuffer(offsets, np.int64)[len(lines)]]


WRITERS: dict[str, Writer] = {
    "csv": write_csv,
    "json": write_json,
    "parquet": write_parquet,
    "txt": write_txt,
}


def format_of(path: FilePath) -> str:
    """The format that a file's suffix picks: one of `WRITERS`, or "html" for a report."""
    suffix = Path(path).suffix.lower()[1:]
    if suffix not in (forms := (*WRITERS, "html")):
        known = ", ".join(f".{name}" for name in forms)
        raise InputError(f"Cannot tell how to write {path}. End the name with one of {known}.")
    return suffix


def write_listing(listing: Listing, file: BinaryIO, format: str, job: Job) -> None:
    check_choice("format", format, WRITERS)
    WRITERS[format](listing, file, job)
